"""Work that the server begins before any tab asks for it, and that the first tab then waits for."""

import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait

from graphtools.formats.plumbing.progress import Progress

_TURN_SECONDS = 0.1


def file_to_open() -> str | None:
    """The file that `graphtools ui` or `streamlit run` was given."""
    return sys.argv[1] if sys.argv[1:] else None


class HeadStart:
    """`result` is None if the work failed. The page then meets the same error, and has a place to show it."""

    def __init__(self) -> None:
        self.result: Future[object] | None = None
        """From the start of the work until a tab has waited for it."""
        self._reached: tuple[float, str] | None = None

    def begin(self, work: Callable[[Progress], object]) -> None:
        self.result = result = Future[object]()

        def note(share: float, doing: str) -> None:
            self._reached = share, doing

        def run() -> None:
            try:
                result.set_result(work(note))
            except Exception:
                result.set_result(None)

        threading.Thread(target=run, daemon=True).start()

    def wait(self, progress: Progress | None) -> None:
        """So that a large file is not read twice at once."""
        while (result := self.result) and not wait([result], _TURN_SECONDS).done:
            if progress and self._reached:
                progress(*self._reached)
        self.result = None


FIRST_PICTURE = HeadStart()
