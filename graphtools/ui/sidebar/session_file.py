"""The sidebar's controls that save the session to a file and reopen it."""

import streamlit as st
from streamlit.typing import UploadedFile

from graphtools import GraphToolsError
from graphtools.ui.browser_session import slicer_state
from graphtools.ui.state import Pane
from graphtools.ui.state.saving import save_beside, session_of
from graphtools.ui.state.uploads import Upload
from graphtools.ui.transfer.inbox import drop_box
from graphtools.ui.transfer.outbox import download_button
from graphtools.ui.widgets import errors_shown, plain, show_success

_BESIDE = "It then names the graph by a relative path, so the folder can be sent on. Enter its path to reopen it."


def show(pane: Pane) -> None:
    source = pane.opened.source
    with st.popover("Session", width="stretch"):
        st.caption("Your cuts, answers and choices in every subgraph and dump. The graph itself is not in the file.")
        download_button("Save session", lambda: session_of(pane).to_text(), "session.json", icon=":material/save:")
        with st.container(), errors_shown():
            if not (source.sample or source.upload) and st.button("Save beside the graph", help=_BESIDE):
                show_success(f"Wrote {plain(save_beside(pane))}")
        drop_box("Reopen a session", "session_file", _reopen)


def _reopen(files: list[UploadedFile]) -> None:
    slicer = slicer_state()
    try:
        upload = Upload.of(files)
        slicer.reopen(upload.files[0])
    except GraphToolsError as error:
        slicer.pane.error = str(error)
