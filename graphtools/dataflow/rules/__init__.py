"""The rules of dataflow graphs, each giving findings."""

from collections.abc import Iterator

from graphtools.dataflow.pipeline import FLOW_FUNC, FLOW_NODE, is_dataflow, survivors
from graphtools.dataflow.rules.batches import batch_node_findings, input_findings
from graphtools.dataflow.rules.functions import flow_func_findings
from graphtools.dataflow.rules.graphs import balance_findings, graph_findings, neighbour_findings, structure_findings
from graphtools.dataflow.rules.points import point_findings
from graphtools.dataflow.rules.values import Place, value_findings
from graphtools.model import Finding, Node, Scope


def scope_findings(scope: Scope) -> Iterator[Finding]:
    graph = scope.graph
    yield from graph_findings(graph)
    if is_dataflow(graph):
        yield from structure_findings(scope)
    invoke_keys: dict[str, str] = {}
    for node, survives in zip(graph.nodes, survivors(graph), strict=True):
        if node.type in (FLOW_NODE, FLOW_FUNC):
            yield from _attribute_findings(node)
        if node.type == FLOW_FUNC:
            yield from flow_func_findings(node)
        elif node.type == FLOW_NODE:
            yield from input_findings(graph, node)
            # GE prunes before it looks at the rest.
            if survives:
                yield from batch_node_findings(graph, node)
                yield from point_findings(graph, node, invoke_keys)
                yield from neighbour_findings(graph, node)


def _attribute_findings(node: Node) -> Iterator[Finding]:
    yield from value_findings(node.attrs, "FlowNode" if node.type == FLOW_NODE else "FlowFunc", Place.of(node))
    yield from balance_findings(node)
    for number, descriptor in enumerate(node.outputs):
        yield from value_findings(descriptor.attrs, "none", Place(f"Output {number} of {node.name!r}", node.name))
