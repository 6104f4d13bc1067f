"""What the views that run a model share: fields for files, and a run that is started, stopped or has failed."""

from typing import Any

import streamlit as st

from graphtools.ui.kept import kept, kept_upload, show_standing
from graphtools.ui.state import Notes, Pane
from graphtools.ui.state.colours import colour_by, colour_choice
from graphtools.ui.state.measures import Measure
from graphtools.ui.widgets import errors_shown


def file_field(
    label: str,
    notes: Notes,
    name: str,
    placeholder: str,
    *,
    several: bool = True,
    is_graph: bool = False,
    is_inline: bool = False,
) -> None:
    """A path on this machine, or an upload in its place. `given_file` reads it.

    The upload is behind a button, unless it `is_inline`, as it must be in a popover.
    """
    with st.container(horizontal=not is_inline, vertical_alignment="bottom", gap="xsmall", wrap=is_inline):
        upload = notes.get(name)
        if names := isinstance(upload, dict) and upload.get("names"):
            shown = (
                ", ".join(map(str, names[:3])) + (", …" if len(names) > 3 else "") if isinstance(names, list) else ""
            )
            st.text_input(label, shown, disabled=True)
        else:
            kept(st.text_input, label, notes, f"{name}_path", "", placeholder=placeholder)
        place = st.container() if is_inline else st.popover("Uploaded" if names else "Upload", key=f"{name}_upload")
        with place, errors_shown():
            kept_upload(
                label, notes, name, is_graph=is_graph, accept_multiple_files=several, label_visibility="collapsed"
            )


def run_button(pane: Pane, measure: Measure[Any], label: str, colouring: str | None, is_ready: bool) -> None:
    def start() -> None:
        if colouring:
            colour_by(pane, colouring)
        with errors_shown():
            measure.start()

    is_running = bool((job := measure.job) and job.is_running)
    st.button(label, type="primary", icon=":material/play_arrow:", on_click=start, disabled=is_running or not is_ready)


def standing(measure: Measure[Any]) -> None:
    show_standing(measure.job, measure.was_made)


def colour_button(pane: Pane, colouring: str) -> None:
    if colour_choice(pane) != colouring:
        st.button(f"Colour by {colouring}", icon=":material/palette:", on_click=colour_by, args=(pane, colouring))
