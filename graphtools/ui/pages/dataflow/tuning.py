"""The controls that change the batching of an input, or the alignment of the graph."""

from functools import partial

import streamlit as st

from graphtools import Graph, Port
from graphtools.dataflow import (
    Alignment,
    CountBatch,
    TimeBatch,
    alignment_of,
    batched_inputs,
    explain_setting,
    node_inputs,
)
from graphtools.ui.kept import kept
from graphtools.ui.state.pipeline_tuning import PipelineTuning, setting_name
from graphtools.ui.widgets import plain

_BATCH_LABELS = {
    "batch_size": "Batch size",
    "slide_stride": "Stride",
    "timeout": "Timeout, ms",
    "padding": "Padding",
    "window": "Window, ms",
    "batch_dim": "Axis",
    "drop_remainder": "Drop remainder",
}
_ALIGNMENT_LABELS = {"max_cache": "Alignment cache", "timeout": "Align timeout, ms", "dropout": "Dropout"}
_INPUT_HELP = "Or click a node in the graph. A node with several inputs shows the alignment of the whole graph."
_STEPS = {"timeout": 10, "window": 10}
_LARGEST = 2**53 - 1
"""What a browser can count to."""


def show(pipeline: PipelineTuning, clicked: str | None) -> Port | None:
    """Returns the input that is being looked at. A click on a node chooses its first."""
    graph, batched = pipeline.tuned, batched_inputs(pipeline.tuned)
    if not (inputs := node_inputs(graph)):
        return None
    if clicked != st.session_state.get("flow_clicked") and (own := [port for port in inputs if port.node == clicked]):
        pipeline.notes["flow_input"] = next((port for port in own if port in batched), own[0])
    st.session_state["flow_clicked"] = clicked
    first = next((port for port in reversed(inputs) if port in batched), inputs[0])
    with st.container(horizontal=True, vertical_alignment="bottom", gap="small"):
        port: Port = kept(
            st.selectbox, "Input", pipeline.notes, "flow_input", first, options=inputs, width=150, help=_INPUT_HELP
        )
        if port in batched:
            _fields(pipeline, port, batched[port])
        if len(graph.node(port.node).inputs) > 1:
            _fields(pipeline, None, alignment_of(graph))
        elif port not in batched:
            st.caption("This input is neither batched nor aligned.")
    return port


def point_to_alignment(graph: Graph, chosen: Port | None) -> None:
    """Say where the alignment's controls are, unless they are showing."""
    joined = [port for port in node_inputs(graph) if len(graph.node(port.node).inputs) > 1]
    if joined and chosen not in joined:
        st.caption(f"To change the alignment, choose the input {plain(str(joined[0]))}.")


def _fields(pipeline: PipelineTuning, owner: Port | None, settings: CountBatch | TimeBatch | Alignment) -> None:
    """Any number is taken, so that the findings can say what is wrong with it."""
    labels = _ALIGNMENT_LABELS if isinstance(settings, Alignment) else _BATCH_LABELS
    for field, value in zip(settings._fields, settings, strict=True):
        control = partial(
            kept,
            label=labels[field],
            notes=pipeline.notes,
            name=setting_name(owner, field),
            help=explain_setting(settings, field),
        )
        if isinstance(value, bool):
            control(st.toggle, default=value)
        else:
            control(st.number_input, default=max(-_LARGEST, min(value, _LARGEST)), step=_STEPS.get(field, 1), width=130)
