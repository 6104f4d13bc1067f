"""Which part of a graph a canvas shows, and which node is selected in it."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any, Literal, NamedTuple

from graphtools import Graph


class NodeName(NamedTuple):
    """A node, by its name. A broken graph may repeat a name, and `repeat` then counts the namesakes before it.

    >>> from graphtools import Node
    >>> graph = Graph("g", (Node("a", "Data"), Node("b", "Relu"), Node("a", "Abs")))
    >>> NodeName.at(graph, 2), NodeName("a", 1).position(graph), NodeName("c").position(graph)
    (NodeName(name='a', repeat=1), 2, None)
    """

    name: str
    repeat: int = 0

    @classmethod
    def at(cls, graph: Graph, position: int) -> NodeName:
        name = graph.nodes[position].name
        return cls(name, sum(node.name == name for node in graph.nodes[graph.positions[name] : position]))

    def position(self, graph: Graph) -> int | None:
        """None if the graph has no such node."""
        if not self.repeat:
            return graph.positions.get(self.name)
        namesakes = (position for position, node in enumerate(graph.nodes) if node.name == self.name)
        return next(islice(namesakes, self.repeat, None), None)


@dataclass
class Focus:
    selected: NodeName | None = None
    trace: Literal["ancestors", "descendants"] | None = None
    """Which relatives of the selected node are lit."""
    opened: frozenset[str] | None = None
    """The paths of the blocks that stand open in the outline. None until they differ from the first screen's."""
    block: str | None = None
    """The path of the block that is selected, instead of a node."""
    link: tuple[str, int, int] | None = None
    """The crossing tensor that is picked: its node and port, and its input of the remaining half."""
    around: Literal["all", "node", "cut"] = "all"
    """The whole graph is drawn, or only what lies within `steps` of `centre`, or of the cut."""
    centre: NodeName | None = None
    steps: int = 3

    def to_data(self) -> dict[str, Any] | None:
        opened = None if self.opened is None else sorted(self.opened)
        return None if self == Focus() else asdict(self) | {"opened": opened}

    @classmethod
    def from_data(cls, data: dict[str, Any] | None) -> Focus:
        if not data:
            return cls()
        selected, centre = (data[name] and NodeName(*data[name]) for name in ("selected", "centre"))
        opened = None if data.get("opened") is None else frozenset(data["opened"])
        link = tuple(data["link"]) if data.get("link") else None
        return cls(selected, data["trace"], opened, data.get("block"), link, data["around"], centre, data["steps"])
