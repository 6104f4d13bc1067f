"""Names of ports and tensors, and the comparison of descriptors across an edge."""

from collections.abc import Mapping, Sequence

from graphtools.model.graph import Graph, Node, Port, per_graph
from graphtools.model.topology import reads, topology
from graphtools.model.values import Descriptor, LazyDescriptors, int_attr
from graphtools.vocabulary import ops

BUILT_TENSORS = "atb.tensors"
"""In the extras of a graph from ATB or the builder: the names of its tensors and views."""
VIEW_OF = "_view_of"
"""On an input descriptor: the consumer reads a reshaped view, so the shape differs on purpose."""


def input_names(node: Node) -> dict[int, str]:
    """The name of each input port that has one."""
    described = {number: desc.name for number, desc in enumerate(node.input_descs) if desc.name}
    return described | _listed_names(node, "_input_name_idx") | _listed_names(node, "_input_name")


def output_names(node: Node) -> dict[int, str]:
    """The name of each output port that has one."""
    described = {number: name for number, name in enumerate(tensor_names(node)) if name}
    return described | _listed_names(node, "_output_name")


def _listed_names(node: Node, prefix: str) -> dict[int, str]:
    names, numbers = node.attrs.get(f"{prefix}_key"), node.attrs.get(f"{prefix}_value")
    if not isinstance(names, list) or not isinstance(numbers, list):
        return {}
    pairs = zip(numbers, names, strict=False)
    return {number: name for number, name in pairs if isinstance(number, int) and isinstance(name, str)}


def tensor_names(node: Node) -> Sequence[str]:
    """The name in each output's descriptor, which may be empty."""
    outputs = node.outputs
    return outputs.names if isinstance(outputs, LazyDescriptors) else [descriptor.name for descriptor in outputs]


def tensor_name(graph: Graph, port: Port) -> str:
    """What users call the value at an output port: its own name in ONNX, `node:port` elsewhere."""
    names = tensor_names(graph.node(port.node)) if graph.traits.names_tensors else ()
    return (names[port.number] if port.number < len(names) else "") or str(port)


@per_graph
def graph_inputs(graph: Graph) -> Mapping[str, Node]:
    """The graph's Data nodes in the order of their indexes, by the name of the tensor that each gives.

    >>> list(graph_inputs(Graph("g", (Node("b", "Data", attrs={"index": 1}), Node("a", "Data", attrs={"index": 0})))))
    ['a:0', 'b:0']
    """
    nodes = [graph.nodes[position] for position in topology(graph).of_type([ops.DATA])]
    nodes.sort(key=lambda node: int_attr(node.attrs, "index") or 0)
    return {tensor_name(graph, Port(node.name)): node for node in nodes}


def readers(graph: Graph, output: Port) -> Sequence[tuple[Node, int]]:
    """Each node that reads an output, with the place in its `reads` at which it does.

    >>> graph = Graph("g", (Node("x", "Data"), Node("y", "Add", (Port("x"), Port("x")))))
    >>> [(node.name, number) for node, number in readers(graph, Port("x"))]
    [('y', 0), ('y', 1)]
    """
    return _readers(graph).get(output, ())


@per_graph
def _readers(graph: Graph) -> dict[Port, list[tuple[Node, int]]]:
    found: dict[Port, list[tuple[Node, int]]] = {}
    for node in graph.nodes:
        for number, port in enumerate(reads(node)):
            if port:
                found.setdefault(port, []).append((node, number))
    return found


def listed_outputs(graph: Graph) -> tuple[Port, ...]:
    """The outputs of a GE graph that has no NetOutput yet, and names them in its `output` list instead.

    >>> listed_outputs(Graph("g", (Node("x", "Data"),), extras={"ge.output": ["x:0"]}))
    (Port(node='x', number=0),)
    """
    listed = graph.extras.get("ge.output")
    if not isinstance(listed, list) or topology(graph).of_type([ops.NET_OUTPUT, ops.INNER_NET_OUTPUT]):
        return ()
    entries = (str(entry).rpartition(":") for entry in listed)
    return tuple(Port(name, int(number)) for name, _, number in entries if name and number.isdecimal())


def disagreements(produced: Descriptor, consumed: Descriptor) -> list[str]:
    """Which of dtype, shape and layout contradict each other. What is unknown agrees with anything."""
    differing = []
    if produced.dtype and consumed.dtype and produced.dtype != consumed.dtype:
        differing.append("dtype")
    if _shapes_differ(produced, consumed) and VIEW_OF not in consumed.attrs:
        differing.append("shape")
    # ND means "any layout".
    if len({produced.layout, consumed.layout} - {None, "ND", "FORMAT_RESERVED", "RESERVED"}) == 2:
        differing.append("layout")
    return differing


def _shapes_differ(one: Descriptor, other: Descriptor) -> bool:
    if one.shape is None or other.shape is None:
        return False
    return len(one.shape) != len(other.shape) or any(
        isinstance(a, int) and isinstance(b, int) and a != b and min(a, b) >= 0
        for a, b in zip(one.shape, other.shape, strict=True)
    )
