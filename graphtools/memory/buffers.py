"""Which outputs share a buffer, and when each buffer lives."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from graphtools.formats.plumbing.operators import is_tensorflow
from graphtools.memory.calls import call_of, unseen_calls
from graphtools.memory.shapes import Shapes
from graphtools.model import Graph, Node, Port, per_graph, reads, topology
from graphtools.model.ports import listed_outputs, tensor_name, tensor_names
from graphtools.navigation.functions import inlined
from graphtools.slicing.order import running_order
from graphtools.slicing.weights import weight_bytes
from graphtools.symbols import find_symbols
from graphtools.vocabulary import ops

_EXITS = (ops.NET_OUTPUT, ops.INNER_NET_OUTPUT)
_ENTRIES = ops.GRAPH_INPUTS | {ops.INNER_DATA}


class Buffer(NamedTuple):
    """Memory that is live from place `first` of an order to place `last`, both included."""

    node: str
    """The first node that writes it."""
    ports: tuple[Port, ...]
    """The outputs that it holds. A node's scratch holds none, and nor does what a node needs for its subgraphs."""
    size: int | None
    first: int
    last: int
    is_input: bool = False
    offset: int | None = None
    """Where a compiler has placed it."""

    def name(self, graph: Graph) -> str:
        """Its first tensor's name, or else words on what it is for."""
        if self.ports:
            return tensor_name(graph, self.ports[0])
        return f"{self.node} ({'subgraphs' if self.offset is None else 'scratch'})"


def live_bytes(held: Iterable[Buffer], places: int) -> list[int]:
    """The bytes that are live at each place. A buffer without a size counts nothing."""
    changes = [0] * (places + 1)
    for buffer in held:
        if size := buffer.size:
            changes[buffer.first] += size
            changes[buffer.last + 1] -= size
    return list(accumulate(changes[:places]))


def buffers(shapes: Shapes, rank: Sequence[int]) -> list[Buffer]:
    """The buffers that hold no weight, when the nodes run at these places.

    Each lives from its first writer to its last reader. The graph's inputs live throughout, and its outputs to the end.
    """
    graph = shapes.graph
    owns = list(_own_buffers(shapes, rank, graph.traits.names_tensors))
    return _merged(graph, owns, shared_outputs(graph))


def _own_buffers(shapes: Shapes, rank: Sequence[int], names_tensors: bool) -> Iterator[Buffer]:
    """A buffer for each output, as if none were shared."""
    graph, end = shapes.graph, max(rank, default=0)
    last_read: dict[Port | None, int] = dict.fromkeys(listed_outputs(graph), end)
    for node, place in zip(graph.nodes, rank, strict=True):
        until = end if node.type in _EXITS else place
        for port in reads(node):
            if last_read.get(port, -1) < until:
                last_read[port] = until
    for node, place, count in zip(graph.nodes, rank, topology(graph).output_counts, strict=True):
        if node.type in ops.COPYABLE or node.type in _EXITS:
            continue
        for number in range(count):
            port = Port(node.name, number)
            if node.type in _ENTRIES:
                if "value" not in node.attrs:  # a default value is among the weights
                    yield Buffer(node.name, (port,), shapes.nbytes(port), 0, end, True)
            elif port in last_read or not names_tensors or tensor_names(node)[number]:
                yield Buffer(node.name, (port,), shapes.nbytes(port), place, max(place, last_read.get(port, 0)))
        if node.subgraphs:
            yield Buffer(node.name, (), _inner_peak(shapes, node, names_tensors), place, place)
    if calls := sorted(unseen_calls(graph)):
        peaks = _call_peaks(shapes)
        for position in calls:
            name = graph.nodes[position].name
            yield Buffer(name, (), peaks.get(name), rank[position], rank[position])


def _call_peaks(shapes: Shapes) -> dict[str, int]:
    """The most that each call holds besides its inputs and outputs, if that is known. Its constants count."""
    if not (owners := call_of(shapes.graph)):
        return {}
    whole = inlined(shapes.graph)
    seen = {name for node in shapes.graph.nodes for name in tensor_names(node)}
    inner: dict[str, list[Buffer]] = {call: [] for call in owners.values()}
    for each in buffers(Shapes(whole, shapes.dims), running_order(whole).rank):
        if each.node in owners and seen.isdisjoint(tensor_name(whole, port) for port in each.ports):
            inner[owners[each.node]].append(each)
    peaks = {call: _peak(held) for call, held in inner.items() if all(each.size is not None for each in held)}
    for node, weight in zip(whole.nodes, weight_bytes(whole), strict=True):
        if (call := owners.get(node.name)) in peaks:
            peaks[call] += weight
    return peaks


