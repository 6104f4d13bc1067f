"""Where the graph and the trace come from."""

from collections.abc import Callable
from pathlib import Path

import streamlit as st

from graphtools import Graph, GraphToolsError, list_samples, load, load_sample
from graphtools.dataflow import Trace, generate_trace, is_dataflow, read_trace
from graphtools.formats.opening.samples import SAMPLE_FOLDER
from graphtools.ui.browser_session import session_memo, slicer_state
from graphtools.ui.transfer.inbox import uploaded_path
from graphtools.ui.widgets import errors_shown

_SAMPLES = ("dataflow_pipeline", "dataflow_broken")
_MOST_GENERATED = 100_000


def choose_graph() -> tuple[Graph, str, bool]:
    """The graph, its title, and whether it is a sample. A sample stands in while the choice has no pipeline."""
    pane = slicer_state().pane
    is_open = is_dataflow(pane.target)
    default = "Slicer" if is_open and not pane.opened.source.sample else "Sample"
    kinds = ("Sample", "Upload", "Slicer")
    kind = st.segmented_control("Graph", kinds, default=default, required=True, key="flow_source", width="stretch")
    name = pane.opened.source.sample if pane.opened.source.sample in _SAMPLES else _SAMPLES[0]
    with st.container():
        if kind == "Sample":
            name = st.selectbox(
                "Sample pipeline",
                _SAMPLES,
                _SAMPLES.index(name),
                lambda each: list_samples()[each].title,
                key="flow_sample",
                label_visibility="collapsed",
            )
        elif kind == "Slicer" and is_open:
            return pane.target, pane.opened.source.title, pane.opened.source.sample in _SAMPLES
        elif kind == "Slicer":
            st.caption("The graph that is open in the slicer has no FlowNode, so a sample is shown.")
        elif file := st.file_uploader("Graph file", key="flow_graph", label_visibility="collapsed"):
            with errors_shown():
                return session_memo().get("pipeline", _load_pipeline, uploaded_path(file)), file.name, False
    return session_memo().get("sample", load_sample, name), list_samples()[name].title, True


def _load_pipeline(path: Path) -> Graph:
    graph = load(path)
    if not is_dataflow(graph):
        raise GraphToolsError(f"{path}: has no FlowNode, so it is not a dataflow graph. A sample is shown instead.")
    return graph


def choose_trace(graph: Graph, is_sample: bool) -> Callable[[], Trace]:
    """The trace is made when asked for, so that an error in it appears in place of the timeline."""
    kinds = ("Sample", "Generate", "Upload") if is_sample else ("Generate", "Upload")
    key = f"flow_trace_source_{is_sample}"
    kind = st.segmented_control("Trace", kinds, default=kinds[0], required=True, key=key, width="stretch")
    with st.container():
        if kind == "Sample":
            st.caption("25 frames a second from each sensor. One depth frame is lost, and both pause once.")
            return lambda: session_memo().get("trace", read_trace, SAMPLE_FOLDER / "dataflow_trace.csv")
        if kind == "Generate":
            return _generated(graph)
        file = st.file_uploader("Trace file", key="flow_trace", label_visibility="collapsed")
        st.caption(
            "A CSV with a row for each message: `input` and `time_ms`, and if you like `start_ms`, `end_ms`,"
            " `flags`, `transaction` and `label`. Until there is one, a steady trace is shown."
        )
    if file:
        return lambda: session_memo().get("trace", _named_trace, uploaded_path(file))
    return lambda: session_memo().get("trace", generate_trace, graph, 25, count=60)


def _named_trace(path: Path) -> Trace:
    return read_trace(path)._replace(source=path.name)


def _generated(graph: Graph) -> Callable[[], Trace]:
    left, right = st.columns(2)
    rate = left.number_input("Rate, per second", 0.001, 1e6, 25.0, 5.0, "%g", key="flow_rate")
    jitter = right.number_input("Jitter, ms", 0.0, 1e9, 15.0, 5.0, "%g", key="flow_jitter")
    count = left.number_input("Messages", 1, _MOST_GENERATED, 60, 10, key="flow_count", help="For each input.")
    loss = right.number_input("Lost, %", 0.0, 100.0, 0.0, 1.0, "%g", key="flow_loss")
    return lambda: session_memo().get(
        "trace", generate_trace, graph, rate, jitter_ms=jitter, count=count, loss=loss / 100
    )
