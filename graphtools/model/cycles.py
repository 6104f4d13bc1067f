"""An order to run a graph in, even if it has cycles."""

from graphtools.model.graph import Graph
from graphtools.model.topology import topology


def running_blocks(graph: Graph) -> list[list[int]]:
    """Positions in running order. The nodes of a cycle share a block, and every other node has its own."""
    edges = topology(graph)
    if edges.is_acyclic:
        return [[position] for position in edges.order]

    import networkx

    place = {position: number for number, position in enumerate(edges.order)}
    network: networkx.DiGraph[int] = networkx.DiGraph()
    network.add_nodes_from(place)
    network.add_edges_from((producer, own) for own, producers in enumerate(edges.producers) for producer in producers)
    loops = networkx.condensation(network)
    members = {loop: sorted(loops.nodes[loop]["members"], key=place.__getitem__) for loop in loops}
    order = networkx.lexicographical_topological_sort(loops, key=lambda loop: place[members[loop][0]])
    return [members[loop] for loop in order]
