"""Ports, nodes and graphs. All are immutable: make a changed copy with `dataclasses.replace`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, wraps
from operator import attrgetter
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple, TypeVar

from graphtools.errors import GraphToolsError, did_you_mean
from graphtools.model.arguments import WrongArgument
from graphtools.model.values import BLANK, Attrs, Descriptor, Immutable, no_attrs
from graphtools.registry import Traits, format_named

T = TypeVar("T")


class Port(NamedTuple):
    """A numbered port of a named node."""

    node: str
    number: int = 0

    def __str__(self) -> str:
        return f"{self.node}:{self.number}"


@dataclass(frozen=True, slots=True, eq=False)
class Node(Immutable):
    """One operation.

    `inputs` holds the output port that feeds each input, or None where unconnected. In a subgraph it may
    name a node of an enclosing graph. `extras` is whatever the file held that the model does not interpret,
    under keys such as `ge.stream_id`; the format's writer puts it back.
    """

    name: str
    type: str
    inputs: tuple[Port | None, ...] = ()
    control_inputs: tuple[str, ...] = ()
    attrs: Attrs = field(default_factory=no_attrs, repr=False)
    outputs: Sequence[Descriptor] = field(default=(), repr=False)
    input_descs: Sequence[Descriptor] = field(default=(), repr=False)
    subgraphs: tuple[Graph, ...] = field(default=(), repr=False)
    extras: Attrs = field(default_factory=no_attrs, repr=False)

    def output_desc(self, number: int) -> Descriptor:
        return self.outputs[number] if number < len(self.outputs) else BLANK

    def input_desc(self, number: int) -> Descriptor:
        return self.input_descs[number] if number < len(self.input_descs) else BLANK

    def __str__(self) -> str:
        operands = [str(port or "_") for port in self.inputs] + [f"^{name}" for name in self.control_inputs]
        return f"{self.name} = {self.type}({', '.join(operands)})"


@dataclass(frozen=True, eq=False)
class Graph(Immutable):
    """Nodes in any order. A graph may be broken; `check_graph` says how.

    >>> print(Graph("g", (Node("x", "Data"), Node("y", "Relu", (Port("x"),)))))
    graph g
      x = Data()
      y = Relu(x:0)
    """

    name: str = ""
    nodes: tuple[Node, ...] = field(default=(), repr=False)
    attrs: Attrs = field(default_factory=no_attrs, repr=False)
    extras: Attrs = field(default_factory=no_attrs, repr=False)
    detached: tuple[Graph, ...] = field(default=(), repr=False)
    """Further graphs of the file that no node owns."""
    missing: bool = field(default=False, repr=False)
    """A subgraph that its parent names but the file does not hold."""
    rewired: bool = field(default=False, repr=False)
    """Edges changed since reading, so a writer must refresh whatever in `extras` repeats them."""
    format: str = "native"
    source: Path | None = field(default=None, repr=False)
    warnings: tuple[str, ...] = field(default=(), repr=False)
    """What the reader had to guess or leave out."""
    _derived: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def traits(self) -> Traits:
        """What sets this graph's format apart. Of nested graphs, ask the outermost."""
        return format_named(self.format).traits

    @cached_property
    def positions(self) -> dict[str, int]:
        """Each name's place in `nodes`. Of a repeated name, the first counts."""
        backwards = range(len(self.nodes) - 1, -1, -1)
        return dict(zip(map(attrgetter("name"), reversed(self.nodes)), backwards, strict=True))

    def node(self, name: str) -> Node:
        if (position := self.positions.get(name)) is None:
            raise GraphToolsError(f"no node is named {name!r}.{did_you_mean(name, self.positions)}")
        return self.nodes[position]

    def __str__(self) -> str:
        return "\n".join([f"graph {self.name}", *(f"  {node}" for node in self.nodes)])

    def _repr_html_(self) -> str:
        return notebook_html("graph", self)


def notebook_html(kind: str, shown: object) -> str:
    """Jupyter asks the object itself for its picture, so this one call goes up the layers, by name."""
    html: str = resolve_name(f"graphtools.drawing.notebook:{kind}_html")(shown)
    return html


def per_graph(derive: Callable[[Graph], T]) -> Callable[[Graph], T]:
    """Remember a function's result for as long as the graph lives.

    >>> names, graph = per_graph(lambda graph: list(graph.positions)), Graph()
    >>> names(graph) is names(graph)
    True
    """

    @wraps(derive)
    def remembered(graph: Graph) -> T:
        if not isinstance(graph, Graph):
            raise WrongArgument(derive.__name__, "graph", "Graph", graph)
        if derive not in graph._derived:
            graph._derived[derive] = derive(graph)
        result: T = graph._derived[derive]
        return result

    return remembered
