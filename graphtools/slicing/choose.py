"""From the names that the user gave to the set of nodes in the sliced graph."""

import logging
from collections.abc import Sequence

from graphtools.errors import SliceError, did_you_mean, listing
from graphtools.model import Graph, find_scope, topology
from graphtools.model.names import repeated
from graphtools.navigation import name_scopes, scope_named
from graphtools.navigation.names import aliases, heirs, origin_note, positions_named, tensor_makers
from graphtools.vocabulary import ops


def choose(graph: Graph, names: Sequence[str], exact: bool) -> bytes:
    """A flag per node, 1 if it is in the sliced graph."""
    if not names:
        raise SliceError("the cut is empty. Name at least one node.")
    named = [position for name in names for position in _cut_positions(graph, name)]
    edges = topology(graph)
    if not exact:
        return bytes(edges.ancestors(named + edges.of_type(ops.GRAPH_INPUTS)))
    chosen = bytearray(len(graph.nodes))
    for position in named:
        chosen[position] = 1
    return bytes(chosen)


def _cut_positions(graph: Graph, name: str) -> list[int]:
    """A name that leads to no node may be the path of a block, which stands for all its nodes."""
    if positions_named(graph, name) or (path := scope_named(graph, name)) is None:
        return [cut_position(graph, name)]
    return [position for position in name_scopes(graph)[path] if graph.nodes[position].type != ops.NET_OUTPUT]


def cut_position(graph: Graph, name: str) -> int:
    """The position of the top-level node with this name, or in ONNX of the one that makes this tensor.

    The name of an original that the compiler fused into a node will do. Where it led is logged as `graphtools`.
    """
    found, note = positions_named(graph, name), origin_note(graph, name)
    if len(found) > 1:
        raise SliceError(note)
    if note:
        logging.getLogger("graphtools").info(note)
    if found:
        return found[0]
    for alias in aliases(graph):
        if alias.name == name:
            scope = find_scope(graph, alias.graph)
            owner = next((outer.owner for outer in scope.lineage if outer.owner), None)
            place = f"a subgraph of {owner.name!r}. Cut at {owner.name!r}, or" if owner else "which no node owns;"
            raise SliceError(
                f"{name!r} is inside {scope.label!r}, {place} choose that subgraph and cut there.",
                option="subgraph",
            )
    known = [*graph.positions, *tensor_makers(graph), *heirs(graph)]
    raise SliceError(f"no node is named {name!r}.{did_you_mean(name, known)}")


def require_unique_names(graph: Graph) -> None:
    if len(graph.positions) < len(graph.nodes):
        twice = repeated(node.name for node in graph.nodes)
        raise SliceError(f"names repeat, so edges are ambiguous: {listing(twice)}. Rename them to slice.")


def require_closed(graph: Graph, chosen: bytes) -> None:
    """Refuse a set that could not run first."""
    edges, nodes = topology(graph), graph.nodes
    if not any(chosen):
        raise SliceError("the cut is empty. Name at least one node.")
    if left_out := [nodes[position].name for position in edges.of_type(ops.GRAPH_INPUTS) if not chosen[position]]:
        raise SliceError(f"an exact cut must hold every graph input, and leaves out {listing(left_out)}.")
    for position, node in enumerate(nodes):
        for producer in edges.producers[position] if chosen[position] else ():
            if not chosen[producer]:
                name = nodes[producer].name
                kind = "control" if name in node.control_inputs else "data"
                raise SliceError(
                    f"a {kind} edge runs from {name!r}, which is not in the cut, into {node.name!r}, which is."
                    f" Add {name!r}, or make a cut that is not exact, which takes all ancestors.",
                    option="exact",
                )
