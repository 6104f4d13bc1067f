"""What `st.App` needs to serve the page. The guard is part of the server, so no request comes before it."""

import secrets
import signal
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import streamlit as st
from starlette.middleware import Middleware

from graphtools.ui.access.guard import OwnerOnly
from graphtools.ui.access.peer import can_tell_peers
from graphtools.ui.app import prepare_process


def server_arguments() -> dict[str, Any]:
    """The arguments of `st.App`. Streamlit looks for that call in the text of the file that it is told to run."""
    token = secrets.token_urlsafe(24)

    @asynccontextmanager
    async def lifespan(_: st.App) -> AsyncIterator[None]:
        prepare_process()
        _stop_cleanly_on_sigterm()
        _announce(token)
        yield

    script = Path(__file__).with_name("launch") / "script.py"
    return {"script_path": script, "middleware": [Middleware(OwnerOnly, token=token)], "lifespan": lifespan}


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
