"""Build the two graphs from a boundary. Nodes that the cut does not touch are shared with the original."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, compress

from graphtools.model import Graph, Node, Port, reads, scopes, topology
from graphtools.model.batch_nodes import with_batch_mark
from graphtools.model.names import NameAllocator
from graphtools.model.topology import rebind
from graphtools.model.values import BLANK
from graphtools.slicing.stages import Boundary
from graphtools.vocabulary import ops

_OUTPUT, _INPUT = "Node_Output", "Data_"


def sliced_half(graph: Graph, chosen: bytes, boundary: Boundary) -> Graph:
    nodes = tuple(compress(graph.nodes, chosen))
    outputs = boundary.outputs
    net_output = Node(
        _free_names(graph, _OUTPUT, (node.name for node in nodes)).take(_OUTPUT),
        ops.NET_OUTPUT,
        inputs=outputs,
        control_inputs=tuple(sorted({*boundary.copied, *(source for source, _ in boundary.control)})),
        input_descs=tuple(boundary.produced[port] for port in outputs) if boundary.produced else (),
    )
    return replace(graph, nodes=(*nodes, net_output), rewired=True, warnings=())


def remaining_half(graph: Graph, chosen: bytes, boundary: Boundary) -> Graph:
    nodes, positions = list(graph.nodes), graph.positions
    stays = [not is_sliced for is_sliced in chosen]
    own_names = (node.name for node in compress(nodes, stays))
    names = _free_names(graph, _INPUT, chain(own_names, boundary.copied, _shadowing_names(graph, boundary)))
    inputs = []
    sources: dict[str, dict[int, Port]] = {}
    for index, feed in enumerate(boundary.feeds):
        descriptor = with_batch_mark(boundary.consumed.get(feed.source, BLANK), graph.node(feed.source.node))
        inputs.append(Node(names.take(f"{_INPUT}{index}"), ops.DATA, attrs={"index": index}, outputs=(descriptor,)))
        for consumer in feed.consumers:
            sources.setdefault(consumer.node, {})[consumer.number] = Port(inputs[-1].name)
    for name, ports in sources.items():
        nodes[positions[name]] = rebind(graph.node(name), ports)
    crossing = set(boundary.control)
    for name in {target for _, target in crossing}:
        node = nodes[positions[name]]
        kept = tuple(source for source in node.control_inputs if (source, name) not in crossing)
        nodes[positions[name]] = replace(node, control_inputs=kept)
    copies = (
        replace(source, inputs=(None,) * len(source.inputs), control_inputs=())
        for source in map(graph.node, boundary.copied)
    )
    return replace(graph, nodes=(*inputs, *copies, *compress(nodes, stays)), rewired=True, warnings=())


def _free_names(graph: Graph, prefix: str, taken: Iterable[str]) -> NameAllocator:
    """For names that start with the prefix. Nor may an inserted node take one that a broken edge points to."""
    return NameAllocator(name for name in chain(taken, topology(graph).dangling) if name.startswith(prefix))


def _shadowing_names(graph: Graph, boundary: Boundary) -> list[str]:
    """Names inside the subgraphs that will read a new Data, where they would hide it."""
    consumers = map(graph.node, {port.node for feed in boundary.feeds for port in feed.consumers})
    return [
        name
        for node in consumers
        if len(reads(node)) > len(node.inputs)
        for child in node.subgraphs
        for scope in scopes(child)
        for name in scope.graph.positions
    ]
