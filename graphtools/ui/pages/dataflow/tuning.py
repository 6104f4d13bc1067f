"""The controls that change the batching of an input, or the alignment of the graph."""

from collections.abc import Callable
from typing import TypeVar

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
    with_alignment,
    with_batching,
)
from graphtools.ui.pages.dataflow.bench import Bench
from graphtools.ui.widgets import plain

Settings = TypeVar("Settings", bound=CountBatch | TimeBatch | Alignment)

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


def show(bench: Bench, clicked: str | None) -> Port | None:
    """Returns the input that is being looked at. A click on a node chooses its first."""
    graph, batched = bench.tuned, batched_inputs(bench.tuned)
    inputs, key = node_inputs(graph), f"flow_input_{bench.edition}"
    if not inputs:
        return None
    if key not in st.session_state:
        st.session_state[key] = bench.chosen or next((port for port in reversed(inputs) if port in batched), inputs[0])
    if clicked != bench.clicked and (own := [port for port in inputs if port.node == clicked]):
        st.session_state[key] = next((port for port in own if port in batched), own[0])
    with st.container(horizontal=True, vertical_alignment="bottom", gap="small"):
        port = st.selectbox("Input", inputs, key=key, width=150, help=_INPUT_HELP)
        bench.chosen, bench.clicked = port, clicked
        if port in batched:
            _fields(bench, str(port), batched[port], lambda graph, changed: with_batching(graph, port, changed))
        if len(graph.node(port.node).inputs) > 1:
            _fields(bench, "", alignment_of(graph), with_alignment)
        elif port not in batched:
            st.caption("This input is neither batched nor aligned.")
    return port


def point_to_alignment(graph: Graph, chosen: Port | None) -> None:
    """Say where the alignment's controls are, unless they are showing."""
    joined = [port for port in node_inputs(graph) if len(graph.node(port.node).inputs) > 1]
    if joined and chosen not in joined:
        st.caption(f"To change the alignment, choose the input {plain(str(joined[0]))}.")


def _fields(bench: Bench, owner: str, settings: Settings, apply: Callable[[Graph, Settings], Graph]) -> None:
    """Any number is taken, so that the findings can say what is wrong with it."""
    labels = _ALIGNMENT_LABELS if isinstance(settings, Alignment) else _BATCH_LABELS
    keys = [f"flow_{bench.edition}_{owner}_{field}" for field in settings._fields]

    def change() -> None:
        bench.tuned = apply(bench.tuned, type(settings)(*(st.session_state[key] for key in keys)))

    for field, value, key in zip(settings._fields, settings, keys, strict=True):
        label, meaning = labels[field], explain_setting(settings, field)
        if isinstance(value, bool):
            st.toggle(label, value, key=key, on_change=change, help=meaning)
        else:
            shown, step = max(-_LARGEST, min(value, _LARGEST)), _STEPS.get(field, 1)
            st.number_input(label, value=shown, step=step, key=key, on_change=change, help=meaning, width=130)
