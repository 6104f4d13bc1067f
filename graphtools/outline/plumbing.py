"""Tell the nodes that do a model's work from those that only serve them."""

from enum import IntEnum

from graphtools.model import Graph, per_graph, topology
from graphtools.vocabulary import carriers, ops
from graphtools.vocabulary.kinds import is_matrix

_BORDERS = ops.GRAPH_INPUTS | {ops.NET_OUTPUT, ops.INNER_DATA, ops.INNER_NET_OUTPUT}
LOOK_UPS = frozenset({"Gather", "GatherV2", "GatherV2D"})


class Role(IntEnum):
    WORK = 0
    BORDER = 1
    """An input or the outputs of the graph."""
    STORED = 2
    """A variable, a constant that waits for a control edge, or the wait for another stream's signal."""
    STATIC = 3
    """A constant, or arithmetic on shapes and constants alone."""
    ROUNDING = 4
    """One of a Quantize and Dequantize pair, which together only round a value."""
    SIGNAL = 5
    """It tells another stream of the device that a node has run."""


@per_graph
def roles(graph: Graph) -> list[Role]:
    """The role of each node. One that computes an output, or a value that nothing reads, is always work.

    >>> from graphtools import Node, Port
    >>> size, flat = Node("size", "Shape", (Port("x"),)), Node("flat", "Reshape", (Port("x"), Port("size")))
    >>> [role.name for role in roles(Graph("g", (Node("x", "Data"), size, flat)))]
    ['BORDER', 'STATIC', 'WORK']
    """
    nodes, edges = graph.nodes, topology(graph)
    found = [Role.WORK] * len(nodes)
    is_static = bytearray(len(nodes))
    never = {op_type for op_type in edges.by_type if is_matrix(op_type) or _is_random(op_type)}
    for position in edges.order:
        node, producers = nodes[position], edges.producers[position]
        if node.type in _BORDERS:
            found[position] = Role.BORDER
        elif not edges.consumers[position]:
            continue
        elif node.type in ops.COPYABLE:
            is_static[position] = node.type in ops.CONSTANTS and not producers
            found[position] = Role.STATIC if is_static[position] else Role.STORED
        elif node.type in ops.SHAPE_READERS or all(map(is_static.__getitem__, producers)):
            is_plain = producers and not (node.control_inputs or node.subgraphs or node.type in never)
            if is_plain and not is_embedding(graph, position):
                is_static[position], found[position] = 1, Role.STATIC
    for exit_node in edges.of_type([ops.NET_OUTPUT, ops.INNER_NET_OUTPUT]):
        for position in edges.producers[exit_node]:
            if is_static[position] and nodes[position].type not in ops.CONSTANTS:
                found[position] = Role.WORK
    for position in edges.of_type(["Send", "Recv"]):
        if not any(nodes[position].inputs):
            if edges.consumers[position] and not edges.producers[position]:
                found[position] = Role.STORED
            elif edges.producers[position] and not edges.consumers[position]:
                found[position] = Role.SIGNAL
    for position in edges.of_type(["QuantizeLinear"]):
        readers = edges.consumers[position]
        if found[position] == Role.WORK and readers and edges.producers[position]:
            is_pair = all(nodes[each].type in carriers.DEQUANTISE and edges.consumers[each] for each in readers)
            scales = (producer for each in (position, *readers) for producer in edges.producers[each][1:])
            if is_pair and all(map(is_static.__getitem__, scales)):
                for each in (position, *readers):
                    found[each] = Role.ROUNDING
    return found


def _is_random(op_type: str) -> bool:
    return "Random" in op_type or op_type in ("Bernoulli", "Multinomial", "TruncatedNormal", "Dropout")


def is_embedding(graph: Graph, position: int) -> bool:
    """Whether a node looks rows up in a weight. That is part of the model, even where it depends on a length alone."""
    nodes, producers = graph.nodes, topology(graph).producers
    if nodes[position].type not in LOOK_UPS or not producers[position]:
        return False
    table = producers[position][0]
    if nodes[table].type in carriers.CARRIERS and producers[table]:
        table = producers[table][0]
    return nodes[table].type == "Const" and len(nodes[table].output_desc(0).shape or ()) > 1
