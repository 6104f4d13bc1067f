from graphtools.model import Finding, Graph


def atb_findings(graph: Graph) -> list[Finding]:
    return []
