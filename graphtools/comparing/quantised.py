"""See a quantised model's tensors as the real numbers that they stand for."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy

from graphtools.comparing.tolerance import weight_array
from graphtools.model import Descriptor, Graph, Node, Port, reads, topology
from graphtools.model.names import NameAllocator
from graphtools.model.ports import readers, tensor_name
from graphtools.model.topology import rebind
from graphtools.vocabulary.quantised import INTEGER_OPS, MOVES_VALUES, RESULT_SCALES

_DEQUANTISE, _QUANTISE = "DequantizeLinear", "QuantizeLinear"
_MOST_MOVES = 16


def _operands(node: Node) -> list[int]:
    chosen = INTEGER_OPS[node.type][1]
    numbers = range(len(node.inputs))
    return list(numbers[chosen]) if isinstance(chosen, slice) else [number for number in chosen if number in numbers]


def as_float_operators(graph: Graph) -> Graph:
    """For matching only: each integer operator as the plain one, without its scales and zero points."""
    if not topology(graph).of_type(INTEGER_OPS):
        return graph
    nodes = (
        replace(node, type=INTEGER_OPS[node.type][0], inputs=tuple(node.inputs[n] for n in _operands(node)))
        if node.type in INTEGER_OPS
        else node
        for node in graph.nodes
    )
    return replace(graph, nodes=tuple(nodes))


def past_quantiser(graph: Graph, port: Port) -> Port:
    """The dequantised tensor that all readers get in place of this one, or else the port itself.

    So a node answers for the quantiser behind it, and a Relu that was folded into that quantiser has acted.
    """
    for kind in (_QUANTISE, _DEQUANTISE):
        taking = readers(graph, port)
        if len(taking) == 1 and taking[0][0].type == kind and not taking[0][1]:
            port = Port(taking[0][0].name)
    return port


def quantised_source(graph: Graph, port: Port) -> Port | None:
    """For the end of a Quantize and Dequantize pair, the integer tensor between the two."""
    node = graph.node(port.node)
    source = node.inputs[0] if node.type == _DEQUANTISE else None
    return source if source and graph.node(source.node).type == _QUANTISE else None


def scale_of(graph: Graph, port: Port) -> tuple[Port | None, ...] | None:
    """The scale and zero point with which this tensor is made, or else read; None if it is not quantised."""
    maker = graph.node(port.node)
    for _ in range(_MOST_MOVES):
        if maker.type in MOVES_VALUES and (source := maker.inputs[0]) and source.node in graph.positions:
            maker = graph.node(source.node)
    first = 1 if maker.type == _QUANTISE else RESULT_SCALES.get(maker.type)
    if (
        first is not None
        and len(own := maker.inputs[first : first + 2]) == 2
        and all(own)
        and _is_one_number(graph, own[0])
    ):
        return own
    queue = [port]
    for each in queue:
        for reader, number in readers(graph, each):
            is_operand = reader.type in INTEGER_OPS and number in _operands(reader) and number + 2 < len(reader.inputs)
            if is_operand or (reader.type == _DEQUANTISE and number == 0):
                return reader.inputs[number + 1 : number + 3]
            if reader.type in MOVES_VALUES and number == 0 and len(queue) < _MOST_MOVES:
                queue.append(Port(reader.name))
    return None


def _is_one_number(graph: Graph, port: Port | None) -> bool:
    return (value := _constant(graph, port)) is not None and value.size == 1


def with_real_values(graph: Graph, ports: Iterable[Port]) -> tuple[Graph, dict[Port, Port]]:
    """The graph with each of these quantised tensors dequantised and quantised again, which changes no value.

    Also gives the real tensor for each. That can be compared, and a model's value can be put in its place.
    """
    names = NameAllocator(graph.positions)
    real, again = {}, {}
    added: dict[str, list[Node]] = {}
    for port in ports:
        scale, stem = scale_of(graph, port) or (), tensor_name(graph, port)
        first, second = names.take(f"{stem}/real"), names.take(f"{stem}/quantised again")
        real[port], again[port] = Port(first), Port(second)
        added.setdefault(port.node, []).extend(
            [
                Node(first, _DEQUANTISE, (port, *scale), outputs=(Descriptor(first, "float32"),)),
                Node(second, _QUANTISE, (real[port], *scale), outputs=(Descriptor(second),)),
            ]
        )
    if not real:
        return graph, {}

    def rewired() -> Iterator[Node]:
        for node in graph.nodes:
            moved = {number: again[port] for number, port in enumerate(reads(node)) if port in again}
            yield rebind(node, moved) if moved else node
            yield from added.get(node.name, ())

    return replace(graph, nodes=tuple(rewired()), rewired=True), real


def grid_of(graph: Graph, port: Port, *, as_read: bool = False) -> tuple[float, float, float] | None:
    """The least and the greatest value that a tensor can have after, or can bring to, a quantiser, and the step.

    With `as_read` only a quantiser after it counts: a value that is put in the tensor's place meets no other.
    """
    producer = graph.node(port.node)
    after = (node for node, number in readers(graph, port) if node.type == _QUANTISE and number == 0)
    node = producer if producer.type == _DEQUANTISE and not as_read else next(after, None)
    if node is None or len(node.inputs) < 3:
        return None
    scale, zero = (_constant(graph, each) for each in node.inputs[1:3])
    if scale is None or zero is None or scale.size != 1 or zero.dtype.kind not in "iu":
        return None
    step, limits = float(scale.item()), numpy.iinfo(zero.dtype)
    return (limits.min - zero.item()) * step, (limits.max - zero.item()) * step, step


def _constant(graph: Graph, port: Port | None) -> Any:
    return weight_array(graph.node(port.node).attrs.get("value")) if port and port.node in graph.positions else None
