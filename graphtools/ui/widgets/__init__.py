"""Small pieces that several pages use."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st

from graphtools import GraphToolsError
from graphtools.errors import counted as counted
from graphtools.ui.state import Progress
from graphtools.ui.state.uploads import without_folders

_ALERTS = {"error": (st.error, "error"), "warning": (st.warning, "warning"), "note": (st.info, "info")}
_COLOURS = {"error": "red", "warning": "orange", "note": "gray"}


class Unfinished(GraphToolsError):
    """What a block needs is not there yet. That is said as a note, since nothing is wrong."""


def plain(text: object) -> str:
    """Text that Streamlit's Markdown shows as it is."""
    named = without_folders(str(text))
    # Links and :emoji: are found after unescaping, so an invisible joiner has to break them up.
    unlinked = re.sub(r"(?i)(:(?=[\w/+-]+:|//)|\bwww(?=\.)|@|-(?=[->])|<(?=[-=]))", "\\1\u2060", named)
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(unlinked.splitlines()))


def badge(severity: str, text: str) -> str:
    return f":{_COLOURS[severity]}-badge[{text}]"


def alert(severity: str, message: object) -> None:
    show, icon = _ALERTS[severity]
    show(plain(message), icon=f":material/{icon}:")


def progress_in(place: Any) -> Progress:
    """Shows each report as a bar in this place, which `st.empty` gave."""

    def show(share: float, doing: str) -> None:
        place.progress(min(1.0, max(0.0, share)), plain(doing))

    return show


def show_error(error: GraphToolsError | str) -> None:
    alert("error", error)


def show_success(markdown: str) -> None:
    st.success(markdown, icon=":material/check_circle:")


@contextmanager
def errors_shown() -> Iterator[None]:
    """Bad input ends the block with a plain message, and the rest of the page goes on."""
    try:
        yield
    except Unfinished as reason:
        alert("note", reason)
    except GraphToolsError as error:
        show_error(error)
