"""Proof that the halves add up to the graph: by structure for every format, and by running for ONNX."""

from __future__ import annotations

from typing import Any

import pandas
import streamlit as st

from graphtools import Slice, runtime
from graphtools.checks import cut_problems
from graphtools.errors import listing
from graphtools.ui.kept import kept_choice, kept_result
from graphtools.ui.state import Pane, Progress
from graphtools.ui.state.run_setup import feeding
from graphtools.ui.transfer.outbox import download_button
from graphtools.ui.views.run_setup import inputs_button
from graphtools.ui.views.summary import require_cut
from graphtools.ui.widgets import counted, plain, show_success
from graphtools.ui.widgets.table import selected_row, show_table

_MOST_PROBLEMS = 20
_MOST_REPORTS = 12
"""Each holds the tensors that cross its cut."""


def show(pane: Pane) -> None:
    cut = require_cut(pane)
    if cut is None:
        return
    _structure(pane, cut)
    if not cut.graph.traits.can_run:
        st.caption("Only ONNX models can be run here, so the structure is all that is checked.")
    elif cut.stage != "describe":
        st.caption("The halves can be run once the last stage has described their inputs.")
    else:
        _numeric(pane, cut)


def _structure(pane: Pane, cut: Slice) -> None:
    if problems := pane.memo.get("structure", cut_problems, cut):
        listed = "".join(f"\n- {plain(problem)}" for problem in problems[:_MOST_PROBLEMS])
        st.error(f"**The stitched halves differ from the graph.**\n{listed}", icon=":material/error:")
    else:
        show_success("**Structure holds.** Stitched together, the halves are the graph.")


def _numeric(pane: Pane, cut: Slice) -> None:
    notes, fed = pane.work.notes, feeding(pane, of_scope=True)
    with st.container(horizontal=True, vertical_alignment="center"):
        is_pressed = st.button("Verify", type="primary", icon=":material/play_arrow:")
        st.caption(f"Runs the model and both halves in onnxruntime, on {plain(fed.title)}.", width="stretch")
        inputs_button(pane, "two sizes")

    @fed.limited
    def run(progress: Progress) -> runtime.NumericReport:
        samples = [runtime.subgraph_feeds(cut.root, cut.scope, each) for each in fed.samples()]
        described = runtime.probe_boundary(cut, samples[0] if samples else None, sizes=fed.sizes)
        progress(0.3, "Running the model and its halves")
        return runtime.verify_cut(described, samples, sizes=fed.sizes)

    inputs = pane.cut_inputs, fed.identity
    report = kept_result(notes, "verify_numeric", inputs, run, is_pressed, "Verifying", most=_MOST_REPORTS)
    if report is not None:
        _verdict(report)
        if report.runs:
            _run(pane, cut, report)


def _verdict(report: runtime.NumericReport) -> None:
    reason, runs = plain(report.reason), counted(len(report.runs), "run")
    if report.is_inconclusive:
        blank = plain(listing(report.blank_outputs))
        st.warning(
            f"**Inconclusive.** Nothing differs, but there was nothing to compare in {blank}.", icon=":material/help:"
        )
    elif report.verdict == "equal":
        show_success(f"**Outputs are equal**, bit for bit, in {runs}.")
    elif report.verdict == "close":
        text = f"**Outputs are close.** The largest difference is {report.max_abs_diff:.3g}."
        st.info(text, icon=":material/info:")
    elif report.verdict == "mismatch":
        st.error(f"**Mismatch:** {reason}", icon=":material/error:")
    else:
        st.warning(f"**Cannot run**, so nothing was compared. {reason}", icon=":material/warning:")
    for note in report.notes:
        st.caption(plain(note))


def _run(pane: Pane, cut: Slice, report: runtime.NumericReport) -> None:
    runs = report.runs
    with st.container(horizontal=True, vertical_alignment="center"):
        labels = [f"Run {number + 1}" for number in range(len(runs))]
        label = labels[0]
        if len(runs) > 1:
            label = kept_choice("Run", pane.work.notes, "verify_run", labels, label_visibility="collapsed")
        run = runs[labels.index(label)]
        shapes = ", ".join(f"{name} {list(shape)}" for name, shape in run.inputs.items())
        st.caption(plain(f"{shapes:.300}"), width="stretch")
    outputs = [
        (each.name, report.difference_text(each), None if each.name in report.blank_outputs else each.is_bit_equal)
        for each in run.outputs
    ]
    show_table(pandas.DataFrame(outputs, columns=["output", "largest difference", "bit-equal"]), "verify_outputs")
    if not run.boundary:
        return
    row = selected_row(pandas.DataFrame(map(_boundary_row, run.boundary)), "verify_boundary")
    if row is not None:
        pane.highlight(link.source for link in cut.links if link.tensor == run.boundary[row].name)
    download_button(
        "Boundary tensors (.npz)",
        lambda: runtime.npz_bytes(run.crossing[0]),
        "boundary.npz",
        help="The inputs of the remaining half, to run it alone.",
    )


def _boundary_row(tensor: runtime.TensorSummary) -> dict[str, Any]:
    return {
        "boundary tensor": tensor.name,
        "type": f"{tensor.dtype}{list(tensor.shape)}",
        "range": "" if tensor.minimum is None else f"{tensor.minimum:z.4g} to {tensor.maximum:z.4g}",
        "NaNs, Infs": f"{tensor.nan_count:,}, {tensor.inf_count:,}",
        "bytes": tensor.nbytes,
    }
