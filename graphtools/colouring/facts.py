"""Colourings that need nothing but the graph. Each is made once, so the canvas works its colours out once too."""

from collections.abc import Mapping
from functools import cache

from graphtools.drawing import NodeValues
from graphtools.model import Descriptor, Graph, Node, per_graph, topology
from graphtools.model.compiled import AI_CORE, AI_CPU, engine, is_dynamic, stream
from graphtools.model.formulas import sized
from graphtools.model.inferred import unless_default
from graphtools.model.values import Dim
from graphtools.slicing.weights import weight_bytes
from graphtools.vocabulary import ops
from graphtools.vocabulary.kinds import KINDS, kind_of


@per_graph
def op_kinds(graph: Graph) -> NodeValues:
    kind = cache(kind_of)
    found = {node.name: kind(node.type) for node in graph.nodes}
    return NodeValues("Op kind", found, categories=KINDS, missing="no operator")


def output_bytes(graph: Graph, dims: Mapping[str, int]) -> NodeValues:
    """The size of a node's outputs together, if these sizes of the symbolic dimensions settle them all.

    >>> from graphtools import load_sample
    >>> output_bytes(load_sample("residual_network"), {}).by_node["image"]
    12288
    """

    @cache
    def size(dtype: str | None, shape: tuple[Dim, ...] | None) -> int | None:
        return sized(Descriptor(dtype=dtype, shape=shape), dims).nbytes

    totals: dict[str, float | None] = {}
    for node in graph.nodes:
        sizes = [size(each.dtype, each.shape) for each in _outputs(graph, node)]
        if sizes and None not in sizes:
            totals[node.name] = sum(filter(None, sizes))
    title = "Output" + " at " * bool(dims) + ", ".join(f"{name} = {size}" for name, size in dims.items())
    return NodeValues(title, totals, "B", missing="unknown")


def _outputs(graph: Graph, node: Node) -> list[Descriptor]:
    return [unless_default(graph, node, each) for each in node.outputs]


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
    found = {} if graph.traits.can_run else {node.name: engine(node) for node in graph.nodes}
    usual = (AI_CORE, AI_CPU) if any(found.values()) else ()
    return NodeValues("Engine", found, categories=usual, missing="none: only a compiled graph has engines")


@per_graph
def streams(graph: Graph) -> NodeValues:
    numbers = () if graph.traits.can_run else ((node.name, stream(graph, node)) for node in graph.nodes)
    found = {name: f"stream {number}" for name, number in numbers if number is not None}
    return NodeValues("Stream", found, missing="none" if found else "none: only a compiled graph has streams")


@per_graph
def dynamic_shapes(graph: Graph) -> NodeValues:
    """A node with an output that nothing describes is not called static."""
    found: dict[str, str] = {}
    for node in graph.nodes:
        if is_dynamic(node):
            found[node.name] = "dynamic"
        elif (outputs := _outputs(graph, node)) and all(each.shape is not None for each in outputs):
            found[node.name] = "static"
    return NodeValues("Shape", found, categories=("static", "dynamic"), missing="unknown")
