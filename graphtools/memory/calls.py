"""The nodes that run a function whose body is not in the graph."""

from graphtools.model import Graph, topology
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
