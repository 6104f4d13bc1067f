"""Stop for a model that runs within a run of the page, such as when the pieces of a chain are described."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st

from graphtools.formats.plumbing.progress import stopped_by
from graphtools.ui.state.jobs import Stopped
from graphtools.ui.widgets import alert

_QUICK_SECONDS = 1.0
_STOPPED_IN = "model stopped in"


@contextmanager
def stoppable(place: Any, view: object) -> Iterator[None]:
    """Offer Stop in `place`, which `st.empty` gave. After it, this `view` runs no model until it is asked again."""
    state, first_wait, is_offered = st.session_state, None, False

    def check() -> None:
        nonlocal first_wait, is_offered
        # Reading the state also lets Streamlit end this run when a click has started another.
        if state.get(_STOPPED_IN) == view:
            raise Stopped
        first_wait = first_wait or time.monotonic()
        if not is_offered and time.monotonic() - first_wait > _QUICK_SECONDS:
            is_offered = True
            with place.container(key="waiting", horizontal=True, vertical_alignment="center"):
                st.markdown("**Running the model**", width="stretch")
                st.button("Stop", key="stop_waiting", on_click=state.update, args=({_STOPPED_IN: view},))

    try:
        with stopped_by(check):
            yield
    except Stopped:
        st.button("Run it again", icon=":material/replay:", on_click=state.update, args=({_STOPPED_IN: None},))
        alert("note", "The model was stopped before the end.")
    finally:
        if is_offered:
            place.empty()
