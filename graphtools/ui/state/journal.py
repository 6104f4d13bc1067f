"""All that the user has chosen on one page, as plain data, with the steps that led there."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

MOST_STEPS = 100

Key = tuple[str, str]
"""A section, such as one scope of one file, and a name in it."""


def as_data(value: object) -> Any:
    """A copy of the value as JSON would give it back. Anything that JSON cannot hold is a TypeError."""
    return json.loads(json.dumps(value))


class Step(NamedTuple):
    """A change that can be taken back: `values` are those that it replaced."""

    what: str
    values: dict[Key, Any]
    place: Any = None
    """Where the user was looking before it."""
    next_place: Any = None


@dataclass(eq=False)
class Journal:
    """Values by key. What is set inside a `step` can be undone, all at once. None stands for no value.

    >>> journal = Journal()
    >>> with journal.step("Parts"):
    ...     journal.set(("chain", "parts"), 4)
    >>> journal.undo().what, journal.values
    ('Parts', {})
    """

    values: dict[Key, Any] = field(default_factory=dict)
    done: tuple[Step, ...] = ()
    undone: tuple[Step, ...] = ()
    edition: int = 0
    """Goes up with every change."""
    _replaced: dict[Key, Any] | None = None

    def set(self, key: Key, value: object) -> None:
        if (data := as_data(value)) == self.values.get(key):
            return
        if self._replaced is not None:
            self._replaced.setdefault(key, self.values.get(key))
        if data is None:
            del self.values[key]
        else:
            self.values[key] = data
        self.edition += 1

    @contextmanager
    def step(self, what: str, place: Any = None, next_place: Any = None) -> Iterator[None]:
        """A step that changes nothing and leads nowhere is not recorded. One inside another is part of that."""
        if self._replaced is not None:
            yield
            return
        replaced: dict[Key, Any] = {}
        self._replaced = replaced
        try:
            yield
        finally:
            self._replaced = None
            if replaced or next_place not in (None, place):
                self.done = (*self.done, Step(what, replaced, place, next_place or place))[-MOST_STEPS:]
                self.undone, self.edition = (), self.edition + 1

    def undo(self) -> Step:
        step = self.done[-1]
        self.done, self.undone = self.done[:-1], (*self.undone, self._reverse(step))
        return step

    def redo(self) -> Step:
        step = self.undone[-1]
        self.done, self.undone = (*self.done, self._reverse(step)), self.undone[:-1]
        return step

    def _reverse(self, step: Step) -> Step:
        """Put the step's values back. Returns the step that would take that back in turn."""
        opposite = Step(step.what, {key: self.values.get(key) for key in step.values}, step.next_place, step.place)
        for key, value in step.values.items():
            self.set(key, value)
        self.edition += 1
        return opposite

    def copy(self) -> Journal:
        return Journal(dict(self.values), self.done, self.undone)

    def to_data(self, most_steps: int) -> dict[str, Any]:
        def steps(stack: tuple[Step, ...]) -> list[Any]:
            return [step._replace(values=[*step.values.items()]) for step in stack[max(0, len(stack) - most_steps) :]]  # type: ignore[arg-type]

        return {"values": [*self.values.items()], "done": steps(self.done), "undone": steps(self.undone)}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Journal:
        def values(pairs: list[Any]) -> dict[Key, Any]:
            return {(section, name): value for (section, name), value in pairs}

        def steps(stack: list[Any]) -> tuple[Step, ...]:
            return tuple(Step(what, values(pairs), place, next_place) for what, pairs, place, next_place in stack)

        return cls(values(data["values"]), steps(data["done"]), steps(data["undone"]))
