"""Where a just-in-time compiler must stop, run what it has, and go on with the shapes that it then knows."""

from dataclasses import dataclass, replace

from graphtools.model import Graph, Node, per_graph, reads, topology
from graphtools.model.arguments import checks_graphs
from graphtools.search.shape_rules import unknown_shapes
from graphtools.search.sizes import Sizes, sizes_of
from graphtools.search.suggestion import Suggestion, suggestions_for
from graphtools.search.walk import walk
from graphtools.vocabulary import ops

_CAUSES_IN_A_REASON = 3


@dataclass(frozen=True)
class Breaks:
    pieces: list[int]
    """For each node, the number of breaks before it."""
    causes: list[dict[str, str]]
    """For each break, a sentence about each node that causes it."""

    def reason(self, number: int) -> str:
        sentences = list(self.causes[number].values())
        hidden = len(sentences) - _CAUSES_IN_A_REASON
        return " ".join(sentences[:_CAUSES_IN_A_REASON]) + (f" {hidden} more cause it too." if hidden > 0 else "")


@checks_graphs
def suggest_by_shape(graph: Graph, *, count: int = 5, sizes: Sizes | None = None) -> list[Suggestion]:
    """The first `count` shape breaks, in the order in which the compiler meets them; none if all shapes are known.

    >>> from graphtools import load_sample
    >>> [first] = suggest_by_shape(load_sample("data_dependent_shape"))
    >>> first.cut, first.reason
    (('indices',), "'indices' (Where) has a shape that depends on the data.")
    """
    found = shape_breaks(graph)
    sets = [bytes(piece <= number for piece in found.pieces) for number in range(min(count, len(found.causes)))]
    return [
        replace(suggestion, reason=found.reason(number), causes=tuple(found.causes[number]))
        for number, suggestion in enumerate(suggestions_for(sizes_of(graph, sizes), sets) if sets else ())
    ]


@per_graph
def shape_breaks(graph: Graph) -> Breaks:
    line, edges, unknown = walk(graph), topology(graph), unknown_shapes(graph)
    pieces = [0] * len(graph.nodes)
    causes: dict[int, dict[str, str]] = {}
    for number, block in enumerate(line.blocks[line.head :], line.head):
        waits: list[tuple[int, Node, str]] = []
        for node in map(graph.nodes.__getitem__, block):
            waits += [(graph.positions[p.node], graph.node(p.node), unknown[p]) for p in reads(node) if p in unknown]
            if condition := _computed_condition(graph, node):
                waits.append((graph.positions[condition], node, f"has a computed condition, {condition!r}"))
        piece = max((pieces[other] for member in block for other in edges.producers[member]), default=0)
        for awaited, cause, why in waits:
            # A cycle cannot be broken at its own node: it only remains, whole, at the first break.
            if line.rank[awaited] < line.tail and (line.rank[awaited] != number or not piece):
                causes.setdefault(pieces[awaited], {})[cause.name] = f"{cause.name!r} ({cause.type}) {why}."
                piece = max(piece, pieces[awaited] + 1)
        for member in block:
            pieces[member] = piece
    if causes:
        _defer_sources(graph, pieces, len(causes))
    # A cycle with nothing before it would leave the first piece empty.
    skipped = min(pieces, default=0)
    return Breaks([piece - skipped for piece in pieces], [causes[number] for number in range(skipped, len(causes))])


def _computed_condition(graph: Graph, node: Node) -> str | None:
    port = node.inputs[0] if node.inputs and (node.type in ops.IF or node.type in ops.CASE) else None
    if port and port.node in graph.positions and graph.node(port.node).type not in ops.GRAPH_INPUTS | ops.COPYABLE:
        return port.node
    return None


def _defer_sources(graph: Graph, pieces: list[int], last: int) -> None:
    """Move each source to the first piece that reads it, where it need not be copied. Outputs go last."""
    edges, line = topology(graph), walk(graph)
    for block in line.blocks[line.tail :]:
        for position in block:
            pieces[position] = last
    for position in edges.of_type(ops.COPYABLE):
        pieces[position] = min((pieces[reader] for reader in edges.consumers[position]), default=pieces[position])
