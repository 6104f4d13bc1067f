"""A broken graph can be cut, but its parts are as broken. These are the warnings that say so."""

from collections.abc import Iterable
from dataclasses import replace

from graphtools.model import Finding, Graph, per_graph, scopes
from graphtools.model.faults import wiring_faults
from graphtools.symbols import find_symbols

_MOST = 20


@per_graph
def inherited_faults(graph: Graph) -> tuple[Finding, ...]:
    """A warning for each error in the wiring of a graph and its subgraphs."""
    wiring = [finding for scope in scopes(graph) for finding in wiring_faults(graph, scope)]
    return as_inherited([*wiring, *find_symbols(graph, strict=False).problems])


def as_inherited(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """The errors among the findings, as warnings about a cut."""
    errors = [finding for finding in findings if finding.severity == "error"]
    told = [replace(each, severity="warning", message=f"The graph is broken: {each.message}") for each in errors]
    if len(told) > _MOST:
        message = f"The graph has {len(told) - _MOST:,} more errors. Checking the graph lists them."
        told[_MOST:] = [Finding("more-errors", "warning", None, message)]
    return tuple(told)
