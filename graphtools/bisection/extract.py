"""Take some nodes out of the middle of a graph, as a graph of their own."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from graphtools.bisection.probes import loose_ends, output_ports
from graphtools.model import Descriptor, Graph, Node, Port, per_graph, reads, scopes, topology
from graphtools.model.names import NameAllocator
from graphtools.model.topology import rebind
from graphtools.slicing import map_boundary
from graphtools.vocabulary import ops

SOURCES = ops.GRAPH_INPUTS | ops.COPYABLE


def with_sources(graph: Graph, members: Collection[int]) -> set[int]:
    """The members, and the inputs and constants that they read."""
    read = (port.node for position in members for port in reads(graph.nodes[position]) if port)
    positions = (graph.positions[name] for name in read if name in graph.positions)
    return {*members, *(position for position in positions if graph.nodes[position].type in SOURCES)}


def entering(graph: Graph, members: Collection[int]) -> list[Port]:
    """The ports of other nodes that the members read."""
    ports = (port for position in sorted(members) for port in reads(graph.nodes[position]) if port)
    return [p for p in dict.fromkeys(ports) if p.node in graph.positions and graph.positions[p.node] not in members]


def leaving(graph: Graph, members: Collection[int]) -> list[Port]:
    """The members' whole frontier: what other nodes read of them, and the outputs of their loose ends."""
    chosen = bytes(position in members for position in range(len(graph.nodes)))
    crossing = [port for port in map_boundary(graph, chosen).outputs if graph.node(port.node).type not in SOURCES]
    loose = (port for end in loose_ends(graph, chosen) for port in output_ports(graph, end))
    return list(dict.fromkeys([*crossing, *loose]))


def extract(
    graph: Graph, members: Collection[int], outputs: Sequence[Port], describe: Callable[[Port], Descriptor]
) -> Graph:
    """The members, with a Data for each port in `entering`, and a NetOutput unless they hold the graph's own."""
    own = [graph.nodes[position] for position in in_order(graph, members)]
    kept = {node.name for node in own}
    inner = (name for node in own for child in node.subgraphs for s in scopes(child) for name in s.graph.positions)
    names = NameAllocator([*kept, *inner])
    moved = {port: Port(names.take(port.node)) for port in entering(graph, members)}
    inputs = [
        *(node for node in own if node.type in ops.GRAPH_INPUTS),
        *(Node(data.node, ops.DATA, outputs=(describe(port),)) for port, data in moved.items()),
    ]
    nodes = [
        *(replace(node, attrs={**node.attrs, "index": index}) for index, node in enumerate(inputs)),
        *(node for node in own if node.type not in ops.GRAPH_INPUTS),
    ]
    for number, node in enumerate(nodes):
        sources = {n: moved[port] for n, port in enumerate(reads(node)) if port and moved.get(port, port) != port}
        if sources or not kept.issuperset(node.control_inputs):
            control = tuple(name for name in node.control_inputs if name in kept)
            nodes[number] = replace(rebind(node, sources), control_inputs=control)
    if all(node.type != ops.NET_OUTPUT for node in own):
        ports, descriptors = tuple(moved.get(port, port) for port in outputs), tuple(map(describe, outputs))
        nodes.append(Node(names.take("Node_Output"), ops.NET_OUTPUT, ports, input_descs=descriptors))
    return replace(graph, nodes=tuple(nodes), detached=(), rewired=True, warnings=())


def in_order(graph: Graph, members: Collection[int]) -> list[int]:
    return sorted(members, key=_places(graph).__getitem__)


@per_graph
def _places(graph: Graph) -> dict[int, int]:
    return {position: place for place, position in enumerate(topology(graph).order)}
