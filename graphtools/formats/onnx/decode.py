"""A GraphProto as a graph: inputs become Data, initializers Const, and the outputs one NetOutput."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

from graphtools import limits
from graphtools.formats.onnx.descriptors import DTYPES, tensor_descriptor, value_descriptor
from graphtools.formats.onnx.inference import GraphPath, Source, Types
from graphtools.formats.onnx.values import packed, subgraphs_of
from graphtools.formats.onnx.views import (
    CONST,
    DECLARED,
    SPARSE_VALUE,
    GraphExtras,
    NodeAttrs,
    NodeExtras,
    WeightAttrs,
)
from graphtools.formats.plumbing.protobuf import Message
from graphtools.model import Attrs, AttrValue, Descriptor, Graph, Node, Port, topology
from graphtools.model.names import NameAllocator, repeated
from graphtools.model.values import NO_ATTRS, LazyDescriptors
from graphtools.vocabulary import ops

# An operator of another domain must not pass for one that shapes the graph.
_STRUCTURAL = ops.GRAPH_INPUTS | ops.COPYABLE | {ops.NET_OUTPUT, ops.INNER_DATA, ops.INNER_NET_OUTPUT}
_STANDARD_DOMAINS = ("", "ai.onnx")


class Decoder:
    """Reads a model's graphs. What is wrong with the names in them is mended, and listed here."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.repeated_nodes: list[str] = []
        self.repeated_tensors: list[str] = []
        self._node_count = 0
        self._unsorted: list[tuple[Message, list[int]]] = []

    def graph(self, proto: Message, outer: _Scope | None = None, path: GraphPath = ()) -> Graph:
        limits.check_nesting(len(path), f"graph {proto.name!r}")
        self._node_count += len(proto.node) + len(proto.initializer) + len(proto.input)
        limits.check_node_count(self._node_count)
        self.source.scopes.append(types := Types(self.source, path))
        extras = GraphExtras(proto, self.source)
        extras.types = types
        extras.is_root, extras.nodes = outer is None, _Scope(self, proto, outer, types).nodes()
        graph = Graph(proto.name, extras.nodes, extras=extras, format="onnx")
        first, last = len(graph.nodes) - len(proto.node) - 1, len(graph.nodes) - 1
        order = [position - first for position in topology(graph).order if first <= position < last]
        if order != list(range(len(order))):
            self._unsorted.append((proto, order))
        return graph

    def sort_nodes(self) -> bool:
        """Put the nodes of the protos just read in running order, which inference needs. Says if any moved."""
        for proto, order in self._unsorted:  # inner graphs come first
            self.source.unsorted.append(proto.name)
            nodes = list(proto.node)
            del proto.node[:]
            proto.node.extend(nodes[position] for position in order)
        return bool(self._unsorted)


