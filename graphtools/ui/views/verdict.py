"""What a comparison concludes, as Error and Bisect both show it."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import pandas
import streamlit as st

from graphtools import GraphToolsError
from graphtools.ui.browser_session import slicer_state
from graphtools.ui.state import Pane
from graphtools.ui.state.measures import Measure
from graphtools.ui.state.repairs import RepairMeasure
from graphtools.ui.state.run_setup import TWIN, chosen_way
from graphtools.ui.views import measuring
from graphtools.ui.widgets import alert, errors_shown, plain
from graphtools.ui.widgets.table import Column, show_table

if TYPE_CHECKING:
    from graphtools.comparing import ValueReport
    from graphtools.comparing.blame import Blame

_SEVERITIES = {"differs": "error", "unjudged": "warning"}


def standing(measure: Measure[Any]) -> None:
    """The outputs are judged long before every tensor is."""
    if (job := measure.job) and job.interim and job.result is None:
        alert("note", f"From the outputs alone. {job.interim}")
    measuring.standing(measure)


def show(pane: Pane, report: ValueReport, *, has_blame_buttons: bool = True) -> None:
    """The summary has the verdict, the culprit or the suspects, the proof, the optimiser's passes and the doubts."""
    alert(_SEVERITIES.get(report.verdict or "", "note" if report.is_good else "warning"), report.summary)
    blame = report.blame
    is_costly = report.verdict == "differs" or any(each.mismatch for each in report.outputs)
    can_repair = is_costly and chosen_way(pane) == TWIN
    if not (report.outputs or report.place):
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if has_blame_buttons and blame and blame.nodes:
            blame_buttons(pane, blame, "error")
        elif has_blame_buttons and report.place:
            st.button("Show that node", icon=":material/my_location:", on_click=pane.visit, args=(report.place, None))
        if can_repair:
            st.button("Repair", key="offer_repair", icon=":material/build:", on_click=_repair, args=(pane, report))
        if report.outputs:
            with st.popover("Outputs", key="outputs_cost", type="tertiary"), st.container(width=560):
                _outputs(report)


def blame_buttons(pane: Pane, blame: Blame, key: str) -> None:
    """A culprit that only the twin has is shown, and cut, at the model's nodes that stand for it."""
    show_label, cut_label = ("Show it", "Cut at the culprit") if blame.culprit else ("Show", "Cut after the suspects")
    st.button(show_label, key=f"{key}_show", icon=":material/my_location:", on_click=_visit, args=(pane, blame))
    st.button(cut_label, key=f"{key}_cut", icon=":material/content_cut:", on_click=_cut, args=(pane, blame))


def _visit(pane: Pane, blame: Blame) -> None:
    if blame.culprit and blame.subgraph:
        with suppress(GraphToolsError):
            pane.visit(blame.culprit, blame.subgraph)
            if pane.selected:
                return
    pane.visit(blame.culprit if blame.culprit and blame.culprit in blame.nodes else blame.nodes[-1], None)


def _cut(pane: Pane, blame: Blame) -> None:
    is_own = blame.culprit in blame.nodes and not blame.subgraph
    names = [blame.culprit] if blame.culprit and is_own else list(blame.nodes)
    pane.visit(names[-1], None)
    pane.set_cut(names)


def _repair(pane: Pane, report: ValueReport) -> None:
    slicer_state().view = "Repair"
    with errors_shown():
        if report.verdict == "differs" and not (measure := RepairMeasure(pane)).job:
            measure.start()


def _outputs(report: ValueReport) -> None:
    ways = (
        ("as it runs", () if report.outputs == report.rounded else report.outputs),
        ("every tensor rounded", report.rounded),
    )
    frame = pandas.DataFrame(
        {
            "output": each.name,
            "sqnr": each.gap.sqnr_db,
            "slice": each.worst_slice_db,
            "top1": each.top1,
            "precision": each.precision.name,
            "run": way if report.rounded else None,
            "seen": each.damage or each.doubt,
        }
        for way, outputs in ways
        for each in outputs
    ).dropna(axis="columns", how="all")
    columns = {
        "sqnr": Column("SQNR (dB)", "z.1f"),
        "slice": Column("worst slice (dB)", "z.1f"),
        "top1": Column("top-1 kept", ".1%"),
    }
    show_table(frame, "outputs", columns)


def notes(report: ValueReport) -> None:
    if (birth := report.birth) and report.has_other_side:
        st.caption(plain(f"The first NaN or Inf is at {birth.node!r}: {birth}."))
    for note in report.notes:
        st.caption(plain(note))
