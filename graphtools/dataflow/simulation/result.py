"""What became of each message of a trace."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple, TypeVar

from graphtools.dataflow.settings import Shape
from graphtools.formats.data.trace import Trace
from graphtools.model import Descriptor, Port


class Delivery(NamedTuple):
    """A message handed to a node as it fires. `items` are rows of the trace, counted from 0.

    It holds `size` real messages and `padding` zero-filled ones, and joined the input's queue at `ready_ms`.
    """

    node: str
    port: int
    time_ms: float
    items: tuple[int, ...]
    padding: int
    size: int
    shape: Shape
    ready_ms: float
    flags: frozenset[str]

    @property
    def shape_text(self) -> str:
        return Descriptor(shape=self.shape).shape_text


class Incident(NamedTuple):
    """Messages that were dropped or met an error at `time_ms`, or that have been waiting since then."""

    node: str
    port: int
    time_ms: float
    items: tuple[int, ...]
    reason: str


Event = TypeVar("Event", Delivery, Incident)


class InputSummary(NamedTuple):
    """One input of one node. A wait runs from a row's time in the trace to its first delivery there.

    `delivered`, `dropped`, `in_error` and `waiting` count rows; `errors` counts errors.
    """

    node: str
    port: int
    deliveries: int
    delivered: int
    mean_wait_ms: float | None
    p95_wait_ms: float | None
    max_wait_ms: float | None
    padding_share: float
    dropped: int
    errors: int
    in_error: int
    waiting: int


@dataclass(frozen=True)
class Simulation:
    """Each list is in time order. `inputs` are any Data nodes that gave a message up, then `node_inputs`."""

    trace: Trace = field(repr=False, compare=False)
    inputs: tuple[Port, ...]
    batched: frozenset[Port]
    """Those of the inputs that batch."""
    deliveries: tuple[Delivery, ...] = field(repr=False)
    dropped: tuple[Incident, ...] = field(repr=False)
    errors: tuple[Incident, ...] = field(repr=False)
    waiting: tuple[Incident, ...] = field(repr=False)
    warnings: tuple[str, ...] = field(compare=False)

    @cached_property
    def summary(self) -> tuple[InputSummary, ...]:
        """One for each of `inputs`."""
        deliveries = _by_input(self.deliveries)
        dropped, errors, waiting = map(_by_input, (self.dropped, self.errors, self.waiting))
        return tuple(
            _summarise(port, self.trace, deliveries[port], dropped[port], errors[port], waiting[port])
            for port in self.inputs
        )

    def to_json(self) -> dict[str, Any]:
        """What `simulate --json` prints."""
        return {
            "version": 1,
            "deliveries": [{**each._asdict(), "flags": sorted(each.flags)} for each in self.deliveries],
            "dropped": [each._asdict() for each in self.dropped],
            "errors": [each._asdict() for each in self.errors],
            "waiting": [each._asdict() for each in self.waiting],
            "summary": [each._asdict() for each in self.summary],
            "warnings": list(self.warnings),
        }


def _by_input(events: Sequence[Event]) -> defaultdict[tuple[str, int], list[Event]]:
    grouped = defaultdict(list)
    for event in events:
        grouped[event.node, event.port].append(event)
    return grouped


def _summarise(
    port: Port,
    trace: Trace,
    deliveries: list[Delivery],
    dropped: list[Incident],
    errors: list[Incident],
    waiting: list[Incident],
) -> InputSummary:
    first_delivered = {row: each.time_ms for each in reversed(deliveries) for row in each.items}
    waits = sorted(time - trace.messages[row].time_ms for row, time in first_delivered.items())
    padding = sum(each.padding for each in deliveries)
    return InputSummary(
        port.node,
        port.number,
        deliveries=len(deliveries),
        delivered=len(waits),
        mean_wait_ms=round(sum(waits) / len(waits), 3) if waits else None,
        p95_wait_ms=round(waits[(len(waits) * 95 - 1) // 100], 3) if waits else None,
        max_wait_ms=round(waits[-1], 3) if waits else None,
        padding_share=padding and padding / (padding + sum(each.size for each in deliveries)),
        dropped=_count_rows(dropped),
        errors=len(errors),
        in_error=_count_rows(errors),
        waiting=_count_rows(waiting),
    )


def _count_rows(incidents: Sequence[Incident]) -> int:
    return len({row for incident in incidents for row in incident.items})


def row_ranges(items: Sequence[int], most: int = 6) -> str:
    """Trace rows in short.

    >>> row_ranges([7, 0, 1, 2, 9, 11], most=3)
    '0–2, 7, 9, …'
    """
    runs = [[row for _, row in run] for _, run in groupby(enumerate(sorted(items)), lambda pair: pair[1] - pair[0])]
    texts = [f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:most]]
    return ", ".join([*texts, "…"] if len(runs) > most else texts) or "none"
