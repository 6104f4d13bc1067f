"""Conversion to and from the objects of other libraries: networkx and onnx."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from graphtools.errors import GraphToolsError, listing
from graphtools.limits import MAX_PORTS
from graphtools.model import Graph, Node, Port, reads
from graphtools.model.arguments import checks_graphs
from graphtools.model.names import repeated
from graphtools.model.values import Immutable

if TYPE_CHECKING:
    import networkx
    import onnx

_NODE_DATA = ("type", "attrs", "outputs", "input_descs", "subgraphs", "extras")
_GRAPH_DATA = tuple(field.name for field in fields(Graph) if field.init and field.name != "nodes")


class _Shared(Immutable, Mapping[Any, Any]):
    """networkx deep-copies its data freely. Ours is immutable, and may stand for gigabytes not yet read."""

    def __init__(self, attrs: Mapping[Any, Any]) -> None:
        self.attrs = attrs

    def __getitem__(self, key: Any) -> Any:
        return self.attrs[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.attrs)

    def __len__(self) -> int:
        return len(self.attrs)


def _data(owner: Graph | Node, keys: tuple[str, ...]) -> dict[str, Any]:
    data = {key: getattr(owner, key) for key in keys}
    descriptors = {key: tuple(data[key]) for key in ("outputs", "input_descs") if key in data}
    return data | descriptors | {key: _Shared(data[key]) for key in ("attrs", "extras")}


def _fields(data: Mapping[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: data[key].attrs if isinstance(data[key], _Shared) else data[key] for key in keys if key in data}


@checks_graphs
def to_onnx(graph: Graph) -> onnx.ModelProto:
    """An ONNX model, or a part of one, with all its weights in memory. `load` is the way back.

    >>> from graphtools import load_sample
    >>> [each.name for each in to_onnx(load_sample("text_classifier")).graph.input]
    ['ids']
    """
    from graphtools.formats.onnx.in_memory import to_proto

    return to_proto(graph)


@checks_graphs
def to_networkx(graph: Graph) -> networkx.MultiDiGraph[str]:
    """The top level, keyed by node name. A data edge has `output` and `input` port numbers.

    A control edge has `control=True`; a value that a node's subgraphs read is an edge with `captured=True`.
    A name that is read but not defined becomes a node marked `dangling`.

    >>> from graphtools import load_sample
    >>> graph = load_sample("residual_network")
    >>> str(from_networkx(to_networkx(graph))) == str(graph)
    True
    """
    import networkx

    if twice := repeated(node.name for node in graph.nodes):
        raise GraphToolsError(f"networkx keys nodes by name, and these repeat: {listing(twice)}.")
    result: networkx.MultiDiGraph[str] = networkx.MultiDiGraph()
    result.graph.update(_data(graph, _GRAPH_DATA))
    for node in graph.nodes:
        result.add_node(node.name, input_count=len(node.inputs), **_data(node, _NODE_DATA))
    for node in graph.nodes:
        for number, port in enumerate(node.inputs):
            if port:
                result.add_edge(port.node, node.name, output=port.number, input=number, control=False)
        for port in filter(None, reads(node)[len(node.inputs) :]):
            result.add_edge(port.node, node.name, output=port.number, control=False, captured=True)
        for rank, name in enumerate(node.control_inputs):
            result.add_edge(name, node.name, control=True, rank=rank)
    for name in set(result) - graph.positions.keys():
        result.nodes[name]["dangling"] = True
    return result


def from_networkx(source: networkx.DiGraph[Any]) -> Graph:
    """The inverse of `to_networkx`. Only each node's `type` is required; edges fill free inputs in order.

    >>> import networkx
    >>> source = networkx.DiGraph([("x", "y")])
    >>> networkx.set_node_attributes(source, {"x": "Data", "y": "Relu"}, "type")
    >>> print(from_networkx(source).node("y"))
    y = Relu(x:0)
    """
    if not source.is_directed():
        raise GraphToolsError("the networkx graph is undirected. Give a DiGraph or a MultiDiGraph.")
    nodes = (_node(source, key) for key, data in source.nodes(data=True) if not data.get("dangling"))
    return Graph(nodes=tuple(nodes), **_fields(source.graph, _GRAPH_DATA))


def _node(source: networkx.DiGraph[Any], key: Any) -> Node:
    data = source.nodes[key]
    if "type" not in data:
        raise GraphToolsError(f"networkx node {key!r} has no 'type'. Give it one, such as type='Relu'.")
    edges = [(str(producer), edge) for producer, _, edge in source.in_edges(key, data=True)]
    inputs: dict[int, Port] = {}
    free = 0
    for producer, edge in sorted(edges, key=lambda pair: "input" not in pair[1]):
        if edge.get("control") or edge.get("captured"):
            continue
        while free in inputs:
            free += 1
        if (number := edge.get("input", free)) in inputs:
            raise GraphToolsError(f"two edges feed input {number} of networkx node {key!r}.")
        if not all(isinstance(n, int) and 0 <= n < MAX_PORTS for n in (number, edge.get("output", 0))):
            raise GraphToolsError(f"the edge from {producer!r} to networkx node {key!r} has a bad port number.")
        inputs[number] = Port(producer, edge.get("output", 0))
    count = max(data.get("input_count", 0), max(inputs, default=-1) + 1)
    control = sorted((pair for pair in edges if pair[1].get("control")), key=lambda pair: pair[1].get("rank", 0))
    return Node(
        name=str(key),
        inputs=tuple(map(inputs.get, range(count))),
        control_inputs=tuple(producer for producer, _ in control),
        **_fields(data, _NODE_DATA),
    )
