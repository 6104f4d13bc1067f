"""Take out of a hybrid the conversions that undo each other."""

from collections.abc import Callable, Container
from dataclasses import replace

from graphtools.model import Graph, Node, Port, reads, topology
from graphtools.model.topology import rebind
from graphtools.slicing.node_sets import needed
from graphtools.vocabulary import ops

_FLOAT32, _HALVES = 1, (10, 16)


def without_round_trips(hybrid: Graph, own: Container[str]) -> Graph:
    """With no Cast to 16 bits that is cast straight back, and no integers that are dequantised to be quantised again.

    The nodes named in `own` are the model's, and may be meant to round.
    """

    def maker(port: Port | None) -> Node | None:
        return hybrid.node(port.node) if port and port.node not in own else None

    def source(reader: Node, port: Port) -> Port | None:
        node = maker(port)
        if node and node.type == reader.type == "Cast" and reader.name not in own:
            return node.inputs[0] if node.attrs.get("to") in _HALVES and reader.attrs.get("to") == _FLOAT32 else None
        if node and node.type == "QuantizeLinear" and (before := maker(node.inputs[0])):
            is_undone = before.type == "DequantizeLinear" and before.inputs[1:] == node.inputs[1:]
            return before.inputs[0] if is_undone and reader.type != ops.NET_OUTPUT else None
        return None

    return _reading(hybrid, source)


def without_idle_casts(hybrid: Graph, own: Container[str]) -> Graph:
    """With no Cast from float32 to float32. This infers types, so it is for the one hybrid that is written."""

    def source(reader: Node, port: Port) -> Port | None:
        node = hybrid.node(port.node)
        if node.type != "Cast" or node.name in own or node.attrs.get("to") != _FLOAT32 or not (given := node.inputs[0]):
            return None
        is_idle = hybrid.node(given.node).output_desc(given.number).dtype == "float32"
        return given if is_idle and reader.type != ops.NET_OUTPUT else None

    return _reading(hybrid, source)


def _reading(graph: Graph, source: Callable[[Node, Port], Port | None]) -> Graph:
    """The graph with some reads moved to other ports, and without the nodes that nothing needs any more."""
    nodes = []
    for node in graph.nodes:
        moved = {number: new for number, port in enumerate(reads(node)) if port and (new := source(node, port))}
        nodes.append(rebind(node, moved) if moved else node)
    rewired = replace(graph, nodes=tuple(nodes), rewired=True)
    border = [Port(nodes[position].name) for position in topology(rewired).of_type([ops.DATA, ops.NET_OUTPUT])]
    return replace(rewired, nodes=tuple(nodes[position] for position in sorted(needed(rewired, border, ()))))
