"""Warnings for a legal cut that may still surprise.

What could be parted is found once per graph, so that judging one cut is quick.
"""

from collections.abc import Iterator
from typing import NamedTuple

from graphtools.errors import listing
from graphtools.model import Finding, Graph, Node, ops, per_graph, reads, topology
from graphtools.model.ports import disagreements, input_names, output_names, tensor_name
from graphtools.model.values import int_attr
from graphtools.slicing.regions import region_warnings
from graphtools.slicing.stages import Boundary
from graphtools.symbols import find_symbols
from graphtools.symbols.memory_rules import REFERENCED_VARIABLE

_QUANTIZE = frozenset({"Quantize", "QuantizeV2", "QuantizeLinear", "DynamicQuantizeLinear", "AscendQuant"})
_DEQUANTIZE = frozenset({"Dequantize", "DequantizeLinear", "AscendDequant", "AscendAntiQuant"})
_WRITER_PREFIXES = ("Assign", "Apply", "SparseApply", "Scatter", "ResourceApply", "ResourceScatter")
_OPTIMISER_STATE = frozenset({"var", "accum", "accum_update", "linear", "m", "v", "mg", "mom", "ms"})


class Bond(NamedTuple):
    """Nodes that belong together. `message` has a `{}` for the sliced ones, then one for the remaining."""

    rule: str
    subject: int
    members: tuple[int, ...]
    message: str


def cut_warnings(graph: Graph, chosen: bytes, boundary: Boundary) -> Iterator[Finding]:
    for bond in _bonds(graph):
        if len({chosen[member] for member in bond.members}) == 2:
            sliced, remaining = (
                listing(graph.nodes[member].name for member in bond.members if chosen[member] == side)
                for side in (1, 0)
            )
            subject = graph.nodes[bond.subject].name
            yield Finding(bond.rule, "warning", subject, bond.message.format(sliced, remaining, subject=subject))
    yield from region_warnings(graph, boundary)
    yield from _descriptor_warnings(graph, boundary)


def _descriptor_warnings(graph: Graph, boundary: Boundary) -> Iterator[Finding]:
    for source, consumers in boundary.feeds if boundary.produced else ():
        produced, tensor = boundary.produced[source], tensor_name(graph, source)
        for consumer in consumers:
            expected = graph.node(consumer.node).input_desc(consumer.number)
            if differing := disagreements(produced, expected):
                message = (
                    f"The two sides of {tensor!r} disagree on {' and '.join(differing)}: {source.node!r} gives"
                    f" {produced}, input {consumer.number} of {consumer.node!r} expects {expected}."
                )
                yield Finding("descriptor-mismatch", "warning", source.node, message)
        is_container = "(" in (produced.dtype or "")  # such as ONNX's sequence(float32), which has no rank
        if produced.shape is None and boundary.consumed[source].shape is None and not is_container:
            message = f"The rank of {tensor!r}, which {source.node!r} sends across the cut, is unknown."
            yield Finding("unknown-rank", "warning", source.node, message)


@per_graph
def _bonds(graph: Graph) -> list[Bond]:
    return [*_variables(graph), *_buffers(graph), *_events(graph), *_quantised(graph)]


def _variables(graph: Graph) -> Iterator[Bond]:
    edges, nodes = topology(graph), graph.nodes
    variables = edges.of_type(ops.VARIABLES | {"RefData", "VarHandleOp"})
    named_writers: dict[object, list[int]] = {}
    for position, node in enumerate(nodes if variables else ()):
        for attrs in (node.attrs, *(output.attrs for output in node.outputs)):
            if isinstance(name := attrs.get(REFERENCED_VARIABLE), str):
                named_writers.setdefault(name, []).append(position)
    ports_read: dict[int, dict[int, list[int]]] = {variable: {} for variable in variables}
    for consumer in sorted({consumer for variable in variables for consumer in edges.consumers[variable]}):
        for number, port in enumerate(reads(nodes[consumer])):
            if port and (producer := graph.positions.get(port.node)) in ports_read:
                ports_read[producer].setdefault(consumer, []).append(number)
    for variable, users in ports_read.items():
        writers = named_writers.get(nodes[variable].name, []) + [
            user for user, numbers in users.items() if _writes(nodes[user], numbers)
        ]
        if writers:
            written_by = listing(dict.fromkeys(nodes[writer].name for writer in writers))
            message = (
                f"Variable {{subject!r}} is written by {written_by.replace('{', '{{').replace('}', '}}')} and used"
                " in both halves: {} in the sliced graph, {} in the remaining one. Each has its own copy."
            )
            yield Bond("variable-parted", variable, tuple(sorted({*writers, *users})), message)


def _writes(node: Node, ports: list[int]) -> bool:
    is_update = node.type.startswith(_WRITER_PREFIXES)
    if not is_update and not node.attrs.get("reference"):
        return False
    names, written = (
        input_names(node),
        {*output_names(node).values(), *(_OPTIMISER_STATE if is_update else ())},
    )
    return any((is_update and port == 0) or names.get(port) in written for port in ports)


def _buffers(graph: Graph) -> Iterator[Bond]:
    if graph.format == "onnx":  # ONNX values never alias
        return
    symbols, edges = find_symbols(graph, "memory", strict=False), topology(graph)
    ids = symbols.ids
    for outputs in symbols.joined_outputs:
        owners, ports = set(), set()
        for output in outputs:
            lineage = ids.scope_of[output.node_id].lineage
            if lineage[0].graph is graph and len(lineage) == 1 and ids.node(output.node_id).type != ops.NET_OUTPUT:
                owners.add(ids.position_of[output.node_id])
                ports.add((ids.node(output.node_id).name, output.port))
        if len(owners) > 1:
            consumers = {consumer for owner in owners for consumer in edges.consumers[owner]}
            readers = {c for c in consumers if not ports.isdisjoint(reads(graph.nodes[c]))}
            message = "The cut parts a shared buffer: {} in the sliced graph, {} in the remaining one."
            yield Bond("buffer-parted", min(owners), tuple(sorted(owners | readers)), message)


def _events(graph: Graph) -> Iterator[Bond]:
    by_event: dict[int | None, list[int]] = {}
    for position in topology(graph).of_type(("Send", "Recv")):
        by_event.setdefault(int_attr(graph.nodes[position].attrs, "event_id"), []).append(position)
    for event, members in by_event.items():
        if event is not None:
            message = (
                f"The cut parts the Send and Recv of event_id {event}:"
                " {} is in the sliced graph, {} in the remaining one."
            )
            yield Bond("event-parted", members[0], tuple(members), message)


def _quantised(graph: Graph) -> Iterator[Bond]:
    edges, nodes = topology(graph), graph.nodes
    for quantize in edges.of_type(_QUANTIZE):
        # On Ascend the integer op stands between the two.
        direct = edges.consumers[quantize]
        beyond = (far for near in direct if nodes[near].type not in _DEQUANTIZE for far in edges.consumers[near])
        if partners := sorted({other for other in (*direct, *beyond) if nodes[other].type in _DEQUANTIZE}):
            message = (
                "The cut parts a Quantize and Dequantize pair: {} in the sliced graph, {} in the remaining one."
                " A runtime can no longer fuse them."
            )
            yield Bond("quantize-parted", quantize, (quantize, *partners), message)
