"""The order in which nodes join the probes. Probe k holds steps 0 to k, so each probe can run on its own."""

from dataclasses import dataclass
from itertools import chain

from graphtools.errors import GraphToolsError
from graphtools.model import Graph, per_graph, topology
from graphtools.slicing.order import before_first_readers, in_file_order
from graphtools.vocabulary import ops


@dataclass(frozen=True)
class Steps:
    """Step 0 is the graph's inputs, and the last step completes the graph."""

    nodes: list[list[int]]
    """The positions that each step puts under suspicion: one, but for the inputs and for a loop."""
    joins_at: list[int]
    """For each node, the first step whose probe holds it."""

    @property
    def last(self) -> int:
        return len(self.nodes) - 1

    def flags(self, step: int) -> bytes:
        return bytes(joins <= step for joins in self.joins_at)


@per_graph
def steps(graph: Graph) -> Steps:
    """The running order with all arithmetic where the file has it, since that is what stored answers refer to."""
    edges, (first, body, last) = topology(graph), in_file_order(graph)
    end = [sorted(chain.from_iterable(last))] if last else []
    stored = {position for position in edges.of_type(ops.COPYABLE) if not edges.producers[position]}
    ordered = before_first_readers(graph, body + end, stored.intersection(block[0] for block in body))
    ordered.sort(key=lambda group: group in end)  # the constants that nothing reads come before it

    nodes = [sorted(chain.from_iterable(first))]
    joins_at = [0] * len(graph.nodes)
    for group in ordered:
        for position in group:
            joins_at[position] = len(nodes)
        if not _is_stand_in(graph, group[0]):
            nodes.append(group)
    if len(nodes) == 1:
        raise GraphToolsError("the graph has no node but its inputs, so there is nothing to bisect.")
    return Steps(nodes, [min(joins, len(nodes) - 1) for joins in joins_at])


def _is_stand_in(graph: Graph, position: int) -> bool:
    """An ONNX file has no node for a weight or for its outputs, so these join with their neighbour."""
    return graph.traits.has_stand_ins and graph.nodes[position].type in ("Const", ops.NET_OUTPUT)
