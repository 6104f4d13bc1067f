"""The dataflow part of `check_graph`."""

from dataclasses import replace

from graphtools.dataflow.attributes import PREFIXES
from graphtools.dataflow.pipeline import FLOW_FUNC, is_dataflow
from graphtools.model import Finding, Graph, scopes, topology


def dataflow_findings(graph: Graph) -> list[Finding]:
    """What GE would refuse, or quietly ignore, in the pipelines of a graph and its subgraphs."""
    concerned = [scope for scope in scopes(graph) if _is_concerned(scope.graph)]
    if not concerned:
        return []
    from graphtools.dataflow.rules import scope_findings  # most graphs never need the rules

    return [replace(finding, graph=scope.label) for scope in concerned for finding in scope_findings(scope)]


def _is_concerned(graph: Graph) -> bool:
    has_attribute = any(name.startswith(PREFIXES) for name in graph.attrs)
    return has_attribute or is_dataflow(graph) or FLOW_FUNC in topology(graph).by_type
