"""The parts of nodes and graphs that are decoded only when they are asked for."""

from __future__ import annotations

from functools import cached_property

from graphtools.formats.onnx.inference import Source, Types
from graphtools.formats.onnx.values import attribute_shell, packed, read_attribute, read_tensor, subgraphs_of, without
from graphtools.formats.plumbing.lazy import DecodedOnce
from graphtools.formats.plumbing.protobuf import Message
from graphtools.model import Attrs, AttrValue, Graph, Node

CONST = "Const"
SPARSE_VALUE = "sparse_value"

# The keys of `extras`. The first three hold their message without the fields that the model interprets.
MODEL, GRAPH, NODE = "onnx.model", "onnx.graph", "onnx.node"
NAME = "onnx.name"
"""A node's name in the file, where it has another in the graph."""
DOMAIN = "onnx.domain"
SUBGRAPHS = "onnx.subgraphs"
"""For each subgraph, the name of its attribute."""
DECLARED = "onnx.declared"
"""The ValueInfoProtos of a NetOutput, or of an input or weight, as the file declares them."""
OPEN = "onnx.open"
"""On an output's descriptor: its type is to be left for the runtime to infer."""
ANNOTATION_WEIGHTS = "onnx.annotation_weights"
"""The scales and zero points that quantization annotations name, which either half may need."""


class _Lazy(DecodedOnce):
    __slots__ = ("proto", "source")

    def __init__(self, proto: Message, source: Source) -> None:
        self.proto, self.source = proto, source


class NodeAttrs(_Lazy):
    __slots__ = ()

    def _decode(self) -> Attrs:
        plain = (each for each in self.proto.attribute if not each.HasField("g") and not each.graphs)
        return {each.name: read_attribute(each, self.source.blobs) for each in plain}


class WeightAttrs(_Lazy):
    __slots__ = ()

    def _decode(self) -> Attrs:
        return {"value": read_tensor(self.proto, self.source.blobs)}


class NodeExtras(_Lazy):
    """`node` is the node as it was read, which a writer can copy from `proto` without decoding it."""

    __slots__ = ("node", "types")
    node: Node
    types: Types

    def _decode(self) -> Attrs:
        proto = self.proto
        rest = without(proto, ("input", "output", "name", "op_type", "domain", "attribute"))
        rest.attribute.extend(shell for each in proto.attribute if (shell := attribute_shell(each)))
        extras: dict[str, AttrValue] = {
            DOMAIN: proto.domain,
            SUBGRAPHS: [attribute.name for attribute, _ in subgraphs_of(proto)],
            NODE: packed(rest, self.source.blobs) if rest.ByteSize() else None,
        }
        renamed = {NAME: proto.name} if proto.name != self.node.name else {}
        return {**renamed, **{key: value for key, value in extras.items() if value}}


class GraphExtras(_Lazy):
    """`nodes` are the graph's as they were read."""

    is_root: bool
    types: Types
    nodes: tuple[Node, ...]

    @cached_property
    def rest(self) -> Message:
        rest = without(self.proto, ("node", "name", "initializer", "sparse_initializer", "input", "output"))
        return without(rest, ())  # a cleared field keeps its memory

    def annotation_weights(self) -> list[AttrValue]:
        wanted = annotation_parameters(self.proto)
        return [read_tensor(each, self.source.blobs) for each in self.proto.initializer if each.name in wanted]

    def __getitem__(self, key: str) -> AttrValue:
        if key not in (GRAPH, ANNOTATION_WEIGHTS, MODEL):  # decoding copies the whole graph
            raise KeyError(key)
        return super().__getitem__(key)

    def _decode(self) -> Attrs:
        extras: dict[str, AttrValue] = {GRAPH: packed(self.rest, self.source.blobs)}
        if self.proto.quantization_annotation:
            extras[ANNOTATION_WEIGHTS] = self.annotation_weights()
        if self.is_root:
            extras[MODEL] = packed(without(self.source.model, ["graph"]), self.source.blobs)
        return extras


def annotation_parameters(graph: Message) -> set[str]:
    return {entry.value for each in graph.quantization_annotation for entry in each.quant_parameter_tensor_names}


def known_values(graph: Graph, node: Node, port: int) -> tuple[float | str, ...] | None:
    """What inference knows of the elements at an output of a node that was read from a file."""
    owner = node.extras if type(node.extras) is NodeExtras else graph.extras
    if isinstance(owner, NodeExtras | GraphExtras) and (name := node.output_desc(port).name):
        return owner.types.values(name)
    return None
