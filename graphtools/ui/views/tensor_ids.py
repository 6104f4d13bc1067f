"""The tensor ids of an ATB dump or a built graph."""

import pandas
import streamlit as st

from graphtools.builder.tensors import TENSOR_ID_COLUMNS, tensor_id_rows
from graphtools.ui.state import Pane
from graphtools.ui.transfer.outbox import csv_download
from graphtools.ui.widgets.table import selected_row


def show(pane: Pane) -> None:
    every = pane.memo.get("tensor ids", tensor_id_rows, pane.graph)
    rows = [row for row in every if row["graph"] == pane.scope.label]
    st.caption("The ids are those of this level. Select a row to see the nodes that write and read it.")
    frame = _frame(rows).drop(columns="graph").dropna(axis="columns", how="all")
    if (chosen := selected_row(frame, "tensor_ids")) is not None:
        pane.highlight([*rows[chosen]["written_by"], *rows[chosen]["read_by"]])
    csv_download(lambda: _frame(every), "tensor_ids.csv")


def _frame(rows: list[dict[str, object]]) -> pandas.DataFrame:
    frame = pandas.DataFrame(rows, columns=TENSOR_ID_COLUMNS)
    return frame.assign(written_by=frame["written_by"].map(", ".join), read_by=frame["read_by"].map(", ".join))
