"""The one form for a graph's inputs, dimensions and time limit, and the one for its other side."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import streamlit as st

from graphtools import GraphToolsError
from graphtools.runtime.engines import BUILT_IN, installed
from graphtools.runtime.side import DEFAULT_TIMEOUT, LEVELS
from graphtools.search.sizes import assumed_dims
from graphtools.ui.kept import kept, kept_choice
from graphtools.ui.state import Pane, run_setup
from graphtools.ui.state.earlier_setups import bring_back, set_aside
from graphtools.ui.state.run_setup import ALONE, DEVICE, RUNTIME, TWIN, WAYS, feeding, file_notes
from graphtools.ui.views.dimensions import FIELD_WIDTH, dims_fields, dims_text, set_dims
from graphtools.ui.views.measuring import file_field
from graphtools.ui.widgets import plain

_ABOUT = {
    TWIN: "Another ONNX file that should compute the same.",
    RUNTIME: "The same model in another runtime, against onnxruntime with no optimisations.",
    DEVICE: "What a device recorded. The model runs on the inputs in the dump, unless you have given your own.",
    ALONE: "With no other side, Error gives every tensor's range, the first NaN, and what would overflow float16.",
}
_INPUT_KINDS = ".npz, .npy, Polygraphy's JSON, or a folder"


def inputs_button(pane: Pane, unset: str = "small", title: str | None = None, *, takes_inputs: bool = True) -> Any:
    """A button that opens the form. Returns its popover, to which a view may add, or None if there is nothing to set.

    `unset` says what this view does with a dimension that has no size. A view that `takes_inputs` names them.
    """
    notes, can_run, fed = file_notes(pane), pane.graph.traits.can_run, feeding(pane)
    names = {**assumed_dims(pane.target), **(assumed_dims(pane.graph) if can_run else {})}
    if not (names or can_run):
        return None
    at = dims_text(chosen) if (chosen := set_dims(pane)) else ""
    if takes_inputs and not fed.is_made_up:
        title = f"Inputs: {fed.title}"
    elif takes_inputs and can_run:
        title = title or (f"Inputs: made up, at {at}" if at else "Inputs: made up")
    title = title or (f"At {at}" if at else "Set dimensions")
    popover = st.popover(plain(title), icon=":material/tune:", type="tertiary", key="run_setup")
    with popover, st.container(width=2 * FIELD_WIDTH + 30, gap="xsmall"):
        if can_run:
            file_field("Your own inputs", notes, "run_inputs", _INPUT_KINDS, is_inline=True)
        dims_fields(pane, dict.fromkeys(names, unset))
        if can_run:
            _counts(pane)
        own = "" if fed.is_made_up else " A run takes its sizes from your inputs."
        st.caption(f"All views share these settings.{own}")
        _earlier(pane, "inputs")
    return popover


def _counts(pane: Pane) -> None:
    notes, field = file_notes(pane), partial(kept, st.number_input, width=FIELD_WIDTH)
    with st.container(horizontal=True, gap="xsmall"):
        field(
            "Samples to compare on",
            notes,
            "run_samples",
            None,
            min_value=1,
            max_value=run_setup.MOST_SAMPLES,
            placeholder="3; 6 to repair",
            disabled=not feeding(pane).is_made_up,
        )
        field(
            "Time limit of a run (s)",
            notes,
            "run_timeout",
            None,
            min_value=run_setup.LEAST_SECONDS,
            max_value=run_setup.MOST_SECONDS,
            placeholder=f"{DEFAULT_TIMEOUT:g}",
        )


def _earlier(pane: Pane, key: str) -> None:
    notes = file_notes(pane)
    for number, (owner, settings) in enumerate(set_aside(notes).items()):
        kinds = ", ".join(dict.fromkeys(name.removeprefix("run_").removesuffix("_path") for name in settings))
        label = plain(f"Use the earlier settings of {owner} ({kinds})")
        st.button(
            label,
            key=f"once_earlier_{key}_{number}",
            icon=":material/history:",
            on_click=bring_back,
            args=(notes, owner),
        )


@contextmanager
def other_side_panel(pane: Pane, *, is_folded: bool) -> Iterator[None]:
    """The form for the other side. What the block shows goes in its last row."""
    notes = file_notes(pane)
    # Its label changes with the result, which folds it away.
    with st.expander(_title(pane) if is_folded else "The other side, for all views", expanded=not is_folded):
        way = kept_choice("Against", notes, "run_against", WAYS, label_visibility="collapsed")
        st.caption(_ABOUT[way])
        if way == TWIN:
            own = run_setup.sample_twin(pane)
            usual = f"The sample's own, {own.path.name}" if own else "Path of an .onnx file"
            file_field("The twin: edited, quantised or in float16", notes, "run_twin", usual, is_graph=True)
        elif way == RUNTIME:
            words = list(dict.fromkeys([*_runtimes(), run_setup.chosen_runtime(pane)]))
            label = "The runtime. You can also type provider:NAME or openvino:DEVICE"
            kept(
                st.selectbox,
                plain(label),
                notes,
                "run_runtime",
                run_setup.USUAL_RUNTIME,
                options=words,
                accept_new_options=True,
            )
        elif way == DEVICE:
            file_field(
                "A tensor dump, or .npy files named by tensor", notes, "run_folder", "Path of a folder or archive"
            )
            file_field("The compiled graph that ran, if you have it", notes, "run_compiled", "Path of an .om or a dump")
        if way != ALONE:
            _limits(pane)
        _earlier(pane, "side")
        with st.container(horizontal=True, vertical_alignment="center"):
            yield


def _limits(pane: Pane) -> None:
    notes, field = file_notes(pane), partial(kept, st.number_input, min_value=0.0, format="%g")
    target, relative, absolute = st.columns(3, gap="xsmall", vertical_alignment="bottom")
    with target:
        field("Target SQNR (dB)", notes, "run_sqnr", None, step=1.0, placeholder="Not broken")
    with relative:
        field("Relative tolerance", notes, "run_rtol", None, step=1e-4, placeholder="Usual")
    with absolute:
        field("Absolute tolerance", notes, "run_atol", None, step=1e-4, placeholder="Usual")


def _title(pane: Pane) -> str:
    try:
        other = run_setup.other_side_title(run_setup.other_side_settings(pane))
    except GraphToolsError:  # an upload has gone, which its field says
        other = None
    is_dump = run_setup.chosen_way(pane) == DEVICE and feeding(pane).is_made_up
    inputs = "its own inputs" if is_dump else feeding(pane).title
    return plain(f"Against {other}, on {inputs}" if other else f"No other side, on {inputs}")


@cache
def _runtimes() -> list[str]:
    """Only a worker can tell which of them are really there."""
    levels = [f"optimized:{level}" for level in LEVELS[:-1]]
    return [
        run_setup.USUAL_RUNTIME,
        *levels,
        "openvino",
        "provider:CUDA",
        *sorted(installed().keys() - BUILT_IN.keys()),
    ]
