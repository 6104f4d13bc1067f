"""Counts over a graph and all its subgraphs."""

from collections import Counter
from dataclasses import dataclass

from graphtools.model import Graph, per_graph, scopes


@dataclass(frozen=True)
class Summary:
    format: str
    name: str
    graphs: int
    nodes: int
    data_edges: int
    control_edges: int
    op_types: dict[str, int]


@per_graph
def summarise(graph: Graph) -> Summary:
    """What `graphtools info` prints. Op types come most frequent first.

    >>> from graphtools import load_sample
    >>> summarise(load_sample("control_flow")).graphs
    5
    """
    # A subgraph that two nodes share is in the file once.
    graphs = dict.fromkeys(scope.graph for scope in scopes(graph))
    nodes = [node for each in graphs for node in each.nodes]
    return Summary(
        format=graph.format,
        name=graph.name,
        graphs=len(graphs),
        nodes=len(nodes),
        data_edges=sum(len(node.inputs) - node.inputs.count(None) for node in nodes),
        control_edges=sum(len(node.control_inputs) for node in nodes),
        op_types=dict(Counter(node.type for node in nodes).most_common()),
    )
