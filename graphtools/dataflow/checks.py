from graphtools.model import Finding, Graph


def dataflow_findings(graph: Graph) -> list[Finding]:
    return []
