"""The sidebar's choice of a sample, an upload or a path, and of one dump among many."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st
from streamlit.typing import UploadedFile

from graphtools import GraphToolsError, list_samples
from graphtools.errors import listing
from graphtools.formats import list_dumps
from graphtools.ui.state import Notes, Pane, Progress, Source
from graphtools.ui.state.slicer import SlicerState
from graphtools.ui.state.uploads import Upload
from graphtools.ui.transfer.inbox import drop_box
from graphtools.ui.widgets import alert, plain

_KINDS = ("Sample", "Upload", "Path")


def open_requested(slicer: SlicerState, progress: Progress) -> None:
    """Callbacks only note what to open: they run before there is a page to show progress in."""
    if "source_request" not in st.session_state:
        return
    try:
        if st.session_state["source_request"](slicer, progress):
            st.session_state.pop("last_dump", None)
    except GraphToolsError as error:
        slicer.pane.error = str(error)
    # Not before: a click during a long read starts the page again, and the request must survive that.
    del st.session_state["source_request"]


def _request(source: Callable[[], Source], *, afresh: bool = False) -> None:
    st.session_state["source_request"] = lambda slicer, progress: slicer.open(source(), progress, afresh=afresh)


def show(pane: Pane) -> None:
    source, notes, state = pane.opened.source, Notes(pane.journal), st.session_state
    if notes.get("picker_run") != source.run:
        own = "Sample" if source.sample else "Upload" if source.upload else "Path"
        notes.update(picker_run=source.run, source_kind=own, path=str(source.path) if own == "Path" else "")
    state["source_kind"] = kind = notes["source_kind"]
    st.segmented_control(
        "Source",
        _KINDS,
        required=True,
        key="source_kind",
        on_change=lambda: notes.update(source_kind=state["source_kind"]),
        width="stretch",
    )
    with st.container():
        {"Sample": _samples, "Upload": _uploads, "Path": _path}[kind](pane)
    with st.container():
        if len(pane.opened.dumps) > 1:
            _dumps(pane)
        for severity, message in pane.notices:
            alert(severity, message)
        if pane.opened.is_outdated:
            alert("warning", "The file has changed since it was read. All that is shown is of the earlier one.")
            st.button("Read it again", icon=":material/refresh:", on_click=_request, args=(lambda: source,))


def _samples(pane: Pane) -> None:
    source = pane.opened.source

    def choose() -> None:
        if name := st.session_state["sample"]:
            _request(lambda: Source.of_sample(name))

    samples = list_samples()
    st.session_state["sample"] = source.sample
    st.selectbox(
        "Sample",
        samples,
        format_func=lambda name: samples[name].title,
        key="sample",
        on_change=choose,
        placeholder="Choose a sample",
        label_visibility="collapsed",
    )
    if source.sample:
        st.caption(plain(samples[source.sample].shows))


def _uploads(pane: Pane) -> None:
    def receive(files: list[UploadedFile]) -> None:
        st.session_state["source_request"] = lambda slicer, progress: slicer.open_upload(Upload.of(files), progress)

    drop_box("Graph files", "uploads", receive, accept_multiple_files=True, label_visibility="collapsed")
    st.caption("A GE dump, .om, .air, ONNX, TensorFlow or JSON graph, an archive, weight files or a session.")
    if unused := pane.opened.unused_uploads:
        alert("warning", f"Neither a graph nor this graph's weights, and so not used: {listing(unused, 3)}.")


def _path(pane: Pane) -> None:
    state, notes = st.session_state, Notes(pane.journal)

    def receive() -> None:
        notes["path"] = text = state["path"]
        if text.strip():
            _request(lambda: _at_path(pane, text), afresh=True)

    if "path" not in state or state.get("path_shown") != notes["path"]:
        state["path"] = state["path_shown"] = notes["path"]
    # A form, because a bare field says nothing when the same text is entered again.
    with st.form("path_form", border=False), st.container(horizontal=True, gap="xsmall"):
        st.text_input("Path", key="path", placeholder="File or folder", label_visibility="collapsed")
        st.form_submit_button(":material/keyboard_return:", on_click=receive, help="Read it, or read it again")
    st.caption("A file, an archive, a folder of dumps or a session on this machine. Large files open fastest this way.")


def _at_path(pane: Pane, text: str) -> Source:
    """The open folder's own path leads to the dump that was tried last, if that is still there."""
    source, shown = Source.of_path(text), pane.opened.source
    member = st.session_state.get("last_dump", shown.member)
    if source.run == shown.run and any(dump.member == member for dump in list_dumps(source.path)):
        return replace(source, member=member)
    return source


def _dumps(pane: Pane) -> None:
    source, dumps = pane.opened.source, pane.opened.dumps
    members = [dump.member for dump in dumps]
    labels = {dump.member: dump.label for dump in dumps}

    def go(member: str) -> None:
        st.session_state["last_dump"] = member
        _request(lambda: replace(source, member=member))

    # Step on from a dump that did not open, rather than offering it for ever.
    tried = st.session_state.get("last_dump")
    place = members.index(tried if pane.error and tried in members else source.member or members[0])
    st.session_state["dump"] = members[place]
    st.selectbox(
        f"Dump {place + 1} of {len(dumps)}",
        members,
        format_func=labels.__getitem__,
        key="dump",
        on_change=lambda: go(st.session_state["dump"]),
    )
    with st.container(horizontal=True, gap="small"):
        for label, other in (("Previous", place - 1), ("Next", place + 1)):
            is_there = 0 <= other < len(members)
            st.button(label, on_click=go, args=(members[other % len(members)],), disabled=not is_there, width="stretch")
