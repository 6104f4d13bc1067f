"""A few digits, as in `a:1999999`, can stand for a great many ports."""

from collections import defaultdict

from graphtools import limits
from graphtools.model.graph import Graph, Node, per_graph
from graphtools.model.scopes import scopes


@per_graph
def check_unused_ports(graph: Graph) -> None:
    """Call this before listing nodes' outputs: a node has every one up to the highest that is read."""
    if graph.traits.names_tensors:  # its edges have no numbers
        return
    read: dict[Node, set[int]] = defaultdict(set)
    for scope in {scope.graph: scope for scope in scopes(graph)}.values():
        high = (port for node in scope.graph.nodes for port in node.inputs if port and port[1] > limits.FREE_PORTS)
        for port in high:
            if found := scope.resolve(port.node):
                read[found[0].graph.nodes[found[1]]].add(port.number)
    unused = limits.UnusedPorts()
    for node, numbers in read.items():
        unused.add(max(numbers) + 1 - max(len(node.outputs), len(numbers)), node.name)
