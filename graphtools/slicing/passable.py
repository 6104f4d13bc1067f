"""What TensorFlow cannot pass from one graph to the next: a value inside a loop or a branch, and a handle."""

from collections.abc import Iterable
from dataclasses import replace

from graphtools.errors import SliceError, listing
from graphtools.model import Finding, Graph, Port, per_graph, topology
from graphtools.slicing.frames import inside_control_flow
from graphtools.slicing.result import Slice
from graphtools.slicing.stages import run_stages
from graphtools.vocabulary import ops

_HANDLES = ("resource", "variant")


@per_graph
def _bound(graph: Graph) -> set[int]:
    """The nodes that must stay with all their readers."""
    handles = (p for p, node in enumerate(graph.nodes) if any(each.dtype in _HANDLES for each in node.outputs))
    return inside_control_flow(graph).union(handles)


def require_passable(graph: Graph, border: Iterable[Port]) -> None:
    """Refuse a border that TensorFlow could neither fetch nor feed."""
    inside = inside_control_flow(graph)
    ports = (port for port in border if port.node in graph.positions)
    stuck = [
        str(port)
        for port in dict.fromkeys(ports)
        if graph.positions[port.node] in inside or graph.node(port.node).output_desc(port.number).dtype in _HANDLES
    ]
    if stuck:
        raise SliceError(
            f"TensorFlow cannot pass {listing(stuck)} between graphs: it lies inside a loop or a branch, or is a "
            "handle. Cut before that, or after the Exit, Merge or last reader."
        )


def take_along(graph: Graph, chosen: bytearray, newest: Iterable[int]) -> list[int]:
    """Flag and return the nodes that must join the newest of the chosen ones, for the border to be passable."""
    edges, bound = topology(graph), _bound(graph)
    queue, added = list(newest), []
    while queue:
        position = queue.pop()
        for other in (*edges.producers[position], *(edges.consumers[position] if position in bound else ())):
            if not chosen[other] and graph.nodes[other].type != ops.NET_OUTPUT:
                chosen[other] = 1
                queue.append(other)
                added.append(other)
    return added


def passable(cut: Slice) -> Slice:
    """The cut, moved on to the end of any loop, branch or handle that it lies in, with a warning if it has moved."""
    graph, chosen = cut.graph, bytearray(cut.chosen)
    edges = topology(graph)
    added = take_along(graph, chosen, (position for position in _bound(graph) if chosen[position]))
    if not added:
        return cut
    ends = [graph.nodes[p].name for p in sorted(added) if not all(chosen[reader] for reader in edges.consumers[p])]
    message = (
        "TensorFlow cannot pass on a value from inside a loop or a branch, or a handle. So the sliced half also takes "
        f"the {len(added):,} nodes up to {listing(ends) if ends else 'its end'}."
    )
    notes = (*cut.notes, Finding("cut-moved", "warning", None, message))
    return replace(cut, chosen=bytes(chosen), boundary=run_stages(graph, bytes(chosen), cut.stage), notes=notes)
