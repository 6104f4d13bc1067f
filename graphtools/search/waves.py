"""An exact minimum cut of a wide network, by push and relabel with all vertices at once.

scipy's solver passes over the whole network for every length of path, and a network that is both long and wide has
many. Here the flow moves as one wave, and a round touches only the vertices that hold some. A round has a fixed cost
too, so this suits only a network with many vertices at each distance from its ends.
"""

from typing import Any, TypeAlias

import numpy
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

_Numbers: TypeAlias = NDArray[numpy.int64]
_LEAST_WIDTH = 30
_ROUNDS_BETWEEN_SEARCHES = 40


def source_side(capacities: Any, source: int, sink: int) -> NDArray[numpy.bool] | None:
    """A flag for each vertex on the smallest source's side of a minimum cut. None if the network is too narrow.

    The flow is sent backwards, from the sink, so the side is what could still send some on to the source.
    """
    wave = _Wave(capacities.T.tocoo(), sink, source)
    if not wave.is_wide or not wave.is_countable:
        return None
    while (active := wave.holding()).size:
        for _ in range(_ROUNDS_BETWEEN_SEARCHES):
            if not (active := wave.advance(active)).size:
                break
        wave.measure_heights()
    side: NDArray[numpy.bool] = wave.height < wave.count
    return side


class _Wave:
    """Each arc has its opposite. A vertex's height is at most its distance from the target, along arcs with room."""

    def __init__(self, arcs: Any, start: int, target: int) -> None:
        self.count, self._start, self._target = arcs.shape[0], start, target
        tails, heads = arcs.row.astype(numpy.int64), arcs.col.astype(numpy.int64)
        keys = numpy.concatenate([tails * self.count + heads, heads * self.count + tails])
        keys, place = numpy.unique(keys, return_inverse=True)
        forward, backward = place[: len(tails)], place[len(tails) :]
        self._opposite, self._room = numpy.zeros((2, len(keys)), numpy.int64)
        self._opposite[forward], self._opposite[backward], self._room[forward] = backward, forward, arcs.data
        self._head, self._first = keys % self.count, keys.searchsorted(numpy.arange(self.count + 1) * self.count)
        self._degree = numpy.diff(self._first)
        self._excess = numpy.zeros(self.count, numpy.int64)
        leaving = numpy.arange(self._first[start], self._first[start + 1])
        self.is_countable = self._room[leaving].sum(dtype=float) * self._degree.max() < 2**62
        self._push(leaving, self._room[leaving])
        self.measure_heights()
        heights = self.height[self.height < self.count]
        self.is_wide = len(heights) >= _LEAST_WIDTH * (heights.max() + 1)

    def holding(self) -> _Numbers:
        return self._movable(numpy.flatnonzero(self._excess > 0))

    def advance(self, active: _Numbers) -> _Numbers:
        """Each vertex pushes what it can downhill, and rises if some is left. Returns those that then hold flow."""
        degree, height, room = self._degree[active], self.height, self._room
        starts = degree.cumsum() - degree
        arcs = numpy.arange(degree.sum()) + (self._first[active] - starts).repeat(degree)
        below, held = height[self._head[arcs]], self._excess[active].repeat(degree)
        offered = numpy.minimum(room[arcs], held) * (below < height[active].repeat(degree))
        earlier = offered.cumsum() - offered
        sent = numpy.minimum(offered, held - (earlier - earlier[starts].repeat(degree))).clip(min=0)
        self._excess[active] -= numpy.add.reduceat(sent, starts)
        is_stuck, used = self._excess[active] > 0, numpy.flatnonzero(sent)
        self._push(arcs[used], sent[used])
        lowest = numpy.minimum.reduceat(numpy.where(room[arcs] > 0, below, self.count), starts)
        height[active[is_stuck]] = lowest[is_stuck] + 1
        return self._movable(numpy.union1d(active[is_stuck], self._head[arcs[used]]))

    def measure_heights(self) -> None:
        """Make each height the true distance, which frees the flow from climbing there one step at a time."""
        is_open = self._room[self._opposite] > 0
        ends = numpy.concatenate([[0], is_open.cumsum()])[self._first]
        back = csr_array((numpy.ones(ends[-1]), self._head[is_open], ends), shape=(self.count, self.count))
        order, parent = breadth_first_order(back, self._target)
        parent = numpy.where(parent < 0, self._target, parent)
        distance = (numpy.arange(self.count) != self._target).astype(numpy.int64)
        while parent[order[-1]] != self._target:  # each pass doubles the steps that are summed
            distance, parent = distance + distance[parent], parent[parent]
        self.height = numpy.full(self.count, self.count)
        self.height[order] = distance[order]

    def _push(self, arcs: _Numbers, amounts: _Numbers) -> None:
        self._room[arcs] -= amounts
        self._room[self._opposite[arcs]] += amounts
        numpy.add.at(self._excess, self._head[arcs], amounts)

    def _movable(self, vertices: _Numbers) -> _Numbers:
        return vertices.compress((self.height[vertices] < self.count) & (vertices != self._target))
