"""From the names that the user gave to the set of nodes in the sliced graph."""

from collections.abc import Sequence

from graphtools.errors import SliceError, did_you_mean, listing
from graphtools.model import Graph, per_graph, scopes, topology
from graphtools.model.names import repeated
from graphtools.model.origins import origins
from graphtools.model.ports import tensor_names
from graphtools.vocabulary import ops


def choose(graph: Graph, names: Sequence[str], exact: bool) -> bytes:
    """A flag per node, 1 if it is in the sliced graph."""
    if not names:
        raise SliceError("the cut is empty. Name at least one node.")
    named = [cut_position(graph, name) for name in names]
    edges = topology(graph)
    if not exact:
        return bytes(edges.ancestors(named + edges.of_type(ops.GRAPH_INPUTS)))
    chosen = bytearray(len(graph.nodes))
    for position in named:
        chosen[position] = 1
    return bytes(chosen)


def cut_position(graph: Graph, name: str) -> int:
    """The position of the top-level node with this name, or in ONNX of the one that makes this tensor.

    The name of an original that the compiler fused into a node will do.
    """
    if name in graph.positions:
        return graph.positions[name]
    tensors = _tensor_producers(graph) if graph.traits.names_tensors else {}
    if name in tensors:
        return tensors[name]
    if heirs := [position for position, node in enumerate(graph.nodes) if name in (origins(node) or ())]:
        if len(heirs) > 1:
            named = listing(graph.nodes[position].name for position in heirs)
            raise SliceError(f"the compiler has made several nodes of {name!r}. Choose from {named}.")
        return heirs[0]
    for scope in scopes(graph)[1:]:
        if name in scope.graph.positions or (tensors and name in _tensor_producers(scope.graph)):
            owner = next((outer.owner for outer in scope.lineage if outer.owner), None)
            place = f"a subgraph of {owner.name!r}. Cut at {owner.name!r}, or" if owner else "which no node owns;"
            raise SliceError(
                f"{name!r} is inside {scope.label!r}, {place} slice that subgraph with --graph {scope.label!r}."
            )
    raise SliceError(f"no node is named {name!r}.{did_you_mean(name, [*graph.positions, *tensors])}")


@per_graph
def _tensor_producers(graph: Graph) -> dict[str, int]:
    return {name: position for position, node in enumerate(graph.nodes) for name in tensor_names(node) if name}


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
                    f" Add {name!r}, or leave out --exact to take all ancestors."
                )
