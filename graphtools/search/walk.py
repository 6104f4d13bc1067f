"""A graph laid out along one line, on which every prefix is a legal sliced set."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from graphtools.errors import SliceError
from graphtools.model import Graph, per_graph, topology
from graphtools.model.cycles import running_blocks
from graphtools.slicing.choose import require_unique_names
from graphtools.vocabulary import ops


@dataclass(frozen=True)
class RunningOrder:
    """The nodes in an order in which they can run, as blocks: one node, or a whole cycle, which no cut can part."""

    blocks: list[list[int]]
    rank: list[int]
    """The number of each node's block."""
    head: int
    """`blocks[:head]` are in every sliced graph: the inputs and what they wait for."""
    tail: int
    """`blocks[tail:]` are in every remaining graph: the NetOutput and what waits for it."""
    stops: list[int]
    """The lengths of the prefixes that end in work and leave work: more than inputs, sources and constant folding."""

    def prefix(self, length: int) -> bytes:
        return bytes(rank < length for rank in self.rank)


@per_graph
def walk(graph: Graph) -> RunningOrder:
    """Depth first, deepest input first: each branch is finished before the next, and constants come late."""
    require_unique_names(graph)
    edges = topology(graph)
    blocks = running_blocks(graph)
    block_of = _ranks(blocks)
    feeding = [
        {block_of[producer] for member in block for producer in edges.producers[member]} - {number}
        for number, block in enumerate(blocks)
    ]
    depth: list[int] = []
    for producers in feeding:
        depth.append(1 + max((depth[producer] for producer in producers), default=0))
    inputs = edges.of_type(ops.GRAPH_INPUTS)
    in_tail = edges.descendants(edges.of_type([ops.NET_OUTPUT]))
    if late := [graph.nodes[position].name for position in inputs if in_tail[position]]:
        raise SliceError(f"no cut can part the graph: its input {late[0]!r} depends on its NetOutput.")
    body = [number for number, block in enumerate(blocks) if not in_tail[block[0]]]
    ends = set(body).difference(*(feeding[number] for number in body))

    seen = bytearray(len(blocks))
    order = _post_order((block_of[position] for position in inputs), feeding, depth, seen)
    head = len(order)
    order += _post_order(sorted(ends, key=lambda number: (depth[number], number)), feeding, depth, seen)
    tail = len(order)
    order += [number for number in range(len(blocks)) if not seen[number]]
    line = [blocks[number] for number in order]
    working = _working(graph, line)
    stops = [number + 1 for number in range(head, tail) if working[line[number][0]]][:-1]
    return RunningOrder(line, _ranks(line), head, tail, stops)


def _ranks(blocks: Sequence[Sequence[int]]) -> list[int]:
    ranks = [0] * sum(map(len, blocks))
    for number, block in enumerate(blocks):
        for position in block:
            ranks[position] = number
    return ranks


def _post_order(starts: Iterable[int], feeding: list[set[int]], depth: list[int], seen: bytearray) -> list[int]:
    order = []
    pending = [(start, False) for start in reversed(list(starts))]
    while pending:
        number, is_ready = pending.pop()
        if is_ready:
            order.append(number)
        elif not seen[number]:
            seen[number] = 1
            pending.append((number, True))
            pending += [(other, False) for other in sorted(feeding[number], key=lambda other: (depth[other], -other))]
    return order


def _working(graph: Graph, line: list[list[int]]) -> bytearray:
    """A flag per node: 1 unless it is a copyable source or computes on constants alone."""
    producers, varies = topology(graph).producers, bytearray(b"\1" * len(graph.nodes))
    for block in line:
        for position in block:
            own = producers[position]
            if graph.nodes[position].type in ops.CONSTANTS or (own and not any(varies[other] for other in own)):
                varies[position] = 0
    for position in topology(graph).of_type(ops.VARIABLES):
        varies[position] = 0
    return varies


def cut_names(graph: Graph, chosen: bytes | bytearray) -> tuple[str, ...]:
    """The fewest names for which `slice_graph` chooses exactly these nodes."""
    return boundary_names(graph, [1 - flag for flag in chosen], 1)[0]


def boundary_names(graph: Graph, pieces: Sequence[int], count: int) -> list[tuple[str, ...]]:
    """`cut_names` for piece 0, for pieces 0 and 1, and so on, `count` times. `pieces` has a number per node."""
    line, consumers = walk(graph), topology(graph).consumers
    names: list[list[str]] = [[] for _ in range(count)]
    for number, block in enumerate(line.blocks[line.head :], line.head):
        if pieces[block[0]] < count:
            readers = (pieces[other] for member in block for other in consumers[member] if line.rank[other] != number)
            for boundary in range(pieces[block[0]], min(count, min(readers, default=count))):
                names[boundary].append(graph.nodes[block[-1]].name)
    # Inputs need no naming, but a cut needs some name.
    inputs = tuple(graph.nodes[position].name for position in topology(graph).of_type(ops.GRAPH_INPUTS))
    return [tuple(own) or inputs for own in names]
