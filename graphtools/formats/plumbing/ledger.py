"""The files that one job has read, so that none of its writes replaces them. A job is a command, or else one write."""

from __future__ import annotations

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from graphtools.model import Graph


@dataclass
class Ledger:
    sources: dict[Path, Path | None] = field(default_factory=dict)
    """Each file that was read. A weight file has the model that names it."""
    loaded: list[weakref.ref[Graph]] = field(default_factory=list)
    """The graphs just as they were read. Any other graph is made from them."""
    warnings: list[str] = field(default_factory=list)
    """About files that a write has left alone."""


_current: ContextVar[Ledger | None] = ContextVar("ledger", default=None)


@contextmanager
def keeping_ledger() -> Iterator[Ledger]:
    """Start a job, or go on with the one that is running."""
    ledger = _current.get() or Ledger()
    token = _current.set(ledger)
    try:
        yield ledger
    finally:
        _current.reset(token)


def note_source(file: Path, model: Path | None = None) -> None:
    """The job reads this file. With `model`, it does so for that model's weights."""
    if ledger := _current.get():
        ledger.sources.setdefault(Path(file), model and Path(model))  # a plain path holds no unpacked archive


def note_loaded(graph: Graph) -> None:
    if ledger := _current.get():
        ledger.loaded.append(weakref.ref(graph))


def is_derived(graph: Graph) -> bool:
    """Whether the job has read graphs, and this is none of them."""
    ledger = _current.get()
    return bool(ledger and ledger.loaded and all(each() is not graph for each in ledger.loaded))
