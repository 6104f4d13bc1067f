"""Long work, in a thread of its own: a click starts the page again, and must not start the work again."""

from __future__ import annotations

import logging
import math
import threading
import time
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

from graphtools import GraphToolsError
from graphtools.formats.plumbing.progress import Progress, stopped_by
from graphtools.ui.state.memo import Memo
from graphtools.ui.state.notes import MOST_RESULTS, Notes
from graphtools.ui.state.readings import file_stamp

T = TypeVar("T")

QUICK_SECONDS = 1.5
"""A run that ends within this needs no progress bar."""


class Stopped(BaseException):
    """Ends a job that was stopped. It is no Exception, so that the work's own handlers let it through."""


class Job(Generic[T]):
    """Work in a thread. It is stopped the next time that it reports its progress, and must use no Streamlit or notes.

    A job that repeats an `earlier` one has the result of that until it has its own.

    >>> job = Job("Adding", lambda progress: 1 + 1)
    >>> job.wait(60), job.result
    (True, 2)
    """

    def __init__(self, title: str, work: Callable[[Progress], T], earlier: Job[T] | None = None) -> None:
        self.title, self.share, self.doing = title, 0.0, "Starting"
        self.result: T | None = earlier.result if earlier else None
        self.error: str | None = None
        self.is_stopped = False
        self.ended_at = math.inf
        self.interim: Any = None
        """What the work has announced, which stays if it is stopped."""
        self.announced_at = -math.inf
        self.stamps: dict[Path, list[int]] = earlier.stamps if earlier else {}
        """Of files that the work found it needs, and which are therefore not among its inputs."""
        self._ended = threading.Event()
        threading.Thread(target=self._run, args=(work,), name=title, daemon=True).start()

    @property
    def is_running(self) -> bool:
        return not self._ended.is_set()

    @property
    def is_outdated(self) -> bool:
        return any(file_stamp(file) != stamp for file, stamp in self.stamps.copy().items())

    def wait(self, seconds: float) -> bool:
        return self._ended.wait(seconds)

    def stop(self) -> None:
        self.is_stopped = self.is_stopped or self.is_running

    def _report(self, share: float, doing: str) -> None:
        if self.is_stopped:
            raise Stopped
        self.share, self.doing = min(1.0, max(0.0, share)), doing

    def _run(self, work: Callable[[Progress], T]) -> None:
        running = _RUNNING.set(self)
        try:
            with stopped_by(lambda: self._report(self.share, self.doing)):
                self.result = work(self._report)
            self.is_stopped = False  # it was asked too late
        except Stopped:
            pass
        except GraphToolsError as error:
            self.error = str(error)
        except Exception as error:
            logging.getLogger(__name__).exception("%s failed", self.title)
            self.error = f"graphtools failed here: {error!r}. Your work is kept; the terminal has the details."
        finally:
            _RUNNING.reset(running)
            self._ended.set()
            self.ended_at = time.monotonic()


_RUNNING: ContextVar[Job[Any]] = ContextVar("job")


def announce(interim: object) -> None:
    """From within a job's work: give the page something to show before the end."""
    job = _RUNNING.get()
    job.interim, job.announced_at = interim, time.monotonic()


_LATEST: WeakValueDictionary[tuple[str, str, str], Job[Any]] = WeakValueDictionary()
"""The job started last, by its name and the section and basis of its notes."""


def start_job(
    notes: Notes, name: str, inputs: object, title: str, work: Callable[[Progress], T], most: int = MOST_RESULTS
) -> Job[T]:
    """`notes.result(name, inputs)` is the job from now on. One of that name that runs on the same graph is stopped."""
    earlier: Job[T] | None = notes.result(name, inputs)
    job = Job(title, work, None if earlier is None or earlier.is_outdated else earlier)
    notes.keep_result(name, inputs, job, most)
    return followed(job, notes, name)


def followed(job: Job[T], notes: Notes, name: str) -> Job[T]:
    """Have the page show this job's progress, and stop the one of that name that runs on the same graph."""
    if last := _LATEST.get(place := (name, notes.section, repr(notes.basis))):
        last.stop()
    _LATEST[place] = job
    return job


def jobs_since(moment: float) -> list[Job[Any]]:
    """The jobs of all graphs that run, or that ended after this moment of `time.monotonic`."""
    return [job for each in _LATEST.valuerefs() if (job := each()) and job.ended_at > moment]


def job_slot(memo: Memo, title: str, inputs: object) -> list[Job[Any]]:
    """A list in which to keep the one job for these inputs. It is empty again when they change."""
    return memo.get(title, _nothing_yet, inputs)


def _nothing_yet(inputs: object) -> list[Job[Any]]:
    return []
