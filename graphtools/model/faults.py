"""The errors in a graph's wiring. No descriptor is decoded for them, so every cut can afford to look."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from graphtools.errors import listing
from graphtools.model.finding import Finding
from graphtools.model.graph import Graph, Node, Port
from graphtools.model.ports import listed_outputs
from graphtools.model.scopes import Scope
from graphtools.model.topology import topology
from graphtools.vocabulary import ops


def wiring_faults(root: Graph, scope: Scope) -> Iterator[Finding]:
    """The errors of one graph, and a note for each TensorFlow 1 loop."""
    graph, positions = scope.graph, scope.graph.positions
    findings = [*_repeated_names(graph), *_cycles(graph), *_outputs(graph)]
    for node in graph.nodes:
        for number, port in enumerate(node.inputs):
            if port and (port[1] or port[0] not in positions):
                findings += _edge(root, scope, node, number, port)
        for name in node.control_inputs:
            if name not in positions:
                message = f"{node.name!r} has control input {name!r}, which is not in its graph."
                findings.append(Finding("dangling-input", "error", node.name, message))
        for child in node.subgraphs:
            if child.missing and child.name:  # GE skips an entry with no name
                message = f"{node.name!r} names subgraph {child.name!r}, which is not in the file."
                findings.append(Finding("missing-subgraph", "error", node.name, message))
    return (replace(finding, graph=scope.label) for finding in findings)


def _edge(root: Graph, scope: Scope, node: Node, number: int, port: Port) -> Iterator[Finding]:
    def finding(cause: str) -> Finding:
        message = f"Input {number} of {node.name!r} reads {str(port)!r}, {cause}."
        return Finding("dangling-input", "error", node.name, message, port=number)

    found = scope.resolve(port.node)
    if not found:
        yield finding("but no node has that name")
        return
    if found[0] is not scope and not root.traits.reads_outer_values:
        yield finding("which is in an enclosing graph, where GE does not look")
    producer = found[0].graph.nodes[found[1]]
    if 0 < len(producer.outputs) <= port.number:
        yield finding(f"but the last output of that node is {len(producer.outputs) - 1}")


def _repeated_names(graph: Graph) -> Iterator[Finding]:
    if len(graph.positions) < len(graph.nodes):
        for name, count in Counter(node.name for node in graph.nodes).items():
            if count > 1:
                yield Finding("repeated-name", "error", name, f"{count} nodes are named {name!r}.")


def _outputs(graph: Graph) -> Iterator[Finding]:
    names = [graph.nodes[position].name for position in topology(graph).of_type([ops.NET_OUTPUT])]
    if len(names) > 1:
        yield Finding("several-outputs", "error", names[1], f"A graph has one NetOutput, not {listing(names)}.")
    for port in listed_outputs(graph):
        if port.node not in graph.positions:
            message = f"The graph lists {str(port)!r} as an output, but no node has that name."
            yield Finding("dangling-output", "error", None, message)


def _cycles(graph: Graph) -> Iterator[Finding]:
    edges = topology(graph)
    if edges.is_acyclic:
        return
    import networkx

    def cycles(links: list[tuple[int, int]]) -> list[list[int]]:
        linked = networkx.DiGraph(links)
        groups = sorted(map(sorted, networkx.strongly_connected_components(linked)))
        return [group for group in groups if len(group) > 1 or linked.has_edge(group[0], group[0])]

    pairs = [(producer, own) for own, producers in enumerate(edges.producers) for producer in producers]
    loop_ends = set(edges.of_type(ops.NEXT_ITERATION))
    faulty = cycles([pair for pair in pairs if pair[0] not in loop_ends])
    for members in faulty:
        names = [graph.nodes[position].name for position in members]
        yield Finding("cycle", "error", names[0], f"A cycle runs through {listing(names)}.")
    reported = {position for members in faulty for position in members}
    for members in cycles(pairs) if loop_ends else ():
        if reported.isdisjoint(members):
            names = [graph.nodes[position].name for position in members]
            message = f"{listing(names)} form a TensorFlow 1 loop. A cut takes it whole or not at all."
            yield Finding("cycle", "note", names[0], message)
