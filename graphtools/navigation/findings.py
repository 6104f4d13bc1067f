"""Where in the author's model the nodes of findings lie."""

from collections.abc import Iterable, Iterator

from graphtools.model import Finding, Graph, scopes
from graphtools.outline import whereabouts
from graphtools.outline.tree import Whereabouts


def locate(graph: Graph, findings: Iterable[Finding]) -> Iterator[Whereabouts]:
    """The module and Python line of each finding's node. Only a graph that holds such a node is outlined.

    >>> from graphtools import load_sample
    >>> list(map(str, locate(load_sample("residual_network"), [Finding("rule", "note", "stem/relu", "")])))
    ['in stem']
    """
    homes = {None: graph} | {scope.label: scope.graph for scope in scopes(graph)}
    for finding in findings:
        home = homes.get(finding.graph)
        if home is not None and finding.node is not None and finding.node in home.positions:
            yield whereabouts(home, home.positions[finding.node])
        else:
            yield Whereabouts(None, None)
