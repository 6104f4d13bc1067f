"""The weights that a graph stores, and how many parameters each has."""

from graphtools.model import Descriptor, Graph, Node, Tensor, per_graph, topology
from graphtools.outline.plumbing import Role, roles
from graphtools.vocabulary import carriers, ops

_KEEP_A_WEIGHT = carriers.CARRIERS | {"Transpose", "Reshape"}


@per_graph
def parameters(graph: Graph) -> list[int]:
    """The elements of each stored weight, by position. Scalars, indexes and masks are not parameters."""
    counts = [0] * len(graph.nodes)
    for position in topology(graph).of_type(ops.COPYABLE):
        described = stored_descriptor(graph, graph.nodes[position])
        if described.dtype not in ("int64", "bool") and (count := described.elements or 0) > 1:
            counts[position] = count
    return counts


def stored_source(graph: Graph, position: int) -> int:
    """The constant of which a node is only a conversion or a rearrangement, or else the node itself."""
    while graph.nodes[position].type in _KEEP_A_WEIGHT and roles(graph)[position] == Role.STATIC:
        position = topology(graph).producers[position][0]
    return position


def stored_descriptor(graph: Graph, node: Node) -> Descriptor:
    """That of a constant or a variable. An ONNX Constant's output would have to be inferred, so its value is asked."""
    if node.type != "Constant" or not graph.traits.infers_shapes:
        return node.output_desc(0)
    return value.descriptor if isinstance(value := node.attrs.get("value"), Tensor) else Descriptor()
