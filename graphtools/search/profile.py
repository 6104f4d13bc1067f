"""How many bytes cross at each place along the graph."""

import math
from dataclasses import dataclass, field
from itertools import accumulate

from graphtools.model import Graph
from graphtools.model.arguments import checks_graphs
from graphtools.search.sizes import Sizes, sizes_of
from graphtools.search.tensors import tensor_uses
from graphtools.search.walk import cut_names, walk


@dataclass(frozen=True)
class Profile:
    """One entry per place, from the inputs to the outputs. Each place's sliced graph holds the one before."""

    graph: Graph = field(repr=False)
    nodes: list[str]
    """The node that the place follows."""
    sliced_nodes: list[int]
    """How many nodes a cut there slices."""
    bytes: list[int]
    """Estimated as `Suggestion.estimated_bytes` is."""
    unknown: list[int]
    """How many of the crossing tensors have no size."""

    def lowest(self, most: int) -> list[int]:
        """At most this many places, for a plot: the cheapest of each run of neighbours."""
        count, run = len(self.nodes), math.ceil(len(self.nodes) / most) or 1
        runs = (range(start, min(start + run, count)) for start in range(0, count, run))
        return [min(places, key=lambda place: (self.unknown[place], self.bytes[place])) for places in runs]

    def cut(self, place: int) -> tuple[str, ...]:
        """The names that cut at this place."""
        line = walk(self.graph)
        return cut_names(self.graph, line.prefix(line.stops[place]))


@checks_graphs
def crossing_profile(graph: Graph, sizes: Sizes | None = None) -> Profile:
    """The cost of cutting after each working node, in an order in which the graph can run.

    >>> from graphtools import load_sample
    >>> profile = crossing_profile(load_sample("data_dependent_shape"))
    >>> profile.nodes[1], profile.bytes[1], profile.cut(1)
    ('confident', 2100, ('confident',))
    """
    line, costs = walk(graph), sizes_of(graph, sizes).costs
    more_unknown, more_bytes = ([0] * (len(line.blocks) + 1) for _ in range(2))
    for port, use in tensor_uses(graph).items():
        made = line.rank[use.producer] + 1
        last_read = len(line.blocks) if use.is_listed else max(line.rank[other] for other in use.consumers) + 1
        for changes, amount in zip((more_unknown, more_bytes), costs[port], strict=True):
            changes[made] += amount
            changes[last_read] -= amount

    def at_stops(changes: list[int]) -> list[int]:
        totals = list(accumulate(changes))
        return [totals[stop] for stop in line.stops]

    names = [graph.nodes[line.blocks[stop - 1][-1]].name for stop in line.stops]
    return Profile(graph, names, at_stops([0, *map(len, line.blocks)]), at_stops(more_bytes), at_stops(more_unknown))
