"""Every node's engine, stream, origins and passes."""

from collections.abc import Callable

import pandas
import streamlit as st

from graphtools import Graph
from graphtools.inspection.glance import NodeFacts, node_facts
from graphtools.matching import NodeRef
from graphtools.model import per_graph
from graphtools.model.compiled import AI_CPU
from graphtools.ui.kept import kept_choice
from graphtools.ui.state import Pane
from graphtools.ui.transfer.outbox import csv_download
from graphtools.ui.views.node_rows import node_rows
from graphtools.vocabulary.carriers import CONVERSIONS

_ALL = "All"
_FILTERS: dict[str, Callable[[NodeFacts], bool]] = {
    _ALL: lambda row: True,
    AI_CPU: lambda row: row.engine == AI_CPU,
    "Dynamic": lambda row: row.dynamic,
    "Fused": lambda row: len(row.origins) > 1,
    "Conversions": lambda row: row.type in CONVERSIONS,
}


def show(pane: Pane) -> None:
    with st.spinner("Listing the nodes"):
        groups = _groups(pane.graph)
    which = kept_choice(
        "Which nodes",
        pane.work.notes,
        "glance_filter",
        list(groups),
        format_func=lambda name: f"{name} {len(groups[name]):,}",
        label_visibility="collapsed",
    )
    rows = groups[which]
    frame = pane.memo.get("glance", _frame, pane.graph, which)
    if which != _ALL:
        pane.highlight(row.name for row in rows if row.graph == pane.subgraph)
    node_rows(pane, frame, "glance", lambda row: [NodeRef(rows[row].name, rows[row].graph)])
    st.caption("Click a heading to sort, and a row to go to its node.")
    csv_download(lambda: frame, "node_facts.csv")


@per_graph
def _groups(graph: Graph) -> dict[str, list[NodeFacts]]:
    groups = {name: list(filter(fits, node_facts(graph))) for name, fits in _FILTERS.items()}
    return {name: rows for name, rows in groups.items() if rows or name == _ALL}


def _frame(graph: Graph, which: str) -> pandas.DataFrame:
    frame = pandas.DataFrame(map(NodeFacts.cells, _groups(graph)[which]), columns=NodeFacts._fields)
    return frame.astype({"stream": "Int64", "macs": "Int64"}).dropna(axis="columns", how="all")
