"""Write a graph of TensorFlow operators as a GraphDef. A subgraph becomes a function of the library."""

import os
from collections.abc import Callable
from pathlib import Path

from graphtools.errors import FormatError
from graphtools.formats.plumbing.extras import restore_fields
from graphtools.formats.plumbing.protobuf import Message, serialise, write_text
from graphtools.formats.saving.staging import staged
from graphtools.formats.saving.writing import is_rewrite
from graphtools.formats.tensorflow.schema import GraphDef
from graphtools.formats.tensorflow.signatures import signature
from graphtools.formats.tensorflow.values import encode_attrs
from graphtools.model import Graph, Node, Port, scopes
from graphtools.registry import format_named

ENDINGS = (".pb", ".pbtxt")
ARGUMENT, RESULT = "_Arg", "_Retval"
"""The borders of a function, in order. Each has its dtype in `T`, but for a result of control inputs only."""

_PRODUCER = 1205
"""TensorFlow 2.10. A graph that names no producer is read by the rules of 2015."""


def save_graphdef(graph: Graph, path: str | os.PathLike[str]) -> None:
    """Write binary for a path that ends in .pb, and text for .pbtxt.

    >>> import tempfile
    >>> from graphtools import load
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_graphdef(Graph("g", (Node("start", "NoOp"),)), f"{folder}/g.pb")
    ...     print(load(f"{folder}/g.pb").node("start"))
    start = NoOp()
    """
    file = Path(path)
    if file.suffix.lower() not in ENDINGS:
        raise FormatError(f"{file}: the name of a GraphDef must end in .pb or .pbtxt.")
    with staged(
        file.parent, file, made_from=[graph], rewrites=is_rewrite(graph, file, format_named("tf_graphdef"))
    ) as folder:
        message = encode_graphdef(graph)
        if file.suffix.lower() == ".pb":
            (folder / file.name).write_bytes(serialise(message))
        else:
            write_text(message, folder / file.name)


def encode_graphdef(graph: Graph) -> Message:
    message = GraphDef()
    message.versions.producer = _PRODUCER
    restore_fields(graph.extras, message, "tf.")
    for node in graph.nodes:
        _encode_node(node, message.node.add(), lambda port: str(port) if port.number else port.node)
    for function in {scope.graph.name: scope.graph for scope in scopes(graph)[1:]}.values():
        _encode_function(function, message.library.function.add())
    return message


def _encode_node(node: Node, message: Message, spelt: Callable[[Port], str]) -> None:
    message.name, message.op = node.name, node.type
    message.input.extend(spelt(port) for port in node.inputs if port)
    message.input.extend(f"^{name}" for name in node.control_inputs)
    try:
        encode_attrs(node.attrs, message)
        restore_fields(node.extras, message, "tf.")
    except FormatError as error:
        raise FormatError(f"node {node.name!r}: {error}") from error


def _encode_function(graph: Graph, message: Message) -> None:
    def spelt(port: Port) -> str:
        """Inside a function, a tensor is named after its producer's argument."""
        producer = graph.node(port.node)
        if producer.type == ARGUMENT:
            return port.node
        ports = (known.outputs(producer.attrs) if (known := signature(producer.type)) else None) or []
        if port.number >= len(ports):
            return f"{port.node}:output:{port.number}"
        return f"{port.node}:{ports[port.number].argument}:{ports[port.number].offset or 0}"

    def declare(arguments: Message, node: Node) -> None:
        typed = GraphDef().node.add()
        _encode_node(node, typed, str)
        arguments.add(name=node.name, type=typed.attr["T"].type)

    message.signature.name = graph.name
    for node in graph.nodes:
        if node.type == ARGUMENT:
            declare(message.signature.input_arg, node)
        elif node.type != RESULT:
            _encode_node(node, message.node_def.add(), spelt)
        elif node.inputs and node.inputs[0]:
            declare(message.signature.output_arg, node)
            message.ret[node.name] = spelt(node.inputs[0])
        else:
            message.signature.control_output.extend(node.control_inputs)
            message.control_ret.update({name: name for name in node.control_inputs})
