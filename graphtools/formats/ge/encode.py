"""A graph as a `ModelDef`. What was read from GE and not changed is copied as it was."""

from graphtools.errors import FormatError, listing
from graphtools.formats.ge.bookkeeping import drop_stale_output_names, refresh_bookkeeping
from graphtools.formats.ge.decode import MODEL_PREFIX, OpExtras, format_inputs, is_from_ge, parse_inputs
from graphtools.formats.ge.schema import ModelDef
from graphtools.formats.ge.values import LazyAttrs, LazyDescriptors, encode_attrs, encode_descriptor
from graphtools.formats.plumbing.extras import restore_fields
from graphtools.formats.plumbing.operators import foreign_operators
from graphtools.formats.plumbing.protobuf import Message
from graphtools.formats.process_points import with_binary_process_points
from graphtools.model import Graph, NamedAttrs, Node, scopes, topology
from graphtools.model.names import NameAllocator
from graphtools.model.unused_ports import check_unused_ports
from graphtools.model.values import int_attr
from graphtools.vocabulary import ops


def encode_model(graph: Graph) -> Message:
    graph, model = with_binary_process_points(graph), ModelDef()
    restore_fields(graph.extras, model, MODEL_PREFIX)
    if isinstance(attrs := graph.extras.get(f"{MODEL_PREFIX}attrs"), NamedAttrs):
        encode_attrs(attrs.attrs, graph.extras, model, MODEL_PREFIX)
    check_unused_ports(graph)
    names, graphs = _flatten(graph)
    for each in graphs:
        message = model.graph.add(name=names[each])
        restore_fields(each.extras, message, "ge.")
        encode_attrs(each.attrs, each.extras, message)
        for position, node in enumerate(each.nodes):
            op = message.op.add()
            try:
                _encode_node(node, op)
            except (FormatError, ValueError) as error:
                raise FormatError(f"node {node.name!r}: {error}") from error
            op.subgraph_name[:] = [names.get(child, child.name) for child in node.subgraphs]
            if not is_from_ge(node):
                _complete(op, len(node.inputs), topology(each).output_counts[position], each.rewired)
        if each.rewired:
            refresh_bookkeeping(each, message)
    if graph.rewired:
        drop_stale_output_names(graph, model)
    return model


def _flatten(root: Graph) -> tuple[dict[Graph, str], list[Graph]]:
    """The graphs to write, in their file's order, each with a name that its parent can find it by."""
    every = list(dict.fromkeys(scope.graph for scope in scopes(root)))
    allocator = NameAllocator(
        child.name for graph in every for node in graph.nodes for child in node.subgraphs if child.missing
    )
    names: dict[Graph, str] = {}
    written: dict[object, Graph] = {}
    for graph in every:
        position = int_attr(graph.extras, "ge.position")
        # A shared subgraph has become several equal ones if it went through a native file.
        first = written.setdefault(graph if position is None else (position, graph.name), graph)
        if first is not graph:
            names[graph] = names[first]
        elif position is not None or graph is root:
            names[graph] = graph.name
            allocator.take(graph.name)
        else:
            names[graph] = allocator.take(graph.name or "subgraph")
    others = sorted(list(written.values())[1:], key=lambda graph: int_attr(graph.extras, "ge.position") or 0)
    return names, [root, *others]


def _encode_node(node: Node, op: Message) -> None:
    source = node.extras.message if isinstance(node.extras, OpExtras) else None
    if source is None:
        restore_fields(node.extras, op, "ge.")
    else:
        op.CopyFrom(source)
    op.name, op.type = node.name, node.type
    if parse_inputs(op.input, node.name) != (node.inputs, node.control_inputs):
        op.input[:] = format_inputs(node.inputs, node.control_inputs)
    if not (isinstance(node.attrs, LazyAttrs) and node.attrs.message is source):
        op.ClearField("attr")
        encode_attrs(node.attrs, node.extras, op)
    for field, descriptors in (("input_desc", node.input_descs), ("output_desc", node.outputs)):
        if not (isinstance(descriptors, LazyDescriptors) and descriptors.op is source and descriptors.field == field):
            op.ClearField(field)
            for descriptor in descriptors:
                encode_descriptor(descriptor, getattr(op, field).add())


def _complete(op: Message, input_count: int, output_count: int, is_half: bool) -> None:
    """Give a node that GE did not write what GE's loader insists on: a descriptor for every port."""
    op.has_out_attr = True
    for descriptors, count in ((op.input_desc, input_count), (op.output_desc, output_count)):
        for _ in range(len(descriptors), count):
            descriptors.add(layout="ND").shape.dim.append(-2)
    if is_half and op.type == ops.DATA and not op.input_desc:
        op.input_desc.extend(op.output_desc)


def write_warnings(graph: Graph) -> tuple[str, ...]:
    """What will keep GE from loading the file written for this graph."""
    causes = [f"its operators are {owner}'s, not GE's."] if (owner := foreign_operators(graph)) else []
    if readers := [scope.label for scope in scopes(graph) if scope.parent and scope.borrowed]:
        causes.append(
            f"GE does not look in an enclosing graph for the values read by subgraph {listing(readers)}. "
            "Checking the file lists them."
        )
    return (f"GE cannot load this file: {' '.join(causes)}",) if causes else ()
