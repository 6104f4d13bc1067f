"""A side is a graph and a way to run it. Everything that runs a model starts from one."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace

from graphtools.errors import GraphToolsError, listing
from graphtools.model import Graph
from graphtools.runtime.engines import BUILT_IN, installed

DEFAULT_TIMEOUT = 120.0
LEVELS = ("basic", "extended", "all")


@dataclass(frozen=True)
class Runtime:
    """A way to run ONNX models. The default is onnxruntime on the CPU with no optimisations.

    >>> str(Runtime.named("optimized:basic")), Runtime.named("twin.onnx")
    ('optimized:basic', None)
    """

    name: str = "onnxruntime"
    option: str = ""
    timeout: float = field(default=DEFAULT_TIMEOUT, compare=False)
    """Seconds for one run. Loading a model may take five times as long."""
    disabled: tuple[str, ...] = ()
    """The optimiser's passes to leave out."""
    rounded: bool = False
    """Whether each tensor is held in its own type, where onnxruntime would keep float32 between float16 operators."""

    def __post_init__(self) -> None:
        if not 0 < self.timeout < math.inf:
            raise GraphToolsError(f"the time limit is a positive number of seconds, not {self.timeout:g}.")
        if self.name == "optimized" and self.option not in ("", *LEVELS):
            raise GraphToolsError(f"the optimiser has no level {self.option!r}. Choose from {listing(LEVELS)}.")

    @classmethod
    def named(cls, word: str) -> Runtime | None:
        """The runtime that `NAME[:OPTION]` asks for, under the present time limit; None if there is no such name."""
        name, _, option = word.partition(":")
        name = "optimized" if name == "optimised" else name
        return cls(name, option, _default.get().timeout) if name in BUILT_IN or name in installed() else None

    @property
    def is_plain(self) -> bool:
        return self.name == "onnxruntime"

    @property
    def is_onnxruntime(self) -> bool:
        return self.name in ("onnxruntime", "optimized", "provider")

    def __str__(self) -> str:
        return f"{self.name}:{self.option}" if self.option else self.name


_default = ContextVar("runtime", default=Runtime())  # noqa: B039  (it is frozen)


@contextmanager
def running_in(runtime: Runtime) -> Iterator[None]:
    """Make this the runtime, and the time limit, of every side that names none: also of those that recover shapes."""
    token = _default.set(runtime)
    try:
        yield
    finally:
        _default.reset(token)


@dataclass(frozen=True)
class Side:
    """A graph and a way to run it. Wherever a side is asked for, a graph will do."""

    graph: Graph
    runtime: Runtime = field(default_factory=_default.get)

    @classmethod
    def of(cls, given: Graph | Side) -> Side:
        return given if isinstance(given, Side) else cls(given)

    def part(self, graph: Graph) -> Side:
        """Another graph, such as a piece of this one, run in the same way."""
        return Side(graph, self.runtime)

    def rounded(self) -> Side:
        return Side(self.graph, replace(self.runtime, rounded=True))
