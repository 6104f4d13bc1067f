"""Where the values go wrong: an ONNX model alone, or beside a twin, its optimised run or a device's dump."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import pandas
import streamlit as st

from graphtools.errors import listing
from graphtools.matching import NodeRef
from graphtools.search.sizes import assumed_dims
from graphtools.ui.colouring.measured import FIGURES, figures_of, ranked_tensors
from graphtools.ui.kept import kept, kept_choice
from graphtools.ui.state import Pane
from graphtools.ui.state.colours import ERROR, colours
from graphtools.ui.state.measures import ALONE, DEVICE, MOST_SAMPLES, OPTIMISER, TWIN, ErrorMeasure
from graphtools.ui.transfer.outbox import csv_download
from graphtools.ui.views import ranked
from graphtools.ui.views.dimensions import dims_fields
from graphtools.ui.views.measuring import colour_button, file_field, file_title, run_button, standing
from graphtools.ui.views.ranked import Ranked
from graphtools.ui.widgets import alert, counted, plain
from graphtools.ui.widgets.table import Column, show_table

if TYPE_CHECKING:
    from graphtools.comparing import ValueReport

_ABOUT = {
    TWIN: "Runs both, and gives each tensor's error: all of it, and the part that its own node makes.",
    OPTIMISER: "Runs the model with onnxruntime's optimisations off and on, and compares every tensor.",
    DEVICE: "Runs the model on the inputs that the dump holds, and compares what the device recorded.",
    ALONE: "Gives every tensor's range, the first NaN, and what would overflow float16.",
}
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
        # Its label changes with the result, which folds it away.
        with st.expander(_title(comparison) if report else "What to compare the model with", expanded=not report):
            _setup(pane, comparison)
        standing(comparison)
        if report:
            _report(pane, comparison, report)


def _title(comparison: ErrorMeasure) -> str:
    settings = comparison.settings()
    other = settings.get("twin") or settings.get("folder")
    return ALONE if comparison.way == ALONE else f"Against {file_title(other) if other else OPTIMISER.lower()}"


def _setup(pane: Pane, comparison: ErrorMeasure) -> None:
    notes = comparison.notes
    way = kept_choice("Against", notes, "error_way", comparison.ways, label_visibility="collapsed")
    st.caption(_ABOUT[way])
    if way == TWIN:
        file_field(
            "The twin: edited, quantised or in float16", notes, "error_twin", "Path of an .onnx file", is_graph=True
        )
    if way == DEVICE:
        file_field("A tensor dump, or .npy files named by tensor", notes, "error_folder", "Path of a folder or archive")
        file_field("The compiled graph that ran, if you have it", notes, "error_compiled", "Path of an .om or a dump")
    file_field(
        "Inputs, if not those in the dump" if way == DEVICE else "Inputs, if not made-up ones",
        notes,
        "error_inputs",
        "Path of an .npz file",
    )
    settings = comparison.settings()
    with st.container(horizontal=True):
        run_button(pane, comparison, "Compare", ERROR, all(settings.get(name, True) for name in ("twin", "folder")))
        with st.popover("Options"):
            if "rtol" in settings:
                tolerance = partial(kept, st.number_input, min_value=0.0, step=1e-4, format="%g", placeholder="Usual")
                tolerance("Relative tolerance", notes, "error_rtol", None)
                tolerance("Absolute tolerance", notes, "error_atol", None)
            if "samples" in settings:
                kept(st.number_input, "Seeded samples", notes, "error_samples", 3, min_value=1, max_value=MOST_SAMPLES)
                dims_fields(pane, dict.fromkeys(assumed_dims(pane.graph), "small"))


def _report(pane: Pane, comparison: ErrorMeasure, report: ValueReport) -> None:
    caveat = " The inputs were made up." * ("samples" in comparison.settings())
    caveat += f" Left out, and listed below: {counted(len(report.left_out), 'recording')}." * bool(report.left_out)
    alert("note" if report.is_good else "warning", report.summary + caveat)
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
        if blamed := report.place:
            st.button("Show that node", icon=":material/my_location:", on_click=pane.visit, args=(blamed, None))
        colour_button(pane, ERROR)
    table = pane.memo.get("error rows", _rows, report, figure)
    columns = {
        "node": None,
        figure: Column(
            figure + " (dB)" * bool(FIGURES[figure].unit),
            ".6g" if figure == "Cosine" else ".4g",
            _MEANINGS if "SQNR" in figure else None,
        ),
    }
    # With more columns each row takes several lines, and few rows fit.
    own = () if report.has_other_side else ("min", "max", "nans")
    columns |= {"type": None} | {name: Column(name, ".4g") for name in own}
    ranked.show(pane, colours(pane, ERROR), table, "errors", columns)
    if not report.has_other_side and (large := [each.tensor for each in report.overflowing]):
        alert("warning", f"Too large for float16: {listing(large)}.")
    _left_out(report)
    st.caption(plain(" ".join(report.notes)))


def _rows(report: ValueReport, figure: str) -> Ranked:
    pairs = ranked_tensors(report, figure)
    frame = pandas.DataFrame([each.cells()[: len(report.columns)] for _, each in pairs], columns=list(report.columns))
    frame[figure] = [number for number, _ in pairs]
    return Ranked(frame, [[NodeRef(each.node, None)] for _, each in pairs])


def _left_out(report: ValueReport) -> None:
    rows = [*report.left_out, *((name, "the other side has no such tensor") for name in report.unpaired)]
    if rows:
        files = f", and {counted(len(report.left_out), 'recording')} left out" * bool(report.left_out)
        with st.expander(f"Not compared: {counted(len(report.unpaired), 'tensor')} of the model{files}"):
            frame = pandas.DataFrame(rows, columns=["name", "why"])
            show_table(frame, "not_compared")
            csv_download(lambda: frame, "not_compared.csv")
