"""The usual checks, with ATC's own."""

from typing import get_args

from graphtools.checks import check_graph
from graphtools.formats.atc import atc_findings
from graphtools.model import Finding, Graph, Severity, per_graph


@per_graph
def check_for_atc(graph: Graph) -> tuple[Finding, ...]:
    """What `check_graph` finds, and what ATC would refuse or misread: errors, then warnings, then notes.

    >>> from graphtools import load_sample
    >>> [finding.rule for finding in check_for_atc(load_sample("text_classifier"))]
    ['atc-not-checked']
    """
    findings = dict.fromkeys([*check_graph(graph), *atc_findings(graph)])
    return tuple(sorted(findings, key=lambda finding: get_args(Severity).index(finding.severity)))
