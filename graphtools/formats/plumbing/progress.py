"""How far a read has come. Readers report here, so that none has to pass a callback along."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias, TypeVar

T = TypeVar("T")

Listener: TypeAlias = Callable[[float, str], None]

_listener: ContextVar[Listener | None] = ContextVar("progress", default=None)


def report(share: float, doing: str) -> None:
    if listener := _listener.get():
        listener(min(share, 1.0), doing)


@contextmanager
def reporting_to(listener: Listener | None) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def phase(start: float, end: float) -> Iterator[None]:
    """What is reported inside fills this part of the whole, and never moves backwards."""
    outer, reached = _listener.get(), 0.0

    def scaled(share: float, doing: str) -> None:
        nonlocal reached
        reached = max(reached, share)
        if outer:
            outer(start + (end - start) * reached, doing)

    with reporting_to(scaled if outer else None):
        yield


def tracked(items: Sequence[T], doing: str) -> Iterator[T]:
    """The items, with a report after each thousand."""
    for done, item in enumerate(items, 1):
        yield item
        if done % 1000 == 0:
            report(done / len(items), doing)
