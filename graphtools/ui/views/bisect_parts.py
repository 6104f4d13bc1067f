"""What the Bisect tab shows whoever the judge is."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas
import streamlit as st

from graphtools import GraphToolsError
from graphtools.bisection import Bisection
from graphtools.ui.widgets import plain, show_error
from graphtools.ui.workspace import Workspace

_MARKS = {"good": "✓ good", "bad": "✗ bad", "skip": "· skip"}


def show_outcome(search: Bisection) -> None:
    if search.culprit:
        st.success(plain(search.summary), icon=":material/my_location:")
    elif search.outcome == "passes":
        st.info(plain(search.summary), icon=":material/check_circle:")
    else:
        st.warning(plain(search.summary), icon=":material/help:")


def adopt_button(workspace: Workspace, search: Bisection, key: str) -> None:
    label = "Cut at the culprit" if search.culprit else "Cut after the suspects"
    names = search.suspects
    st.button(label, type="primary", icon=":material/content_cut:", key=key, on_click=workspace.set_cut, args=(names,))


def download(
    label: str, make: Callable[[], bytes], file_name: str, workspace: Workspace, is_primary: bool = False
) -> None:
    """The file is made when it is asked for, outside the page's run, so an error has to be fetched from there."""
    notes, key = workspace.notes, f"bisect_download_{file_name}"

    def made() -> bytes:
        notes[key] = ""
        try:
            return make()
        except GraphToolsError as error:
            notes[key] = workspace.source.in_user_terms(error)
            raise

    def outcome() -> None:
        if notes.get(key):
            show_error(notes[key])

    st.download_button(
        label,
        made,
        file_name,
        key=key,
        type="primary" if is_primary else "secondary",
        icon=":material/download:",
        on_click=notes.setdefault,
        args=(key, ""),
    )
    if key in notes:
        st.fragment(outcome, run_every=2)()


def trials_table(trials: Sequence[Mapping[str, Any]]) -> None:
    frame = pandas.DataFrame(
        {
            "probe": number,
            "verdict": _MARKS[trial["verdict"]],
            "up to": trial["after"] or "(the inputs)",
            "nodes": trial["nodes"],
            "seen": trial["detail"] or None,
        }
        for number, trial in enumerate(trials, 1)
    )
    st.dataframe(frame.dropna(axis="columns", how="all"), hide_index=True, placeholder="", row_height=30)
