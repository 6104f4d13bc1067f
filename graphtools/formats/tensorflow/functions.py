"""The functions of a GraphDef's library, as graphs."""

from dataclasses import replace

from graphtools.formats.plumbing.extras import restore_fields
from graphtools.formats.plumbing.protobuf import Message
from graphtools.formats.tensorflow.reader import FUNCTIONS, decode_node
from graphtools.formats.tensorflow.schema import GraphDef
from graphtools.formats.tensorflow.signatures import signature
from graphtools.formats.tensorflow.values import dtype_name
from graphtools.model import Descriptor, Graph, Node, Port, per_graph
from graphtools.model.names import NameAllocator
from graphtools.vocabulary import ops


class _UnknownPort(Exception):
    pass


@per_graph
def functions_of(graph: Graph) -> dict[str, Graph | None]:
    """By name. Arguments are Data, and a NetOutput takes the results.

    None for a template, whose dtypes its caller sets, and for one whose ports cannot be numbered.
    """
    message = GraphDef()
    restore_fields({key: value for key, value in graph.extras.items() if key == FUNCTIONS}, message, "tf.")
    functions: dict[str, Graph | None] = {}
    for function in message.library.function:
        try:
            functions[function.signature.name] = None if function.signature.attr else _graph(function)
        except _UnknownPort:
            functions[function.signature.name] = None
    return functions


def _graph(function: Message) -> Graph:
    declared = function.signature
    heads = [
        Node(argument.name, ops.DATA, attrs={"index": index}, outputs=(_typed(argument),))
        for index, argument in enumerate(declared.input_arg)
    ]
    body = [decode_node(stored, position, has_scalars=True) for position, stored in enumerate(function.node_def)]
    by_name = {node.name: node for node in (*heads, *body)}
    wired = [
        replace(
            node,
            inputs=tuple(_port(entry, by_name) for entry in stored.input if not entry.startswith("^")),
            control_inputs=tuple(entry[1:] for entry in stored.input if entry.startswith("^")),
        )
        for node, stored in zip(body, function.node_def, strict=True)
    ]
    results = Node(
        NameAllocator(by_name).take("graph_output"),
        ops.NET_OUTPUT,
        tuple(_port(function.ret.get(result.name, ""), by_name) for result in declared.output_arg),
        tuple(sorted(function.control_ret.values())),
        input_descs=tuple(map(_typed, declared.output_arg)),
    )
    return Graph(declared.name, (*heads, *wired, results))


def _typed(argument: Message) -> Descriptor:
    enum = argument.DESCRIPTOR.fields_by_name["type"].enum_type.values_by_number.get(argument.type)
    return Descriptor(dtype=dtype_name(enum.name) if argument.type and enum else None)


def _port(entry: str, nodes: dict[str, Node]) -> Port:
    """From `argument`, or `node:output:offset`, where the output is named as its operator names it."""
    name, _, rest = entry.partition(":")
    output, _, offset = rest.partition(":")
    if name in nodes and nodes[name].type == ops.DATA and not rest:
        return Port(name)
    if name in nodes and offset.isdecimal() and len(offset) < 6:
        known = signature(nodes[name].type)
        if not known and output == "output":  # as our writer spells the ports of an unknown operator
            return Port(name, int(offset))
        for number, port in enumerate((known and known.outputs(nodes[name].attrs)) or ()):
            if (port.argument, port.offset or 0) == (output, int(offset)):
                return Port(name, number)
    raise _UnknownPort
