"""Do two things at once, so that this process need not idle while a worker runs a model."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextvars import copy_context
from typing import TypeVar

from graphtools.formats.plumbing.progress import check_stop, reporting_to, stopped_by

A = TypeVar("A")
B = TypeVar("B")

_POLL_SECONDS = 0.1


def overlapped(here: Callable[[], A], aside: Callable[[], B]) -> tuple[A, B]:
    """The results of both. `aside` runs in another thread, and has ended when this returns or raises.

    If `here` raises, or the work is stopped, any model that `aside` is running is stopped too.

    >>> overlapped(lambda: 1, lambda: 2)
    (1, 2)
    """
    is_unwanted = threading.Event()

    def stop_if_unwanted() -> None:
        if is_unwanted.is_set():
            raise CancelledError

    def run_aside() -> B:
        with stopped_by(stop_if_unwanted), reporting_to(None):
            return aside()

    with ThreadPoolExecutor(1) as pool:
        try:
            other = pool.submit(copy_context().run, run_aside)
            own = here()
            while wait([other], _POLL_SECONDS).not_done:
                check_stop()
            return own, other.result()
        finally:
            is_unwanted.set()
