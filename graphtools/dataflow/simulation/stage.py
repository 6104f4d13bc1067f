"""One node at work: its batchers, its join, and the record of what it was handed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from graphtools.dataflow.settings import Alignment, Batching, CountBatch
from graphtools.dataflow.simulation.batchers import Batcher, CountBatcher, TimeBatcher
from graphtools.dataflow.simulation.joins import Aligner, Firing, Gatherer, Held
from graphtools.dataflow.simulation.packet import Packet, rows_of
from graphtools.dataflow.simulation.result import Delivery, Incident
from graphtools.errors import LimitError
from graphtools.formats.data.trace import NO_FLAGS
from graphtools.model import Descriptor, Node
from graphtools.vocabulary import ops

MAX_DELIVERIES = 10_000_000
MAX_ITEMS = 100_000_000


@dataclass
class Record:
    """The clock, and all that has happened so far."""

    now: float = 0
    deliveries: list[Delivery] = field(default_factory=list)
    dropped: list[Incident] = field(default_factory=list)
    errors: list[Incident] = field(default_factory=list)
    items: int = 0

    def check_size(self) -> None:
        if len(self.deliveries) > MAX_DELIVERIES or self.items > MAX_ITEMS:
            raise LimitError(
                f"the result is past the limit of {MAX_DELIVERIES:,} deliveries, or {MAX_ITEMS:,} items in them."
                " Use a shorter trace."
            )


class Stage:
    def __init__(self, node: Node, ports: Sequence[int], alignment: Alignment, record: Record) -> None:
        self.name, self.ports = node.name, ports
        self.batchers: dict[int, Batcher] = {}
        self.consumers: list[tuple[Descriptor | None, Stage, int]] = []
        """With the descriptor of the output that each reads, if the node has one."""
        self._record = record
        is_fetch = node.type == ops.NET_OUTPUT
        self.join: Gatherer | None = None
        if len(ports) > 1 and alignment.max_cache:
            failure = "ACL_ERROR_GE_DATA_NOT_ALIGNED" if is_fetch else "FLOW_FUNC_ERR_DATA_ALIGN_FAILED"
            self.join = Aligner(ports, alignment, self, failure)
        elif len(ports) > 1 and not is_fetch:  # unaligned outputs can be fetched one by one
            self.join = Gatherer(ports)

    def add_batcher(self, port: int, batching: Batching, is_strict: bool) -> None:
        if isinstance(batching, CountBatch):
            self.batchers[port] = CountBatcher(batching, port, self, is_strict)
        else:
            self.batchers[port] = TimeBatcher(batching, port, self, is_strict)

    def drop(self, port: int, packets: Sequence[Packet], reason: str) -> None:
        self._record.dropped.append(Incident(self.name, port, self._record.now, rows_of(packets), reason))

    def fail(self, port: int, packets: Sequence[Packet], reason: str) -> None:
        self._record.errors.append(Incident(self.name, port, self._record.now, rows_of(packets), reason))

    def fire(self, firing: Firing) -> Packet:
        """Record what the node is handed, and return the one message that it passes on."""
        record, now = self._record, self._record.now
        good = []
        for port, each in firing.items():
            if not each.is_error:
                good.append(each)
                record.items += len(each.items)
                record.deliveries.append(
                    Delivery(
                        self.name, port, now, each.items, each.padding, each.size, each.shape, each.time, each.flags
                    )
                )
        record.check_size()
        if not good:
            *_, last = firing.values()
            return Packet((), last.key, now, size=0, is_error=True)
        first, flags, size = good[0], NO_FLAGS, 1
        if flagged := [each.flags for each in good if each.flags]:  # few are, and this runs for every message
            first = next((each for each in good if not each.is_empty), first)
            flags = first.flags.union(*(each - {"EMPTY"} for each in flagged))
            size = 0 if first.is_empty else 1
        return Packet(rows_of(good), first.key, now, first.start, first.end, flags, first.shape, first.dtype, size)

    def held(self) -> Iterator[Held]:
        """The messages that are still in its buffers and queues."""
        if self.join:
            yield from (held for held in self.join.held() if held.packets)
        for port, batcher in self.batchers.items():
            if batcher.buffer:
                yield Held(port, batcher.buffer, batcher.why_waiting())
