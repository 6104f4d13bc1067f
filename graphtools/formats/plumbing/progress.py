"""How far long work has come, and whether it is to go on. Readers report here, so that none passes a callback along."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias, TypeVar

T = TypeVar("T")

Progress: TypeAlias = Callable[[float, str], None]
"""Is told the share done and what is being done. It stops the work by raising."""

_listener: ContextVar[Progress | None] = ContextVar("progress", default=None)
_stop_check: ContextVar[Callable[[], None] | None] = ContextVar("stop check", default=None)


def report(share: float, doing: str) -> None:
    if listener := _listener.get():
        listener(min(share, 1.0), doing)


@contextmanager
def reporting_to(listener: Progress | None) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def stopped_by(check: Callable[[], None]) -> Iterator[None]:
    """Have `check` called several times a second while a model runs. It stops the run by raising."""
    token = _stop_check.set(check)
    try:
        yield
    finally:
        _stop_check.reset(token)


def check_stop() -> None:
    if check := _stop_check.get():
        check()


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
