"""Tell a float32 scalar from GE's default descriptor, which looks the same and means "not inferred yet"."""

from graphtools.model.graph import Graph, Node, Port, per_graph
from graphtools.model.values import BLANK, Descriptor
from graphtools.vocabulary import ops

_SOURCES = ops.GRAPH_INPUTS | ops.COPYABLE


def produced_at(graph: Graph, output: Port) -> Descriptor:
    """What is known of the tensor at an output. A descriptor that is only GE's default gives a blank one.

    >>> default, row = Descriptor(dtype="float32", shape=()), Descriptor(dtype="float16", shape=(8,))
    >>> relu = Node("y", "Relu", (Port("x"),), outputs=(default,), input_descs=(default,))
    >>> dump = Graph("g", (Node("x", "Data", outputs=(row,)), relu), extras={"ge.position": 0})
    >>> str(produced_at(dump, Port("x"))), str(produced_at(dump, Port("y")))
    ('float16[8]', '?[*]')
    """
    if (position := graph.positions.get(output.node)) is None:
        return BLANK
    node = graph.nodes[position]
    return unless_default(graph, node, node.output_desc(output.number))


def unless_default(graph: Graph, node: Node, descriptor: Descriptor) -> Descriptor:
    """One of the node's descriptors, or a blank one if it is only GE's default."""
    if _may_be_default(node, descriptor) and "ge.position" in graph.extras and not _is_inferred(graph):
        return Descriptor(descriptor.name)
    return descriptor


def _may_be_default(node: Node, descriptor: Descriptor) -> bool:
    """A constant is described by its value, and a size or an origin shape is set only once the shape is known."""
    if descriptor.shape != () or descriptor.dtype != "float32" or node.type in ops.CONSTANTS:
        return False
    return not (descriptor.attrs.get("origin_shape_initialized") or descriptor.extras.get("ge.size"))


@per_graph
def _is_inferred(graph: Graph) -> bool:
    """Inference copies each output's descriptor to its readers, and leaves some operator with more than a default."""
    has_result = False
    for node in graph.nodes:
        if not has_result and node.type not in _SOURCES:
            has_result = any(not (each.is_blank or _may_be_default(node, each)) for each in node.outputs)
        for port, expected in zip(node.inputs, node.input_descs, strict=False):
            if port and port.node in graph.positions and _may_be_default(node, expected):
                given = graph.node(port.node).output_desc(port.number)
                if given.dtype != "float32" or given.elements != 1:
                    return False
    return has_result
