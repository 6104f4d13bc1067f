"""The fields in which GE repeats a graph's edges, brought up to date after a cut.

A list is rewritten only where the file had it, so that a half looks like the dump that it came from.
"""

from collections import defaultdict
from collections.abc import Iterable

from graphtools.formats.ge.decode import is_from_ge
from graphtools.formats.plumbing.protobuf import Message
from graphtools.model import Graph, Port, topology
from graphtools.model.values import int_attr
from graphtools.vocabulary import ops

_CONTROL = -1
_OUTPUT_NAMES = "attr_model_out_nodes_name"


def refresh_bookkeeping(graph: Graph, message: Message) -> None:
    inserted = {position for position, node in enumerate(graph.nodes) if not is_from_ge(node)}
    _refresh_borders(graph, message, inserted)
    _refresh_neighbours(graph, message, inserted)
    _refresh_peer_ranks(message)
    if len(inserted) < len(graph.nodes):
        first_free = max(op.id for op in message.op) + 1
        for offset, position in enumerate(sorted(inserted)):
            message.op[position].id = first_free + offset


def drop_stale_output_names(root: Graph, model: Message) -> None:
    """ATC lists the model's outputs by name. They are not those of a half that got a NetOutput of its own."""
    has_new_exit = any(node.type == ops.NET_OUTPUT and not is_from_ge(node) for node in root.nodes)
    if has_new_exit and _OUTPUT_NAMES in model.attr:
        del model.attr[_OUTPUT_NAMES]


def _refresh_borders(graph: Graph, message: Message, inserted: set[int]) -> None:
    edges = topology(graph)
    inputs = [graph.nodes[position] for position in edges.of_type(ops.GRAPH_INPUTS)]
    if message.input and set(message.input) != {f"{node.name}:0" for node in inputs}:
        inputs.sort(key=lambda node: int_attr(node.attrs, "index") or 0)
        message.input[:] = [f"{node.name}:0" for node in inputs]
    exits = edges.of_type([ops.NET_OUTPUT])
    kept = [entry for entry in message.output if entry.rpartition(":")[0] in graph.positions]
    if message.output and exits and (exits[0] in inserted or len(kept) < len(message.output)):
        kept = [str(port) for port in graph.nodes[exits[0]].inputs if port]
    message.output[:] = kept


def _refresh_neighbours(graph: Graph, message: Message, inserted: set[int]) -> None:
    """GE lists one entry for each connected port, with its peers joined by colons. Control edges share one port."""
    readers: defaultdict[str, defaultdict[int, list[Port]]] = defaultdict(lambda: defaultdict(list))
    for node in graph.nodes:
        for number, port in enumerate(node.inputs):
            if port:
                readers[port.node][port.number].append(Port(node.name, number))
        for name in node.control_inputs:
            readers[name][_CONTROL].append(Port(node.name, _CONTROL))
    uses_sources = any(op.src_name for op in message.op)
    uses_targets = any(op.dst_name for op in message.op)
    for position, (node, op) in enumerate(zip(graph.nodes, message.op, strict=True)):
        ports = [port for port in node.inputs if port]
        if op.src_name or (uses_sources and position in inserted):
            sources = [port.node for port in ports]
            if node.control_inputs:
                sources.append(":".join(node.control_inputs))
            if not _name_the_same_peers(op.src_name, sources):
                op.src_name[:] = sources
            op.src_index[:] = [port.number for port in ports]
        if op.input_name:
            op.input_name[:] = [f"{port.node}: {port.number}" if port.number else port.node for port in ports]
        if op.dst_name or (uses_targets and position in inserted):
            _refresh_targets(op, [peers for _, peers in sorted(readers[node.name].items())])


def _refresh_targets(op: Message, ports: list[list[Port]]) -> None:
    """The control port comes first. Of a port's peers, only the last has its input number listed."""
    targets = [":".join(peer.node for peer in peers) for peers in ports]
    is_current = (
        _name_the_same_peers(op.dst_name, targets)
        and len(op.dst_index) == len(ports)
        and all(number in (peer.number for peer in peers) for number, peers in zip(op.dst_index, ports, strict=True))
    )
    if not is_current:
        op.dst_name[:] = targets
        op.dst_index[:] = [peers[-1].number for peers in ports]


def _name_the_same_peers(listed: Iterable[str], wanted: Iterable[str]) -> bool:
    """A port's peers are in the order that GE linked them, which the edges do not tell."""
    return [sorted(entry.split(":")) for entry in listed] == [sorted(entry.split(":")) for entry in wanted]


def _refresh_peer_ranks(message: Message) -> None:
    """Each input's rank among its producer's consumers: close the gaps, and keep the order."""
    if not any(ops.PEER_RANKS in op.attr for op in message.op):
        return
    readers: defaultdict[str, list[tuple[float, int, int]]] = defaultdict(list)
    for position, op in enumerate(message.op):
        ranks = op.attr[ops.PEER_RANKS].list.i
        # Control inputs that crossed the cut are gone from the end, so the leading ranks still apply.
        for number, entry in enumerate(op.input):
            if entry:
                readers[entry].append((ranks[number] if number < len(ranks) else float("inf"), position, number))
        ranks[:] = (list(ranks) + [0] * len(op.input))[: len(op.input)]
        # GE discards an untyped list once it has used it. A typed one stays, goes stale, and later loses an edge.
        op.attr[ops.PEER_RANKS].list.ClearField("val_type")
        if not op.input:
            del op.attr[ops.PEER_RANKS]
    for peers in readers.values():
        for rank, (_, position, number) in enumerate(sorted(peers)):
            message.op[position].attr[ops.PEER_RANKS].list.i[number] = rank
