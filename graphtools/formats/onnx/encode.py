"""A graph as a ModelProto whose weights are still blobs."""

from collections import ChainMap
from collections.abc import Sequence
from itertools import chain
from typing import Any, TypeAlias

from onnx import AttributeProto, GraphProto, ModelProto, NodeProto, SparseTensorProto, ValueInfoProto

from graphtools.errors import FormatError
from graphtools.formats.onnx import views
from graphtools.formats.onnx.descriptors import unpacked, value_info
from graphtools.formats.onnx.inference import Source
from graphtools.formats.onnx.storage import Blobs
from graphtools.formats.onnx.values import without, write_attribute, write_tensor
from graphtools.formats.plumbing.protobuf import Message
from graphtools.model import Attrs, Graph, Node, Port, topology
from graphtools.model.ports import tensor_names
from graphtools.model.values import int_attr
from graphtools.vocabulary import ops

_TensorNames: TypeAlias = ChainMap[str, Sequence[str]]


def encode(graph: Graph) -> tuple[Message, Blobs]:
    extras, source = graph.extras, source_of(graph)
    blobs = Blobs(source.blobs if source else {})
    if source and isinstance(extras, views.GraphExtras) and graph.nodes is extras.nodes:
        model = without(source.model, ())
        model.graph.name = graph.name or "graph"
        return model, blobs
    model = model_rest(graph)
    if graph.rewired:
        del model.training_info[:]
    _Encoder(source, blobs, model.ir_version).graph(graph, model.graph, ChainMap())
    return model, blobs


def source_of(graph: Graph) -> Source | None:
    """The file's model, for a graph read from ONNX and for the parts cut from one."""
    return graph.extras.source if isinstance(graph.extras, views.GraphExtras) and graph.extras.is_root else None


def _nodes_as_read(graph: Graph) -> set[Node]:
    return set(graph.extras.nodes if isinstance(graph.extras, views.GraphExtras) and graph.extras.is_root else ())


def model_rest(graph: Graph) -> Message:
    """The ModelProto around a graph."""
    if source := source_of(graph):
        return ModelProto.FromString(source.rest)
    if views.MODEL not in graph.extras and isinstance(graph.extras, views.GraphExtras):
        raise FormatError(
            "a subgraph is not a model by itself. Cut it with slice_graph(model, ..., subgraph=its name)."
        )
    if views.MODEL not in graph.extras:
        raise FormatError("only a graph that came from an ONNX model can be written as ONNX. Use .json.")
    return unpacked(ModelProto, graph.extras[views.MODEL])


def unread_constants(graph: Graph) -> set[int]:
    """The positions of the weights that nothing reads, which the part of a model leaves out."""
    edges = topology(graph)
    constants = edges.of_type(ops.CONSTANTS)
    outputs = edges.of_type([ops.NET_OUTPUT])
    # A control edge into the NetOutput only says that the other half has a copy.
    results = {port.node for position in outputs for port in graph.nodes[position].inputs if port}
    producers = list(edges.producers)
    for position in outputs:
        producers[position] = []
    unread = set(constants).difference(chain.from_iterable(producers))
    return {position for position in unread if graph.nodes[position].name not in results}


