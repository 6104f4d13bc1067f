"""Answers that outlive a run of the page."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from graphtools import GraphToolsError

P = ParamSpec("P")
T = TypeVar("T")


class Memo:
    """For each slot, the latest call and what came of it."""

    def __init__(self) -> None:
        self._slots: dict[str, tuple[object, Any]] = {}

    def get(self, slot: str, work: Callable[P, T], /, *arguments: P.args, **options: P.kwargs) -> T:
        """`work(*arguments, **options)`, done again only when they change. A refusal is remembered too."""
        call = work, arguments, options
        if slot not in self._slots or self._slots[slot][0] != call:
            try:
                self._slots[slot] = call, work(*arguments, **options)
            except GraphToolsError as error:
                self._slots[slot] = call, error
        answer: T | GraphToolsError = self._slots[slot][1]
        if isinstance(answer, GraphToolsError):
            raise answer.with_traceback(None)  # or it would grow by a run's frames each time
        return answer
