"""The order in which nodes join the probes. Probe k holds steps 0 to k, so each probe can run on its own."""

from dataclasses import dataclass
from itertools import chain

from graphtools.errors import GraphToolsError
from graphtools.model import Graph, per_graph, topology
from graphtools.model.cycles import running_blocks
from graphtools.slicing.choose import require_unique_names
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
    require_unique_names(graph)
    edges = topology(graph)
    is_start = edges.ancestors(edges.of_type(ops.GRAPH_INPUTS))
    is_end = edges.descendants(edges.of_type([ops.NET_OUTPUT]))
    # A constant waits for its first reader; dumps list hundreds of them up front.
    waiting = {p for p in edges.of_type(ops.COPYABLE) if not edges.producers[p] and not is_start[p]}
    blocks = running_blocks(graph)
    groups = [[p for p in block if not is_start[p] and not is_end[p] and p not in waiting] for block in blocks]
    groups.append([p for p, flag in enumerate(is_end) if flag and not is_start[p]])
    ordered = []
    for group in filter(None, groups):
        for producer in chain.from_iterable(edges.producers[position] for position in group):
            if producer in waiting:
                waiting.remove(producer)
                ordered.append([producer])
        ordered.append(group)
    before_end = len(ordered) - bool(groups[-1])
    ordered[before_end:before_end] = [[position] for position in sorted(waiting)]

    nodes = [[position for position, flag in enumerate(is_start) if flag]]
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
