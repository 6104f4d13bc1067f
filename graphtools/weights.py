"""How many bytes of weights each node holds, from descriptors alone."""

from graphtools.model import Graph, Node, Tensor, ops, per_graph


@per_graph
def weight_bytes(graph: Graph) -> list[int]:
    """Bytes per node, in the order of `graph.nodes`, subgraphs included. An unknown size counts as 0."""
    return [_own_bytes(node) + sum(sum(weight_bytes(child)) for child in node.subgraphs) for node in graph.nodes]


def _own_bytes(node: Node) -> int:
    if node.type not in ops.COPYABLE:
        return 0
    value = node.attrs.get("value")
    return (value.descriptor.nbytes if isinstance(value, Tensor) else None) or node.output_desc(0).nbytes or 0
