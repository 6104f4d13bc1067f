"""Pair nodes by structure: start from those that are unmistakable, and spread along the edges.

Where the surroundings of two neighbours hash alike, they are paired at once. That covers all but the few nodes near
an edit, which are scored against each other and paired best first.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import product, starmap
from operator import eq
from typing import NamedTuple

import numpy

from graphtools.matching.neighbours import FAR, NEAR, neighbours
from graphtools.matching.pairing import FREE, A, B, Pairing, Reason, lone_pairs
from graphtools.model.values import int_attr
from graphtools.vocabulary import ops

_MOST_EDGES = 200
"""Of a node with more edges, only so many are weighed."""
_MOST_CANDIDATES = 16
"""How many unpaired nodes beyond a pair are tried, which is how large an edit can be stepped over."""
_TIED = 1000


def pair_by_structure(pairing: Pairing) -> None:
    if all(_uncarried(pairing, side) for side in (A, B)):
        _Spread(pairing).run()
    _drop_contradicted(pairing)


def _uncarried(pairing: Pairing, side: int) -> list[int]:
    carried = pairing.sides[side].carried
    return [number for number in pairing.free(side) if number not in carried]


class _Ends(NamedTuple):
    """The pairs to which a node's edges lead: with the edges' ports, and with only their direction."""

    exact: set[tuple[int, int]]
    loose: set[tuple[bool, int]]


class _Spread:
    def __init__(self, pairing: Pairing) -> None:
        self._pairing, self._sides, self._partners = pairing, pairing.sides, pairing.partners
        self._edges = [neighbours(side.root) for side in pairing.sides]
        self._walks = [edges.by_likeness() for edges in self._edges]
        self._one_sided = [
            numpy.stack([edges.hashes(radius, way) for radius in (1, 2, NEAR, FAR) for way in (1, -1)], axis=1)
            for edges in self._edges
        ]
        self._free = [_uncarried(pairing, side) for side in (A, B)]
        self._fresh: list[tuple[int, int]] = []
        self._stalled: list[tuple[int, int]] = []
        self._candidates: list[tuple[float, int, int, int]] = []

    def run(self) -> None:
        if self._pairing.reasons:
            beside_free = {near for number in self._free[A] for _, near in self._edges[A].of(number)}
            self._fresh = [(a, self._partners[A][a]) for a in sorted(beside_free) if self._partners[A][a] >= 0]
        self._seed(lone_pairs(self._free[A], self._free[B], self._border), "position")
        self._seed(self._alike(FAR), "structure")
        self._seed(self._lone_weights(), "structure")
        self._weigh()
        for radius in (NEAR, 2, 1):
            self._seed(self._alike(radius), "structure")
            self._weigh()
        for a, b in self._interchangeable():
            if self._pairing.are_free(a, b):
                self._seed([(a, b)], "structure")
                self._weigh()

    def _seed(self, pairs: Iterable[tuple[int, int]], reason: Reason) -> None:
        for a, b in pairs:
            if self._pairing.are_free(a, b):
                self._pairing.pair(a, b, reason)
                self._fresh.append((a, b))
        self._walk()

    def _still_free(self, side: int) -> list[int]:
        partners = self._partners[side]
        self._free[side] = [number for number in self._free[side] if partners[number] == FREE]
        return self._free[side]

    def _border(self, side: int, number: int) -> object:
        nodes = self._sides[side]
        kind = nodes.kinds[number]
        if number >= len(nodes.root.nodes) or (kind != ops.NET_OUTPUT and kind not in ops.GRAPH_INPUTS):
            return None
        return kind, int_attr(nodes.nodes[number].attrs, "index")

    def _alike(self, radius: int) -> list[tuple[int, int]]:
        """The nodes whose surroundings are like no others."""
        lone = []
        for side in (A, B):
            free = numpy.array(self._still_free(side), numpy.int64)
            hashes, first, counts = numpy.unique(
                self._edges[side].hashes(radius)[free], return_index=True, return_counts=True
            )
            lone.append((hashes[counts == 1], free[first[counts == 1]]))
        _, in_a, in_b = numpy.intersect1d(lone[A][0], lone[B][0], assume_unique=True, return_indices=True)
        return sorted(zip(lone[A][1][in_a].tolist(), lone[B][1][in_b].tolist(), strict=True))

    def _lone_weights(self) -> list[tuple[int, int]]:
        """The constants whose values no other has."""
        a, b = ([n for n, kind in enumerate(side.kinds) if kind in ops.CONSTANTS] for side in self._sides)
        return lone_pairs(a, b, lambda side, number: self._sides[side].labels[number])

    def _interchangeable(self) -> Iterator[tuple[int, int]]:
        """Nodes that nothing tells apart, so that any way of pairing them is as good."""
        waiting: defaultdict[int, list[int]] = defaultdict(list)
        for b in reversed(self._still_free(B)):
            waiting[int(self._edges[B].hashes(FAR)[b])].append(b)
        for a in self._still_free(A):
            others = waiting[int(self._edges[A].hashes(FAR)[a])]
            while others and self._partners[B][others[-1]] != FREE:
                others.pop()
            if others:
                yield a, others[-1]

    def _walk(self) -> None:
        """Pair the neighbours that are alike and have no rival. One plain loop: nearly every node passes through it."""
        (a_starts, a_ends, a_hashes), (b_starts, b_ends, b_hashes) = self._walks
        (of_a, of_b), reasons, fresh = self._partners, self._pairing.reasons, self._fresh
        for a, b in fresh:
            own: dict[int, int] = {}
            for edge in range(a_starts[a], a_starts[a + 1]):
                if of_a[a_ends[edge]] == FREE:
                    own[a_hashes[edge]] = FREE if a_hashes[edge] in own else a_ends[edge]
            if not own:
                continue
            theirs: dict[int, int] = {}
            for edge in range(b_starts[b], b_starts[b + 1]):
                if of_b[b_ends[edge]] == FREE:
                    theirs[b_hashes[edge]] = FREE if b_hashes[edge] in theirs else b_ends[edge]
            is_stalled = False
            for likeness, x in own.items():
                if x < 0 or (y := theirs.get(likeness, FREE)) < 0:
                    is_stalled = True
                elif of_a[x] == FREE == of_b[y]:
                    of_a[x], of_b[y], reasons[x] = y, x, "structure"
                    fresh.append((x, y))
            if is_stalled:
                self._stalled.append((a, b))
        fresh.clear()

    def _weigh(self) -> None:
        while self._stalled or self._candidates:
            while self._stalled:
                self._propose(*self._stalled.pop())
            if not self._candidates:
                return
            rank, handicap, a, b = heapq.heappop(self._candidates)
            if self._pairing.are_free(a, b) and (score := self._score(a, b)) > 0:
                if handicap - score > rank:  # pairs made since have spoken against it
                    heapq.heappush(self._candidates, (handicap - score, handicap, a, b))
                else:
                    self._seed([(a, b)], "structure")

    def _propose(self, a: int, b: int) -> None:
        a_kinds, b_kinds = (side.kinds for side in self._sides)
        ends = cache(partial(_ends, self._pairing))  # each node is tried with many, and no pair is made meanwhile
        for direction in (1, -1):
            own = self._beyond(A, a, direction)
            theirs = self._beyond(B, b, direction) if own else {}
            # Further away, a candidate must at least lead on to like nodes.
            a_ahead, b_ahead = (edges.hashes(1, direction) for edges in self._edges)
            scored = [
                (score, x, y, steps + more)
                for x, steps in own.items()
                for y, more in theirs.items()
                if a_kinds[x] == b_kinds[y] and (steps + more < 3 or a_ahead[x] == b_ahead[y])
                if (score := self._score(x, y, ends)) > 0
            ]
            if direction > 0 and len(own) == _MOST_CANDIDATES:  # of very many inputs, each is tried in its own place
                scored += ((score, x, y, 0) for x, y in self._at_same_inputs(a, b) if (score := self._score(x, y)) > 0)
            rivals = Counter((score, steps, *node) for score, *pair, steps in set(scored) for node in enumerate(pair))
            for score, x, y, steps in scored:
                # A tie waits until all else is done, by when the nodes' other neighbours may have settled it.
                handicap = steps + _TIED * (rivals[score, steps, A, x] + rivals[score, steps, B, y] > 2)
                heapq.heappush(self._candidates, (handicap - score, handicap, x, y))

    def _at_same_inputs(self, a: int, b: int) -> Iterator[tuple[int, int]]:
        a_side, b_side = self._sides
        for (x, _), (y, _) in zip(a_side.sources[a], b_side.sources[b], strict=False):
            if min(x, y) >= 0 and self._pairing.are_free(x, y) and a_side.kinds[x] == b_side.kinds[y]:
                yield x, y

    def _beyond(self, side: int, start: int, direction: int) -> dict[int, int]:
        """The nearest unpaired nodes in one direction, each with how many others lie between."""
        found, queue, partners = {start: -1}, [start], self._partners[side]
        for number in queue:
            for key, near in self._edges[side].of(number, None if number == start else _MOST_EDGES):
                if key * direction > 0 and partners[near] == FREE and near not in found:
                    found[near] = found[number] + 1
                    queue.append(near)
                    if len(queue) > _MOST_CANDIDATES:
                        return {each: found[each] for each in queue[1:]}
        return {each: found[each] for each in queue[1:]}

    def _score(self, a: int, b: int, known_ends: Callable[[int, int], _Ends] | None = None) -> float:
        """Positive if the two may be paired at all."""
        ends = known_ends or partial(_ends, self._pairing)
        exact, loose, conflicting = _votes(ends(A, a), ends(B, b))
        is_same = self._sides[A].labels[a] == self._sides[B].labels[b]
        if not (loose or (is_same and conflicting < 2)):
            return 0
        alike = sum(map(eq, self._one_sided[A][a].tolist(), self._one_sided[B][b].tolist()))
        return max(0.5, 2 * (exact + loose) - 2 * conflicting + 3 * is_same + alike / 2)


def _ends(pairing: Pairing, side: int, number: int) -> _Ends:
    edges = neighbours(pairing.sides[side].root).of(number, _MOST_EDGES)
    exact = {(key, place) for key, near in edges if (place := pairing.place(side, near)) != FREE}
    return _Ends(exact, {(key > 0, place) for key, place in exact})


def _votes(own: _Ends, theirs: _Ends) -> tuple[int, int, int]:
    """How many edges lead to one pair from both nodes by the same ports, by any ports, and from one node alone."""
    return len(own.exact & theirs.exact), len(own.loose & theirs.loose), len(own.loose ^ theirs.loose)


def _drop_contradicted(pairing: Pairing) -> None:
    """Undo the pairs of operations that no edge supports, and whose inputs come from elsewhere."""
    (a_side, b_side), of_a = pairing.sides, pairing.partners[A]
    for a, b in list(pairing.pairs()):
        own, theirs = a_side.sources[a], b_side.sources[b]
        if own and theirs and of_a[own[0][0]] != theirs[0][0] and pairing.reasons[a] != "origins":
            exact, loose, conflicting = _votes(_ends(pairing, A, a), _ends(pairing, B, b))
            is_fed_alike = any(starmap(pairing.same_source, product(own[:_MOST_CANDIDATES], theirs[:_MOST_CANDIDATES])))
            if conflicting + 2 * loose > 2 and not exact and not is_fed_alike and a_side.is_operation(a):
                pairing.unpair(a)
