"""The rules of process points: what each holds, and how their ports map onto the node's."""

from collections import Counter
from collections.abc import Iterator, Sequence

from graphtools.dataflow import attributes as table
from graphtools.dataflow.batching import MAX_NAME_BYTES
from graphtools.dataflow.pipeline import graph_inputs, input_count
from graphtools.dataflow.rules.functions import function_findings
from graphtools.dataflow.rules.values import Place, value_findings
from graphtools.errors import FormatError
from graphtools.formats.process_points import PROCESS_POINTS, ProcessPoint, read_process_points
from graphtools.model import Finding, Graph, Node, topology
from graphtools.vocabulary import ops


def point_findings(graph: Graph, node: Node, keys: dict[str, str]) -> Iterator[Finding]:
    """`keys` gathers, over the nodes of a graph, what each invoke key names."""
    place = Place.of(node)
    try:
        points = read_process_points(node.attrs.get(PROCESS_POINTS, []))
    except FormatError as error:
        yield place.finding("process-point-unreadable", f"has a process point that cannot be read: {error}")
        return
    if not points:
        yield place.finding("process-point-missing", f"has nothing to run. Give it {PROCESS_POINTS}.")
        return
    for point in points:
        own = place.part(f"Process point {point.name!r}")
        if point.type in ("INNER", "FLOW_GRAPH"):
            yield own.finding("process-point-type", f"is of type {point.type}, which only a function can invoke.")
        yield from _content_findings(node, point, own, keys, point.name)
    for side in ("input", "output"):
        yield from _mapping_findings(graph, node, points, side)


def _content_findings(
    node: Node, point: ProcessPoint, place: Place, keys: dict[str, str], registered_as: str
) -> Iterator[Finding]:
    if not point.name:
        yield place.finding("process-point-name", "has no name.", "warning")
    if (size := len(point.name.encode())) > MAX_NAME_BYTES:
        yield place.finding("process-point-name", f"has a name of {size} bytes, past the limit of {MAX_NAME_BYTES}.")
    yield from value_findings(point.pp_extend_attrs, "process point", place)
    yield from function_findings(point.funcs, len(point.in_edges) or None, len(point.out_edges) or None, place)
    if point.type == "INVALID":
        yield place.finding("process-point-type", "is of no valid type.")
    elif point.type == "INNER":
        yield from _inner_findings(point, place)
    elif point.type != "FUNCTION":
        if len(point.graphs) != 1:
            yield place.finding("process-point-graph", f"names {len(point.graphs)} graphs. It needs exactly one.")
        elif not (_subgraph(node, point.graphs[0]) or (registered_as != point.name and _subgraph(node, registered_as))):
            yield place.finding(
                "process-point-graph", f"runs {point.graphs[0]!r}, which is not a subgraph of the node."
            )
    for key, invoked in point.invoke_pps.items():
        target = invoked.graphs[0] if invoked.graphs else invoked.name
        if invoked.type == "FUNCTION":
            yield place.finding("invoke-key", f"invokes the function {invoked.name!r}. Only a graph or model can be.")
        elif keys.setdefault(key, target) != target:
            yield place.finding("invoke-key", f"uses the key {key!r} for {target!r}, but it names {keys[key]!r}.")
        inner = Place.of(node).part(f"Invoked process point {invoked.name!r}")
        yield from _content_findings(node, invoked, inner, keys, point.name)


def _inner_findings(point: ProcessPoint, place: Place) -> Iterator[Finding]:
    attrs = point.pp_extend_attrs
    if table.INNER_TYPE.name not in attrs:
        yield place.finding("process-point-inner", f"is INNER, so it needs {table.INNER_TYPE.name}.")
    elif table.INNER_TYPE.read(attrs) == table.MODEL_TYPE.name:
        if path := table.MODEL_PATH.read(attrs):
            cause = f"needs the model {path!r} to load where it is deployed. That is not checked here."
            yield place.finding("process-point-inner", cause, "note")
        else:
            yield place.finding("process-point-inner", f"runs a model, so it needs {table.MODEL_PATH.name}.")


def _subgraph(node: Node, name: str) -> Graph | None:
    return next((child for child in node.subgraphs if child.name == name and not child.missing), None)


def _port_count(node: Node, point: ProcessPoint, side: str) -> int | None:
    """How many ports the process point has. A user's function says so only in its own configuration file."""
    if point.is_built_in:
        return 1
    body = _subgraph(node, point.graphs[0]) if point.type == "GRAPH" and point.graphs else None
    if body is None:
        return None
    if side == "input":
        return len(graph_inputs(body))
    ends = topology(body).of_type([ops.NET_OUTPUT])
    return len(body.nodes[ends[0]].inputs) if ends else None


def _mapping_findings(graph: Graph, node: Node, points: Sequence[ProcessPoint], side: str) -> Iterator[Finding]:
    is_input = side == "input"
    ports = input_count(node) if is_input else topology(graph).output_counts[graph.positions[node.name]]
    # A node with no output descriptors may have more outputs than its consumers use.
    is_exact = is_input or bool(node.outputs)
    uses: Counter[int] = Counter()
    is_open_ended = False

    def at(number: int) -> Place:
        return Place.of(node, number) if is_input else Place.of(node).part(f"Output {number}")

    for point in points:
        place = Place.of(node).part(f"Process point {point.name!r}")
        edges, count = point.in_edges if is_input else point.out_edges, _port_count(node, point, side)
        if edges and count is not None and len(edges) != count:
            yield place.finding("process-point-ports", f"maps {len(edges)} of its {side}s, but it has {count}.")
        for edge in edges:
            if edge.node != node.name:
                cause = f"maps an {side} to {str(edge)!r}. An edge names the owning node, not its neighbour."
                yield place.finding("process-point-ports", cause)
            uses[edge.number] += 1
        if not edges and count is None:
            is_open_ended = True
        elif not edges and count and not is_open_ended:
            first = next(number for number in range(len(uses) + 1) if number not in uses)
            uses.update(range(first, first + count))
    for number in sorted({*uses, *range(ports)}):
        if number >= ports and is_exact:
            yield at(number).finding("process-point-ports", "is mapped, but the node has no such port.")
        elif uses[number] > 1:
            yield at(number).finding("process-point-ports", f"is mapped {uses[number]} times. Once is right.")
        elif not uses[number] and not is_open_ended:
            yield at(number).finding("process-point-ports", "belongs to no process point.")
