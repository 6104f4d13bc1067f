"""The weights that a run of steps holds. A step is the work between two places at which the order can be cut."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from graphtools.model import Graph, per_graph, topology
from graphtools.search.walk import walk
from graphtools.vocabulary import ops


@per_graph
def node_steps(graph: Graph) -> list[int]:
    """The step of each node. Place k lies before step k, so place 0 is the start and the stops follow."""
    line = walk(graph)
    return [bisect_right(line.stops, rank) for rank in line.rank]


class Holding:
    """`weights` has a number per node. If they are `copied`, a constant's counts in every run that reads it."""

    def __init__(self, graph: Graph, weights: Sequence[int], *, copied: bool) -> None:
        step_of, consumers = node_steps(graph), topology(graph).consumers
        self.end = len(walk(graph).stops) + 1
        self.own = [0] * self.end
        """For each step, the weight that no other step holds."""
        self.shared: dict[int, list[tuple[int, int]]] = {}
        """For some steps, the position and the weight of each constant that other steps hold too."""
        for position, weight in enumerate(weights):
            if not weight:
                continue
            is_copied = copied and graph.nodes[position].type in ops.COPYABLE
            holders = {step_of[each] for each in (position, *(consumers[position] if is_copied else ()))}
            if len(holders) == 1:
                self.own[step_of[position]] += weight
            else:
                for step in holders:
                    self.shared.setdefault(step, []).append((position, weight))
        self._before, self._sharing = [0, *accumulate(self.own)], sorted(self.shared)

    def added(self, steps: range) -> Iterator[int]:
        """What each of these steps adds to those before it in the range."""
        seen: set[tuple[int, int]] = set()
        for step in steps:
            yield self.own[step] + (self._fresh(step, seen) if step in self.shared else 0)

    def earliest(self, place: int, most: int) -> int:
        """The earliest place from which the steps up to this one hold no more than `most`."""
        before, floor, seen = self._before, 0, set[tuple[int, int]]()
        for index in reversed(range(bisect_left(self._sharing, place))):
            step = self._sharing[index]
            fresh = self._fresh(step, seen)
            if before[place] - before[step] + fresh > most:
                floor = step + 1
                break
            most -= fresh
        return max(floor, bisect_left(before, before[place] - most))

    def _fresh(self, step: int, seen: set[tuple[int, int]]) -> int:
        fresh = [each for each in self.shared[step] if each not in seen]
        seen.update(fresh)
        return sum(weight for _, weight in fresh)
