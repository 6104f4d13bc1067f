"""The Bisect tab's comparison of an ONNX model with its other side."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import streamlit as st

from graphtools.bisection import zip_report
from graphtools.errors import listing
from graphtools.ui.kept import kept
from graphtools.ui.state import Pane
from graphtools.ui.state.measures import MOST_FAULTS, FaultMeasure
from graphtools.ui.state.run_setup import feeding, other_side_title
from graphtools.ui.transfer.outbox import download_button
from graphtools.ui.views import verdict
from graphtools.ui.views.bisect_parts import trials_table
from graphtools.ui.views.measuring import run_button
from graphtools.ui.views.run_setup import inputs_button, other_side_panel
from graphtools.ui.widgets import plain

if TYPE_CHECKING:
    from graphtools.bisection.against import FaultReport


def show(pane: Pane) -> None:
    measure, notes = FaultMeasure(pane), pane.work.notes
    found = measure.report
    with st.container(gap="xsmall"):
        with other_side_panel(pane, is_folded=found is not None):
            run_button(pane, measure, "Find the fault", None, measure.has_other_side)
            inputs_button(pane)
            with st.popover("Options", type="tertiary"):
                kept(st.number_input, "Faults to find", notes, "bisect_faults", 1, min_value=1, max_value=MOST_FAULTS)
                kept(st.toggle, "Count faults that reach no output", notes, "bisect_masked", False)
        if pane.subgraph is not None:
            st.caption("The whole model is compared, with its subgraphs.")
        verdict.standing(measure)
        if found:
            _result(pane, found, other_side_title(measure.settings()))


def _result(pane: Pane, found: FaultReport, other: str | None) -> None:
    report = found.to_json()
    if pane.subgraph is None:
        pane.highlight(name for fault in found.faults for name in fault.search.suspects)
    verdict.show(pane, found.values, has_blame_buttons=False)
    for number, fault in enumerate(found.faults, 1):
        blame = fault.blame
        with st.container(border=True):
            title = f"Culprit: {blame.culprit}" if blame.culprit else f"Suspects: {listing(blame.nodes)}"
            st.markdown(f"**{plain(title)}**")
            if blame != found.values.blame:  # which the verdict has told
                st.caption(plain(fault.detail))
            with st.container(horizontal=True, gap="xsmall"):
                verdict.blame_buttons(pane, blame, f"fault_{number}")
                make = partial(lambda each: zip_report(report, [each.reproducer()]), fault)
                download_button("Reproducer", feeding(pane).limited(make), f"reproducer_{number}.zip")
    verdict.notes(found.values)
    tolerance = f"rtol {found.tolerance.rtol:g}, atol {found.tolerance.atol:g}"
    st.caption(plain(f"Compared with {other}: samples {found.samples}, {tolerance}."))
    trials_table(report["trials"], "trials_against", "run")