def _peak(held: Sequence[Buffer]) -> int:
    changes = [
        (place, sign * (each.size or 0)) for each in held for place, sign in ((each.first, 1), (each.last + 1, -1))
    ]
    return max(accumulate((change for _, change in sorted(changes)), initial=0))


def _inner_peak(shapes: Shapes, owner: Node, names_tensors: bool) -> int | None:
    """The most that any of a node's subgraphs holds besides its inputs and outputs, which are the node's own."""
    peaks = [0]
    for child in owner.subgraphs:
        if child.missing:
            return None
        line, edges = running_order(child), topology(child)
        results = {port for position in edges.of_type(_EXITS) for port in child.nodes[position].inputs}
        owns = list(_own_buffers(shapes.inside(child), line.rank, names_tensors))
        held = _merged(child, owns, _reshaped(child))
        inner = [each for each in held if not each.is_input and results.isdisjoint(each.ports)]
        if any(each.size is None for each in inner):
            return None
        peaks += live_bytes(inner, len(line.blocks))
    return max(peaks)


def _merged(graph: Graph, owns: list[Buffer], groups: Sequence[Sequence[Port]]) -> list[Buffer]:
    """One buffer for each group. A group that holds a weight, or a tensor of an enclosing graph, needs none."""
    shared = {port for group in groups for port in group}
    own = {each.ports[0]: each for each in owns if each.ports and each.ports[0] in shared}
    merged = [each for each in owns if not each.ports or each.ports[0] not in shared]
    for group in groups:
        if all(port in own or _is_exit(graph, port) for port in group):
            members = sorted((own[port] for port in group if port in own), key=lambda each: each.first)
            sizes = [each.size for each in members if each.size is not None]
            ports, last = tuple(each.ports[0] for each in members), max((each.last for each in members), default=0)
            merged += [each._replace(ports=ports, size=max(sizes, default=None), last=last) for each in members[:1]]
    return merged


def _is_exit(graph: Graph, port: Port) -> bool:
    return port.node in graph.positions and graph.node(port.node).type in _EXITS


@per_graph
def shared_outputs(graph: Graph) -> list[list[Port]]:
    """Each group of the graph's own outputs that lie in one buffer."""
    if not graph.traits.shares_buffers:
        return _reshaped(graph)
    symbols = find_symbols(graph, "memory", strict=False)
    ids = symbols.ids
    groups = [
        [Port(ids.node(each.node_id).name, each.port) for each in group if ids.scope_of[each.node_id].graph is graph]
        for group in symbols.joined_outputs
    ]
    groups += ([Port(node.name), *filter(None, node.inputs)] for node in graph.nodes if gathers_in_place(node))
    if is_tensorflow(graph):  # a frozen graph reads every weight through one
        groups += _passed_on(graph, "Identity")
    return _united(groups)


def gathers_in_place(node: Node) -> bool:
    """Whether it is a Concat that runs nothing, since its inputs are written end to end into its output."""
    return bool(node.attrs.get("_output_reuse_input") and node.attrs.get("_no_padding_continuous_input"))


def _reshaped(graph: Graph) -> list[list[Port]]:
    """The one rule of the symbols that needs no attribute: a Reshape passes its input's buffer on."""
    return _united(_passed_on(graph, "Reshape"))


def _passed_on(graph: Graph, op_type: str) -> Iterator[list[Port]]:
    nodes = (graph.nodes[position] for position in topology(graph).of_type([op_type]))
    return ([source, Port(node.name)] for node in nodes for source in node.inputs[:1] if source)


def _united(groups: Iterable[Sequence[Port]]) -> list[list[Port]]:
    """The groups, with those that have a port in common made one."""
    group_of: dict[Port, list[Port]] = {}
    for group in groups:
        for port in group[1:]:
            one, other = group_of.setdefault(group[0], [group[0]]), group_of.setdefault(port, [port])
            if one is not other:
                larger, smaller = (one, other) if len(one) >= len(other) else (other, one)
                larger += smaller
                group_of.update(dict.fromkeys(smaller, larger))
    return list({id(group): group for group in group_of.values()}.values())
