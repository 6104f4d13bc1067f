"""Put the body of each local function in the place of its calls, so that it can be seen and cut.

ONNX's own inliner numbers the nodes afresh. Here each is named CALL/NODE, which makes the call a block.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from onnx import ModelProto, NodeProto, helper

from graphtools import limits
from graphtools.formats.onnx.decode import Decoder
from graphtools.formats.onnx.inference import Source
from graphtools.formats.onnx.values import subgraphs_of, with_subgraphs
from graphtools.formats.onnx.views import GraphExtras, NodeExtras
from graphtools.formats.plumbing.protobuf import Message
from graphtools.model import Graph, Node, per_graph
from graphtools.model.names import NameAllocator


@per_graph
def calls(graph: Graph) -> frozenset[str]:
    """The names of the nodes that call a local function, in a model as it was read."""
    extras = graph.extras
    if type(extras) is not GraphExtras or not extras.is_root or extras.nodes is not graph.nodes:
        return frozenset()
    functions = _functions(extras.source.model)
    made = ((node.name, node.extras) for node in graph.nodes) if functions else ()
    return frozenset(name for name, own in made if type(own) is NodeExtras and _key(own.proto) in functions)


def is_call(node: Node) -> bool:
    """Whether a node, in any scope, calls a function of the file that it was read from."""
    extras = node.extras
    return type(extras) is NodeExtras and _key(extras.proto) in _functions(extras.source.model)


def inlined(graph: Graph) -> Graph:
    """The same model without calls of local functions. One that has none is returned as it is."""
    return _inlined(graph) if calls(graph) else graph


@per_graph
def _inlined(graph: Graph) -> Graph:
    assert type(graph.extras) is GraphExtras
    source, model = graph.extras.source, ModelProto()
    model.CopyFrom(source.model)
    names = (node.name for node in graph.nodes if type(node.extras) is NodeExtras)
    for proto, name in zip(model.graph.node, names, strict=True):
        proto.name = name if name in calls(graph) else proto.name
    _Inliner(model).expand(model.graph, depth=0)
    imported = {each.domain for each in model.opset_import}
    needed = {each.domain: each for function in model.functions for each in function.opset_import}
    model.opset_import.extend(each for domain, each in needed.items() if domain not in imported)
    del model.functions[:]
    decoded = Decoder(Source(model, source.blobs, source.weight_files)).graph(model.graph)
    return replace(decoded, source=graph.source, warnings=graph.warnings)


def _functions(model: Message) -> dict[tuple[str, str, str], Message]:
    return {(each.domain, each.name, each.overload): each for each in model.functions}


def _key(node: Message) -> tuple[str, str, str]:
    return node.domain, node.op_type, node.overload


class _Inliner:
    def __init__(self, model: Message) -> None:
        self._functions, self._count = _functions(model), 0
        graphs = list(with_subgraphs(model.graph))
        self._tensors = NameAllocator(name for graph in graphs for name in _defined(graph))
        self._nodes = NameAllocator(node.name for graph in graphs for node in graph.node)

    def expand(self, graph: Message, depth: int) -> None:
        nodes = list(self._expanded(list(graph.node), depth))
        del graph.node[:]
        graph.node.extend(nodes)

    def _expanded(self, nodes: Iterable[Message], depth: int) -> Iterator[Message]:
        for node in nodes:
            if function := self._functions.get(_key(node)):
                limits.check_nesting(depth + 1, f"function {function.name!r}")
                self._count += len(function.node)
                limits.check_node_count(self._count)
                yield from self._expanded(self._body(node, function), depth + 1)
            else:
                for _, child in subgraphs_of(node):
                    self.expand(child, depth + 1)
                yield node

    def _body(self, call: Message, function: Message) -> list[Message]:
        """The function's nodes, reading and making the tensors of this call."""
        path = call.name or self._nodes.take(call.op_type)
        tensors = {"": ""} | dict.fromkeys(function.input, "") | dict(zip(function.input, call.input, strict=False))
        handed_on = []
        for formal, actual in zip(function.output, call.output, strict=False):
            if actual and tensors.setdefault(formal, actual) != actual:
                handed_on.append(helper.make_node("Identity", [tensors[formal]], [actual]))
        given = {each.name: each for each in (*function.attribute_proto, *call.attribute)}
        body = [NodeProto.FromString(node.SerializeToString()) for node in function.node]
        self._bind(body, path, tensors, given)
        body += handed_on
        for node in body:
            node.name = self._nodes.take(f"{path}/{node.name or node.op_type}") if len(body) > 1 else path
            del node.metadata_props[:]
            node.metadata_props.extend(call.metadata_props)
        return body

    def _bind(self, nodes: Iterable[Message], path: str, tensors: dict[str, str], given: Mapping[str, Message]) -> None:
        """Give the nodes this call's tensors, and the attributes that they refer to."""

        def named(formal: str) -> str:
            if formal not in tensors:
                tensors[formal] = self._tensors.take(f"{path}/{formal}")
            return tensors[formal]

        for node in nodes:
            node.input[:], node.output[:] = list(map(named, node.input)), list(map(named, node.output))
            for _, child in subgraphs_of(node):
                sparse = (each.values for each in child.sparse_initializer)
                for value in (*child.input, *child.output, *child.value_info, *child.initializer, *sparse):
                    value.name = named(value.name)
                self._bind(child.node, path, tensors, given)
            for attribute in [each for each in node.attribute if each.ref_attr_name]:
                if (value := given.get(attribute.ref_attr_name)) is None:
                    node.attribute.remove(attribute)
                else:
                    name = attribute.name
                    attribute.CopyFrom(value)
                    attribute.name = name


def _defined(graph: Message) -> Iterator[str]:
    yield from (value.name for value in (*graph.input, *graph.initializer))
    yield from (each.values.name for each in graph.sparse_initializer)
    yield from (name for node in graph.node for name in node.output)
