"""Types that the user states, where an unknown operator leaves them open."""

import re
from collections.abc import Mapping
from dataclasses import replace

from graphtools.errors import SliceError, did_you_mean
from graphtools.limits import MAX_DIMENSION
from graphtools.model import Descriptor, Dim, Graph, Port, topology
from graphtools.model.dtypes import BITS
from graphtools.model.inferred import produced_at
from graphtools.model.ports import disagreements, readers, tensor_name

_TYPE = re.compile(r"\s*(?P<dtype>\w+)\s*(?:\[(?P<dims>[^\]]*)\])?\s*")
_DTYPES = (*BITS, "string")


def parse_statement(text: str) -> tuple[str, str]:
    """The two sides of TENSOR=TYPE."""
    name, _, stated = text.rpartition("=")
    if not name.strip():
        raise SliceError(f"{text!r} is not TENSOR=TYPE, such as grid=float32[1,8].")
    return name.strip(), stated


def parse_type(text: str) -> Descriptor:
    """A type as graphtools prints one. `?` or -1 is an open size, and no brackets an unknown rank.

    >>> print(parse_type("float32[batch, 8, ?]"))
    float32[batch, 8, ?]
    """
    if not (found := _TYPE.fullmatch(text)):
        raise SliceError(f"{text!r} is not a type, such as float32[batch, 8].")
    if (dtype := found["dtype"].lower()) not in _DTYPES:
        raise SliceError(f"there is no dtype {found['dtype']!r}.{did_you_mean(dtype, _DTYPES)}")
    if (dims := found["dims"]) is None or dims.strip() == "*":
        return Descriptor(dtype=dtype)
    return Descriptor(dtype=dtype, shape=tuple(_dim(dim.strip()) for dim in dims.split(",")) if dims.strip() else ())


def _dim(text: str) -> Dim:
    if text in ("?", "-1"):
        return -1
    if text.isidentifier():
        return text
    if not re.fullmatch(r"[0-9]{1,18}", text) or int(text) > MAX_DIMENSION:
        raise SliceError(f"{text!r} is not a size. Give a whole number up to {MAX_DIMENSION:,}, a name, or ?.")
    return int(text)


def with_types(graph: Graph, types: Mapping[str, str]) -> Graph:
    """The graph with these types on its top-level tensors. Refused if one contradicts what the file says.

    >>> from graphtools import Node
    >>> print(with_types(Graph("g", (Node("y", "Custom"),)), {"y": "int8[4]"}).node("y").outputs[0])
    int8[4]
    """
    if not types:
        return graph
    ports, nodes = _ports_by_name(graph), list(graph.nodes)
    for name, text in types.items():
        if name not in ports:
            raise SliceError(f"the graph's top level has no tensor {name!r}.{did_you_mean(name, ports)}")
        port, stated = ports[name], parse_type(text)
        known = produced_at(graph, port)
        if disagreements(known, stated):
            raise SliceError(f"{name!r} is {known} by the file, so it cannot be {stated}.")
        shape = known.shape if stated.shape is None else stated.shape
        described = Descriptor(known.name, stated.dtype, shape, known.layout, known.attrs)
        maker = nodes[graph.positions[port.node]]
        outputs = [maker.output_desc(number) for number in range(max(len(maker.outputs), port.number + 1))]
        outputs[port.number] = described
        nodes[graph.positions[port.node]] = replace(maker, outputs=tuple(outputs))
        for position, number in ((graph.positions[node.name], number) for node, number in readers(graph, port)):
            if number < len(expected := list(nodes[position].input_descs)) and expected[number].shape is None:
                expected[number] = described
                nodes[position] = replace(nodes[position], input_descs=tuple(expected))
    return replace(graph, nodes=tuple(nodes))


def _ports_by_name(graph: Graph) -> dict[str, Port]:
    """A node's name stands for its first output, unless a tensor has that name."""
    counts = zip(graph.nodes, topology(graph).output_counts, strict=True)
    ports = [Port(node.name, number) for node, count in counts for number in range(count)]
    return {node.name: Port(node.name) for node in graph.nodes} | {tensor_name(graph, port): port for port in ports}
