"""A TensorFlow graph, or a part of one, as a GraphDef that TensorFlow runs."""

from dataclasses import replace
from pathlib import Path

from graphtools.errors import FormatError, listing
from graphtools.formats.plumbing.operators import is_tensorflow
from graphtools.formats.plumbing.protobuf import serialise
from graphtools.formats.tensorflow.reader import STORED_OP
from graphtools.formats.tensorflow.signatures import signature
from graphtools.formats.tensorflow.writer import encode_graphdef
from graphtools.model import Descriptor, DType, Graph, Node, Port
from graphtools.model.ports import readers
from graphtools.vocabulary import ops

_COLOCATION, _PLACE = "_class", "loc:@"


def write(graph: Graph, path: Path) -> None:
    if not is_tensorflow(graph):
        raise FormatError("a .pb holds TensorFlow's operators, and this graph has others. Map them first.")
    path.write_bytes(serialise(encode_graphdef(with_placeholders(graph))))


def with_placeholders(graph: Graph) -> Graph:
    """Each Data as a typed Placeholder. Of the NetOutput only a NoOp stays, and only if it has nodes to wait for."""
    if untyped := [node.name for node in graph.nodes if node.type == ops.DATA and not _dtype(graph, node)]:
        read = [f"{name} of {reader.name}" for name in untyped for reader, _ in readers(graph, Port(name))[:1]]
        raise FormatError(
            f"a Placeholder needs a type, and that of input {listing(read or untyped)} is unknown. State it.",
            option="type",
        )
    nodes = []
    for node in graph.nodes:
        if node.type != ops.NET_OUTPUT:
            nodes.append(_without_lost_colocation(graph, _placeholder(graph, node) if node.type == ops.DATA else node))
        elif waits := awaited(graph, node):
            nodes.append(Node(node.name, "NoOp", control_inputs=waits))
    return replace(graph, nodes=tuple(nodes))


def awaited(graph: Graph, net_output: Node) -> tuple[str, ...]:
    """The nodes that must run though no output needs them."""
    present = (name for name in net_output.control_inputs if name in graph.positions)
    return tuple(name for name in present if graph.node(name).type not in ops.COPYABLE)


def _dtype(graph: Graph, data: Node) -> str | None:
    """The input's own, or else what a reader's operator takes there."""
    if dtype := data.output_desc(0).dtype:
        return dtype
    for reader, number in readers(graph, Port(data.name)):
        ports = (known.inputs(reader.attrs) if (known := signature(reader.type)) else None) or []
        if number < len(ports) and ports[number].dtype:
            return ports[number].dtype
    return None


def _placeholder(graph: Graph, data: Node) -> Node:
    attrs = {name: value for name, value in data.attrs.items() if name != "index"}
    attrs |= {"dtype": DType(_dtype(graph, data) or ""), "shape": Descriptor(shape=data.output_desc(0).shape)}
    return replace(data, type=str(data.extras.get(STORED_OP, "Placeholder")), attrs=attrs)


def _without_lost_colocation(graph: Graph, node: Node) -> Node:
    """TensorFlow refuses a node that is to be placed with one that the graph lacks."""
    if not isinstance(places := node.attrs.get(_COLOCATION), list):
        return node
    kept = [place for place in places if str(place).removeprefix(_PLACE) in graph.positions]
    attrs = {name: value for name, value in node.attrs.items() if name != _COLOCATION}
    return replace(node, attrs={**attrs, _COLOCATION: kept} if kept else attrs)
