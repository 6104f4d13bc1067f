"""The FILE argument, and the opening of its graph."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from graphtools import Graph, load
from graphtools.cli.terminal import warn_about

# Seconds of silence before the first report and between reports, on a terminal and in a log.
_PAUSES = {True: (0.3, 0.1), False: (2.0, 2.0)}
_LINE_WIDTH = 60


def add_file_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a graph in any supported format, or a folder or an archive")
    parser.add_argument(
        "--dump", metavar="NAME", help="which graph of a folder, archive or .om: a path, number or stage"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON document")


def read_graph(arguments: Namespace) -> Graph:
    """The graph, with its warnings left to the caller."""
    with progress_line() as progress:
        return load(arguments.file, member=arguments.dump, progress=progress)


def open_graph(arguments: Namespace) -> Graph:
    graph = read_graph(arguments)
    warn_about(arguments.file, graph.warnings)
    return graph


@contextmanager
def progress_line() -> Iterator[Callable[[float, str], None]]:
    """Show a long read on standard error: one line that is redrawn on a terminal, plain lines elsewhere."""
    is_terminal = sys.stderr.isatty()
    latest, finished = "", Event()

    def note(share: float, doing: str) -> None:
        nonlocal latest
        latest = f"[{'#' * int(20 * share):.<20}] {share:4.0%} {doing}"

    # A thread, so that a reader that is slow before its first report does not look like a hang.
    def draw() -> None:
        (pause, later_pause), shown = _PAUSES[is_terminal], ""
        while not finished.wait(pause):
            if latest != shown:
                pause, shown = later_pause, latest
                sys.stderr.write(f"\r{shown:<{_LINE_WIDTH}}" if is_terminal else f"{shown}\n")
                sys.stderr.flush()
        if shown and is_terminal:
            sys.stderr.write(f"\r{'':<{_LINE_WIDTH}}\r")

    drawer = Thread(target=draw)
    drawer.start()
    try:
        yield note
    finally:
        finished.set()
        drawer.join()
