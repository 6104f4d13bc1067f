"""The running order as the search uses it, and the names that cut at a place on it."""

from collections.abc import Sequence

from graphtools.errors import SliceError
from graphtools.model import Graph, per_graph, topology
from graphtools.slicing.order import RunningOrder, running_order
from graphtools.vocabulary import ops


@per_graph
def walk(graph: Graph) -> RunningOrder:
    """The running order of a graph that some cut can part."""
    line, edges = running_order(graph), topology(graph)
    if early := [position for position in edges.of_type([ops.NET_OUTPUT]) if line.rank[position] < line.head]:
        follows = edges.descendants(early)
        late = next(graph.nodes[position].name for position in edges.of_type(ops.GRAPH_INPUTS) if follows[position])
        raise SliceError(f"no cut can part the graph: its input {late!r} depends on its NetOutput.")
    return line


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
