"""Where one browser tab keeps its state between runs of the page."""

from dataclasses import replace

import streamlit as st

from graphtools import Graph, GraphToolsError, list_samples
from graphtools.ui.head_start import FIRST_PICTURE, file_to_open
from graphtools.ui.state import Notes, OpenGraph, Pane, Progress, Source
from graphtools.ui.state.desk import Desk
from graphtools.ui.state.memo import Memo
from graphtools.ui.state.slicer import Query, SlicerState
from graphtools.ui.state.uploads import Upload
from graphtools.ui.streamlit_private import is_history_move

_SENT = "sent to the slicer"


def desk() -> Desk:
    """This tab's desk. A new tab starts from a copy of the one that its URL names."""
    state = st.session_state
    if "desk" not in state:
        try:
            state["desk"] = Desk.resume(st.query_params["desk"]) if "desk" in st.query_params else Desk()
        except GraphToolsError as error:
            state["desk"] = Desk()
            st.toast(str(error), icon=":material/warning:", duration="infinite")
    own: Desk = state["desk"]
    return own


def keep_desk() -> None:
    """Write the desk to disk, and name it in the URL, which a change of page empties."""
    state = st.session_state
    if "slicer" in state:
        state["slicer"].remember()
    try:
        desk().save()
    except GraphToolsError as error:
        if state.get("desk_error") != str(error):
            st.toast(str(error), icon=":material/warning:", duration="infinite")
        state["desk_error"] = str(error)
    if st.query_params.get("desk") != desk().token:
        st.query_params["desk"] = desk().token


def page_notes(page: str) -> Notes:
    """Where a page keeps the choices that belong to no graph. Each page has an undo of its own."""
    return desk().notes(page)


def open_graph(source: Source, progress: Progress | None = None) -> OpenGraph:
    """A graph for any page, with the work that the Slicer has on it."""
    return OpenGraph.read(source, progress, desk().journal("slicer"))


def slicer_state(progress: Progress | None = None) -> SlicerState:
    """At first it shows what the URL names, or else what it showed last, the command's file, or the first sample."""
    if "slicer" not in st.session_state:
        FIRST_PICTURE.wait(progress)
        first = SlicerState(Pane(open_graph(Source.of_sample(next(iter(list_samples()))))))
        first.restore(_query(), file_to_open(), progress)
        st.session_state["slicer"] = first
    slicer: SlicerState = st.session_state["slicer"]
    return slicer


def session_memo() -> Memo:
    """For a page whose answers belong to no pane."""
    memo: Memo = st.session_state.setdefault("memo", Memo())
    return memo


def slicer_choice(notes: Notes) -> tuple[OpenGraph, str | None]:
    """The graph and the subgraph that the source "Slicer" means on the page with these notes.

    They are those open there. While that is what this page sent, they stay those that it was made from.
    """
    pane = slicer_state().pane
    sent = Notes(notes.journal).get(_SENT)
    if sent and sent["address"] == pane.opened.source.address:
        return open_graph(Source.at(sent["choice"])), sent["choice"].get("graph")
    return pane.opened, pane.subgraph


def send_to_slicer(graph: Graph, title: str, sender: Notes) -> None:
    """Open a graph that another page made, and go there. Call it from the page's body, not from a callback."""
    show_in_slicer(open_graph(Source.of_upload(Upload.of_graph(graph, title))), sender)


def show_in_slicer(opened: OpenGraph, sender: Notes, cut: tuple[str, str | None] | None = None) -> None:
    """Go to the Slicer with a graph from `open_graph`. Undo there leads back. Not from a callback either."""
    pane, own = slicer_state().pane, Notes(sender.journal)
    sent = own.get(_SENT)
    choice = sent["choice"] if sent and sent["address"] == pane.opened.source.address else pane.place
    own[_SENT] = (
        None
        if opened.source.address.items() <= choice.items()
        else {"address": opened.source.address, "choice": choice}
    )
    pane.turn_to(replace(opened, journal=pane.journal))
    if cut:
        pane.visit(*cut)
        pane.set_cut([cut[0]])
    st.switch_page(st.session_state["slicer_page"])


def follow_address(slicer: SlicerState, progress: Progress) -> None:
    """After the browser's Back or Forward, show what the address now says."""
    if is_history_move():
        st.session_state["address"] = _query()
        slicer.return_to(_query(), progress)


def write_address(slicer: SlicerState) -> None:
    if (wanted := slicer.to_query()) is None:
        return
    wanted = {**wanted, "desk": [desk().token]}
    # The browser may have asked for this run before it took the address of the last.
    if wanted != _query() or wanted != st.session_state.get("address", wanted):
        st.query_params.from_dict(wanted)
    st.session_state["address"] = wanted


def _query() -> Query:
    return {key: st.query_params.get_all(key) for key in st.query_params}
