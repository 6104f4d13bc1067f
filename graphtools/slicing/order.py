"""The one order in which a graph is taken to run: for its memory, for the search for cuts, and for bisection.

It is the file's order, as far as the edges allow, with the inputs first and the outputs last. Only plumbing moves.
Files list constants, and arithmetic on them, up front, so each waits for its first reader. And a Shape node runs before
the last other reader of its tensor, so that no tensor is kept, or sent across a cut, for its shape alone.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from graphtools.model import Graph, per_graph, topology
from graphtools.model.cycles import running_blocks
from graphtools.slicing.choose import require_unique_names
from graphtools.vocabulary import ops

ORDER_IN_WORDS = "the file's, with constants just before their first reader"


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
def running_order(graph: Graph) -> RunningOrder:
    """The graph along one line, of which every prefix is a legal sliced set.

    >>> from graphtools import Node, Port
    >>> x, w, a = Node("x", "Data"), Node("w", "Const"), Node("a", "Relu", (Port("x"),))
    >>> graph = Graph("g", (w, x, a, Node("b", "Mul", (Port("a"), Port("w")))))
    >>> [graph.nodes[position].name for [position] in running_order(graph).blocks]
    ['x', 'a', 'w', 'b']
    """
    first, body, last = in_file_order(graph)
    working = _working(graph, chain(first, body, last))
    idle = {block[0] for block in body if len(block) == 1 and not working[block[0]]}
    blocks = [*first, *_with_shapes_early(graph, before_first_readers(graph, body, idle)), *last]
    head, tail = len(first), len(blocks) - len(last)
    stops = [number + 1 for number in range(head, tail) if working[blocks[number][0]]][:-1]
    rank = [0] * len(graph.nodes)
    for number, block in enumerate(blocks):
        for position in block:
            rank[position] = number
    return RunningOrder(blocks, rank, head, tail, stops)


def in_file_order(graph: Graph) -> tuple[list[list[int]], list[list[int]], list[list[int]]]:
    """The blocks in three runs: the inputs with what they wait for, the body, and the NetOutput with what follows."""
    require_unique_names(graph)
    edges = topology(graph)
    is_first = edges.ancestors(edges.of_type(ops.GRAPH_INPUTS))
    is_last = edges.descendants(edges.of_type([ops.NET_OUTPUT]))
    runs: tuple[list[list[int]], list[list[int]], list[list[int]]] = [], [], []
    for block in running_blocks(graph):
        runs[0 if is_first[block[0]] else 1 + is_last[block[0]]].append(block)
    return runs


def before_first_readers(graph: Graph, blocks: Sequence[list[int]], movable: Iterable[int]) -> list[list[int]]:
    """The blocks with each movable node just before the first that needs it, or at the end if none does."""
    producers, waiting, ordered = topology(graph).producers, set(movable), []
    staying = [block for block in blocks if block[0] not in waiting]
    unread = ([position] for position in sorted(waiting) if position in waiting)
    for block in chain(staying, unread):
        waiting.discard(block[0])
        own = producers[block[0]] if len(block) == 1 else [each for member in block for each in producers[member]]
        path = [] if waiting.isdisjoint(own) else [(-1, iter(own))]
        while path:
            needed = next((each for each in path[-1][1] if each in waiting), None)
            if needed is not None:
                waiting.remove(needed)
                path.append((needed, iter(producers[needed])))
            elif (ready := path.pop()[0]) >= 0:
                ordered.append([ready])
        ordered.append(block)
    return ordered


def _with_shapes_early(graph: Graph, body: list[list[int]]) -> list[list[int]]:
    edges, nodes = topology(graph), graph.nodes
    shape_readers = {position for position in edges.of_type(ops.SHAPE_READERS) if len(edges.producers[position]) == 1}
    if not shape_readers:
        return body
    place = {position: number for number, block in enumerate(body) for position in block}
    early: dict[int, list[list[int]]] = {}
    moved = set()
    for source in sorted({edges.producers[position][0] for position in shape_readers} - shape_readers):
        readers = [each for each in edges.consumers[source] if each in place and nodes[each].inputs]
        wanted = max(place.get(source, -1) + 1, *(place[each] for each in readers if each not in shape_readers), 0)
        for reader in readers if nodes[source].type not in ops.COPYABLE else ():
            if reader in shape_readers and place[reader] > wanted:
                early.setdefault(wanted, []).append([reader])
                moved.add(place[reader])
    return [
        each
        for number, block in enumerate(body)
        for each in (*early.get(number, ()), *([] if number in moved else [block]))
    ]


def _working(graph: Graph, blocks: Iterable[list[int]]) -> bytearray:
    """A flag per node: 1 unless it is a copyable source or computes on constants alone."""
    edges, varies = topology(graph), bytearray(b"\1" * len(graph.nodes))
    constants, inputs = set(edges.of_type(ops.CONSTANTS)), set(edges.of_type(ops.GRAPH_INPUTS))
    for position in chain.from_iterable(blocks):
        own = edges.producers[position]
        if position in constants or (own and not any(map(varies.__getitem__, own)) and position not in inputs):
            varies[position] = 0
    for position in edges.of_type(ops.VARIABLES):
        varies[position] = 0
    return varies
