"""Finding one's way in a large graph: name scopes, neighbourhoods and search."""

from collections.abc import Iterable
from itertools import islice

from graphtools.errors import GraphToolsError, did_you_mean
from graphtools.model import Graph, per_graph, topology
from graphtools.model.names import name_prefixes
from graphtools.navigation.names import heirs
from graphtools.outline import outline
from graphtools.outline.modules import node_modules, provenances
from graphtools.vocabulary import ops


@per_graph
def name_scopes(graph: Graph) -> dict[str, list[int]]:
    """The positions of the nodes in each block of the outline, each module, and each name scope.

    A node that is named as the name scope itself belongs to it.

    >>> from graphtools import Node
    >>> name_scopes(Graph("g", (Node("x", "Data"), Node("dense/w", "Const"), Node("dense", "MatMul"))))
    {'dense': [1, 2]}
    """
    members: dict[str, list[int]] = {}
    for position, node in enumerate(graph.nodes):
        for prefix in name_prefixes(node.name):
            members.setdefault(prefix, []).append(position)
    for prefix, positions in members.items():
        if prefix in graph.positions:
            positions.append(graph.positions[prefix])
    modules: dict[str, list[int]] = {}
    for position, recorded in enumerate(provenances(graph)):
        for path in recorded.modules if recorded else ():
            modules.setdefault(path, []).append(position)
    blocks = {path: sorted(block.positions()) for path, block in outline(graph).blocks.items()}
    return {prefix: positions for prefix, positions in members.items() if len(positions) > 1} | modules | blocks


def scope_named(graph: Graph, path: str) -> str | None:
    """The key in `name_scopes` for a path, whose first and last slash may have been left out or added."""
    return next((each for each in (path, path.rstrip("/"), f"/{path.strip('/')}") if each in name_scopes(graph)), None)


def scopes_around(graph: Graph, position: int) -> list[str]:
    """The paths of the blocks and modules that hold a node, outermost first."""
    blocks, modules = outline(graph).block_of[position].lineage, node_modules(graph)[position] or ()
    known, paths = name_scopes(graph), {*modules, *(block.path for block in blocks if not block.is_group)}
    return sorted(paths, key=lambda path: (-len(known.get(path, ())), len(path)))


def scope_exits(graph: Graph, prefix: str) -> list[str]:
    """The nodes to cut at so that a whole name scope lies in the sliced graph.

    >>> from graphtools import load_sample
    >>> scope_exits(load_sample("residual_network"), "block1")
    ['block1/add']
    """
    known = name_scopes(graph)
    if prefix not in known:
        raise GraphToolsError(f"there is no name scope {prefix!r}.{did_you_mean(prefix, known)}")
    edges, members = topology(graph), set(known[prefix])
    covered: set[int] = set()
    exits = []
    # Last first, so that a node is named only if no later exit already depends on it.
    for position in (each for each in reversed(edges.order) if each in members):
        if position not in covered and graph.nodes[position].type != ops.NET_OUTPUT:
            exits.append(graph.nodes[position].name)
            queue = [position]
            for reached in queue:
                fresh = set(edges.producers[reached]) - covered
                covered |= fresh
                queue += fresh
    return exits[::-1]


def neighbourhood(graph: Graph, centres: Iterable[int], steps: int, most: int = 400) -> frozenset[int]:
    """The positions within so many edges of the centres, nearest first up to `most`.

    A shared constant is included but not passed through, since it would tie distant layers together.

    >>> from graphtools import Node, Port
    >>> graph = Graph("g", (Node("x", "Data"), Node("y", "Relu", (Port("x"),)), Node("z", "Relu", (Port("y"),))))
    >>> sorted(neighbourhood(graph, [0], steps=1))
    [0, 1]
    """
    edges = topology(graph)
    found = dict.fromkeys(islice(centres, most))
    frontier = list(found)
    for step in range(steps):
        passable = (p for p in frontier if step == 0 or graph.nodes[p].type not in ops.CONSTANTS)
        near = dict.fromkeys(n for p in passable for n in (*edges.producers[p], *edges.consumers[p]) if n not in found)
        frontier = list(islice(near, most - len(found)))
        found.update(dict.fromkeys(frontier))
    # The outermost nodes read better with their own weights.
    weights = (n for p in frontier for n in edges.producers[p] if graph.nodes[n].type in ops.CONSTANTS)
    return frozenset({*found, *islice(weights, most)})


def search_nodes(graph: Graph, text: str, most: int) -> list[str]:
    """The first names of nodes whose name or type holds the text, in any letter case.

    >>> from graphtools import load_sample
    >>> search_nodes(load_sample("residual_network"), "POOL", most=5)
    ['head/pool']
    """
    wanted = text.strip().casefold()
    matches = (node.name for node in graph.nodes if wanted in node.name.casefold() or wanted in node.type.casefold())
    return list(islice(matches, most))


def search_names(graph: Graph, text: str, most: int) -> list[str]:
    """What `search_nodes` finds, and after that the originals whose names hold the text."""
    wanted, nodes = text.strip().casefold(), search_nodes(graph, text, most)
    if len(nodes) == most:
        return nodes
    gone = (name for name in heirs(graph) if name not in graph.positions and wanted in name.casefold())
    return [*nodes, *islice(gone, most - len(nodes))]
