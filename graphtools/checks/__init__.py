"""Everything that can be wrong with a graph, as findings. Loading is lenient; this is where it is judged."""

from typing import get_args

from graphtools.builder.checks import atb_findings
from graphtools.checks.wiring import wiring_findings
from graphtools.dataflow.checks import dataflow_findings
from graphtools.model import Finding, Graph, Severity, per_graph, scopes
from graphtools.symbols import find_symbols

__all__ = ["check_graph"]


@per_graph
def check_graph(graph: Graph) -> tuple[Finding, ...]:
    """All findings for a graph and its subgraphs: errors, then warnings, then notes.

    >>> from graphtools import Graph, Node, Port
    >>> [finding.rule for finding in check_graph(Graph("g", (Node("y", "Relu", (Port("x"),)),)))]
    ['dangling-input']
    """
    findings = [
        *(Finding("reader", "warning", None, warning) for warning in graph.warnings),
        *(finding for scope in scopes(graph) for finding in wiring_findings(graph, scope)),
        *find_symbols(graph, strict=False).problems,
        *atb_findings(graph),
        *dataflow_findings(graph),
    ]
    return tuple(sorted(findings, key=lambda finding: get_args(Severity).index(finding.severity)))
