"""The structure of a pipeline: its inputs, its outputs, and what survives GE's pruning."""

from graphtools.dataflow.attributes import IS_DATAFLOW
from graphtools.model import Descriptor, Graph, Node, per_graph, topology
from graphtools.model.arguments import checks_graphs
from graphtools.model.values import BLANK
from graphtools.vocabulary import ops

FLOW_NODE = "FlowNode"
FLOW_FUNC = "FlowFunc"


@checks_graphs
def is_dataflow(graph: Graph) -> bool:
    """Whether the graph holds a FlowNode, or says that it is a pipeline.

    >>> is_dataflow(Graph("g", (Node("x", "Data"),)))
    False
    """
    return FLOW_NODE in topology(graph).by_type or IS_DATAFLOW.read(graph.attrs)


def graph_inputs(graph: Graph) -> list[str]:
    return [graph.nodes[position].name for position in topology(graph).of_type(ops.GRAPH_INPUTS)]


def flow_nodes(graph: Graph) -> list[Node]:
    return [graph.nodes[position] for position in topology(graph).of_type([FLOW_NODE])]


@per_graph
def survivors(graph: Graph) -> bytearray:
    """A flag per node: 1 if it reaches an output, or if the graph has none."""
    edges = topology(graph)
    outputs = [position for position in edges.of_type([ops.NET_OUTPUT]) if edges.producers[position]]
    # Until GE has added a NetOutput, a dump lists the outputs beside the nodes.
    listed = graph.extras.get("ge.output")
    names = (str(port).rpartition(":")[0] for port in listed) if isinstance(listed, list) else ()
    outputs += [graph.positions[name] for name in names if name in graph.positions]
    return edges.ancestors(outputs) if outputs else bytearray(b"\1" * len(graph.nodes))


def input_count(node: Node) -> int:
    return max(len(node.inputs), len(node.input_descs))


def producer_of(graph: Graph, node: Node, number: int) -> Node | None:
    source = node.inputs[number] if number < len(node.inputs) else None
    return graph.node(source.node) if source and source.node in graph.positions else None


def sent_descriptor(graph: Graph, node: Node, number: int) -> Descriptor:
    """What the producer of an input says that it sends."""
    producer = producer_of(graph, node, number)
    source = node.inputs[number] if producer else None
    return producer.output_desc(source.number) if producer and source else BLANK
