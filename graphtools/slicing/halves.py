"""Build the two graphs from a boundary. Nodes that the cut does not touch are shared with the original."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import compress

from graphtools.model import Graph, Node, Port, ops, reads, scopes, topology
from graphtools.model.batch_nodes import with_batch_mark
from graphtools.model.names import NameAllocator
from graphtools.model.topology import rebind
from graphtools.model.values import BLANK
from graphtools.slicing.stages import Boundary


def sliced_half(graph: Graph, chosen: bytes, boundary: Boundary) -> Graph:
    nodes = tuple(compress(graph.nodes, chosen))
    outputs = boundary.outputs
    net_output = Node(
        _free_names(graph, [node.name for node in nodes]).take("Node_Output"),
        ops.NET_OUTPUT,
        inputs=outputs,
        control_inputs=tuple(sorted({*boundary.copied, *(source for source, _ in boundary.control)})),
        input_descs=tuple(boundary.produced[port] for port in outputs) if boundary.produced else (),
    )
    return replace(graph, nodes=(*nodes, net_output), rewired=True, warnings=())


def remaining_half(graph: Graph, chosen: bytes, boundary: Boundary) -> Graph:
    nodes = {node.name: node for node, is_sliced in zip(graph.nodes, chosen, strict=True) if not is_sliced}
    names = _free_names(graph, [*nodes, *boundary.copied, *_shadowing_names(nodes, boundary)])
    inputs = []
    sources: dict[str, dict[int, Port]] = {}
    for index, feed in enumerate(boundary.feeds):
        descriptor = with_batch_mark(boundary.consumed.get(feed.source, BLANK), graph.node(feed.source.node))
        inputs.append(Node(names.take(f"Data_{index}"), ops.DATA, attrs={"index": index}, outputs=(descriptor,)))
        for consumer in feed.consumers:
            sources.setdefault(consumer.node, {})[consumer.number] = Port(inputs[-1].name)
    for name, ports in sources.items():
        nodes[name] = rebind(nodes[name], ports)
    crossing = set(boundary.control)
    for name in {target for _, target in crossing}:
        kept = tuple(source for source in nodes[name].control_inputs if (source, name) not in crossing)
        nodes[name] = replace(nodes[name], control_inputs=kept)
    copies = (
        replace(source, inputs=(None,) * len(source.inputs), control_inputs=())
        for source in map(graph.node, boundary.copied)
    )
    return replace(graph, nodes=(*inputs, *copies, *nodes.values()), rewired=True, warnings=())


def _free_names(graph: Graph, taken: Iterable[str]) -> NameAllocator:
    """Nor may an inserted node take a name that a broken edge points to."""
    return NameAllocator([*taken, *topology(graph).dangling])


def _shadowing_names(nodes: dict[str, Node], boundary: Boundary) -> list[str]:
    """Names inside the subgraphs that will read a new Data, where they would hide it."""
    consumers = (nodes[name] for name in {port.node for feed in boundary.feeds for port in feed.consumers})
    return [
        name
        for node in consumers
        if len(reads(node)) > len(node.inputs)
        for child in node.subgraphs
        for scope in scopes(child)
        for name in scope.graph.positions
    ]
