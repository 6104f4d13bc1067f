"""Where the values go wrong: an ONNX model alone, or beside a twin, another runtime or a device's dump."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas
import streamlit as st

from graphtools.errors import listing
from graphtools.matching import NodeRef
from graphtools.ui.colouring.measured import FIGURES, figures_of, ranked_tensors
from graphtools.ui.kept import kept
from graphtools.ui.state import Pane
from graphtools.ui.state.colours import ERROR, colours
from graphtools.ui.state.measures import ErrorMeasure
from graphtools.ui.state.run_setup import ALONE, chosen_way
from graphtools.ui.transfer.outbox import csv_download
from graphtools.ui.views import ranked, verdict
from graphtools.ui.views.measuring import colour_button, run_button
from graphtools.ui.views.ranked import Ranked
from graphtools.ui.views.run_setup import inputs_button, other_side_panel
from graphtools.ui.widgets import alert, counted
from graphtools.ui.widgets.table import Column, show_table

if TYPE_CHECKING:
    from graphtools.comparing import ValueReport

_MEANINGS = (
    "SQNR is the signal over the error, so low is bad, and ∞ means equal. The local one is with the model's values fed"
    " to the twin's node: the damage that the node does itself."
)


def show(pane: Pane) -> None:
    if not pane.graph.traits.can_run:
        why = (
            "Only an ONNX model can be run here. To check a device's dump, open the model that this graph was compiled"
        )
        alert("note", f"{why} from, and give this one as the compiled graph.")
        return
    comparison = ErrorMeasure(pane)
    report = comparison.report
    with st.container(gap="xsmall"):
        with other_side_panel(pane, is_folded=report is not None):
            run_button(pane, comparison, "Compare", ERROR, chosen_way(pane) == ALONE or comparison.has_other_side)
            inputs_button(pane)
        verdict.standing(comparison)
        if report:
            _report(pane, comparison, report)


def _report(pane: Pane, comparison: ErrorMeasure, report: ValueReport) -> None:
    verdict.show(pane, report)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        offered = pane.memo.get("figures", figures_of, report)
        figure = kept(
            st.selectbox,
            "Rank by",
            comparison.notes,
            "figure",
            offered[0],
            options=offered,
            width=165,
            label_visibility="collapsed",
        )
        colour_button(pane, ERROR)
    table = pane.memo.get("error rows", _rows, report, figure)
    columns = {
        "node": None,
        figure: Column(
            f"{figure} (dB)" if FIGURES[figure].unit else figure,
            ".6g" if figure == "Cosine" else ".4g",
            _MEANINGS if "SQNR" in figure else None,
        ),
    }
    # With more columns each row takes several lines, and few rows fit.
    own: tuple[str, ...] = (
        ("nans", "infs") if any(each.range.nans or each.range.infs for each in report.tensors) else ()
    )
    own = own if report.has_other_side else ("min", "max", "nans", "infs")
    columns |= {"type": None} | {name: Column(name, ".4g") for name in own}
    ranked.show(pane, colours(pane, ERROR), table, "errors", columns)
    if not report.has_other_side and (large := [each.tensor for each in report.overflowing]):
        alert("warning", f"Too large for float16: {listing(large)}.")
    _left_out(report)
    verdict.notes(report)


def _rows(report: ValueReport, figure: str) -> Ranked:
    pairs = ranked_tensors(report, figure)
    frame = pandas.DataFrame([each.cells()[: len(report.columns)] for _, each in pairs], columns=list(report.columns))
    frame[figure] = [number for number, _ in pairs]
    return Ranked(frame, [[NodeRef(each.node, None)] for _, each in pairs])


def _left_out(report: ValueReport) -> None:
    rows = [*report.left_out, *((name, "the other side has no such tensor") for name in report.unpaired)]
    if unranked := [each.cells() for each in report.tensors if each.gap and not each.is_ranked]:
        with st.expander(f"Not ranked: {counted(len(unranked), 'tensor')}"):
            st.caption("Each is a clipped mask, or has a difference that nothing after it feels.")
            show_table(
                pandas.DataFrame(unranked, columns=list(report.columns))[["tensor", "sqnr_db", "type"]], "not_ranked"
            )
    if rows:
        files = f", and {counted(len(report.left_out), 'recording')} left out" if report.left_out else ""
        with st.expander(f"Not compared: {counted(len(report.unpaired), 'tensor')} of the model{files}"):
            frame = pandas.DataFrame(rows, columns=["name", "why"])
            show_table(frame, "not_compared")
            csv_download(lambda: frame, "not_compared.csv")
