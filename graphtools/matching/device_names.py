"""The names that ATC gives to a model's nodes, as they stand in dumps and profiles."""

import re
from collections import defaultdict
from collections.abc import Callable

from graphtools.model import Graph, topology
from graphtools.vocabulary import ops

_BATCH = re.compile(r"_ascend_mbatch_batch_\d+")
_MOST_MEMBERS = 32


class DeviceNames:
    """`spell` is what the device does to a name, as when it makes a file's name of it.

    >>> from graphtools import Node, Port
    >>> names = DeviceNames(Graph("g", (Node("a", "Neg"), Node("b", "Abs", (Port("a"),)))))
    >>> names.nodes("a_ascend_mbatch_batch_1"), names.nodes("ab"), names.nodes("ba")
    (('a',), ('a', 'b'), ())
    """

    def __init__(self, graph: Graph, spell: Callable[[str], str] = str) -> None:
        self._graph, self._spell = graph, spell
        spelt: defaultdict[str, set[str]] = defaultdict(set)
        nameless = 0
        for node in graph.nodes:
            # An ONNX node without a name is called by its type, and by its number among the nameless.
            is_nameless = graph.traits.names_tensors and node.extras.get("onnx.name") == ""
            spelt[spell(f"{node.type}_{nameless}" if is_nameless else node.name)].add(node.name)
            nameless += is_nameless
        self._named = {text: names.pop() for text, names in spelt.items() if len(names) == 1}
        self._lengths = sorted({len(text) for text in self._named}, reverse=True)

    def nodes(self, name: str) -> tuple[str, ...]:
        """The top-level nodes that a kernel of this name stands for: one, several that were fused, or none."""
        text = self._spell(_BATCH.sub("", name))
        return (self._named[text],) if text in self._named else self._members(text)

    def _members(self, text: str) -> tuple[str, ...]:
        """A fused kernel bears its members' names run together. They must be connected, and in one way only."""
        readings: list[tuple[int, tuple[str, ...]]] = [(0, ())]
        whole = []
        for start, members in readings:
            if start == len(text):
                whole.append(members)
            for length in self._lengths if len(members) < _MOST_MEMBERS and len(readings) < 1000 else ():
                name = self._named.get(text[start : start + length]) if start + length <= len(text) else None
                if name and name not in members and self._joins(members, name):
                    readings.append((start + length, (*members, name)))
        return whole[0] if len(whole) == 1 else ()

    def _joins(self, members: tuple[str, ...], name: str) -> bool:
        graph = self._graph
        if graph.node(name).type in ops.GRAPH_INPUTS | ops.COPYABLE:
            return False
        producers = topology(graph).producers[graph.positions[name]]
        return not members or any(graph.nodes[position].name in members for position in producers)
