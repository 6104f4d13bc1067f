"""From Streamlit's file uploader, which holds files in memory, to files on disk."""

from collections.abc import Callable
from typing import Any

import streamlit as st
from streamlit.typing import UploadedFile

from graphtools.ui.streamlit_private import release_uploads


def drop_box(label: str, key: str, receive: Callable[[list[UploadedFile]], None], **uploader: Any) -> None:
    """An uploader that hands its files over and is empty again, so that they do not pile up in memory."""
    edition = st.session_state.setdefault(f"{key}_edition", 0)

    def hand_over() -> None:
        st.session_state[f"{key}_edition"] = edition + 1
        given = st.session_state[f"{key}_{edition}"]
        # Until the browser has the new uploader it repeats the old one's files, which have been released by then.
        listed = given if isinstance(given, list) else [given]
        if files := [file for file in listed if isinstance(file, UploadedFile)]:
            release_uploads(files)
            receive(files)

    with st.container(key=key):
        st.file_uploader(label, key=f"{key}_{edition}", on_change=hand_over, **uploader)
