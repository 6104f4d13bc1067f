"""The fewest pieces that each fit a budget of bytes, and of those the ones with the cheapest boundaries.

A piece needs its weights, its inputs, and the peak of the buffers that it makes. A longer piece from the same start
never needs less. So each start has a furthest end, and the best chain from each start follows from those of later ones.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from graphtools.errors import SliceError
from graphtools.memory.buffers import Buffer
from graphtools.model import Graph
from graphtools.search.holding import Holding, node_steps
from graphtools.search.profile import crossing_profile
from graphtools.search.sizes import Sizes
from graphtools.search.walk import walk
from graphtools.slicing.weights import size_text, weight_bytes


def fitting_pieces(sizes: Sizes, buffers: Sequence[Buffer], budget: int) -> list[int]:
    """A piece number per node. Raises `SliceError`, naming a node and what it needs, if no chain fits."""
    graph, profile = sizes.graph, crossing_profile(sizes.graph, sizes)
    end = len(walk(graph).stops) + 1
    costs = [(0, 0), *zip(profile.unknown, profile.bytes, strict=True)]
    following, reaches, alone = [end] * end, [0] * end, [0] * end
    # The ends worth taking, latest first. A later end is kept only while its chain is better than any earlier one's.
    ends, chains = [-end], [(0, 0, 0)]
    for start, reach, need in _reaches(sizes.graph, buffers, budget, [cost for _, cost in costs]):
        reaches[start], alone[start] = reach, need
        if (index := bisect_left(ends, -reach)) == len(ends):
            continue
        following[start], (count, unknown, sent) = -ends[index], chains[index]
        best = count + 1, unknown + costs[start][0], sent + costs[start][1]
        while chains and chains[-1] > best:
            del ends[-1], chains[-1]
        ends.append(-start)
        chains.append(best)
    if ends[-1]:
        raise SliceError(_why_not(sizes, budget, reaches, alone))
    places = [0]
    while following[places[-1]] < end:
        places.append(following[places[-1]])
    return [bisect_right(places, step) - 1 for step in node_steps(graph)]


def _why_not(sizes: Sizes, budget: int, reaches: list[int], alone: list[int]) -> str:
    """The first step that no chain gets past."""
    stuck = 0
    for start, reach in enumerate(reaches):
        stuck = max(stuck, reach) if start <= stuck else stuck
    graph, line = sizes.graph, walk(sizes.graph)
    node = graph.nodes[line.blocks[[*line.stops, max(line.tail, 1)][stuck] - 1][-1]]
    weights = next(Holding(graph, weight_bytes(graph), copied=True).added(range(stuck, stuck + 1)))
    need = f"{size_text(alone[stuck])} ({alone[stuck]:,} bytes)"
    return (
        f"no chain fits in {size_text(budget)}: {node.name!r} ({node.type}) needs {need} in a piece of its own,"
        f" {size_text(weights)} for weights and {size_text(alone[stuck] - weights)} for the tensors that are live."
    )


def _reaches(
    graph: Graph, buffers: Sequence[Buffer], budget: int, arriving: list[int]
) -> Iterator[tuple[int, int, int]]:
    """From the last start to the first: the start, the furthest end that fits, and what its first step alone needs."""
    line, held = walk(graph), Holding(graph, weight_bytes(graph), copied=True)
    edges = [0, *line.stops, len(line.blocks)]
    made: list[list[Buffer]] = [[] for _ in range(held.end)]
    for each in buffers:
        if each.size:
            made[bisect_right(line.stops, each.first)].append(each)
    needs, counted_at = _Needs(len(line.blocks)), dict[int, int]()
    for start in reversed(range(held.end)):
        needs.add(edges[start], weight=held.own[start])
        for position, weight in held.shared.get(start, ()):
            if position in counted_at:
                needs.add(counted_at[position], weight=-weight)
            needs.add(edges[start], weight=weight)
            counted_at[position] = edges[start]
        for each in made[start]:
            needs.add(each.first, live=each.size or 0)
            needs.add(each.last + 1, live=-(each.size or 0))
        reach = max(start, bisect_right(edges, needs.longest(budget - arriving[start])) - 1)
        yield start, reach, arriving[start] + needs.of(edges[start + 1]) if reach == start else 0


class _Needs:
    """What each prefix of some places needs: the sum of its weights, and the highest running sum of its changes.

    A segment tree. Each vertex holds those figures for its own range, and they are worked out only when asked for.
    """

    def __init__(self, places: int) -> None:
        self._leaves = 1 << places.bit_length()
        self._weight, self._change, self._peak = ([0] * 2 * self._leaves for _ in range(3))
        self._stale: set[int] = set()

    def add(self, place: int, *, weight: int = 0, live: int = 0) -> None:
        leaf = self._leaves + place
        self._weight[leaf] += weight
        self._change[leaf] += live
        self._peak[leaf] = self._change[leaf]
        self._stale.add(leaf // 2)

    def longest(self, room: int) -> int:
        """The length of the longest prefix that needs no more than this."""
        self._refresh()
        weights, changes, peaks = self._weight, self._change, self._peak
        vertex, live, peak = 1, 0, 0
        while vertex < self._leaves:
            vertex *= 2
            higher = live + peaks[vertex] if live + peaks[vertex] > peak else peak
            if weights[vertex] + higher <= room:
                room, live, peak = room - weights[vertex], live + changes[vertex], higher
                vertex += 1
        return vertex - self._leaves

    def of(self, length: int) -> int:
        """What the prefix of this length needs."""
        self._refresh()
        weight = live = peak = 0
        for level in reversed(range(length.bit_length())):
            if length >> level & 1:
                vertex = ((self._leaves + length) >> level) - 1
                weight, peak = weight + self._weight[vertex], max(peak, live + self._peak[vertex])
                live += self._change[vertex]
        return weight + peak

    def _refresh(self) -> None:
        weights, changes, peaks, stale = self._weight, self._change, self._peak, self._stale
        while stale and 0 not in stale:
            for vertex in stale:
                left, right = 2 * vertex, 2 * vertex + 1
                weights[vertex], changes[vertex] = weights[left] + weights[right], changes[left] + changes[right]
                later = changes[left] + peaks[right]
                peaks[vertex] = later if later > peaks[left] else peaks[left]
            stale = {vertex // 2 for vertex in stale}
        self._stale = set()
