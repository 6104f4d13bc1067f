"""A compiled graph at a glance: for each node, where it runs and what it was made from."""

from typing import NamedTuple

from graphtools.model import Graph, per_graph, scopes
from graphtools.model.compiled import engine, is_dynamic, stream
from graphtools.model.origins import origins, passes
from graphtools.outline import whereabouts


class NodeFacts(NamedTuple):
    """A row of `info --nodes`. `graph` is the label of the node's subgraph, or None in the root."""

    name: str
    type: str
    engine: str | None
    stream: int | None
    dynamic: bool
    origins: tuple[str, ...]
    passes: tuple[str, ...]
    scope: str | None
    """Its innermost module, or else its block of the outline."""
    source: str | None
    """The Python file and line that made it."""
    graph: str | None

    def cells(self) -> tuple[object, ...]:
        """With its lists as text, for a table."""
        return tuple(", ".join(cell) or None if isinstance(cell, tuple) else cell for cell in self)


@per_graph
def node_facts(graph: Graph) -> list[NodeFacts]:
    """For the nodes of a graph and all its subgraphs.

    >>> from graphtools import load_sample
    >>> [row.name for row in node_facts(load_sample("compiled_network")) if row.engine == "AI CPU"]
    ['top_class']
    """

    def facts(home: Graph, position: int, label: str | None) -> NodeFacts:
        node = home.nodes[position]
        placed = engine(node), stream(home, node), is_dynamic(node)
        return NodeFacts(
            node.name, node.type, *placed, origins(node) or (), passes(node), *whereabouts(home, position), label
        )

    return [
        facts(scope.graph, position, None if scope.graph is graph else scope.label)
        for scope in scopes(graph)
        for position in range(len(scope.graph.nodes))
    ]
