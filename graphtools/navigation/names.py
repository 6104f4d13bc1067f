"""The names by which a user may know a node: its own, those of its tensors, and those of the originals behind it."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from graphtools.errors import listing
from graphtools.model import Graph, per_graph, scopes
from graphtools.model.origins import origins, tensor_origin
from graphtools.model.ports import tensor_names
from graphtools.vocabulary import ops


def positions_named(graph: Graph, name: str) -> list[int]:
    """The top-level node with this name, or else the maker of this ONNX tensor, or else what this original became.

    >>> from graphtools import Node
    >>> fused = Node("convrelu", "Conv2D", attrs={"_datadump_original_op_names": ["conv", "relu"]})
    >>> graph = Graph("g", (Node("x", "Data"), fused))
    >>> positions_named(graph, "relu"), positions_named(graph, "pool")
    ([1], [])
    """
    if (position := graph.positions.get(name, -1)) >= 0 or (position := tensor_makers(graph).get(name, -1)) >= 0:
        return [position]
    found = heirs(graph).get(name, [])
    if len(found) > 1:  # the one that has the original's result stands for it, and its constants never do
        made = {each: map(tensor_origin, graph.nodes[each].outputs) for each in found}
        holders = [each for each in found if any(port and port.node == name for port in made[each])]
        return holders or [each for each in found if graph.nodes[each].type not in ops.CONSTANTS] or found
    return found


def node_named(graph: Graph, name: str) -> str | None:
    """The own name of the one node that a name leads to. None if it leads to none, or to several."""
    found = positions_named(graph, name)
    return graph.nodes[found[0]].name if len(found) == 1 else None


def origin_note(graph: Graph, name: str) -> str | None:
    """Where an original's name leads, as a sentence. None for any other name."""
    if name in graph.positions or name in tensor_makers(graph) or not (found := positions_named(graph, name)):
        return None
    node = graph.nodes[found[0]]
    if len(found) > 1:
        named = listing(graph.nodes[position].name for position in found)
        return f"{name!r} has become several nodes. Choose from {named}."
    others = [each for each in origins(node) or () if each not in (name, node.name)]
    return f"{name!r} has become {node.name!r}{f', together with {listing(others, 3)}' if others else ''}."


@per_graph
def tensor_makers(graph: Graph) -> dict[str, int]:
    """The position of the node that makes each named tensor, in a format that names them."""
    nodes = graph.nodes if graph.traits.names_tensors else ()
    return {name: position for position, node in enumerate(nodes) for name in tensor_names(node) if name}


@per_graph
def heirs(graph: Graph) -> dict[str, list[int]]:
    """The positions of the nodes that list each original."""
    found: dict[str, list[int]] = {}
    for position, node in enumerate(graph.nodes):
        for name in origins(node) or ():
            found.setdefault(name, []).append(position)
    return found


class Alias(NamedTuple):
    """A name that leads to a node: by its position, in the scope with the label `graph`."""

    name: str
    kind: Literal["node", "origin", "tensor"]
    graph: str
    position: int


def aliases(root: Graph) -> Iterator[Alias]:
    """Every name of every node of a file, subgraphs included."""
    for scope in scopes(root):
        for position, node in enumerate(scope.graph.nodes):
            yield Alias(node.name, "node", scope.label, position)
            for name in origins(node) or ():
                if name != node.name:
                    yield Alias(name, "origin", scope.label, position)
            for name in tensor_names(node) if root.traits.names_tensors else ():
                if name and name != node.name:
                    yield Alias(name, "tensor", scope.label, position)