class _Scope:
    """One graph being read. No node takes the name of one in an enclosing graph, which it would hide."""

    def __init__(self, decoder: Decoder, proto: Message, outer: _Scope | None, types: Types) -> None:
        self._decoder, self._proto, self._types, self._source = decoder, proto, types, decoder.source
        self._lineage: list[_Scope] = [self, *outer._lineage] if outer else [self]
        self._taken: set[str] = set()
        self._suffixes = NameAllocator()
        self._ports: dict[str, Port] = {}
        self._describe = types.describe  # bound once, not for each node

    def nodes(self) -> tuple[Node, ...]:
        protos = list(self._proto.node)
        outputs = [proto.output[:] for proto in protos]
        names = self._node_names(protos, outputs)
        nodes = list(self._sources())
        ports, new = self._ports, tuple.__new__  # twice as quick as Port's own constructor
        for name, tensors in zip(names, outputs, strict=True):
            for number, tensor in enumerate(tensors):
                if tensor and ports.setdefault(tensor, port := new(Port, (name, number))) is not port:
                    self._decoder.repeated_tensors.append(tensor)
        nodes += map(self._operation, count(), protos, names, outputs)
        declared = self._proto.output
        name = self._take(ops.NET_OUTPUT)
        inputs = tuple(self._port(value.name) for value in declared)
        return (*nodes, Node(name, ops.NET_OUTPUT, inputs, extras=self._declared(*declared)))

    def _node_names(self, protos: list[Message], outputs: list[list[str]]) -> list[str]:
        """A node without a name of its own is called after its first output."""
        names: list[str] = [proto.name for proto in protos]
        self._taken = set(names)
        hiding = {name for scope in self._lineage[1:] for name in self._taken & scope._taken}
        if len(self._taken) == len(names) and "" not in self._taken and not hiding:
            return names
        twice = set(repeated(filter(None, names)))
        self._decoder.repeated_nodes += sorted(twice)
        self._taken -= {"", *twice}
        for position, (proto, name) in enumerate(zip(protos, names, strict=True)):
            if not name or name in twice:
                tensor = next(filter(None, outputs[position]), proto.op_type)
                names[position] = self._take(f"{name}/{tensor}" if name else tensor)
                if name:
                    proto.name = names[position]  # onnxruntime refuses repeated names
            elif name in hiding:
                names[position] = self._take(name)
        return names

    def _take(self, wanted: str) -> str:
        name = wanted
        while self._is_taken(name):
            name = self._suffixes.take(wanted)
        self._taken.add(name)
        return name

    def _is_taken(self, name: str) -> bool:
        return name in self._taken or (len(self._lineage) > 1 and self._lineage[1]._is_taken(name))

    def _port(self, tensor: str) -> Port | None:
        for scope in self._lineage:
            if tensor in scope._ports:
                return scope._ports[tensor]
        if not tensor:
            return None
        # Nothing makes this tensor, so the edge must dangle.
        return Port(f"{tensor} (undefined)" if self._is_taken(tensor) else tensor)

    def _declared(self, *values: Message) -> Attrs:
        return {DECLARED: [packed(value, self._source.blobs) for value in values]}

    def _source_name(self, tensor: str) -> str:
        port = Port(self._take(tensor))
        if tensor and self._ports.setdefault(tensor, port) is not port:
            self._decoder.repeated_tensors.append(tensor)
        return port.node

    def _sources(self) -> Iterator[Node]:
        proto, source = self._proto, self._source
        weights: dict[str, tuple[Attrs, Descriptor]] = {}
        for sparse in proto.sparse_initializer:
            dense = Descriptor(sparse.values.name, DTYPES.get(sparse.values.data_type), tuple(sparse.dims))
            weights[dense.name] = {SPARSE_VALUE: packed(sparse, source.blobs)}, dense
        for tensor in proto.initializer:
            weights[tensor.name] = WeightAttrs(tensor, source), tensor_descriptor(tensor)
        # Below IR version 4 every weight is listed as an input; from then on that makes it a default.
        listed = {each.name: each for each in proto.input if each.name in weights and source.model.ir_version < 4}
        for index, value in enumerate(each for each in proto.input if each.name not in listed):
            attrs: dict[str, AttrValue] = {"index": index, **weights.pop(value.name, (NO_ATTRS,))[0]}
            outputs = LazyDescriptors([value.name], self._describe) if self._types.path else (value_descriptor(value),)
            extras = self._declared(value) if self._types.path else NO_ATTRS
            yield Node(self._source_name(value.name), ops.DATA, attrs=attrs, outputs=outputs, extras=extras)
        for name, (content, descriptor) in weights.items():
            extras = self._declared(listed[name]) if name in listed else NO_ATTRS
            yield Node(self._source_name(name), CONST, attrs=content, outputs=(descriptor,), extras=extras)

    def _operation(self, position: int, proto: Message, name: str, outputs: list[str]) -> Node:
        op_type, attrs, subgraphs = proto.op_type, NO_ATTRS, []
        if op_type in _STRUCTURAL and (op_type != "Constant" or proto.domain not in _STANDARD_DOMAINS):
            op_type = f"{proto.domain}::{op_type}"
        if attributes := proto.attribute:
            attrs = NodeAttrs(proto, self._source)
            if any(each.HasField("g") or each.graphs for each in attributes):
                for slot, (_, graph) in enumerate(subgraphs_of(proto)):
                    subgraphs.append(self._decoder.graph(graph, self, (*self._types.path, (position, slot))))
        own = self._ports
        inputs = tuple([own.get(tensor) or self._port(tensor) for tensor in proto.input[:]])
        extras = NodeExtras(proto, self._source)
        extras.types = self._types
        described = LazyDescriptors(outputs, self._describe)
        extras.node = Node(name, op_type, inputs, (), attrs, described, (), tuple(subgraphs), extras)
        return extras.node
