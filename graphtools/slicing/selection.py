"""From what the user named to the nodes and outputs of a region. Each way refuses, with the cause, what cannot be."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from graphtools.errors import SliceError, did_you_mean, listing
from graphtools.model import Graph, Port, per_graph, reads, topology
from graphtools.model.ports import listed_outputs, tensor_name, tensor_names
from graphtools.navigation import name_scopes, neighbourhood, scope_named
from graphtools.slicing.choose import cut_position
from graphtools.slicing.node_sets import SOURCES, leaving, loose_ends, needed, output_ports, with_sources
from graphtools.vocabulary import ops


class Selection(NamedTuple):
    """`members` are positions. `given` are the ports that the user asked to have as inputs."""

    members: set[int]
    outputs: list[Port]
    given: Sequence[Port] = ()


def between(graph: Graph, starts: Sequence[str], ends: Sequence[str]) -> Selection:
    """The nodes on the ways from some tensors to others, with the constants that they compute with."""
    given = _ports(graph, starts)
    after = _following(graph, given) if given else range(len(graph.nodes))
    outputs = _ports(graph, ends) or [port for port in _results(graph) if graph.positions[port.node] in after]
    if not outputs:
        raise SliceError(f"no output of the graph depends on {listing(starts)}. Say where the region ends.")
    if both := [tensor_name(graph, port) for port in outputs if port in given]:
        raise SliceError(f"{listing(both)} is both a start and an end, so nothing lies between.")
    if apart := [tensor_name(graph, port) for port in outputs if graph.positions[port.node] not in after]:
        raise SliceError(f"{listing(apart)} does not depend on {listing(starts)}, so nothing lies between them.")
    members = _working(graph, {p for p in needed(graph, outputs, set(given)) if p in after or p in _folded(graph)})
    stand_ins = {graph.positions[port.node] for port in given if graph.node(port.node).type in ops.COPYABLE}
    ends_too = {graph.positions[port.node] for port in outputs}
    return Selection((with_sources(graph, members) - stand_ins) | ends_too, outputs, given)


def around(graph: Graph, names: Sequence[str], hops: int) -> Selection:
    """The named nodes, and those within so many edges of them."""
    if hops < 0:
        raise SliceError(f"the number of hops is 0 or more, not {hops}.")
    centres, count = [cut_position(graph, name) for name in names], len(graph.nodes)
    return _with_frontier(graph, neighbourhood(graph, centres, min(hops, count), most=count + len(centres)))


def in_name_scope(graph: Graph, path: str) -> Selection:
    known = name_scopes(graph)
    if (spelling := scope_named(graph, path)) is not None:
        return _with_frontier(graph, known[spelling])
    hint = did_you_mean(path, known) or (f" There are {listing(known)}." if known else " No names share a path.")
    raise SliceError(f"there is no name scope {path!r}.{hint}")


def whole(graph: Graph) -> Selection:
    """All that the graph computes, with its own outputs in their order."""
    members = with_sources(graph, _working(graph, range(len(graph.nodes))))
    outputs = _results(graph)
    return Selection(members | {graph.positions[port.node] for port in outputs}, outputs)


def _with_frontier(graph: Graph, positions: Collection[int]) -> Selection:
    members = with_sources(graph, _working(graph, positions))
    return Selection(members, leaving(graph, members))


def _working(graph: Graph, positions: Collection[int]) -> set[int]:
    """Those that compute something."""
    working = {p for p in positions if graph.nodes[p].type not in SOURCES and graph.nodes[p].type != ops.NET_OUTPUT}
    if not working:
        held = listing(graph.nodes[position].name for position in sorted(positions)) or "nothing"
        raise SliceError(f"the region is empty: it holds {held}, and no node that computes anything.")
    return working


def _results(graph: Graph) -> list[Port]:
    """The graph's outputs, or if it names none, those of the nodes that nothing depends on."""
    exits = [graph.nodes[position] for position in topology(graph).of_type([ops.NET_OUTPUT])]
    named = [port for node in exits for port in node.inputs if port] or listed_outputs(graph)
    if named:
        return [port for port in named if port.node in graph.positions]
    ends = loose_ends(graph, bytes(node.type != ops.NET_OUTPUT for node in graph.nodes))
    return [port for end in ends if graph.nodes[end].type not in SOURCES for port in output_ports(graph, end)]


def _ports(graph: Graph, names: Sequence[str]) -> list[Port]:
    return list(dict.fromkeys(port for name in names for port in named_ports(graph, name)))


def named_ports(graph: Graph, name: str) -> list[Port]:
    """A tensor, or all the outputs of a node. As in a cut, a node's name outranks that of another node's tensor."""
    if (tensor := _tensors(graph).get(name)) and (tensor.node == name or name not in graph.positions):
        return [tensor]
    node, _, number = name.rpartition(":")
    if name not in graph.positions and node and number.isdecimal():
        position = cut_position(graph, node)
        ports = _outputs_of(graph, position)
        if (port := Port(graph.nodes[position].name, int(number))) not in ports:
            raise SliceError(f"{node!r} has no output {number}. It has {listing(map(str, ports))}.")
        return [port]
    position = cut_position(graph, name)
    if graph.nodes[position].type == ops.NET_OUTPUT:
        return _results(graph)
    return _outputs_of(graph, position)


def _outputs_of(graph: Graph, position: int) -> list[Port]:
    """A node that is neither described nor read is taken to have one."""
    return output_ports(graph, position) or [Port(graph.nodes[position].name)]


@per_graph
def _tensors(graph: Graph) -> dict[str, Port]:
    nodes = graph.nodes if graph.traits.names_tensors else ()
    return {name: Port(node.name, n) for node in nodes for n, name in enumerate(tensor_names(node)) if name}


def _following(graph: Graph, ports: Sequence[Port]) -> set[int]:
    """The nodes that depend on the values at these ports. A control edge carries none."""
    consumers, starts = topology(graph).consumers, set(ports)
    readers = {c for port in ports for c in consumers[graph.positions[port.node]]}
    queue = [position for position in readers if not starts.isdisjoint(reads(graph.nodes[position]))]
    reached = set(queue)
    for position in queue:
        name = graph.nodes[position].name
        for consumer in consumers[position]:
            node = graph.nodes[consumer]
            is_read = name not in node.control_inputs or any(port and port.node == name for port in reads(node))
            if is_read and consumer not in reached:
                reached.add(consumer)
                queue.append(consumer)
    return reached


@per_graph
def _folded(graph: Graph) -> set[int]:
    """The constants, and what is computed from them alone, such as a dequantised weight."""
    edges = topology(graph)
    folded = set(edges.of_type(ops.CONSTANTS))
    for position in edges.order:
        if any(graph.nodes[position].inputs) and folded.issuperset(edges.producers[position]):
            folded.add(position)
    return folded
