"""A GraphDef as a graph that slices: Placeholders become Data, and what nothing reads feeds a NetOutput."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import count, zip_longest
from pathlib import Path

from graphtools import limits
from graphtools.errors import FormatError
from graphtools.formats.opening.head import head_of
from graphtools.formats.plumbing.edges import parse_port
from graphtools.formats.plumbing.extras import other_fields
from graphtools.formats.plumbing.newer_text import lost_in_text, parse_newer_text, unknown_warnings
from graphtools.formats.plumbing.operators import TENSORFLOW_OPS
from graphtools.formats.plumbing.progress import phase, tracked
from graphtools.formats.plumbing.protobuf import Message, parse_binary
from graphtools.formats.tensorflow.schema import GraphDef
from graphtools.formats.tensorflow.shapes import with_inferred_shapes
from graphtools.formats.tensorflow.signatures import signature
from graphtools.formats.tensorflow.values import decode_attrs, decode_shape, is_shape
from graphtools.model import Attrs, Descriptor, Dim, Graph, Node, Port
from graphtools.model.names import NameAllocator
from graphtools.slicing.frames import inside_control_flow
from graphtools.vocabulary import ops

STORED_OP = "tf.op"
"""On a Data: the op that the file has."""
FUNCTIONS = "tf.library"

_NODE_FIELDS = frozenset({"name", "op", "input"})
_PLACEHOLDERS = frozenset({"Placeholder", "PlaceholderV2"})
_LAST_PRODUCER_WITHOUT_SCALAR_PLACEHOLDERS = 21


def read(path: Path) -> Graph:
    return _decode(parse_binary(GraphDef, path.read_bytes()), path.stem)


def read_text(path: Path) -> Graph:
    unknown: set[str] = set()
    with phase(0, 0.4):
        message = parse_newer_text(GraphDef, path, unknown)
    with phase(0.4, 1):
        return replace(_decode(message, path.stem), warnings=tuple(unknown_warnings(unknown)))


def _decode(message: Message, name: str) -> Graph:
    if not message.node:
        raise FormatError("not a GraphDef, or one with no nodes.")
    limits.check_node_count(len(message.node))
    has_scalars = message.versions.producer > _LAST_PRODUCER_WITHOUT_SCALAR_PLACEHOLDERS
    indexes = count()
    nodes, unused = [], limits.UnusedPorts(spare=sum(len(stored.input) for stored in message.node))
    for position, stored in enumerate(tracked(message.node, "Converting")):
        nodes.append(decode_node(stored, position, has_scalars, *_edges(stored.input, stored.name)))
        unused.add(len(nodes[-1].outputs), stored.name)  # an attribute can ask for any number
    nodes = [_as_data(node, next(indexes)) if node.type in _PLACEHOLDERS else node for node in nodes]
    bare = Graph(name, tuple(nodes))
    extras = {TENSORFLOW_OPS: True, **other_fields(message, frozenset({"node"}), "tf.")}
    return Graph(name, (*with_inferred_shapes(bare), *_net_output(bare)), extras=extras, format="tf_graphdef")


def decode_node(
    stored: Message,
    position: int,
    has_scalars: bool,
    inputs: tuple[Port | None, ...] = (),
    control: tuple[str, ...] = (),
) -> Node:
    name, op = stored.name, stored.op
    if not name or not op:
        raise FormatError(f"not a whole GraphDef: node {position} ({name!r:.80}) has no {'op' if name else 'name'}.")
    attrs = decode_attrs(stored)
    shapes = _output_shapes(stored, attrs, has_scalars)
    ports = (known.outputs(attrs) if (known := signature(op)) else None) or ()
    outputs = tuple(
        Descriptor(port.name, port.dtype, shape) if port else Descriptor(shape=shape)
        for port, shape in zip_longest(ports, shapes)
    )
    extras = other_fields(stored, _NODE_FIELDS, "tf.")
    return Node(name, op, inputs, control, attrs=attrs, outputs=outputs, extras=extras)


def _edges(entries: Iterable[str], consumer: str) -> tuple[tuple[Port | None, ...], tuple[str, ...]]:
    inputs: list[Port | None] = []
    control = []
    for entry in entries:
        if entry.startswith("^"):
            control.append(entry[1:])
        else:
            inputs.append(parse_port(entry, consumer))
    return tuple(inputs), tuple(control)


def _output_shapes(stored: Message, attrs: Attrs, has_scalars: bool) -> list[tuple[Dim, ...] | None]:
    if stored.op in ops.CONSTANTS and "value" in attrs and stored.attr["value"].HasField("tensor"):
        return [decode_shape(stored.attr["value"].tensor.tensor_shape)]
    if isinstance(recorded := attrs.get("_output_shapes"), list):
        return [each.shape if is_shape(each) else None for each in recorded]
    if stored.op in _PLACEHOLDERS | ops.VARIABLES and is_shape(declared := attrs.get("shape")):
        return [declared.shape if declared.shape or has_scalars or stored.op != "Placeholder" else None]
    return []


def _as_data(node: Node, index: int) -> Node:
    return replace(
        node, type=ops.DATA, attrs={**node.attrs, "index": index}, extras={**node.extras, STORED_OP: node.type}
    )


def _net_output(graph: Graph) -> list[Node]:
    """A GraphDef does not name its outputs. Without a NetOutput, a cut could strand one in the sliced half."""
    nodes = graph.nodes
    used = {port.node for node in nodes for port in node.inputs if port}
    used.update(name for node in nodes for name in node.control_inputs)
    used.update(nodes[position].name for position in inside_control_flow(graph))  # these cannot be fetched
    sources = ops.COPYABLE | ops.GRAPH_INPUTS | {ops.NET_OUTPUT}
    ends = [node for node in nodes if node.name not in used and node.type not in sources]
    if not ends or any(node.type == ops.NET_OUTPUT for node in nodes):
        return []
    counts = [len(node.outputs) if node.outputs or signature(node.type) else 1 for node in ends]
    return [
        Node(
            NameAllocator([*(node.name for node in nodes), *used]).take("graph_output"),
            ops.NET_OUTPUT,
            tuple(Port(node.name, number) for node, ports in zip(ends, counts, strict=True) for number in range(ports)),
            tuple(node.name for node, ports in zip(ends, counts, strict=True) if not ports),
        )
    ]


def lost_by_rewriting(path: Path) -> list[str]:
    with head_of(path) as head:
        is_text = bool(head.text_fields)
    return lost_in_text(GraphDef, path) if is_text else []
