"""The part of a graph that comes before the nodes that do not convert."""

from graphtools.errors import SliceError
from graphtools.model import find_scope, topology
from graphtools.opmap.report import NodeReport, OpMapping
from graphtools.slicing import Slice, slice_graph
from graphtools.vocabulary import ops


def cut_before_failures(mapping: OpMapping) -> Slice:
    """The cut whose sliced half has every operator that converts and depends on none that does not."""
    graph, edges = mapping.source, topology(mapping.source)
    failed = (graph.positions[_root_name(mapping, each)] for each in mapping.nodes if each.severity == "error")
    is_blocked = edges.descendants(failed)
    sources_and_ends = {*ops.GRAPH_INPUTS, *ops.COPYABLE, ops.NET_OUTPUT}
    operators = [n for n, node in enumerate(graph.nodes) if not is_blocked[n] and node.type not in sources_and_ends]
    if not operators:
        raise SliceError("No operator comes before those that do not convert, so there is no half to map.")
    names = [node.name for node, is_in in zip(graph.nodes, edges.ancestors(operators), strict=True) if is_in]
    return slice_graph(graph, names, exact=True)


def _root_name(mapping: OpMapping, report: NodeReport) -> str:
    """The node itself, or the node of the root in whose subgraphs it lies."""
    owners = [scope.owner for scope in find_scope(mapping.source, report.subgraph).lineage if scope.owner]
    return (owners[0] if owners else report.source).name
