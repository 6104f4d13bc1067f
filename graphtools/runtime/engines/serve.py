"""The worker's program. It answers pickled requests from its standard input, and ends when that closes."""

import os
import pickle
import queue
import sys
import threading
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, BinaryIO

from graphtools.errors import GraphToolsError
from graphtools.runtime.allocator import keep_freed_memory, return_freed_memory
from graphtools.runtime.engines import Model, engine_named

_IDLE_SECONDS = 2


class _Requests:
    """Each method is one request. A worker holds one model at a time."""

    def __init__(self) -> None:
        self._engine: Any = None

    def load(self, runtime: str, model: Model) -> tuple[Any, list[str], str | None]:
        self._engine = None
        try:
            kind = engine_named(runtime)
        except Exception as error:
            raise GraphToolsError(f"the runtime {runtime!r} is installed but unusable: {error}.") from error
        engine = self._engine = kind(model)
        return getattr(engine, "outputs", None), getattr(engine, "notes", []), getattr(engine, "precision", None)

    def run(self, feeds: dict[str, Any]) -> dict[str, Any]:
        return dict(self._engine.run(feeds))

    def end_profiling(self) -> Any:
        if not hasattr(self._engine, "end_profiling"):
            raise GraphToolsError("this runtime writes no profile.")
        return self._engine.end_profiling()

    def unload(self) -> None:
        self._engine = None

    def call(self, function: str, *arguments: Any) -> Any:
        return resolve_name(function)(*arguments)


def main() -> None:
    # Whatever a runtime prints must not get among the answers, nor may it read the requests.
    answers, incoming = os.fdopen(os.dup(1), "wb"), os.fdopen(os.dup(0), "rb")
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    _die_first_and_quietly()
    keep_freed_memory()
    waiting: queue.SimpleQueue[tuple[str, tuple[Any, ...]]] = queue.SimpleQueue()
    threading.Thread(target=_read, args=(incoming, waiting), daemon=True).start()
    requests = _Requests()
    engine_named("onnxruntime")  # while the parent is still reading its model
    while True:
        pickle.dump(_answer(requests, *_next_request(waiting)), answers, protocol=5)
        answers.flush()


def _next_request(waiting: queue.SimpleQueue[tuple[str, tuple[Any, ...]]]) -> tuple[str, tuple[Any, ...]]:
    with suppress(queue.Empty):
        return waiting.get(timeout=_IDLE_SECONDS)
    return_freed_memory()
    return waiting.get()


def _answer(requests: _Requests, name: str, arguments: tuple[Any, ...]) -> tuple[str, Any]:
    try:
        return "done", getattr(requests, name)(*arguments)
    except GraphToolsError as error:
        return "unusable", str(error)
    except MemoryError:
        return "failed", "there is not enough memory."
    except Exception as error:
        return "failed", " ".join(str(error).split())[:500] or type(error).__name__


def _read(incoming: BinaryIO, waiting: queue.SimpleQueue[Any]) -> None:
    """Read in a thread, which notices that the parent is gone even while a model loops for ever."""
    try:
        while True:
            waiting.put(pickle.load(incoming))
    finally:
        os._exit(0)


def _die_first_and_quietly() -> None:
    """When memory runs out, this process is the one to go. A crash leaves no core file."""
    if sys.platform == "linux":
        import resource

        with suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            Path("/proc/self/oom_score_adj").write_text("1000")
            memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
            resource.setrlimit(resource.RLIMIT_DATA, (memory, resource.getrlimit(resource.RLIMIT_DATA)[1]))


if __name__ == "__main__":
    main()
