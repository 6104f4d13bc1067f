"""Long work, in a thread of its own: a click starts the page again, and must not start the work again."""

import logging
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from graphtools import GraphToolsError
from graphtools.formats.plumbing.progress import stopped_by
from graphtools.ui.state.notes import Notes, Results
from graphtools.ui.state.source import Progress

T = TypeVar("T")


class _Stopped(BaseException):
    """No handler of errors on the way may take it for one."""


class Job(Generic[T]):
    """`work` is stopped the next time that it reports its progress. It must not use Streamlit, or any notes.

    >>> job = Job("Adding", lambda progress: 1 + 1)
    >>> job.wait(60), job.result
    (True, 2)
    """

    def __init__(self, title: str, work: Callable[[Progress], T]) -> None:
        self.title, self.share, self.doing = title, 0.0, "Starting"
        self.result: T | None = None
        self.error: str | None = None
        self.is_stopped = False
        self.stamps: dict[Path, list[int]] = {}
        """Of files that the work found it needs, and which are therefore not among its inputs."""
        self._ended = threading.Event()
        threading.Thread(target=self._run, args=(work,), name=title, daemon=True).start()

    @property
    def is_running(self) -> bool:
        return not self._ended.is_set()

    def wait(self, seconds: float) -> bool:
        return self._ended.wait(seconds)

    def stop(self) -> None:
        self.is_stopped = self.is_stopped or self.is_running

    def _report(self, share: float, doing: str) -> None:
        if self.is_stopped:
            raise _Stopped
        self.share, self.doing = min(1.0, max(0.0, share)), doing

    def _run(self, work: Callable[[Progress], T]) -> None:
        try:
            with stopped_by(lambda: self._report(self.share, self.doing)):
                self.result = work(self._report)
        except _Stopped:
            pass
        except GraphToolsError as error:
            self.error = str(error)
        except Exception as error:
            logging.getLogger(__name__).exception("%s failed", self.title)
            self.error = f"graphtools failed here: {error!r}. Your work is kept; the terminal has the details."
        finally:
            self._ended.set()


def start_job(notes: Notes, name: str, inputs: object, title: str, work: Callable[[Progress], T]) -> Job[T]:
    """`notes.result(name, inputs)` is the job from now on. Earlier ones of that name are stopped."""
    for earlier in notes.results.get(name, {}).values():
        earlier.stop()
    notes.keep_result(name, inputs, job := Job(title, work))
    return job


def running_jobs(results: Results) -> list[Job[object]]:
    kept = (each for by_inputs in list(results.values()) for each in by_inputs.values())
    return [each for each in kept if isinstance(each, Job) and each.is_running]
