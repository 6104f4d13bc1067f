"""How a node takes one message from each of its inputs: in order of arrival, or aligned by key."""

from collections import OrderedDict, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from graphtools.dataflow.settings import Alignment
from graphtools.dataflow.simulation.packet import Key, Ledger, Packet, exact

Firing: TypeAlias = dict[int, Packet]
"""What a node is handed at once, by input."""


class Held(NamedTuple):
    port: int
    packets: Sequence[Packet]
    reason: str


class Gatherer:
    """Alignment off: the heads of the queues leave together."""

    deadline: float | None = None

    def __init__(self, ports: Sequence[int]) -> None:
        self.queues: dict[int, deque[Packet]] = {port: deque() for port in ports}

    def read(self, now: float) -> Iterator[Firing]:
        while all(self.queues.values()):
            yield {port: queue.popleft() for port, queue in self.queues.items()}

    def held(self) -> Iterator[Held]:
        empty = ", ".join(str(port) for port, queue in self.queues.items() if not queue)
        for port, queue in self.queues.items():
            yield Held(port, queue, f"nothing more came on input {empty}")


class _Group(NamedTuple):
    deadline: float
    fifos: dict[int, deque[Packet]]


class Aligner(Gatherer):
    """`failure` is the code that the receiver of an incomplete group sees."""

    def __init__(self, ports: Sequence[int], settings: Alignment, ledger: Ledger, failure: str) -> None:
        super().__init__(ports)
        self._settings, self._ledger, self._failure = settings, ledger, failure
        self._groups: OrderedDict[Key, _Group] = OrderedDict()
        self._cached = dict.fromkeys(ports, 0)
        self._cancelled: set[int] = set()

    @property
    def _next_port(self) -> int:
        return min(self._cached, key=self._cached.__getitem__)

    def read(self, now: float) -> Iterator[Firing]:
        max_cache, timeout, _ = self._settings
        while True:
            oldest = next(iter(self._groups), None)
            if oldest and timeout > 0 and self._groups[oldest].deadline <= now:
                yield from self._give_up(oldest, f"expired after {timeout} ms")
            elif len(self._groups) > max_cache:
                yield from self._give_up(min(self._groups), f"was evicted from a cache of {max_cache}")
            elif self.queues[port := self._next_port]:
                yield from self._cache(port, self.queues[port].popleft(), now)
            else:
                self.deadline = self._groups[oldest].deadline if oldest and timeout > 0 else None
                return

    def cancel(self, transaction: int) -> None:
        self._cancelled.add(transaction)
        for key in [key for key in self._groups if key[0] == transaction]:
            self._discard(key, f"transaction {transaction} raised an exception")

    def _cache(self, port: int, packet: Packet, now: float) -> Iterator[Firing]:
        key = packet.key
        if key[0] in self._cancelled:
            self._ledger.drop(port, [packet], f"transaction {key[0]} raised an exception")
            return
        if key not in self._groups:
            self._groups[key] = _Group(exact(now + self._settings.timeout), {})
        fifos = self._groups[key].fifos
        fifos.setdefault(port, deque()).append(packet)
        self._cached[port] += 1
        if len(fifos) == len(self.queues):
            yield self._heads(key)

    def _heads(self, key: Key) -> Firing:
        fifos = self._groups[key].fifos
        heads = {port: fifos[port].popleft() for port in sorted(fifos)}
        for port in heads:
            self._cached[port] -= 1
            if not fifos[port]:
                del fifos[port]
        if not fifos:
            del self._groups[key]
        return heads

    def _give_up(self, key: Key, how: str) -> Iterator[Firing]:
        if self._settings.dropout:
            self._discard(key, f"{_named(key)} {how}, without input {self._missing(key)}")
            return
        heads = self._heads(key)
        for port in self.queues:
            if port not in heads:
                self._ledger.fail(port, [], f"{_named(key)} {how}, without this input ({self._failure})")
        yield heads

    def _discard(self, key: Key, reason: str) -> None:
        for port, fifo in sorted(self._groups.pop(key).fifos.items()):
            self._cached[port] -= len(fifo)
            self._ledger.drop(port, fifo, reason)

    def _missing(self, key: Key) -> str:
        return ", ".join(str(port) for port in self.queues if port not in self._groups[key].fifos)

    def held(self) -> Iterator[Held]:
        for key, group in self._groups.items():
            for port, fifo in group.fifos.items():
                yield Held(port, fifo, f"{_named(key)} has no match on input {self._missing(key)}")
        for port, queue in self.queues.items():
            yield Held(port, queue, f"never read, as the aligner waits on input {self._next_port}")


def _named(key: Key) -> str:
    return f"transaction {key[0]}" + (f", label {key[1]}," if key[1] else "")
