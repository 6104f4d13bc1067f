"""Each node's neighbours, and hashes of its surroundings that do not depend on any name.

Carriers are looked through, so a graph has the same hashes with and without its inserted Casts.
"""

from itertools import chain

import numpy
from numpy.typing import NDArray

from graphtools.matching.flat import flat
from graphtools.model import Graph, per_graph
from graphtools.vocabulary import ops

_Hashes = NDArray[numpy.uint64]

NEAR, FAR = 3, 8
"""Radii, in edges: alike this near is enough beside a pair, and alike this far is enough anywhere."""

_MOST_READERS = 16

# An edge's key tells its kind and both its ports. Seen from the producer it is negated.
_CONTROL, _OWNER, _DATA = 1, 2, 1 << 16


class Neighbours:
    def __init__(self, graph: Graph) -> None:
        nodes = flat(graph)
        self._count = count = len(nodes.nodes)
        producers, consumers, keys = _edges(graph)
        self._own = numpy.concatenate([consumers, producers])
        order = numpy.argsort(self._own, kind="stable")
        self._own, self._other = self._own[order], numpy.concatenate([producers, consumers])[order]
        self._key = numpy.concatenate([keys, -keys])[order]
        self._starts: list[int] = numpy.searchsorted(self._own, numpy.arange(count + 1)).tolist()
        self._others: list[int] = self._other.tolist()
        self._keys: list[int] = self._key.tolist()
        self._labels = numpy.array(nodes.labels, numpy.int64).view(numpy.uint64)
        self._rings: dict[int, list[_Hashes]] = {}

    def of(self, number: int, most: int | None = None) -> list[tuple[int, int]]:
        """The key of each edge, and the node at its other end. Producers come first, and have positive keys."""
        start, end = self._starts[number], self._starts[number + 1]
        end = end if most is None else min(end, start + most)
        return list(zip(self._keys[start:end], self._others[start:end], strict=True))

    def hashes(self, radius: int, direction: int = 0) -> _Hashes:
        """Of everything within so many edges: upstream for direction 1, downstream for -1, or all around."""
        rings = self._rings.setdefault(direction, [self._labels])
        if len(rings) <= radius:
            # One edit beside a widely shared tensor must not change the hashes of all its other readers.
            is_shared = numpy.bincount(self._own[self._key < 0], minlength=self._count) > _MOST_READERS
            kept = (self._key * direction >= 0) & ~(is_shared[self._own] & (self._key < 0))
            own, other, key = self._own[kept], self._other[kept], _mixed(self._key[kept].view(numpy.uint64))
            while len(rings) <= radius:
                total = _mixed(rings[-1])
                numpy.add.at(total, own, _mixed(rings[-1][other] + key))
                rings.append(total)
        return rings[radius]

    def by_likeness(self) -> tuple[list[int], list[int], list[int]]:
        """For a quick walk: where each node's edges start, their other ends, and a hash of edge and other end."""
        alike = _mixed(self.hashes(NEAR)[self._other] + _mixed(self._key.view(numpy.uint64)))
        return self._starts, self._others, alike.tolist()


def _mixed(values: _Hashes) -> _Hashes:
    """The finaliser of SplitMix64."""
    values = (values ^ values >> 30) * numpy.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ values >> 27) * numpy.uint64(0x94D049BB133111EB)
    values ^= values >> 31
    return values


def _edges(graph: Graph) -> tuple[NDArray[numpy.int64], ...]:
    nodes = flat(graph)
    counts = numpy.fromiter(map(len, nodes.sources), numpy.int64, len(nodes.sources))
    outputs = numpy.fromiter(chain.from_iterable(chain.from_iterable(nodes.sources)), numpy.int64).reshape(-1, 2)
    consumers = numpy.repeat(numpy.arange(len(counts)), counts)
    slots = numpy.arange(len(consumers)) - numpy.repeat(counts.cumsum() - counts, counts)
    others = [(producer, own, _CONTROL) for own, producers in nodes.controls.items() for producer in producers]
    for number in range(len(graph.nodes), len(nodes.nodes)):  # a subgraph hangs from its owner by its borders
        is_loose = nodes.kinds[number] == ops.DATA or not nodes.readers[number]
        if is_loose and (owner := nodes.owner(number)) >= 0:
            others.append((number, owner, _OWNER + nodes.scopes[number].slot))
    data = numpy.stack([outputs[:, 0], consumers, _DATA + (slots << 24) + outputs[:, 1]], axis=1)
    edges = numpy.concatenate([data, numpy.array(others, numpy.int64).reshape(-1, 3)])
    is_left_out = numpy.zeros(len(counts) + 1, bool)
    is_left_out[[*nodes.carried, -1]] = True
    return tuple(edges[~(is_left_out[edges[:, 0]] | is_left_out[edges[:, 1]])].T)


@per_graph
def neighbours(graph: Graph) -> Neighbours:
    return Neighbours(graph)
