"""A compiled graph at a glance: for each node, where it runs and what it was made from."""

from collections.abc import Iterator
from typing import NamedTuple

from graphtools.memory.loads import node_parameters
from graphtools.memory.operations import node_macs
from graphtools.memory.shapes import Shapes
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
    parameters: int
    """Those of the weights that only this node uses. A shared weight's are on the weight."""
    macs: int | None
    """Its multiply-accumulates, if the file's shapes settle them."""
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

    def rows(home: Graph, label: str | None) -> Iterator[NodeFacts]:
        shapes = Shapes(graph) if home is graph else Shapes(graph).inside(home)
        for position, (node, stored, macs) in enumerate(
            zip(home.nodes, node_parameters(home), node_macs(shapes), strict=True)
        ):
            placed = engine(node), stream(home, node), is_dynamic(node)
            made, where = (origins(node) or (), passes(node)), whereabouts(home, position)
            yield NodeFacts(node.name, node.type, *placed, *made, where.scope, where.source, stored, macs, label)

    return [row for scope in scopes(graph) for row in rows(scope.graph, None if scope.graph is graph else scope.label)]
