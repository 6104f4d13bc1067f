"""The sidebar's controls that save the session to a file and reopen it."""

from functools import partial

import streamlit as st
from streamlit.typing import UploadedFile

from graphtools import GraphToolsError
from graphtools.session import load_session
from graphtools.ui.state import Pane
from graphtools.ui.state.saving import reopen, session_of
from graphtools.ui.transfer.inbox import drop_box, uploaded_path
from graphtools.ui.transfer.outbox import download_button
from graphtools.ui.widgets import alert

_WARNINGS = "session_warnings"


def show(pane: Pane) -> None:
    with st.popover("Session", width="stretch"):
        st.caption("The source, the cut and your bisection answers, in a small file. The graph itself is not in it.")
        download_button("Save session", lambda: session_of(pane).to_text(), "session.json", icon=":material/save:")
        drop_box("Reopen a session", "session_file", partial(_reopen, pane))
    with st.container():
        for warning in pane.work.notes.get(_WARNINGS, ()):
            alert("warning", warning)


def _reopen(pane: Pane, files: list[UploadedFile]) -> None:
    try:
        warnings = reopen(pane, load_session(uploaded_path(files[0])))
    except GraphToolsError as error:
        pane.error = str(error)
    else:
        pane.work.notes[_WARNINGS] = warnings
