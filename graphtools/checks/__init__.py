"""Everything that can be wrong with a graph, as findings. Loading is lenient; this is where it is judged."""

from typing import get_args

from graphtools.builder.checks import atb_findings
from graphtools.checks.compiled import compiled_findings, plan_findings
from graphtools.checks.structure import verify_structure
from graphtools.checks.wiring import wiring_findings
from graphtools.dataflow.checks import dataflow_findings
from graphtools.model import Finding, Graph, Severity, per_graph, scopes
from graphtools.registry import format_named
from graphtools.slicing import Slice
from graphtools.slicing.inherited import as_inherited
from graphtools.symbols import find_symbols

__all__ = ["check_graph", "cut_problems", "rule_errors", "with_rule_errors"]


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
        *format_named(graph.format).findings(graph),
        *atb_findings(graph),
        *dataflow_findings(graph),
        *(finding for scope in scopes(graph) for finding in compiled_findings(scope)),
        *plan_findings(graph),
    ]
    return tuple(sorted(findings, key=lambda finding: get_args(Severity).index(finding.severity)))


def cut_problems(cut: Slice) -> list[str]:
    """What `verify_structure` finds in a cut; empty if it is sound.

    >>> from graphtools import load_sample, slice_graph
    >>> cut_problems(slice_graph(load_sample("residual_network"), "block1/conv1"))
    []
    """
    nesting = [scope.graph for scope in cut.scope.lineage]
    return verify_structure(cut.graph, cut.sliced, cut.remaining, cut.to_json(), nesting=nesting)


@per_graph
def rule_errors(graph: Graph) -> tuple[Finding, ...]:
    """The errors that ATB's and dataflow's own rules find, as warnings about a cut. A cut knows the others itself.

    >>> rule_errors(Graph())
    ()
    """
    return as_inherited([*atb_findings(graph), *dataflow_findings(graph)])


def with_rule_errors(cut: Slice) -> Slice:
    """The cut with a warning for each of the `rule_errors` of its graph.

    >>> from graphtools import load_sample, slice_graph
    >>> with_rule_errors(slice_graph(load_sample("residual_network"), "block1/conv1")).warnings
    ()
    """
    errors = [error for error in rule_errors(cut.graph) if error not in cut.notes]
    return cut.with_descriptors({}, errors) if errors else cut
