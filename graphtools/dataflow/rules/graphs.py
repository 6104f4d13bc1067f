"""The rules of a pipeline as a whole: its attributes, its kinds of node, pruning and balance."""

from collections.abc import Iterator

from graphtools.dataflow import attributes as table
from graphtools.dataflow.batching import awaits_expansion, batch_node_name
from graphtools.dataflow.pipeline import FLOW_NODE, is_dataflow, producer_of, survivors
from graphtools.dataflow.rules.functions import streams
from graphtools.dataflow.rules.values import GRAPH, Place, value_findings
from graphtools.dataflow.settings import read_batching
from graphtools.errors import listing
from graphtools.model import Finding, Graph, Node, Port, Scope
from graphtools.vocabulary import ops

MAX_DEPTH = 4

_ALLOWED_TYPES = ops.GRAPH_INPUTS | {FLOW_NODE, ops.NET_OUTPUT}


def graph_findings(graph: Graph) -> Iterator[Finding]:
    attrs = graph.attrs
    yield from value_findings(attrs, "graph", GRAPH)
    if table.ALIGN_CACHE.name in attrs and table.ALIGN_TIMEOUT.name not in attrs:
        cause = f"has {table.ALIGN_CACHE.name} but no {table.ALIGN_TIMEOUT.name}: it compiles, then fails to deploy."
        yield GRAPH.finding("align-timeout", cause)
    if table.EXCEPTION_CATCH.read(attrs) and table.ALIGN_CACHE.read(attrs) <= 0:
        yield GRAPH.finding("exception-catch", f"catches exceptions, which needs {table.ALIGN_CACHE.name} above 0.")
    if attrs.get(table.N_MAPPING.name) is False and (reason := n_mapping_reason(graph)):
        cause = f"has {table.N_MAPPING.name} = false, but GE turns it on because of {reason}."
        yield GRAPH.finding("n-mapping-forced", cause, "note")


def n_mapping_reason(graph: Graph) -> str | None:
    """Why GE takes the graph for n-mapping whatever it says."""
    if table.EXCEPTION_CATCH.read(graph.attrs):
        return "exception catching"
    for node, survives in zip(graph.nodes, survivors(graph), strict=True):
        if survives and node.type == FLOW_NODE and any(read_batching(each.attrs) for each in node.input_descs):
            return f"the batching on {node.name!r}"
        if survives and any(map(streams, (node, *(inner for child in node.subgraphs for inner in child.nodes)))):
            return f"the stream input of {node.name!r}"
    return None


def structure_findings(scope: Scope) -> Iterator[Finding]:
    graph = scope.graph
    if not table.IS_DATAFLOW.read(graph.attrs):
        cause = f"holds FlowNodes, but GE compiles it as a pipeline only if {table.IS_DATAFLOW.name} is true."
        yield GRAPH.finding("dataflow-flag", cause, "note")
    if scope.owner and (depth := sum(is_dataflow(outer.graph) for outer in scope.lineage)) > MAX_DEPTH:
        cause = f"{graph.name!r}, in {scope.owner.name!r}, is a pipeline at depth {depth}. GE allows {MAX_DEPTH}."
        yield GRAPH.finding("dataflow-depth", cause)
    for node, survives in zip(graph.nodes, survivors(graph), strict=True):
        place = Place.of(node)
        if node.type in ops.GRAPH_INPUTS and not survives:
            yield place.finding("dataflow-pruned", "reaches no output, so what is fed to it goes nowhere.", "note")
        elif not survives and node.type != ops.NET_OUTPUT:
            yield place.finding("dataflow-pruned", "reaches no output, so GE removes it.", "warning")
        elif node.type not in _ALLOWED_TYPES:
            cause = f"is a {node.type!r}, and a pipeline holds only Data, FlowNode and NetOutput."
            yield place.finding("dataflow-node-type", f"{cause} Move it into a graph process point.")


def balance_findings(node: Node) -> Iterator[Finding]:
    if table.SCATTER.read(node.attrs) and table.GATHER.read(node.attrs):
        yield Place.of(node).finding("balance-both", "is marked both scatter and gather. Keep one.")


def neighbour_findings(graph: Graph, node: Node) -> Iterator[Finding]:
    """GE looks after it has put the batch nodes in, and only for a mark's presence."""
    marked: dict[str, int] = {}
    unmarked: dict[str, int] = {}
    for number in range(len(node.inputs)):
        producer, batching = producer_of(graph, node, number), read_batching(node.input_desc(number).attrs)
        if batching and awaits_expansion(graph, node, number):
            unmarked[batch_node_name(Port(node.name, number), type(batching))] = number
        elif producer:
            is_marked = table.SCATTER.name in producer.attrs or table.GATHER.name in producer.attrs
            (marked if is_marked else unmarked).setdefault(producer.name, number)
    if marked and unmarked:
        cause = (
            f"has producers with a balance mark ({listing(marked)}) and without ({listing(unmarked)})."
            " Mark all or none; a false mark counts as one, and a batch node has none."
        )
        yield Place.of(node)._replace(port=min(unmarked.values())).finding("balance-neighbours", cause)
