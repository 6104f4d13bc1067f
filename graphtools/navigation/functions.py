"""Calls of local functions, which are single nodes until someone looks inside."""

from collections.abc import Collection, Iterable

from graphtools.model import Graph
from graphtools.navigation import scope_named
from graphtools.navigation.names import positions_named
from graphtools.registry import format_named


def function_calls(graph: Graph) -> Collection[str]:
    """The names of the top-level nodes that call a function which the file holds."""
    return format_named(graph.format).function_calls(graph)


def inlined(graph: Graph) -> Graph:
    """The same model with each call replaced by a block of that name, whose nodes are named CALL/NODE."""
    return format_named(graph.format).inlined(graph)


def inlined_for(graph: Graph, names: Iterable[str] = (), name_scope: str | None = None) -> Graph:
    """The inlined graph if a node, tensor or block is named that only it has, and otherwise the graph itself."""
    if not function_calls(graph):
        return graph
    missing = [name for name in names if not positions_named(graph, name) and not scope_named(graph, name)]
    return inlined(graph) if missing or (name_scope is not None and not scope_named(graph, name_scope)) else graph
