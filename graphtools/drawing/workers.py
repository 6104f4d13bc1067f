"""Run dot on all cores, in processes of `worker.py`, under a time limit."""

import atexit
import json
import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

_SECONDS = 10.0
_WORKER = (sys.executable, "-P", str(Path(__file__).with_name("worker.py")))
# Starting a process takes as long as laying out a few chunks, and Graphviz keeps a little memory for each layout.
_JOBS_WORTH_A_PROCESS, _MOST_JOBS_OF_A_SPARE = 8, 500


class _DotError(Exception):
    """Its text continues the words "Graphviz ..."."""


class _Worker:
    def __init__(self, is_behind: bool = False) -> None:
        self.command, self.jobs, pipe = (*_WORKER, *["--behind"] * is_behind), 0, subprocess.PIPE
        try:
            self._process = subprocess.Popen(self.command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT)
        except OSError as error:
            raise _DotError(f"could not be started ({error.strerror})") from error

    def lay_out(self, source: str) -> str:
        process, is_late, last_words = self._process, threading.Event(), ""
        assert process.stdin
        assert process.stdout

        def give_up() -> None:
            is_late.set()
            process.kill()

        self.jobs += 1
        timer = threading.Timer(_SECONDS, give_up)
        timer.daemon = True
        timer.start()
        try:
            with suppress(OSError):  # it has ended, and its output says why
                process.stdin.write(json.dumps(source).encode() + b"\n")
                process.stdin.flush()
            for line in process.stdout:
                if line.startswith(b'"graph ') and line.endswith(b"\n"):
                    return str(json.loads(line))
                last_words = line.decode(errors="replace").strip()[:200] or last_words
        finally:
            timer.cancel()
        if is_late.is_set():
            raise _DotError(f"did not finish in {_SECONDS:.0f} seconds")
        raise _DotError(f"failed ({last_words or f'exit code {process.wait()}'})")

    @property
    def is_fit(self) -> bool:
        return self.command == _WORKER and self.jobs < _MOST_JOBS_OF_A_SPARE and self._process.poll() is None

    def close(self) -> None:
        with suppress(OSError), self._process:
            self._process.kill()


_spares: deque[_Worker] = deque()
_keeps_spare = threading.Event()


def keep_spare_worker() -> None:
    """From now on keep one process waiting, so that a small picture need not wait for one to start."""
    _keeps_spare.set()
    with suppress(_DotError):
        _spares.append(_Worker())


@atexit.register
def _close_spares() -> None:
    for worker in list(_spares):
        worker.close()


def _take(is_behind: bool) -> _Worker:
    with suppress(IndexError):
        while not is_behind:
            if (spare := _spares.pop()).is_fit:
                return spare
            spare.close()
    return _Worker(is_behind)


def run_dot(jobs: Sequence[T], source: Callable[[T], str], take: Callable[[T, str], None], is_behind: bool) -> str:
    """Give `take` the layout of each job's DOT source. Returns why Graphviz stopped early, or "" if it did not.

    Work that `is_behind` yields the processors to all else.
    """
    waiting = deque(jobs)
    failures: list[str] = []

    def work() -> None:
        worker = None
        try:
            worker = _take(is_behind)
            with suppress(IndexError):
                while not failures:
                    job = waiting.popleft()
                    take(job, worker.lay_out(source(job)))
            if _keeps_spare.is_set() and worker.is_fit and not _spares:
                _spares.append(worker)
                worker = None
        except _DotError as error:
            failures.append(str(error))
        finally:
            if worker:
                worker.close()

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    others = [
        threading.Thread(target=work, daemon=True) for _ in range(min(cores - 1, len(jobs) // _JOBS_WORTH_A_PROCESS))
    ]
    for thread in others:
        thread.start()
    try:
        if jobs:
            work()
    finally:
        waiting.clear()  # after an interrupt, the others stop too
        for thread in others:
            thread.join()
    return failures[0] if failures else ""
