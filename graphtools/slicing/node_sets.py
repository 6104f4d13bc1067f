"""Any set of nodes, given by their positions: what it reads, what it gives, and the region that holds it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

from graphtools.model import Descriptor, Graph, Port, per_graph, reads, topology
from graphtools.model.inferred import produced_at
from graphtools.model.ports import tensor_names
from graphtools.model.unused_ports import check_unused_ports
from graphtools.slicing.region import NewInput, Region, inner_names
from graphtools.slicing.stages import edges_into, map_boundary
from graphtools.vocabulary import ops

SOURCES = ops.GRAPH_INPUTS | ops.COPYABLE
"""The types of the nodes that compute nothing: graph inputs, constants and variables."""


def region_of(
    graph: Graph, members: Collection[int], outputs: Sequence[Port], describe: Callable[[Port], Descriptor]
) -> Region:
    """The members in running order, with an input for each port in `entering`, named after its producer.

    It gives `outputs`, unless the members hold the graph's own NetOutput. `describe` types each port at the border.

    >>> from graphtools import Node
    >>> line = Graph("g", (Node("x", "Data"), Node("a", "Relu", (Port("x"),)), Node("b", "Neg", (Port("a"),))))
    >>> print(region_of(line, {2}, [Port("b")], lambda port: Descriptor()).build())
    graph g
      a = Data()
      b = Neg(a:0)
      Node_Output = NetOutput(b:0)
    """
    ordered = in_order(graph, members)
    nodes = [graph.nodes[position] for position in ordered]
    read, control = _edges_from_outside(graph, members)
    broken = [(name, node.name) for node in nodes for name in node.control_inputs if name not in graph.positions]
    region = Region(
        graph,
        members=[position for position in ordered if graph.nodes[position].type not in ops.GRAPH_INPUTS],
        own_inputs=[position for position in ordered if graph.nodes[position].type in ops.GRAPH_INPUTS],
        new_inputs=[NewInput(port.node, port, consumers, describe(port)) for port, consumers in read.items()],
        dropped_control=(*control, *broken),
        reserved=inner_names(nodes),
        keeps_detached=False,
    )
    if any(node.type == ops.NET_OUTPUT for node in nodes):
        return region
    return replace(region, outputs=outputs, described={port: describe(port) for port in outputs})


def needed(graph: Graph, ports: Iterable[Port], given: Collection[Port]) -> set[int]:
    """The nodes that compute these ports from the given ones."""
    members: set[int] = set()
    queue = list(ports)
    for port in queue:
        position = graph.positions.get(port.node)
        if position is not None and position not in members and port not in given:
            members.add(position)
            queue += filter(None, reads(graph.nodes[position]))
    return members


def with_sources(graph: Graph, members: Collection[int]) -> set[int]:
    """The members, and the inputs and constants that they read."""
    producers = (graph.positions[port.node] for port in entering(graph, members))
    return {*members, *(position for position in producers if graph.nodes[position].type in SOURCES)}


def entering(graph: Graph, members: Collection[int]) -> list[Port]:
    """The outputs of other nodes that the members read."""
    return list(_edges_from_outside(graph, members)[0])


def _edges_from_outside(graph: Graph, members: Collection[int]) -> tuple[dict[Port, list[Port]], set[tuple[str, str]]]:
    return edges_into(graph, map(graph.nodes.__getitem__, sorted(members)), lambda position: position not in members)


def leaving(graph: Graph, members: Collection[int]) -> list[Port]:
    """The members' whole frontier: what other nodes read of them, and the outputs of their loose ends."""
    chosen = bytes(position in members for position in range(len(graph.nodes)))
    crossing = [port for port in map_boundary(graph, chosen).outputs if graph.node(port.node).type not in SOURCES]
    loose = (port for end in loose_ends(graph, chosen) for port in output_ports(graph, end))
    return list(dict.fromkeys([*crossing, *loose]))


def with_loose_ends(region: Region, chosen: bytes) -> Region:
    """The region of the chosen nodes with its loose ends tied to its NetOutput, or a compiler would prune them."""
    graph, outputs = region.graph, region.outputs or ()
    ends = {graph.nodes[end].name: output_ports(graph, end) for end in loose_ends(graph, chosen)}
    exposed = {port.node for port in outputs}
    added = [port for name, ports in ends.items() if name not in exposed for port in ports]
    return replace(
        region,
        outputs=(*outputs, *added),
        described={**region.described, **{port: produced_at(graph, port) for port in added}},
        awaited=(*region.awaited, *(name for name, ports in ends.items() if not ports)),
    )


def loose_ends(graph: Graph, chosen: bytes) -> list[int]:
    """The chosen nodes, inputs aside, that no chosen node depends on."""
    return [
        position
        for position, consumers in enumerate(topology(graph).consumers)
        if chosen[position]
        and graph.nodes[position].type not in ops.GRAPH_INPUTS
        and not any(chosen[consumer] for consumer in consumers)
    ]


def output_ports(graph: Graph, position: int) -> list[Port]:
    """A node's outputs, without the optional ones that an ONNX node leaves out."""
    check_unused_ports(graph)
    node = graph.nodes[position]
    if graph.traits.names_tensors:
        return [Port(node.name, number) for number, name in enumerate(tensor_names(node)) if name]
    return [Port(node.name, number) for number in range(topology(graph).output_counts[position])]


def in_order(graph: Graph, members: Collection[int]) -> list[int]:
    """The members in an order in which they can run."""
    return sorted(members, key=_places(graph).__getitem__)


@per_graph
def _places(graph: Graph) -> dict[int, int]:
    return {position: place for place, position in enumerate(topology(graph).order)}
