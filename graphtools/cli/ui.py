import os
import socket
from argparse import ArgumentParser, Namespace
from importlib.resources import files
from pathlib import Path

from graphtools import GraphToolsError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", metavar="FILE", help="a graph, or a folder or archive of dumps, to open")
    parser.add_argument("--port", type=int, metavar="N", help="default: the first free one from 8501")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")


def run(arguments: Namespace) -> int:
    if arguments.file and not Path(arguments.file).exists():
        raise GraphToolsError("there is no such file or folder.")
    # The address is a flag too, since flags outrank whatever the user's environment sets for other apps.
    words = ["run", str(files("graphtools.ui") / "launch" / "serve.py"), "--server.address=127.0.0.1"]
    if arguments.port is not None:
        _require_free(arguments.port)
        words.append(f"--server.port={arguments.port}")
    if arguments.no_browser:
        words.append("--server.headless=true")
    if arguments.file:
        words += ["--", str(Path(arguments.file).absolute())]

    from graphtools.ui.streamlit_private import run_command

    run_command(words)
    return 0


def _require_free(port: int) -> None:
    """It does not listen, or whoever waits for the server would take this for it."""
    try:
        with socket.socket() as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")  # as the server will
            probe.bind(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise GraphToolsError(f"cannot listen on port {port}: {error}. Choose another with --port.") from error
