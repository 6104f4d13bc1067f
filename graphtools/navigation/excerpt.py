"""As much of a graph as a small picture can hold."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from graphtools.model import Graph, Node
from graphtools.navigation import neighbourhood

MOST_NODES, MOST_INPUTS = 300, 12


class Excerpt(NamedTuple):
    """`positions` are those of its nodes in the whole graph. `caption` says what is left out, if anything."""

    graph: Graph
    positions: Sequence[int]
    caption: str

    def bare(self) -> "Excerpt":
        """Names, types and edges alone, which keep no file in memory."""
        nodes = (Node(each.name, each.type, each.inputs, each.control_inputs) for each in self.graph.nodes)
        return self._replace(graph=Graph(self.graph.name, tuple(nodes)))


def excerpt(graph: Graph, centres: Sequence[int], where: str, steps: int = 6) -> Excerpt:
    """All of a small graph, and of a large one the nodes near the centres, which `where` describes."""
    caption, shown = "", list(range(min(len(graph.nodes), MOST_NODES)))
    if len(graph.nodes) > MOST_NODES:
        shown = sorted(neighbourhood(graph, centres, steps, MOST_NODES // 2)) or shown
        caption = f"Drawn: {len(shown):,} of {len(graph.nodes):,} nodes, {where if centres else 'the first'}. "
    nodes = [graph.nodes[position] for position in shown]
    if any(max(len(node.inputs), len(node.control_inputs)) > MOST_INPUTS for node in nodes):
        caption += f"At most {MOST_INPUTS} edges into a node are drawn."
    few = (replace(n, inputs=n.inputs[:MOST_INPUTS], control_inputs=n.control_inputs[:MOST_INPUTS]) for n in nodes)
    return Excerpt(replace(graph, nodes=tuple(few)) if caption else graph, shown, caption)
