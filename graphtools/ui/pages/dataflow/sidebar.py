"""Where the graph and the trace come from."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import streamlit as st

from graphtools import Graph, GraphToolsError
from graphtools.dataflow import Trace, generate_trace, is_dataflow, read_trace
from graphtools.formats.opening.samples import SAMPLE_FOLDER
from graphtools.model import find_scope
from graphtools.slicing import cut_target
from graphtools.ui.browser_session import session_memo, slicer_choice
from graphtools.ui.graph_choice import Chosen, choose_graph
from graphtools.ui.kept import kept, kept_choice, kept_upload
from graphtools.ui.state import Notes

_SAMPLES = ("dataflow_pipeline", "dataflow_broken")
_MOST_GENERATED = 100_000


def choose_pipeline(notes: Notes) -> Chosen | None:
    """Until anything is done on this page, it follows the Slicer to a pipeline that is open there."""
    if not (notes.journal.done or notes.journal.undone):
        opened, subgraph = slicer_choice(notes)
        sample = opened.source.sample
        is_own = not sample and is_dataflow(_target(opened.graph, subgraph))
        notes.update(flow_source="Slicer" if is_own else None, flow_sample=sample)
    chosen = choose_graph(notes, "flow", _SAMPLES, "Sample pipeline")
    if chosen and chosen.subgraph is not None:
        chosen = chosen._replace(graph=_target(chosen.graph, chosen.subgraph))
    if chosen and not is_dataflow(chosen.graph):
        raise GraphToolsError(f"{chosen.source.title} has no FlowNode, so it is not a dataflow graph.")
    return chosen


def _target(graph: Graph, subgraph: str | None) -> Graph:
    return cut_target(graph, find_scope(graph, subgraph))


def choose_trace(notes: Notes, graph: Graph, is_sample: bool) -> Callable[[], Trace] | None:
    """None until a file is uploaded. The trace is made when asked for, so that its errors replace the timeline."""
    kinds = ("Sample", "Generate", "Upload") if is_sample else ("Generate", "Upload")
    key = f"flow_trace_source_{is_sample}"
    kind = kept_choice("Trace", notes, "flow_trace_source", kinds, key=key, width="stretch")
    with st.container():
        if kind == "Sample":
            st.caption("25 frames a second from each sensor. One depth frame is lost, and both pause once.")
            return lambda: session_memo().get("trace", read_trace, SAMPLE_FOLDER / "dataflow_trace.csv")
        if kind == "Generate":
            return _generated(notes, graph)
        upload = kept_upload("Trace file", notes, "flow_trace", label_visibility="collapsed")
        st.caption(
            "A CSV with a row for each message: `input` and `time_ms`, and if you like `start_ms`, `end_ms`,"
            " `flags`, `transaction` and `label`."
        )
    return partial(session_memo().get, "trace", _named_trace, upload.files[0]) if upload else None


def _named_trace(path: Path) -> Trace:
    return read_trace(path)._replace(source=path.name)


def _generated(notes: Notes, graph: Graph) -> Callable[[], Trace]:
    number = partial(kept, st.number_input, min_value=0.0, step=5.0, format="%g")
    left, right = st.columns(2)
    with left:
        rate = number("Rate, per second", notes, "flow_rate", 25.0, min_value=0.001, max_value=1e6)
        whole = {"min_value": 1, "max_value": _MOST_GENERATED, "step": 10, "format": None}
        count = number("Messages", notes, "flow_count", 60, help="For each input.", **whole)
    with right:
        jitter = number("Jitter, ms", notes, "flow_jitter", 15.0, max_value=1e9)
        loss = number("Lost, %", notes, "flow_loss", 0.0, max_value=100.0, step=1.0)
    return lambda: session_memo().get(
        "trace", generate_trace, graph, rate, jitter_ms=jitter, count=count, loss=loss / 100
    )
