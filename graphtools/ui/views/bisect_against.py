"""The Bisect tab's comparison of an ONNX model with a twin, or with its optimised run."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import streamlit as st

from graphtools import runtime
from graphtools.bisection import zip_report
from graphtools.errors import listing
from graphtools.ui.kept import kept, kept_result, kept_upload
from graphtools.ui.state import Notes, Pane, Progress, Source
from graphtools.ui.transfer.outbox import download_button
from graphtools.ui.views.bisect_parts import adopt_button, trials_table
from graphtools.ui.widgets import alert, plain

if TYPE_CHECKING:
    from graphtools.bisection.against import FaultReport


def show(pane: Pane, has_twin: bool) -> None:
    notes, twin = pane.work.notes, None
    if has_twin:
        label = "An edited or lower-precision twin of this model, with its weight file if it has one"
        twin = kept_upload(label, notes, "bisect_twin", is_graph=True, accept_multiple_files=True)
    else:
        st.caption("Runs the model with onnxruntime's optimisations off and on, and finds where the two part.")
    with st.container(horizontal=True, gap="small"):
        is_asked = st.button("Find the fault", icon=":material/search:", disabled=has_twin and not twin)
        with st.popover("Options"):
            samples = kept_upload("Inputs, an .npz a sample", notes, "bisect_inputs", accept_multiple_files=True)
            options = _options(notes, is_seeded=not samples)

    model = pane.target

    def compare(progress: Progress) -> FaultReport:
        from graphtools.bisection.against import bisect_against

        other = Source.of_upload(twin).load(progress) if twin else None
        inputs = [each for file in (samples.files if samples else ()) for each in runtime.read_samples(file)]
        return bisect_against(model, other, inputs=inputs, progress=progress, **options)

    inputs = has_twin, twin and twin.token, samples and samples.token, options
    # A result refers to both models, for its reproducers.
    if (found := kept_result(notes, "comparison", inputs, compare, is_asked, "Bisecting", most=4)) is not None:
        _result(pane, found, listing(file.name for file in twin.files) if twin else "the optimised run")


def _options(notes: Notes, is_seeded: bool) -> dict[str, Any]:
    tolerance = partial(kept, st.number_input, min_value=0.0, step=1e-4, format="%g", placeholder="By dtype")
    count = partial(kept, st.number_input, min_value=1, max_value=100)
    left, right = st.columns(2)
    with left:
        rtol = tolerance("Relative tolerance", notes, "bisect_rtol", None)
        samples = count("Seeded samples", notes, "bisect_samples", 3, disabled=not is_seeded)
    with right:
        atol = tolerance("Absolute tolerance", notes, "bisect_atol", None)
        faults = count("Faults to find", notes, "bisect_faults", 1)
    masked = kept(st.toggle, "Count faults that reach no output", notes, "bisect_masked", False)
    return {"rtol": rtol, "atol": atol, "samples": samples, "faults": faults, "masked": masked}


def _result(pane: Pane, found: FaultReport, other: str) -> None:
    report = found.to_json()
    pane.highlight(name for fault in found.faults for name in fault.search.suspects)
    alert("note" if found.values.is_good else "warning", found.values.summary)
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
    trials_table(report["trials"], "trials_against")
