"""Where in the author's model each node comes from: by its exporter's record, or else by its name."""

from itertools import chain

from graphtools.model import Graph, Node, per_graph
from graphtools.model.names import name_prefixes
from graphtools.model.origins import Provenance, origins
from graphtools.registry import format_named

_MOST_LEVELS = 24

Modules = tuple[str, ...]
"""The paths of the modules or name scopes around a node, outermost first."""


@per_graph
def provenances(graph: Graph) -> list[Provenance | None]:
    """For each node, the modules and the line of Python that made it, where the file records them."""
    return list(map(format_named(graph.format).provenance, graph.nodes))


@per_graph
def node_modules(graph: Graph) -> list[Modules | None]:
    """For each node: empty at the top of the model, and None where nothing says.

    >>> nodes = Node("/head/fc/Gemm", "Gemm"), Node("/Add", "Add"), Node("Cast_7", "Cast")
    >>> node_modules(Graph("g", nodes))
    [('/head', '/head/fc'), (), None]
    """
    by_folder: dict[str, Modules] = {}

    def by_name(name: str) -> Modules | None:
        if not (end := name.rfind("/") + 1):
            return None
        if (folder := name[:end]) not in by_folder:
            by_folder[folder] = tuple(name_prefixes(folder)[:_MOST_LEVELS])
        return by_folder[folder]

    names = [node.name for node in graph.nodes] if graph.traits.own_operators else list(map(_original, graph.nodes))
    found = list(map(by_name, names))
    # PyTorch starts each path with a slash. Among such, `Slice_7/SplitFusion` is only what an optimiser called a node.
    if 2 * sum(folder[0] == "/" for folder in by_folder) > len(by_folder):
        found = [modules if name[:1] == "/" else None for name, modules in zip(names, found, strict=True)]
    # TensorFlow names a layer's last node as the layer itself.
    if layers := set(names).intersection(chain.from_iterable(by_folder.values())):
        scopes = {path: own[: n + 1] for own in by_folder.values() for n, path in enumerate(own) if path in layers}
        found = [scopes.get(name, modules) for name, modules in zip(names, found, strict=True)]
    # Where modules are recorded, a name has a path only if it lies in the call of a function.
    return [
        (*recorded.modules, *(named or ()))[:_MOST_LEVELS] if recorded else named
        for recorded, named in zip(provenances(graph), found, strict=True)
    ]


def _original(node: Node) -> str:
    """GE names a fused node by joining the names of its originals, and the first of those is its main one."""
    if (names := origins(node)) is None:
        return node.name
    return max((name for name in names if node.name.startswith(name)), key=len, default=names[0] if names else "")
