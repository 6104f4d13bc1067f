"""The sidebar's choice of a sample, an upload or a path, and of one dump among many."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st
from streamlit.typing import UploadedFile

from graphtools import GraphToolsError, list_samples
from graphtools.formats import weight_files
from graphtools.ui.state import Pane, Progress, Source
from graphtools.ui.state.slicer import SlicerState
from graphtools.ui.state.uploads import Upload
from graphtools.ui.transfer.inbox import drop_box
from graphtools.ui.widgets import plain

_KINDS = ("Sample", "Upload", "Path")


def open_requested(slicer: SlicerState, progress: Progress) -> None:
    """Callbacks only note what to open: they run before there is a page to show progress in."""
    request: Callable[[], Source] | None = st.session_state.get("source_request")
    if request is None:
        return
    try:
        if slicer.open(request(), progress):
            st.session_state.pop("last_dump", None)
    except GraphToolsError as error:
        slicer.pane.error = str(error)
    # Not before: a click during a long read starts the page again, and the request must survive that.
    del st.session_state["source_request"]


def _request(source: Callable[[], Source]) -> None:
    st.session_state["source_request"] = source


def show(pane: Pane) -> None:
    source = pane.opened.source
    if st.session_state.get("picker_source") != source or "source_kind" not in st.session_state:
        st.session_state["picker_source"] = source
        st.session_state["source_kind"] = "Sample" if source.sample else "Upload" if source.upload else "Path"
        st.session_state.pop("path", None)
    kind = st.segmented_control("Source", _KINDS, required=True, key="source_kind", width="stretch")
    with st.container():
        {"Sample": _samples, "Upload": _uploads, "Path": _path}[kind or "Sample"](pane)
    with st.container():
        if len(pane.opened.dumps) > 1:
            _dumps(pane)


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
        _request(lambda: _uploaded(pane, Upload.of(files)))

    drop_box("Graph files", "uploads", receive, accept_multiple_files=True, label_visibility="collapsed")
    st.caption("A GE dump, .om, .air, ONNX, TensorFlow or JSON graph, an archive, or a model's weight files.")


def _uploaded(pane: Pane, upload: Upload) -> Source:
    """Weight files that the open model names join it. Anything else opens by itself."""
    source, wanted = pane.opened.source, {path.name for path in weight_files(pane.graph)}
    if source.upload and wanted.issuperset(path.name for path in upload.files):
        upload.copy_from(source.upload)
        return Source.of_upload(upload, source.member or source.path.name)
    return Source.of_upload(upload)


def _path(pane: Pane) -> None:
    source = pane.opened.source

    def receive() -> None:
        if text := st.session_state["path"].strip():
            _request(lambda: Source.of_path(text))

    if "path" not in st.session_state:
        st.session_state["path"] = "" if source.sample or source.upload else str(source.path)
    st.text_input("Path", key="path", on_change=receive, placeholder="File or folder", label_visibility="collapsed")
    st.caption("A file, an archive or a folder of dumps on this machine. Large files open fastest this way.")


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
