"""Downloads that are made only when asked for. That happens outside the page's run, so the page has to watch them."""

import math
import time
from collections.abc import Callable
from typing import Any

import streamlit as st

from graphtools import GraphToolsError
from graphtools.ui.workspace import Workspace

_SECONDS_TO_START = 5
# Another run of the page discards a finished file, so the browser gets time to ask for it.
_SECONDS_TO_FETCH = 2


def download_button(
    workspace: Workspace, label: str, make: Callable[[], bytes | str], file_name: str, **button: Any
) -> None:
    """If `make` fails, the page says why. `button` goes to Streamlit's button."""

    def made() -> bytes | str:
        workspace.error, workspace.watch_until = None, math.inf
        try:
            return make()
        except GraphToolsError as error:
            workspace.error = f"Could not make {file_name}: {workspace.source.in_user_terms(error)}"
            raise
        finally:
            workspace.watch_until = time.monotonic() + _SECONDS_TO_FETCH * (workspace.error is None)

    def asked() -> None:
        workspace.watch_until = max(workspace.watch_until, time.monotonic() + _SECONDS_TO_START)

    button = {"icon": ":material/download:", "key": f"download_{file_name}", **button}
    st.download_button(label, made, file_name, on_click=asked, **button)


def watch_downloads(workspace: Workspace) -> None:
    """Run the page again once the download is over. Call it before showing `workspace.error`."""

    def look() -> None:
        if time.monotonic() > workspace.watch_until:
            st.rerun()

    if time.monotonic() < workspace.watch_until:
        st.fragment(look, run_every=1)()
