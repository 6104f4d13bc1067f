"""The nodes that run a function whose body is not in the graph."""

from graphtools.model import Graph, per_graph, topology
from graphtools.navigation.functions import function_calls, inlined
from graphtools.vocabulary import ops

_RUN_BODIES = ops.IF | ops.CASE | ops.WHILE | ops.CALLS


def unseen_calls(graph: Graph) -> set[int]:
    """Their positions: calls of ONNX's local functions, and TensorFlow's control flow, which only names its bodies."""
    edges, nodes = topology(graph), graph.nodes
    found = {position for position in edges.of_type(_RUN_BODIES) if not nodes[position].subgraphs}
    for positions in edges.by_type.values():
        if nodes[positions[0]].extras.get("onnx.domain"):
            from graphtools.formats.onnx.functions import is_call

            found.update(positions if is_call(nodes[positions[0]]) else ())
    return found


@per_graph
def call_of(graph: Graph) -> dict[str, str]:
    """For each node that inlining adds to the graph, the call that it belongs to. Its name is CALL/NODE."""
    calls, found = function_calls(graph), {}
    for node in inlined(graph).nodes if calls else ():
        path = "" if node.name in graph.positions else node.name
        while path and path not in calls:
            path = path.rpartition("/")[0]
        if path:
            found[node.name] = path
    return found
