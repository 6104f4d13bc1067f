"""What `st.App` needs to serve the page. The guard is part of the server, so no request comes before it."""

import gc
import secrets
import signal
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import streamlit as st
from starlette.middleware import Middleware

from graphtools.formats.plumbing.progress import Progress
from graphtools.ui import front_page
from graphtools.ui.access.guard import OwnerOnly
from graphtools.ui.access.peer import can_tell_peers
from graphtools.ui.head_start import FIRST_PICTURE, file_to_open
from graphtools.ui.import_turns import take_turns_importing
from graphtools.ui.streamlit_private import finish_callbacks, skip_use_warning, stop_address_lookups

_FOR_A_FIRST_FILE = ("ui.views.halves", "formats.onnx.shapes.symbolic", "formats.ge.text")
"""Imported at the start, rather than while the user waits for a file. One that the command names needs few of them."""


def server_arguments() -> dict[str, Any]:
    """The arguments of `st.App`. Streamlit looks for that call in the text of the file that it is told to run."""
    token = secrets.token_urlsafe(24)

    @asynccontextmanager
    async def lifespan(_: st.App) -> AsyncIterator[None]:
        prepare_process()
        FIRST_PICTURE.begin(_prepare_page)
        _stop_cleanly_on_sigterm()
        _announce(token)
        yield

    script = Path(__file__).with_name("launch") / "script.py"
    middleware = [Middleware(OwnerOnly, token=token)]
    return {"script_path": script, "routes": front_page.routes(), "middleware": middleware, "lifespan": lifespan}


@cache
def prepare_process() -> None:
    """What the server's process needs once, beyond what Streamlit's configuration can say."""
    take_turns_importing()
    stop_address_lookups()
    skip_use_warning()
    finish_callbacks()
    # A graph is millions of small objects and no garbage, so collect rarely.
    gc.set_threshold(100_000, 10, 100)
    # The browser asks for many small files, and each would wait several turns of a thread that computes.
    sys.setswitchinterval(0.001)


def _prepare_page(progress: Progress) -> dict[str, Any] | None:
    """While the browser starts and loads Streamlit's scripts."""
    from graphtools.drawing.workers import keep_spare_worker

    keep_spare_worker()
    file = file_to_open()
    for module in ("ui.app", "ui.pages.slicer", *(() if file else _FOR_A_FIRST_FILE)):
        import_module(f"graphtools.{module}")
    gc.freeze()  # no collection walks the libraries again
    return front_page.first_picture(file, progress) if file else None


def _announce(token: str) -> None:
    """Print the page's addresses, and open it unless the server is headless."""
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    host = st.get_option("server.address") or "127.0.0.1"
    host = f"[{host}]" if ":" in host else host
    plain = f"{scheme}://{host}:{st.get_option('server.port')}/{st.get_option('server.baseUrlPath').strip('/')}"
    with_token = f"{plain}?token={token}"
    if can_tell_peers():
        # Other accounts can read a browser's command line, so the token is not put there without need.
        address = plain
        print(f"graphtools is at {plain} for your account alone.\nIf that refuses you, open {with_token}", flush=True)
    else:
        address = with_token
        print(f"graphtools is at {with_token}\nWhoever has this address can read and write your files.", flush=True)
    if not st.get_option("server.headless"):
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()


def _stop_cleanly_on_sigterm() -> None:
    """Treat SIGTERM as Ctrl-C. uvicorn raises a signal again after stopping, and SIGTERM would skip the clean-up."""
    if callable(stop := signal.getsignal(signal.SIGINT)):
        signal.signal(signal.SIGTERM, lambda _, frame: stop(signal.SIGINT, frame))
