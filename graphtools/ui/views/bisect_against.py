"""The Bisect tab's comparison of an ONNX model with a twin, or with its optimised run."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import streamlit as st

from graphtools import runtime
from graphtools.bisection import zip_report
from graphtools.errors import listing
from graphtools.ui.state import Pane, Source
from graphtools.ui.state.uploads import Upload
from graphtools.ui.transfer.inbox import uploaded_path
from graphtools.ui.transfer.outbox import download_button
from graphtools.ui.views.bisect_parts import adopt_button, show_outcome, trials_table
from graphtools.ui.widgets import alert, plain

if TYPE_CHECKING:
    from graphtools.bisection.against import Comparison


def show(pane: Pane, has_twin: bool) -> None:
    note, files = f"comparison_{has_twin}", []
    if has_twin:
        label = "An edited or lower-precision twin of this model, with its weight file if it has one"
        files = st.file_uploader(label, accept_multiple_files=True, key="bisect_twin")
    else:
        st.caption("Runs the model with onnxruntime's optimisations off and on, and finds where the two part.")
    with st.container(horizontal=True, gap="small"):
        is_asked = st.button("Find the fault", icon=":material/search:", disabled=has_twin and not files)
        with st.popover("Options"):
            samples = st.file_uploader("Inputs, an .npz a sample", accept_multiple_files=True, key="bisect_inputs")
            options = _options(is_seeded=not samples)
    if is_asked:
        from graphtools.bisection.against import bisect_against

        pane.work.notes.pop(note, None)
        with st.spinner("Comparing", show_time=True):
            twin = Source.of_upload(Upload.of(files)) if has_twin else None
            inputs = [runtime.read_feeds(uploaded_path(file)) for file in samples]
            found = bisect_against(pane.target, twin.load() if twin else None, inputs=inputs, **options)
        # The upload stays on disk while its source is kept, and the reproducer reads the twin's weights there.
        pane.work.notes[note] = found, twin
    if note in pane.work.notes:
        found, twin = pane.work.notes[note]
        _result(pane, found, listing(file.name for file in twin.upload.files) if twin else "the optimised run")


def _options(is_seeded: bool) -> dict[str, Any]:
    tolerance = partial(st.number_input, min_value=0.0, value=None, step=1e-4, format="%g", placeholder="By dtype")
    left, right = st.columns(2)
    with left:
        rtol = tolerance("Relative tolerance")
        samples = st.number_input("Seeded samples", 1, 100, 3, disabled=not is_seeded)
    with right:
        atol = tolerance("Absolute tolerance")
        faults = st.number_input("Faults to find", 1, 100, 1)
    masked = st.toggle("Count faults that reach no output")
    return {"rtol": rtol, "atol": atol, "samples": samples, "faults": faults, "masked": masked}


def _result(pane: Pane, found: Comparison, other: str) -> None:
    report = found.to_json()
    pane.highlight(name for fault in found.faults for name in fault.search.suspects)
    show_outcome(found.searches[0])
    for number, fault in enumerate(found.faults, 1):
        with st.container(border=True):
            st.markdown(f"**{plain(' or '.join(fault.search.suspects)[:300])}**: {plain(fault.detail)}")
            with st.container(horizontal=True, gap="small"):
                adopt_button(pane, fault.search, key=f"bisect_adopt_{number}")
                make = partial(lambda each: zip_report(report, [each.reproducer()]), fault)
                download_button("Reproducer", make, f"reproducer_{number}.zip")
    if strange := found.first_non_finite:
        alert("warning", f"The first NaN or Inf is at {strange.node!r}: {strange}.")
    tolerance = f"rtol {found.tolerance.rtol:g}, atol {found.tolerance.atol:g}"
    st.caption(plain(" ".join([*found.notes, f"Compared with {other}: samples {found.samples}, {tolerance}."])))
    trials_table(report["trials"])
