"""GE's two built-in batch functions. Each takes messages one by one, and returns what goes downstream."""

import math
from collections.abc import Sequence

from graphtools.dataflow.settings import CountBatch, Shape, TimeBatch, batched_shape
from graphtools.dataflow.simulation.packet import Ledger, Packet, exact, rows_of
from graphtools.formats.data.trace import NO_FLAGS
from graphtools.model import Descriptor
from graphtools.model.ports import disagreements

_EOS_ALONE = frozenset({"EOS", "EMPTY"})


class Batcher:
    """`is_strict` is false where shapes were only passed on by a node that does not describe its output."""

    deadline: float | None = None

    def __init__(self, port: int, ledger: Ledger, is_strict: bool) -> None:
        self.buffer: list[Packet] = []
        self._port, self._ledger, self._is_strict = port, ledger, is_strict

    def take(self, packet: Packet, now: float) -> Packet | None:
        raise NotImplementedError

    def expire(self, now: float) -> Packet | None:
        raise NotImplementedError

    def why_waiting(self) -> str:
        raise NotImplementedError

    def _mismatch(self, packet: Packet) -> str | None:
        if packet.is_error:
            return "an error from upstream cleared the buffer"
        first = self.buffer[0] if self.buffer and self._is_strict and not packet.is_empty else packet
        if first.shape == packet.shape and first.dtype == packet.dtype:
            return None
        held, given = (Descriptor(dtype=each.dtype, shape=each.shape) for each in (first, packet))
        return f"a {given} message cannot join {held} ones" if disagreements(held, given) else None

    def _refuse(self, packet: Packet, now: float, reason: str) -> Packet:
        if self.buffer or not packet.is_error:
            self._ledger.fail(self._port, [*self.buffer, packet], reason)
        self.buffer, self.deadline = [], None
        return Packet((), packet.key, now, is_error=True)

    def _batch(self, now: float, axis: int = -1, padding: int = 0) -> Packet:
        packets = self.buffer
        real = [packet for packet in packets if not packet.is_empty]
        flags = NO_FLAGS.union(*[packet.flags for packet in packets if packet.flags])
        return Packet(
            rows_of(packets),
            packets[-1].key,
            now,
            packets[0].start,
            (real or packets)[-1].end,
            flags - {"EMPTY"} if real and flags else flags or NO_FLAGS,
            batched_shape(_common_shape(real), len(real) + padding, axis),
            real[0].dtype if real else None,
            len(real),
            padding,
        )


def _common_shape(packets: Sequence[Packet]) -> Shape:
    shapes = {packet.shape for packet in packets}
    if len(shapes) == 1:
        return shapes.pop()
    known = [shape for shape in shapes if shape is not None]
    if len(known) < len(shapes) or len(set(map(len, known))) != 1:
        return None
    return tuple(dims[0] if len(set(dims)) == 1 else -1 for dims in zip(*known, strict=True))


class CountBatcher(Batcher):
    def __init__(self, settings: CountBatch, port: int, ledger: Ledger, is_strict: bool) -> None:
        super().__init__(port, ledger, is_strict)
        self._settings = settings
        self._timer_start: float | None = None

    def take(self, packet: Packet, now: float) -> Packet | None:
        size, _, timeout, _ = self._settings
        if reason := self._mismatch(packet) or (packet.is_empty and "a count batch cannot take an empty message"):
            return self._refuse(packet, now, reason)
        self.buffer.append(packet)
        if len(self.buffer) == size:
            self._timer_start = self.deadline = None
            return self._send(now, 0)
        if timeout and self.deadline is None:
            # The timer has gone on ticking over an empty buffer; those ticks are worked out, not run.
            start = self._timer_start = now if self._timer_start is None else self._timer_start
            self.deadline = exact(start + (math.floor(exact(now - start) / timeout) + 1) * timeout)
        return None

    def expire(self, now: float) -> Packet:
        size, _, timeout, padding = self._settings
        batch = self._send(now, size - len(self.buffer) if padding else 0)
        self.deadline = exact(now + timeout) if self.buffer else None
        return batch

    def _send(self, now: float, padding: int) -> Packet:
        batch = self._batch(now, padding=padding)
        del self.buffer[: self._settings.slide_stride or None]
        return batch

    def why_waiting(self) -> str:
        return f"the batch has {len(self.buffer)} of {self._settings.batch_size} messages, and no timer is running"


class TimeBatcher(Batcher):
    def __init__(self, settings: TimeBatch, port: int, ledger: Ledger, is_strict: bool) -> None:
        super().__init__(port, ledger, is_strict)
        self._settings = settings

    def take(self, packet: Packet, now: float) -> Packet | None:
        window, axis, drop_remainder = self._settings
        if reason := self._mismatch(packet) or self._fault(packet):
            return self._refuse(packet, now, reason)
        span = self._span(packet)
        self.buffer.append(packet)
        is_full = window > 0 and span == window
        if not (is_full or "SEG" in packet.flags or "EOS" in packet.flags):
            return None
        batch: Packet | None = None
        if is_full or not drop_remainder or window < 0:
            batch = self._batch(now, axis)
        else:
            if "EOS" in packet.flags:
                items = self.buffer.pop().items if packet.is_empty else ()
                batch = Packet(items, packet.key, now, packet.end, packet.end, _EOS_ALONE, size=0)
            if self.buffer:
                self._ledger.drop(self._port, self.buffer, f"the remainder spans {span:g} of {window} ms")
        self.buffer = []
        return batch

    def _span(self, packet: Packet) -> float:
        """From the first start to the latest end, with this message. An empty one adds nothing."""
        if packet.is_empty:
            return exact(self.buffer[-1].end - self.buffer[0].start) if self.buffer else 0
        return exact(packet.end - (self.buffer[0] if self.buffer else packet).start)

    def _fault(self, packet: Packet) -> str | None:
        window, axis, _ = self._settings
        if packet.is_empty:
            return None if "EOS" in packet.flags else "an empty message has no EOS flag"
        if packet.start > packet.end:
            return f"a message starts at {packet.start} ms, after its end at {packet.end} ms"
        if self.buffer and packet.start < self.buffer[-1].end:
            return f"a message starts at {packet.start} ms, before the one before it ends at {self.buffer[-1].end} ms"
        if self._is_strict and packet.shape is not None and axis >= len(packet.shape):
            return f"messages of rank {len(packet.shape)} cannot be joined along axis {axis}"
        if 0 < window < self._span(packet):
            return f"the stamps span {self._span(packet):g} ms, overshooting the window of {window} ms"
        return None

    def why_waiting(self) -> str:
        window = self._settings.window
        short = f"the stamps span {self._span(self.buffer[-1]):g} of {window} ms, and " if window > 0 else ""
        return f"{short}no SEG or EOS came"
