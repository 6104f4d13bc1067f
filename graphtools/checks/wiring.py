"""The checks that hold for a graph of any format."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from graphtools.errors import did_you_mean, listing
from graphtools.model import AttrValue, Descriptor, DType, Finding, Graph, Node, Port, Scope, Tensor, topology
from graphtools.model.dtypes import BITS, UNSIZED, is_known
from graphtools.model.ports import disagreements
from graphtools.vocabulary import ops


def wiring_findings(root: Graph, scope: Scope) -> Iterator[Finding]:
    graph = scope.graph
    findings = [*_repeated_names(graph), *_cycles(graph), *_outputs(graph)]
    if root.traits.spells_dtypes:
        findings += _unknown_dtypes(graph)
    for node in graph.nodes:
        for number, port in enumerate(node.inputs):
            if port:
                findings += _edge(root, scope, node, number, port)
        for name in node.control_inputs:
            if name not in graph.positions:
                message = f"{node.name!r} has control input {name!r}, which is not in its graph."
                findings.append(Finding("dangling-input", "error", node.name, message))
        for child in node.subgraphs:
            if child.missing and child.name:  # GE skips an entry with no name
                message = f"{node.name!r} names subgraph {child.name!r}, which is not in the file."
                findings.append(Finding("missing-subgraph", "error", node.name, message))
    if scope.parent is None and graph is not root:
        findings.append(Finding("detached-graph", "note", None, f"No node owns graph {graph.name!r}."))
    return (replace(finding, graph=scope.label) for finding in findings)


def _edge(root: Graph, scope: Scope, node: Node, number: int, port: Port) -> Iterator[Finding]:
    def finding(rule: str, cause: str) -> Finding:
        message = f"Input {number} of {node.name!r} reads {str(port)!r}, {cause}."
        return Finding(rule, "warning" if rule == "descriptor-mismatch" else "error", node.name, message, port=number)

    found = scope.resolve(port.node)
    if not found:
        yield finding("dangling-input", "but no node has that name")
        return
    if found[0] is not scope and not root.traits.reads_outer_values:
        yield finding("dangling-input", "which is in an enclosing graph, where GE does not look")
    producer = found[0].graph.nodes[found[1]]
    if 0 < len(producer.outputs) <= port.number:
        yield finding("dangling-input", f"but the last output of that node is {len(producer.outputs) - 1}")
    elif number < len(node.input_descs):
        given, expected = producer.output_desc(port.number), node.input_descs[number]
        if differing := disagreements(given, expected):
            cause = f"which is {given}, but expects {expected}: they differ in {' and '.join(differing)}"
            yield finding("descriptor-mismatch", cause)


def _repeated_names(graph: Graph) -> Iterator[Finding]:
    for name, count in Counter(node.name for node in graph.nodes).items():
        if count > 1:
            yield Finding("repeated-name", "error", name, f"{count} nodes are named {name!r}.")


def _unknown_dtypes(graph: Graph) -> Iterator[Finding]:
    """One finding for each name, at the first node that uses it."""
    users: dict[str | None, str] = {}
    for node in graph.nodes:
        for dtype in _dtypes_in([*node.outputs, *node.input_descs, *node.attrs.values()]):
            users.setdefault(dtype, node.name)
    for dtype, name in users.items():
        if dtype and not is_known(dtype):
            message = f"{name!r} uses the unknown dtype {dtype!r}.{did_you_mean(dtype, [*BITS, *UNSIZED])}"
            yield Finding("unknown-dtype", "warning", name, message)


def _dtypes_in(values: list[AttrValue]) -> Iterator[str | None]:
    for value in values:
        match value:
            case Descriptor():
                yield value.dtype
            case Tensor():
                yield value.descriptor.dtype
            case DType():
                yield value.name
            case list():
                yield from _dtypes_in(value)


def _outputs(graph: Graph) -> Iterator[Finding]:
    names = [graph.nodes[position].name for position in topology(graph).of_type([ops.NET_OUTPUT])]
    if len(names) > 1:
        yield Finding("several-outputs", "error", names[1], f"A graph has one NetOutput, not {listing(names)}.")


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
