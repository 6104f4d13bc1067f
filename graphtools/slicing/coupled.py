"""Nodes that belong together although a legal cut can part them. They are found once per graph."""

from collections.abc import Iterator
from typing import NamedTuple

from graphtools.errors import listing
from graphtools.model import Graph, Node, Port, per_graph, reads, topology
from graphtools.model.ports import input_names, output_names
from graphtools.model.values import int_attr
from graphtools.symbols import Endpoint, Join, Symbols, find_symbols
from graphtools.symbols.memory_rules import REFERENCED_VARIABLE
from graphtools.vocabulary import ops

_VARIABLES = ops.VARIABLES | {"RefData", "VarHandleOp"}
_QUANTIZE = frozenset({"Quantize", "QuantizeV2", "QuantizeLinear", "DynamicQuantizeLinear", "AscendQuant"})
_DEQUANTIZE = frozenset({"Dequantize", "DequantizeLinear", "AscendDequant", "AscendAntiQuant"})
_WRITER_PREFIXES = ("Assign", "Apply", "SparseApply", "Scatter", "ResourceApply", "ResourceScatter")
_OPTIMISER_STATE = frozenset({"var", "accum", "accum_update", "linear", "m", "v", "mg", "mom", "ms"})


class Coupled(NamedTuple):
    """`members` are the positions of top-level nodes; `what` names them together, `effect` what parting does."""

    rule: str
    subject: int
    members: list[int]
    what: str
    effect: str


@per_graph
def coupled_nodes(graph: Graph) -> list[Coupled]:
    return [*_variables(graph), *_buffers(graph), *_events(graph), *_quantised(graph)]


def _variables(graph: Graph) -> Iterator[Coupled]:
    edges, nodes = topology(graph), graph.nodes
    if not (variables := edges.of_type(_VARIABLES)):
        return
    symbols = find_symbols(graph, "memory", strict=False)
    by_buffer: dict[int, list[int]] = {}
    for variable in variables:
        by_buffer.setdefault(symbols.symbol(symbols.endpoint(nodes[variable].name, "out")) or 0, []).append(variable)
    writers = _writers(symbols)
    users = _readers(graph, {Port(nodes[n].name): buffer for buffer, group in by_buffer.items() for n in group})
    for buffer, group in by_buffer.items():
        names = [nodes[variable].name for variable in group]
        if own := writers.get(buffer, set()).union(*(writers.get(name, ()) for name in names)):
            written_by = listing(nodes[writer].name for writer in sorted(own))
            what = f"the users of variable {listing(names)}, which is written by {written_by}"
            members = sorted({*own, *users.get(buffer, ())})
            yield Coupled("variable-parted", group[0], members, what, "Each half has its own copy of it.")


def _writers(symbols: Symbols) -> dict[int | str | None, set[int]]:
    """The top-level nodes that write in place, at any depth, by the buffer's symbol or the variable's name."""
    found: dict[int | str | None, set[int]] = {}
    ids = symbols.ids
    for node_id, _, node in ids:
        named = [attrs.get(REFERENCED_VARIABLE) for attrs in (node.attrs, *(out.attrs for out in node.outputs))]
        targets: list[int | str | None] = [name for name in named if isinstance(name, str)]
        targets += (symbols.symbol(Endpoint(node_id, port, "in")) for port in _written_inputs(node))
        if targets and (position := ids.position_in(ids.scopes[0], node_id)) is not None:
            for target in targets:
                found.setdefault(target, set()).add(position)
    return found


def _written_inputs(node: Node) -> set[int]:
    is_update = node.type.startswith(_WRITER_PREFIXES)
    if not is_update and not node.attrs.get("reference"):
        return set()
    written = {*output_names(node).values(), *(_OPTIMISER_STATE if is_update else ())}
    return {port for port, name in input_names(node).items() if name in written} | ({0} if is_update else set())


def _buffers(graph: Graph) -> Iterator[Coupled]:
    if not graph.traits.shares_buffers:
        return
    symbols = find_symbols(graph, "memory", strict=False)
    ids, top = symbols.ids, symbols.ids.scopes[0]
    reasons = {symbols.symbol(j.first): j.reason for j in reversed(symbols.joins) if not _is_hand_over(symbols, j)}
    owners: dict[int, set[int]] = {}
    ports: dict[Port, int] = {}
    for outputs in symbols.joined_outputs:
        if (buffer := outputs[0].encode()) not in reasons:
            continue
        for output in outputs:
            node, position = ids.node(output.node_id), ids.position_in(top, output.node_id)
            if position is not None and node.type != ops.NET_OUTPUT:
                owners.setdefault(buffer, set()).add(position)
                if ids.scope_of[output.node_id] is top:
                    ports[Port(node.name, output.port)] = buffer
    readers = _readers(graph, ports)
    for buffer, own in owners.items():
        if len(own) > 1:
            members = sorted({*own, *readers.get(buffer, ())})
            what = f"a shared buffer ({reasons[buffer]})"
            yield Coupled("buffer-parted", min(own), members, what, "The halves do not share memory.")


def _is_hand_over(symbols: Symbols, join: Join) -> bool:
    """Whether a join lies within one If, While, call or NetOutput.

    Such a node treats a value the same whichever half it came from, so these joins alone are no cause to warn.
    """
    ids, top = symbols.ids, symbols.ids.scopes[0]
    position = ids.position_in(top, join.first.node_id)
    if position is None or position != ids.position_in(top, join.second.node_id):
        return False
    node = top.graph.nodes[position]
    return bool(node.subgraphs) or node.type in ops.WHILE or node.type == ops.NET_OUTPUT


def _readers(graph: Graph, groups: dict[Port, int]) -> dict[int, set[int]]:
    """For each group of output ports, the nodes that read one of them."""
    found: dict[int, set[int]] = {}
    for position, node in enumerate(graph.nodes if groups else ()):
        for port in reads(node):
            if port in groups:
                found.setdefault(groups[port], set()).add(position)
    return found


def _events(graph: Graph) -> Iterator[Coupled]:
    by_event: dict[int | None, list[int]] = {}
    for position in topology(graph).of_type(("Send", "Recv")):
        by_event.setdefault(int_attr(graph.nodes[position].attrs, "event_id"), []).append(position)
    for event, members in by_event.items():
        if event is not None:
            what = f"the Send and Recv of event_id {event}"
            yield Coupled("event-parted", members[0], members, what, "No edge of the mapping stands for that event.")


def _quantised(graph: Graph) -> Iterator[Coupled]:
    edges, nodes = topology(graph), graph.nodes
    quantizers = edges.of_type(_QUANTIZE)
    # The two are neighbours in ONNX. On Ascend an integer op stands between them.
    last_before: dict[int, set[int]] = {quantize: {quantize} for quantize in quantizers}
    for quantize in quantizers:
        for consumer in edges.consumers[quantize]:
            if nodes[consumer].type not in _DEQUANTIZE:
                last_before.setdefault(consumer, set()).add(quantize)
    for position, own in last_before.items():
        if partners := {other for other in edges.consumers[position] if nodes[other].type in _DEQUANTIZE}:
            what, effect = "a Quantize and Dequantize pair", "A runtime can no longer fuse them."
            yield Coupled("quantize-parted", min(own), sorted(own | partners), what, effect)
