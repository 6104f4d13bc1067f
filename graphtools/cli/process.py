"""How the process ends when it is told to, or when it cannot print."""

import os
import signal
import sys
from contextlib import suppress
from typing import TextIO

_ENDING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


def exit_on_signals() -> None:
    """Make SIGTERM and SIGHUP an ordinary exit, which stops child processes and removes scratch folders."""
    for number in _ENDING:
        if signal.getsignal(number) == signal.SIG_DFL:  # under nohup, SIGHUP stays ignored
            signal.signal(number, _exit)


def _exit(number: int, _: object) -> None:
    if callable(on_term := signal.getsignal(signal.SIGTERM)) and on_term is not _exit:
        # The page's server has its own way to stop, which starts by printing to a terminal that is now gone.
        _discard(sys.stdout)
        on_term(signal.SIGTERM, None)
        return
    for each in _ENDING:  # a closing terminal sends two, and the second must not cut the cleaning short
        signal.signal(each, signal.SIG_IGN)
    sys.exit(128 + number)


def drop_unwritten_output() -> None:
    """Or Python tries again as it exits, prints a traceback, and changes the exit code."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            _discard(stream)


def _discard(stream: TextIO) -> None:
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
