"""The fields in which GE repeats a graph's edges, brought up to date after a cut.

A list is rewritten only where the file had it, so that a half looks like the dump that it came from.
"""

from collections import defaultdict

from graphtools.formats.ge.decode import is_from_ge
from graphtools.formats.protobuf import Message
from graphtools.model import Graph, ops, topology
from graphtools.model.values import int_attr

_OUTPUT_NAMES = "attr_model_out_nodes_name"
_PEER_RANKS = "_src_out_peer_index_for_ge_txt_load"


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
    targets: defaultdict[str, list[tuple[int, str, int]]] = defaultdict(list)
    for node in graph.nodes:
        for number, port in enumerate(node.inputs):
            if port:
                targets[port.node].append((port.number, node.name, number))
    for node in graph.nodes:
        for name in node.control_inputs:
            targets[name].append((2**63, node.name, -1))
    uses_sources = any(op.src_name for op in message.op)
    uses_targets = any(op.dst_name for op in message.op)
    for position, (node, op) in enumerate(zip(graph.nodes, message.op, strict=True)):
        ports = [port for port in node.inputs if port]
        producers = [port.node for port in ports]
        if op.src_name or (uses_sources and position in inserted):
            op.src_name[:] = [*producers, *node.control_inputs]
            op.src_index[:] = [port.number for port in ports]
        if op.input_name:
            op.input_name[:] = [f"{port.node}: {port.number}" if port.number else port.node for port in ports]
        if op.dst_name or (uses_targets and position in inserted):
            wanted = [(name, number) for _, name, number in sorted(targets[node.name], key=lambda each: each[0])]
            if sorted(wanted) != sorted(zip(op.dst_name, op.dst_index, strict=False)):
                op.dst_name[:] = [name for name, _ in wanted]
                op.dst_index[:] = [number for _, number in wanted]


def _refresh_peer_ranks(message: Message) -> None:
    """Each input's rank among its producer's consumers: close the gaps, and keep the order."""
    if not any(_PEER_RANKS in op.attr for op in message.op):
        return
    readers: defaultdict[str, list[tuple[float, int, int]]] = defaultdict(list)
    for position, op in enumerate(message.op):
        ranks = op.attr[_PEER_RANKS].list.i
        # Control inputs that crossed the cut are gone from the end, so the leading ranks still apply.
        for number, entry in enumerate(op.input):
            if entry:
                readers[entry].append((ranks[number] if number < len(ranks) else float("inf"), position, number))
        ranks[:] = (list(ranks) + [0] * len(op.input))[: len(op.input)]
        op.attr[_PEER_RANKS].list.val_type = "VT_LIST_INT"
        if not op.input:
            del op.attr[_PEER_RANKS]
    for peers in readers.values():
        for rank, (_, position, number) in enumerate(sorted(peers)):
            message.op[position].attr[_PEER_RANKS].list.i[number] = rank
