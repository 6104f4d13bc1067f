"""Downloads that are made when asked for, and held until the browser has taken them.

Streamlit can defer a download itself, but it cannot say why one failed, and it drops the finished file if two runs of
any session end before the browser asks for it.
"""

import re
import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import streamlit as st

from graphtools import Graph, GraphToolsError
from graphtools.formats.plumbing.progress import stopped_by
from graphtools.ui.state.jobs import Stopped
from graphtools.ui.state.uploads import Upload
from graphtools.ui.streamlit_private import UNCOMPRESSED_TYPE, press_once
from graphtools.ui.widgets import plain, show_error

if TYPE_CHECKING:
    import pandas

# A click elsewhere starts the page again, so the making must not be part of a run.
_MAKERS = ThreadPoolExecutor(thread_name_prefix="download")
_DOUBLE_CLICK_SECONDS = 0.6


class _Parcel(NamedTuple):
    file_name: str
    content: Future[bytes | str]
    is_unwanted: threading.Event


def _parcels() -> dict[str, _Parcel]:
    parcels: dict[str, _Parcel] = st.session_state.setdefault("outbox", {})
    return parcels


def _forget(token: str) -> None:
    _parcels().pop(token, None)


def download_button(label: str, make: Callable[[], bytes | str], file_name: str, **button: Any) -> None:
    """`make` runs in another thread, so it must not use Streamlit. `button` goes to Streamlit's button."""
    button = {"icon": ":material/download:", "key": f"download_{file_name}"} | button
    pressed = _pressed()
    # The click may have come with a value just typed, which only this run's `make` knows.
    if pressed.pop(button["key"], None) and not button.get("disabled"):
        order_download(make, file_name)
    st.button(label, on_click=pressed.__setitem__, args=(button["key"], (make, file_name)), **button)


def _pressed() -> dict[str, tuple[Callable[[], bytes | str], str]]:
    """By key, the buttons that were pressed and have not been drawn since, each with what it offered then."""
    pressed: dict[str, Any] = st.session_state.setdefault("outbox pressed", {})
    return pressed


def order_download(make: Callable[[], bytes | str], file_name: str) -> None:
    last_name, last_time = st.session_state.get("last_order", (None, 0))
    if last_name == file_name and time.monotonic() - last_time < _DOUBLE_CLICK_SECONDS:
        return
    st.session_state["last_order"] = file_name, time.monotonic()
    for token, parcel in list(_parcels().items()):
        if parcel.file_name == file_name and parcel.content.done() and parcel.content.exception():
            _forget(token)
    is_unwanted = threading.Event()
    _parcels()[secrets.token_hex(8)] = _Parcel(file_name, _MAKERS.submit(_made, make, is_unwanted), is_unwanted)


def _made(make: Callable[[], bytes | str], is_unwanted: threading.Event) -> bytes | str:
    def check() -> None:
        if is_unwanted.is_set():
            raise Stopped

    with stopped_by(check):
        return make()


def _stop_making() -> None:
    for token, parcel in list(_parcels().items()):
        if not parcel.content.done():
            parcel.is_unwanted.set()
            _forget(token)


def csv_download(table: Callable[[], "pandas.DataFrame"], file_name: str) -> None:
    from graphtools.tables import to_csv  # a first picture does not wait for pandas

    download_button("CSV", lambda: to_csv(table()), file_name, key=f"csv_{file_name}")


def written_bytes(file_name: str, write: Callable[[Path], object]) -> bytes:
    """What `write` puts in a file of that name."""
    upload = Upload()
    path = upload.folder / file_name
    write(path)
    return path.read_bytes()


def file_stem(graph: Graph) -> str:
    return re.sub(r"[^\w-]+", "_", graph.name, flags=re.ASCII)[:100] or "graph"


def deliver() -> None:
    """Wait for what was ordered, and hand it over. Call it last, so that the page is whole meanwhile."""
    while _pressed():  # its popover has closed, or its tab
        order_download(*_pressed().popitem()[1])
    if _parcels():
        with st.container(key="outbox"):
            # Outside the fragment, whose own buttons would wait for this run to end.
            stop = st.empty()
            if not all(parcel.content.done() for parcel in _parcels().values()):
                stop.button("Stop", key="stop_making", on_click=_stop_making)
            _hand_over()
            stop.empty()


@st.fragment
def _hand_over() -> None:
    """A fragment, because Streamlit keeps a file for as long as the whole page has not run again."""
    for token, (file_name, content, _) in list(_parcels().items()):
        with st.spinner(f"Making {plain(file_name)}", show_time=True):
            error = content.exception()
        if isinstance(error, Stopped):
            continue
        if error is None:
            _send(token, file_name, content.result())
        elif isinstance(error, GraphToolsError):
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
                show_error(f"Could not make {file_name}: {error}")
                st.button("Dismiss", key=token, on_click=_forget, args=(token,))
        else:
            _forget(token)
            raise error


def _send(token: str, file_name: str, content: bytes | str) -> None:
    with st.container(key=f"parcel_{token}"):
        st.download_button("Save", content, file_name, UNCOMPRESSED_TYPE, key=token, on_click=_forget, args=(token,))
        press_once(f"parcel_{token}")
