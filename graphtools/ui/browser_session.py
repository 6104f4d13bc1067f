"""Where one browser tab keeps its state between runs of the page."""

import sys

import streamlit as st

from graphtools import Graph, list_samples
from graphtools.ui.state import OpenGraph, Pane, Progress, Source
from graphtools.ui.state.memo import Memo
from graphtools.ui.state.slicer import Query, SlicerState
from graphtools.ui.state.uploads import Upload


def slicer_state() -> SlicerState:
    """Before the Slicer has been visited, it holds the first sample."""
    if "slicer" not in st.session_state:
        st.session_state["slicer"] = SlicerState(Pane(OpenGraph.read(Source.of_sample(next(iter(list_samples()))))))
    slicer: SlicerState = st.session_state["slicer"]
    return slicer


def session_memo() -> Memo:
    """For a page whose answers belong to no pane."""
    memo: Memo = st.session_state.setdefault("memo", Memo())
    return memo


def send_to_slicer(graph: Graph, title: str) -> None:
    """Open a graph that another page made, and go there. Call it from the page's body, not from a callback."""
    show_in_slicer(OpenGraph.read(Source.of_upload(Upload.of_graph(graph, title))))


def show_in_slicer(opened: OpenGraph) -> None:
    """Go to the Slicer with a graph that is open already, and with the work on it. Not from a callback either."""
    waiting_cut = slicer_state().waiting_cut if "slicer" in st.session_state else ()
    st.session_state["slicer"] = SlicerState(Pane(opened), waiting_cut=waiting_cut)
    st.session_state["address_read"] = True
    st.switch_page(st.session_state["slicer_page"])


def read_address(slicer: SlicerState, progress: Progress) -> None:
    """Once for each tab: open what the URL names, or else the file on the command line."""
    if not st.session_state.get("address_read"):
        slicer.restore(_query(), sys.argv[1] if sys.argv[1:] else None, progress)
        st.session_state["address_read"] = True


def write_address(slicer: SlicerState) -> None:
    if (wanted := slicer.to_query()) is not None and wanted != _query():
        st.query_params.from_dict(wanted)


def _query() -> Query:
    return {key: st.query_params.get_all(key) for key in st.query_params}