class _Encoder:
    def __init__(self, source: Source | None, blobs: Blobs, ir_version: int) -> None:
        self._source, self._blobs, self._ir_version = source, blobs, ir_version

    def graph(self, graph: Graph, proto: Message, outer: _TensorNames) -> None:
        extras, is_root = graph.extras, len(outer.maps) == 1
        proto.CopyFrom(
            extras.rest if isinstance(extras, views.GraphExtras) else unpacked(GraphProto, extras.get(views.GRAPH))
        )
        proto.name = graph.name or "graph"
        own = {node.name: _output_names(node) for node in graph.nodes}
        names = outer.new_child(own)
        left_out = unread_constants(graph) if graph.rewired else set()
        edges = topology(graph)
        inputs = [graph.nodes[position] for position in edges.of_type([ops.DATA])]
        for node in sorted(inputs, key=lambda each: int_attr(each.attrs, "index") or 0):
            self._input(node, own[node.name][0], proto, is_root)
        operations = []
        as_read = _nodes_as_read(graph) if is_root and not edges.dangling else set()
        changed = left_out.union(position for position, node in enumerate(graph.nodes) if node not in as_read)
        for position in edges.order:
            node = graph.nodes[position]
            is_untouched = position not in changed and changed.isdisjoint(edges.producers[position])
            if is_untouched and type(node.extras) is views.NodeExtras and not node.subgraphs:
                operations.append(node.extras.proto)
            elif position in left_out:
                del own[node.name]
            elif node.type == views.CONST:
                self._weight(node, own[node.name][0], proto, is_root)
            elif node.type not in (ops.DATA, ops.NET_OUTPUT):
                operations.append(self._operation(node, own, names))
        proto.node.extend(operations)
        for position in edges.of_type([ops.NET_OUTPUT]):
            self._outputs(graph, graph.nodes[position], proto, names, is_root)
        if graph.rewired and (proto.value_info or proto.quantization_annotation):
            self._keep_own_records(graph, proto, {tensor for tensors in own.values() for tensor in tensors})

    def _input(self, node: Node, name: str, proto: Message, is_root: bool) -> None:
        declared = [] if is_root else _declared(node.extras)
        proto.input.append(declared[0] if declared else value_info(name, node.output_desc(0)))
        if "value" in node.attrs or views.SPARSE_VALUE in node.attrs:
            self._initializer(node.attrs, name, proto)

    def _weight(self, node: Node, name: str, proto: Message, is_root: bool) -> None:
        self._initializer(node.attrs, name, proto)
        if views.DECLARED in node.extras:
            proto.input.extend(_declared(node.extras))
        elif is_root and self._ir_version < 4:
            proto.input.append(value_info(name, node.output_desc(0)))

    def _initializer(self, attrs: Attrs, name: str, proto: Message) -> None:
        if type(attrs) is views.WeightAttrs and attrs.source is self._source and attrs.proto.name == name:
            proto.initializer.append(attrs.proto)
        elif views.SPARSE_VALUE in attrs:
            proto.sparse_initializer.append(unpacked(SparseTensorProto, attrs[views.SPARSE_VALUE]))
            proto.sparse_initializer[-1].values.name = name
        else:
            proto.initializer.append(write_tensor(attrs.get("value"), self._blobs, f"the value of {name!r}"))
            proto.initializer[-1].name = name

    def _operation(self, node: Node, own: dict[str, Sequence[str]], names: _TensorNames) -> Message:
        extras = node.extras
        inputs = [_tensor(port, node, own, names) if port else "" for port in node.inputs]
        if type(extras) is views.NodeExtras and extras.node is node and extras.source is self._source:
            as_read = extras.proto
            if not node.subgraphs and as_read.input[:] == inputs:
                return as_read
        proto = unpacked(NodeProto, extras.get(views.NODE))
        domain = str(extras.get(views.DOMAIN, ""))
        name, op_type = str(extras.get(views.NAME, node.name)), node.type.removeprefix(f"{domain}::")
        proto.MergeFrom(
            NodeProto(input=inputs, output=own[node.name], name=name or None, op_type=op_type, domain=domain or None)
        )
        shells = {attribute.name: attribute for attribute in proto.attribute}

        def attribute(name: str) -> Message:
            return shells[name] if name in shells else proto.attribute.add(name=name)

        for key, value in node.attrs.items():
            write_attribute(attribute(key), value, self._blobs, f"attribute {key!r} of {node.name!r}")
        keys = _listed(extras, views.SUBGRAPHS)
        if len(keys) != len(node.subgraphs):
            raise FormatError(f"{node.name!r} needs an attribute name for each subgraph, in {views.SUBGRAPHS!r}.")
        for key, child in zip(keys, node.subgraphs, strict=True):
            holder = attribute(str(key))
            holder.type = holder.type or AttributeProto.GRAPH
            self.graph(child, holder.graphs.add() if holder.type == AttributeProto.GRAPHS else holder.g, names)
        return proto

    def _outputs(self, graph: Graph, node: Node, proto: Message, names: _TensorNames, is_root: bool) -> None:
        declared = {value.name: value for value in _declared(node.extras)}
        inputs = {value.name: value for value in proto.input}
        for number, port in enumerate(node.inputs):
            name = _tensor(port, node, {}, names) if port else ""
            value = declared.get(name, ValueInfoProto(name=name))
            if is_root and port and not _is_complete(value) and views.OPEN not in node.input_desc(number).extras:
                described = node.input_desc(number)
                known = value_info(
                    name, graph.node(port.node).output_desc(port.number) if described.is_blank else described
                )
                value.MergeFrom(known if name not in declared else ValueInfoProto(type=known.type))
            if is_root and name in inputs and inputs[name].HasField("type"):
                # One name has one type, and a stale output's would bind the input too.
                value.type.CopyFrom(inputs[name].type)
            if not value.type.ByteSize():
                value.ClearField("type")
            proto.output.append(value)

    def _keep_own_records(self, graph: Graph, proto: Message, tensors: set[str]) -> None:
        """Of what the whole model records about tensors, keep what concerns this graph's."""
        inner = tensors.difference(value.name for value in (*proto.input, *proto.output))
        values = [value for value in proto.value_info if value.name in inner]
        annotations = [each for each in proto.quantization_annotation if each.tensor_name in tensors]
        del proto.value_info[:], proto.quantization_annotation[:]
        proto.value_info.extend(values)
        proto.quantization_annotation.extend(annotations)
        if wanted := views.annotation_parameters(proto) - tensors:
            for weight in _listed(graph.extras, views.ANNOTATION_WEIGHTS):
                if (tensor := write_tensor(weight, self._blobs, "a quantization parameter")).name in wanted:
                    proto.initializer.append(tensor)


def _is_complete(value: Message) -> bool:
    held = value.type.WhichOneof("value")
    return bool(held and (held != "tensor_type" or value.type.tensor_type.HasField("shape")))


def _listed(extras: Attrs, key: str) -> list[Any]:
    return items if isinstance(items := extras.get(key), list) else []


def _declared(extras: Attrs) -> list[Message]:
    return [unpacked(ValueInfoProto, value) for value in _listed(extras, views.DECLARED)]


def _output_names(node: Node) -> Sequence[str]:
    """A node that was added by hand may not name its output; the node's own name serves."""
    names = tensor_names(node)
    is_unnamed = not any(names) and not isinstance(node.extras, views.NodeExtras)
    return [node.name] if is_unnamed and node.type != ops.NET_OUTPUT else names


def _tensor(port: Port, consumer: Node, own: dict[str, Sequence[str]], names: _TensorNames) -> str:
    tensors = own.get(port[0]) or names.get(port[0], ())
    if port[1] >= len(tensors) or not tensors[port[1]]:
        raise FormatError(f"{consumer.name!r} reads {str(port)!r}, which is no named output of any node.")
    return tensors[port[1]]
