"""Colourings that need only the graph and its sizes. Each is made once, and so are its colours on the canvas."""

from collections import defaultdict
from functools import cache
from operator import attrgetter

from graphtools.drawing import NodeValues
from graphtools.memory import MemoryUse
from graphtools.memory.operations import node_macs
from graphtools.memory.shapes import Shapes
from graphtools.model import Descriptor, Graph, Node, Port, per_graph, topology
from graphtools.model.compiled import AI_CORE, AI_CPU, engine, is_dynamic, stream
from graphtools.model.formulas import sized
from graphtools.model.inferred import unless_default
from graphtools.model.values import Dim
from graphtools.slicing.weights import weight_bytes
from graphtools.vocabulary import ops
from graphtools.vocabulary.kinds import KINDS, kind_of

_NAME, _FORM = attrgetter("name"), attrgetter("dtype", "shape")
_UNKNOWN = "a weight, or unknown"


@per_graph
def op_kinds(graph: Graph) -> NodeValues:
    kind = cache(kind_of)
    found = {node.name: kind(node.type) for node in graph.nodes}
    return NodeValues("Op kind", found, categories=KINDS, missing="no operator")


def output_bytes(shapes: Shapes) -> NodeValues:
    """The size of a node's outputs together, if all have one.

    >>> from graphtools import load_sample
    >>> output_bytes(Shapes(load_sample("residual_network"))).by_node["image"]
    12288
    """
    totals: dict[str, float] = {}
    for forms, nodes in _by_outputs(shapes.graph).items():
        sizes = [sized(Descriptor(dtype=dtype, shape=shape), shapes.dims).nbytes for dtype, shape in forms]
        if sizes and None not in sizes:
            totals |= dict.fromkeys(map(_NAME, nodes), sum(filter(None, sizes)))
    for name in {port.node for port in shapes.measured}:
        sizes = [shapes.nbytes(Port(name, number)) for number in range(len(shapes.graph.node(name).outputs))]
        totals[name] = sum(filter(None, sizes))
    return NodeValues(_titled("Output", shapes), totals, "B", missing=_UNKNOWN)


def live_bytes(use: MemoryUse) -> NodeValues:
    """What is live while each operator runs."""
    nodes, places = use.graph.nodes, zip(use.order, use.live, strict=True)
    found = {nodes[own].name: live for block, live in places for own in block if nodes[own].type not in ops.COPYABLE}
    title = _titled("Live, at least," if use.is_lower_bound else "Live", use.shapes)
    return NodeValues(title, found, "B", missing="a weight")


def operations(shapes: Shapes) -> NodeValues:
    found = {node.name: count for node, count in zip(shapes.graph.nodes, node_macs(shapes), strict=True) if count}
    return NodeValues(_titled("Operations", shapes), found, "MAC", combine="sum", missing="none, or unknown")


def _titled(what: str, shapes: Shapes) -> str:
    at = ", ".join(f"{name} = {size}" for name, size in shapes.dims.items())
    return what + (f" at {at}" if at else "") + (", measured" if shapes.measured else "")


def _operators(graph: Graph) -> list[Node]:
    """Weights outnumber them, and would take over the scale and the collapsed name scopes."""
    return [node for node in graph.nodes if node.type not in ops.COPYABLE]


@per_graph
def _by_outputs(graph: Graph) -> dict[tuple[tuple[str | None, tuple[Dim, ...] | None], ...], list[Node]]:
    """The operators by the types and shapes of their outputs, of which even a large graph has few."""
    groups, has_defaults = defaultdict(list), not graph.traits.can_run
    for node in _operators(graph):
        outputs = [unless_default(graph, node, each) for each in node.outputs] if has_defaults else node.outputs
        groups[tuple(map(_FORM, outputs))].append(node)
    return groups


@per_graph
def weights(graph: Graph) -> NodeValues:
    """A weight counts once, so that the sum of a name scope is right: on its only reader, or else on itself."""
    totals: dict[str, float] = {}
    nodes, consumers = graph.nodes, topology(graph).consumers
    for node, size, readers in zip(nodes, weight_bytes(graph), consumers, strict=True):
        if size:
            name = nodes[readers[0]].name if node.type in ops.COPYABLE and len(set(readers)) == 1 else node.name
            totals[name] = totals.get(name, 0) + size
    return NodeValues("Weights", totals, "B", combine="sum", missing="none of its own")


@per_graph
def engines(graph: Graph) -> NodeValues:
    found = {} if graph.traits.can_run else {node.name: engine(node) for node in _operators(graph)}
    if not any(found.values()):
        return NodeValues("Engine", {}, missing="none: only a compiled graph has engines")
    return NodeValues("Engine", found, categories=(AI_CORE, AI_CPU), missing="none")


@per_graph
def streams(graph: Graph) -> NodeValues:
    numbers = () if graph.traits.can_run else ((node.name, stream(graph, node)) for node in _operators(graph))
    found = {name: f"stream {number}" for name, number in numbers if number is not None}
    return NodeValues("Stream", found, missing="none" if found else "none: only a compiled graph has streams")


@per_graph
def dynamic_shapes(graph: Graph) -> NodeValues:
    """A node with an output that nothing describes is not called static."""
    found: dict[str, str | None] = {}
    for forms, nodes in _by_outputs(graph).items():
        otherwise = "static" if forms and all(shape is not None for _, shape in forms) else None
        # An ONNX node has no marks and describes no inputs, so its outputs decide.
        for alike in [nodes] if graph.traits.can_run else ([node] for node in nodes):
            found |= dict.fromkeys(map(_NAME, alike), "dynamic" if is_dynamic(alike[0]) else otherwise)
    return NodeValues("Shape", found, categories=("static", "dynamic"), missing=_UNKNOWN)
