"""What fills the tables: an example, or a file."""

import streamlit as st
from streamlit.typing import UploadedFile

from graphtools import GraphToolsError
from graphtools.model import find_scope, scopes
from graphtools.ui.kept import keep_upload
from graphtools.ui.state import Source
from graphtools.ui.state.build_tables import BuildTables, examples
from graphtools.ui.state.uploads import Upload, recall
from graphtools.ui.transfer.inbox import drop_box
from graphtools.ui.widgets import plain, show_error

_MOST_LEVELS = 1000


def controls(typed: BuildTables) -> None:
    state = st.session_state

    def start_over() -> None:
        if state["build_example"]:
            typed.start_from(state["build_example"])

    state["build_example"] = None
    st.selectbox(
        "Start from",
        list(examples()),
        key="build_example",
        on_change=start_over,
        placeholder="An example",
        help="Replaces the tables. Undo brings them back.",
    )

    def receive(files: list[UploadedFile]) -> None:
        _open(typed, files, None)

    with st.popover("Open", icon=":material/folder_open:"):
        drop_box("An ATB dump, or a graph that was downloaded here", "build_file", receive)


def about_the_file(typed: BuildTables) -> None:
    """Why a file did not open, the choice among its levels, and what the tables leave out."""
    state, notes = st.session_state, typed.notes
    if error := state.pop("build_error", None):
        show_error(error)
    if "file" in notes and len(levels := notes["levels"]) > 1:
        state["build_level"] = notes["level"]
        st.selectbox(
            f"Level of {plain(notes['file']['names'][0])}",
            levels,
            key="build_level",
            on_change=lambda: _open(typed, None, state["build_level"]),
            help="Replaces the tables with those of a nested graph. Undo brings them back.",
        )
    if notes["remarks"]:
        st.caption(plain(" ".join(notes["remarks"])))


def _open(typed: BuildTables, files: list[UploadedFile] | None, level: str | None) -> None:
    """New files, or else another level of the last."""
    notes = typed.notes
    try:
        upload = Upload.of(files) if files else recall(notes["file"]["upload"])
        source = Source.of_upload(upload)
        graph = source.load()
        scope = find_scope(graph, level)
        with notes.step(f"opening {level or source.title}"):
            try:
                typed.open(scope.graph, source.title, graph.warnings[:3])
            except GraphToolsError as error:
                raise GraphToolsError(f"{source.title}: {error}") from error
            keep_upload(notes, "file", upload)
            notes.update(level=scope.label, levels=[each.label for each in scopes(graph)[:_MOST_LEVELS]])
    except GraphToolsError as error:
        st.session_state["build_error"] = str(error)
