"""The process points of a FlowNode: binary messages in GE's files, plain objects in a native file.

Protobuf is imported only when a binary one is met.
"""

from dataclasses import replace
from functools import cache

from graphtools.errors import FormatError
from graphtools.formats.process_points.point import PROCESS_POINTS, Function, ProcessPoint, from_spelt
from graphtools.model import AttrValue, Graph, Node, RawString

__all__ = [
    "PROCESS_POINTS",
    "Function",
    "ProcessPoint",
    "read_process_points",
    "with_binary_process_points",
]


def read_process_points(value: AttrValue) -> tuple[ProcessPoint, ...]:
    r"""The entries of a `_dflow_process_points` attribute, in either form.

    >>> [(point.name, point.type) for point in read_process_points([{"name": "a"}, b"\n\1b\x10\1"])]
    [('a', 'FUNCTION'), ('b', 'GRAPH')]
    """
    if not isinstance(value, list):
        raise FormatError(f"{PROCESS_POINTS} must be a list, not {value!r:.60}.")
    return tuple(_read(entry, f"{PROCESS_POINTS}[{number}]") for number, entry in enumerate(value))


def _read(entry: AttrValue, place: str) -> ProcessPoint:
    if not isinstance(entry, str | bytes):
        return from_spelt(entry, place)
    from graphtools.formats.process_points.wire import decode

    try:
        # GE's readers give a str wherever the bytes happen to be UTF-8.
        return decode(entry.encode() if isinstance(entry, str) else entry)
    except FormatError as error:
        raise FormatError(f"{place} is {error}") from error


def with_binary_process_points(root: Graph) -> Graph:
    r"""The graph as GE needs it: every spelt-out process point, at any depth, as a binary message.

    >>> spelt = Graph("g", (Node("n", "FlowNode", attrs={PROCESS_POINTS: [{"name": "a"}]}),))
    >>> with_binary_process_points(spelt).node("n").attrs
    {'_dflow_process_points': [b'\n\x01a']}
    """

    @cache  # a subgraph with several owners stays one graph
    def converted(graph: Graph) -> Graph:
        nodes = tuple(converted_node(n) if n.subgraphs or PROCESS_POINTS in n.attrs else n for n in graph.nodes)
        detached = tuple(map(converted, graph.detached))
        is_same = (nodes, detached) == (graph.nodes, graph.detached)
        return graph if is_same else replace(graph, nodes=nodes, detached=detached)

    def converted_node(node: Node) -> Node:
        subgraphs = tuple(map(converted, node.subgraphs))
        return _with_binary(node if subgraphs == node.subgraphs else replace(node, subgraphs=subgraphs))

    return converted(root)


def _with_binary(node: Node) -> Node:
    entries = node.attrs.get(PROCESS_POINTS)
    if not isinstance(entries, list) or all(isinstance(entry, str | RawString) for entry in entries):
        return node
    from graphtools.formats.process_points.wire import encode

    def binary(number: int, entry: AttrValue) -> str | RawString:
        if isinstance(entry, str):
            return entry
        return RawString(entry if isinstance(entry, bytes) else encode(_read(entry, f"{PROCESS_POINTS}[{number}]")))

    try:
        return replace(node, attrs={**node.attrs, PROCESS_POINTS: [binary(*pair) for pair in enumerate(entries)]})
    except FormatError as error:
        raise FormatError(f"node {node.name!r}: {error}") from error
