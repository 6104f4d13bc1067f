"""Small pieces that several pages use."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from graphtools import Finding, GraphToolsError
from graphtools.tables import finding_table
from graphtools.ui.uploads import Upload, without_folders

_ALERTS = {"error": (st.error, "error"), "warning": (st.warning, "warning"), "note": (st.info, "info")}
_COLOURS = {"error": "red", "warning": "orange", "note": "gray"}


def plain(text: object) -> str:
    """Text that Streamlit's Markdown shows as it is."""
    named = without_folders(str(text))
    # Links and :emoji: are found after unescaping, so an invisible joiner has to break them up.
    unlinked = re.sub(r"(?i)(:(?=[\w/+-]+:|//)|\bwww(?=\.)|@|-(?=[->])|<(?=[-=]))", "\\1\u2060", named)
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(unlinked.splitlines()))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def badge(severity: str, text: str) -> str:
    return f":{_COLOURS[severity]}-badge[{text}]"


def alert(severity: str, message: object) -> None:
    show, icon = _ALERTS[severity]
    show(plain(message), icon=f":material/{icon}:")


def show_error(error: GraphToolsError | str) -> None:
    alert("error", error)


def show_success(markdown: str) -> None:
    st.success(markdown, icon=":material/check_circle:")


@contextmanager
def errors_shown() -> Iterator[None]:
    """Bad input ends the block with a plain message, and the rest of the page goes on."""
    try:
        yield
    except GraphToolsError as error:
        show_error(error)


def findings_table(findings: Sequence[Finding], key: str | None = None) -> Finding | None:
    """With a key, a row can be selected, and its finding is returned."""
    if not findings:
        show_success("No findings.")
        return None
    frame = finding_table(findings).dropna(axis="columns", how="all")
    if key is None:
        st.dataframe(frame, hide_index=True, placeholder="")
        return None
    row = selected_row(frame, key)
    return None if row is None else findings[row]


def selected_row(frame: pandas.DataFrame, key: str, most_rows: int = 8, **labels: str) -> int | None:
    """A table in which a click anywhere on a row selects it. `labels` renames columns for display."""
    # Streamlit keeps a selection by its key, and the same row number means something else in other content.
    key = f"{key}_{pandas.util.hash_pandas_object(frame, categorize=False).sum():x}"

    def select_whole_row() -> None:
        if cells := st.session_state[key]["selection"].get("cells"):
            st.session_state[key] = {"selection": {"rows": [cells[0][0]], "cells": []}}

    rows = st.dataframe(
        frame.rename(columns=labels),
        hide_index=True,
        placeholder="",
        height="content" if len(frame) <= most_rows else 30 * most_rows + 45,
        row_height=30,
        key=key,
        on_select=select_whole_row,
        selection_mode=["single-row", "single-cell"],
    )["selection"].get("rows")
    return rows[0] if rows else None


def uploaded_path(file: UploadedFile) -> Path:
    """An uploaded file on disk under its own name, for as long as it is among the session's latest."""
    kept: dict[str, Upload] = st.session_state.setdefault("uploaded_paths", {})
    upload = kept.pop(file.file_id, None) or Upload.of([file])
    kept[file.file_id] = upload
    for stale in list(kept)[:-8]:
        del kept[stale]
    return upload.files[0]
