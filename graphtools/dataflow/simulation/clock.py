"""The virtual clock: it moves messages between stages, and fires their timers."""

import heapq
import math
from collections import deque
from collections.abc import Iterable, Sequence

from graphtools.dataflow.simulation.batchers import Batcher
from graphtools.dataflow.simulation.joins import Aligner, Firing
from graphtools.dataflow.simulation.packet import Packet
from graphtools.dataflow.simulation.stage import Record, Stage

_JOIN = -1
"""Stands for a port in the timer of a stage's join."""


class Clock:
    """A timer that is due fires before a message of the same instant is taken, so downstream timers go first."""

    def __init__(self, stages: Sequence[Stage], record: Record) -> None:
        self._stages, self._record = stages, record
        self._places = {stage: -place for place, stage in enumerate(stages)}
        self._timers: list[tuple[float, int, int]] = []
        self._set_timers: set[tuple[Stage, int]] = set()
        self._in_flight: deque[tuple[Stage, int, Packet]] = deque()

    def advance(self, until: float = math.inf) -> None:
        while self._timers and self._timers[0][0] <= until:
            now, place, port = heapq.heappop(self._timers)
            self._record.now, stage = now, self._stages[-place]
            self._set_timers.remove((stage, port))
            if port == _JOIN:
                self._read(stage)
            else:
                batcher = stage.batchers[port]
                self._batched(stage, port, batcher, batcher.expire(now) if batcher.deadline == now else None)
            self._settle()
        self._record.now = until

    def feed(self, source: Stage, packet: Packet) -> None:
        self._in_flight.extend([(consumer, port, packet) for _, consumer, port in source.consumers])
        self._settle()

    def cancel(self, transaction: int) -> None:
        for stage in self._stages:
            if isinstance(stage.join, Aligner):
                stage.join.cancel(transaction)
                self._read(stage)
        self._settle()

    def _settle(self) -> None:
        while self._in_flight:
            stage, port, packet = self._in_flight.popleft()
            if batcher := stage.batchers.get(port):
                self._batched(stage, port, batcher, batcher.take(packet, self._record.now))
            else:
                self._enqueue(stage, port, packet)

    def _batched(self, stage: Stage, port: int, batcher: Batcher, batch: Packet | None) -> None:
        self._set_timer(stage, port, batcher.deadline)
        if batch:
            self._enqueue(stage, port, batch)

    def _enqueue(self, stage: Stage, port: int, packet: Packet) -> None:
        if stage.join:
            stage.join.queues[port].append(packet)
            self._read(stage)
        else:
            self._fire(stage, [{port: packet}])

    def _read(self, stage: Stage) -> None:
        if stage.join:
            self._fire(stage, stage.join.read(self._record.now))
            self._set_timer(stage, _JOIN, stage.join.deadline)

    def _fire(self, stage: Stage, firings: Iterable[Firing]) -> None:
        for firing in firings:
            packet = stage.fire(firing)
            for output, consumer, port in stage.consumers:
                self._in_flight.append((consumer, port, packet.through(output)))

    def _set_timer(self, stage: Stage, port: int, deadline: float | None) -> None:
        """Deadlines only move later, so one entry for each timer is enough: an early one just sets it again."""
        if deadline is not None and (stage, port) not in self._set_timers:
            self._set_timers.add((stage, port))
            heapq.heappush(self._timers, (deadline, self._places[stage], port))
