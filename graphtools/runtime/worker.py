"""The child processes in which models run, so that a crash or an endless Loop ends only the child."""

import atexit
import os
import pickle
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from typing import Any, BinaryIO

from graphtools.errors import GraphToolsError
from graphtools.formats.plumbing.progress import check_stop
from graphtools.formats.plumbing.scratch import writing_scratch

LOADING_FACTOR = 5
"""Loading or rewriting a model may take so many times the time limit of a run."""
_MOST_IDLE, _POLL_SECONDS = 2, 0.1


class CannotRun(GraphToolsError):
    """The runtime cannot load the model, or cannot run it on these inputs. This says nothing of a cut."""


class TimedOut(CannotRun):
    """A run passed its time limit. Other inputs would only cost as much again."""


class Worker:
    """One child process. After a crash, a time-out or a stop it is dead, and its user takes another."""

    def __init__(self) -> None:
        with writing_scratch():
            self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        (incoming, self._requests), (self._answers, outgoing) = _channel(), _channel()
        env = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
        # -P, or a file beside the user's model could pass for a module. Its own session keeps Ctrl-C for us to handle.
        command = [sys.executable, "-P", "-m", "graphtools.runtime.engines.serve"]
        with incoming, outgoing:
            self._process = subprocess.Popen(
                command, stdin=incoming, stdout=outgoing, stderr=self._log, env=env, start_new_session=True
            )
        self._path = list(sys.path)
        _alive.add(self)

    @property
    def is_usable(self) -> bool:
        return self._process.poll() is None and self._path == sys.path

    def ask(self, who: str, seconds: float, request: str, *arguments: Any) -> Any:
        """The answer to one request. Raises `CannotRun`, in which `who` names the runtime."""
        answers: list[tuple[str, Any]] = []
        self._log.truncate(0)
        exchange = threading.Thread(target=self._exchange, args=((request, arguments), answers), daemon=True)
        deadline = time.monotonic() + seconds
        try:
            exchange.start()
            while exchange.is_alive():
                check_stop()
                if time.monotonic() > deadline:
                    raise TimedOut(f"{who} did not end within the time limit of {seconds:g} s.", option="timeout")
                exchange.join(_POLL_SECONDS)
        except BaseException:
            self.kill()
            raise
        if not answers:
            raise CannotRun(f"{who} {self._cause_of_death()}")
        kind, value = answers.pop()
        if kind == "unsent":
            self.kill()
            raise value
        if kind != "done":
            raise GraphToolsError(value) if kind == "unusable" else CannotRun(f"{who}: {value}")
        return value

    def _exchange(self, request: object, answers: list[tuple[str, Any]]) -> None:
        try:
            pickle.dump(request, self._requests, protocol=5)
            self._requests.flush()
            answers.append(pickle.load(self._answers))
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            return  # the child is dead
        except Exception as error:
            answers.append(("unsent", error))

    def log(self) -> str:
        """What the child printed during the last request."""
        self._log.seek(0)
        return self._log.read().decode(errors="replace")

    def _cause_of_death(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(2)
        last_line = "".join(self.log().strip().splitlines()[-1:])
        self.kill()
        if (code := self._process.returncode) >= 0:
            return f"ended with exit code {code}. {last_line:.300}".strip()
        if -code == signal.SIGKILL:
            return "was killed (SIGKILL), most likely for lack of memory."
        name = next((each.name for each in signal.Signals if each == -code), f"signal {-code}")
        return f"crashed with {name} ({signal.strsignal(-code)}). {last_line:.300}".strip()

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        for stream in (self._requests, self._answers, self._log):
            with suppress(OSError):
                stream.close()
        _alive.discard(self)


def _channel() -> tuple[BinaryIO, BinaryIO]:
    """The end to read and the end to write. On Linux a nameless socket pair passes tensors twice as fast as a pipe."""
    if sys.platform == "linux":
        reading, writing = socket.socketpair()
        writing.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2**20)
        for end in (reading, writing):
            end.setblocking(True)  # whatever default time-out the caller has given to sockets
        ends = reading.detach(), writing.detach()
    else:
        ends = os.pipe()
    return os.fdopen(ends[0], "rb"), os.fdopen(ends[1], "wb")


_alive: set[Worker] = set()
_idle: list[Worker] = []


def take_worker() -> Worker:
    """A warm worker, or a new one."""
    with suppress(IndexError):
        while not (worker := _idle.pop()).is_usable:
            worker.kill()
        return worker
    return Worker()


def give_back(worker: Worker) -> None:
    if worker.is_usable and len(_idle) < _MOST_IDLE:
        _idle.append(worker)
    else:
        worker.kill()


def warm_up() -> None:
    """Start a worker now, so that it imports its libraries while this process reads the model."""
    give_back(take_worker())


@atexit.register
def _end_all() -> None:
    for worker in list(_alive):
        worker.kill()


def _disown() -> None:
    _alive.clear()
    _idle.clear()


if hasattr(os, "register_at_fork"):  # two processes must not talk to one worker
    os.register_at_fork(after_in_child=_disown)
