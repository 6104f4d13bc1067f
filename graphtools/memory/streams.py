"""Which nodes of a compiled graph surely end before which others start."""

from collections.abc import Mapping, Sequence

from graphtools.model import Node
from graphtools.model.values import int_attr

_SENDS, _RECEIVES = ("Send", "SendNotify"), ("Recv", "RecvNotify")
_STARTERS = ("StreamActive", "StreamSwitch", "StreamSwitchN")


class Streams:
    """The order that holds on the device: along each stream, from a Send to its Recv, and from a StreamActive on.

    Nodes are known by their places in the order of their ids. Each has a clock: for every other stream, the last place
    there that has ended when it starts. Only a wait changes a clock, so most nodes share theirs.
    """

    def __init__(self, nodes: Sequence[Node]) -> None:
        self.of = [int_attr(node.extras, "ge.stream_id") or 0 for node in nodes]
        """Each node's stream. A negative one runs nothing."""
        self._clocks: list[Mapping[int, int] | None] = [None] * len(nodes)
        lines: dict[int, list[int]] = {}
        for place, stream in enumerate(self.of):
            if stream >= 0:
                lines.setdefault(stream, []).append(place)
        self.is_stuck = not self._run(lines, self._waits(nodes, lines))
        """Whether events wait for each other in a circle, so that no order follows from them."""

    def precedes(self, one: int, other: int) -> bool:
        """Whether the node at one place surely ends before the node at the other starts."""
        if self.of[one] == self.of[other]:
            return one < other
        return (self._clocks[other] or {}).get(self.of[one], -1) >= one

    def _waits(self, nodes: Sequence[Node], lines: Mapping[int, list[int]]) -> dict[int, list[int]]:
        """For each node that waits for other streams, the places that it waits for."""
        signals = [(place, node) for place, node in enumerate(nodes) if node.type in _SENDS + _RECEIVES + _STARTERS]
        signals = [(place, node) for place, node in signals if self.of[place] >= 0]
        sent = {_event(node): place for place, node in signals if node.type in _SENDS}
        waits: dict[int, list[int]] = {}
        for place, node in signals:
            if node.type in _RECEIVES and _event(node) in sent:
                waits.setdefault(place, []).append(sent[_event(node)])
            started = node.attrs.get("active_stream_list") if node.type in _STARTERS else None
            for stream in started if isinstance(started, list) else ():
                # A stream that began earlier is only started again, for the next turn of a loop.
                if isinstance(stream, int) and stream in lines and lines[stream][0] > place:
                    waits.setdefault(lines[stream][0], []).append(place)
        return waits

    def _run(self, lines: Mapping[int, list[int]], waits: Mapping[int, list[int]]) -> bool:
        """Advance each stream until it has to wait. Returns whether all came to their end."""
        clocks, done = self._clocks, dict.fromkeys(lines, 0)
        ready, blocked = list(lines), dict[int, list[int]]()
        while ready:
            stream = ready.pop()
            line = lines[stream]
            clock = clocks[line[done[stream] - 1]] or {} if done[stream] else {}
            while done[stream] < len(line):
                place = line[done[stream]]
                if place in waits:
                    if pending := [each for each in waits[place] if clocks[each] is None]:
                        blocked.setdefault(pending[0], []).append(stream)
                        break
                    clock = dict(clock)
                    for awaited in waits[place]:
                        for other, ended in (*(clocks[awaited] or {}).items(), (self.of[awaited], awaited)):
                            clock[other] = max(ended, clock.get(other, -1))
                clocks[place] = clock
                done[stream] += 1
                ready += blocked.pop(place, ())
        return not blocked


def _event(node: Node) -> tuple[bool, int]:
    """Events and notifications are numbered apart."""
    is_notification = node.type.endswith("Notify")
    return is_notification, int_attr(node.attrs, "notify_id" if is_notification else "event_id") or 0
