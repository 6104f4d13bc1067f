"""A message on its way through the pipeline."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Protocol, TypeAlias

from graphtools.dataflow.settings import Shape
from graphtools.formats.data.trace import NO_FLAGS
from graphtools.model import Descriptor

Key: TypeAlias = tuple[int, int]
"""A transaction id and a data label."""


@dataclass(slots=True)
class Packet:
    """`items` are the trace rows that it stands for. Never changed once sent, as consumers share it."""

    items: tuple[int, ...]
    key: Key
    time: float
    """When it was sent."""
    start: float = 0
    end: float = 0
    flags: frozenset[str] = NO_FLAGS
    shape: Shape = None
    dtype: str | None = None
    size: int = 1
    """How many real messages a batcher has just put into it."""
    padding: int = 0
    is_error: bool = False

    @property
    def is_empty(self) -> bool:
        return "EMPTY" in self.flags

    def through(self, output: Descriptor | None) -> Packet:
        """A node's message as it leaves by an output that may say what it carries."""
        if output is None or not self.size:
            return self
        return Packet(self.items, self.key, self.time, self.start, self.end, self.flags, output.shape, output.dtype)


def rows_of(packets: Sequence[Packet]) -> tuple[int, ...]:
    """Each row once, so that paths that part and meet again do not multiply them."""
    if len(packets) == 1:
        return packets[0].items
    return tuple(dict.fromkeys(chain.from_iterable([packet.items for packet in packets])))


def exact(milliseconds: float) -> float:
    """Round to nanoseconds, so that 0.1 + 0.2 ms equals 0.3 ms."""
    return round(milliseconds, 6)


class Ledger(Protocol):
    """Where the parts of a node report the messages that they give up."""

    def drop(self, port: int, packets: Sequence[Packet], reason: str) -> None: ...

    def fail(self, port: int, packets: Sequence[Packet], reason: str) -> None: ...
