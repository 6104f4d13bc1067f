"""The nodes that do the work, in an order that keeps each branch together, and the edges among them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from graphtools.model import Graph, per_graph, topology
from graphtools.outline.plumbing import Role, roles

_MOST_BRANCHES = 3
"""Within one layer a value has few readers, such as the query, the key and the value."""


class Flow(NamedTuple):
    """`sources` gives the work that each node of `order` reads, deepest first. It looks through rounding."""

    order: list[int]
    rank: list[int]
    """Each node's place in `order`, by position. All other nodes come after."""
    sources: dict[int, list[int]]
    side_values: set[int]
    """What most of its readers take beside their main input, such as an attention mask."""


@per_graph
def flow(graph: Graph) -> Flow:
    """The order depends on the edges alone, so layers that are alike are listed alike, however the file is sorted."""
    edges, role = topology(graph), roles(graph)
    stands_for = {position: position for position, own in enumerate(role) if own == Role.WORK}
    sources: dict[int, list[int]] = {}
    depth = [0] * len(role)
    main_reads = [0] * len(role)
    side_reads: dict[int, int] = {}
    for position in edges.order:
        producers = edges.producers[position]
        if role[position] == Role.ROUNDING and producers[0] in stands_for:
            stands_for[position] = stands_for[producers[0]]
        elif role[position] == Role.WORK:
            sources[position] = own = [stands_for[each] for each in producers if each in stands_for]
            if len(own) > 1:
                own[:] = sorted(dict.fromkeys(own), key=depth.__getitem__, reverse=True)
                for each in own[1:]:
                    side_reads[each] = side_reads.get(each, 0) + 1
            if own:
                depth[position] = depth[own[0]] + 1
                main_reads[own[0]] += 1
    beside = (each for each, count in side_reads.items() if count > max(1, main_reads[each]))
    shared = sorted(dict.fromkeys([*beside, *_taken_aside(sources)]), key=depth.__getitem__)
    ends = sorted(
        (each for each in sources if not main_reads[each] and each not in side_reads), key=lambda n: -depth[n]
    )
    order, rank = post_order([*shared, *ends, *sources], sources), [len(role)] * len(role)
    for number, position in enumerate(order):
        rank[position] = number
    return Flow(order, rank, sources, set(shared))


def _taken_aside(sources: dict[int, list[int]]) -> list[int]:
    """What many read, each only on the way to a side input: a mask that every layer slices for itself."""
    reads: dict[int, int] = {}
    main_path: set[int] = set()
    for position, own in reversed(sources.items()):
        if own and (position in main_path or position not in reads):
            main_path.add(own[0])
        for each in own:
            reads[each] = reads.get(each, 0) + 1
    return [each for each, count in reads.items() if count > _MOST_BRANCHES and each not in main_path]


def post_order(starts: Iterable[int], sources: Mapping[int, Sequence[int]]) -> list[int]:
    """Depth first from each start in turn: a node comes right after the last of its sources.

    >>> post_order([3], {0: [], 1: [0], 2: [0], 3: [2, 1]})
    [0, 2, 1, 3]
    """
    order, seen = [], set()
    for start in starts:
        path = [] if start in seen else [(start, iter(sources[start]))]
        seen.add(start)
        while path:
            for source in path[-1][1]:
                if source not in seen:
                    seen.add(source)
                    path.append((source, iter(sources[source])))
                    break
            else:
                order.append(path.pop()[0])
    return order
