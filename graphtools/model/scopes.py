"""A graph's place among nested graphs, and the look-up of names through them."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

from graphtools.errors import GraphToolsError, did_you_mean, listing
from graphtools.model.graph import Graph, Node, Port, per_graph
from graphtools.model.inferred import produced_at
from graphtools.model.names import NameAllocator
from graphtools.model.topology import outside_reads, redirect
from graphtools.model.values import int_attr
from graphtools.vocabulary import ops


@dataclass(frozen=True, eq=False)
class Scope:
    """A graph, with the node that owns it and its `slot` among that node's subgraphs.

    `label` is the graph's name, extended with its owner's where names repeat, so it is unique in the file.
    """

    graph: Graph
    label: str
    parent: Scope | None = field(default=None, repr=False)
    owner_position: int = 0
    slot: int = 0
    children: dict[int, list[Scope]] = field(default_factory=dict, repr=False)
    """The subgraphs' scopes, by the position of their owner."""

    @property
    def owner(self) -> Node | None:
        return self.parent.graph.nodes[self.owner_position] if self.parent else None

    @property
    def lineage(self) -> list[Scope]:
        """From the outermost graph to this one."""
        return [*self.parent.lineage, self] if self.parent else [self]

    @cached_property
    def borrowed(self) -> list[tuple[Scope, int, int]]:
        """The scope, position and port number of each output of an enclosing graph that this one reads."""
        return [(*found, port.number) for port in outside_reads(self.graph) if (found := self.resolve(port.node))]

    def resolve(self, name: str) -> tuple[Scope, int] | None:
        """The scope and position of the node that a name means here: the nearest, looking outwards."""
        scope: Scope | None = self
        while scope:
            if name in scope.graph.positions:
                return scope, scope.graph.positions[name]
            scope = scope.parent
        return None


@per_graph
def scopes(graph: Graph) -> tuple[Scope, ...]:
    """The root, every subgraph that the file holds, then the detached graphs; parents before children.

    >>> [scope.label for scope in scopes(Graph("g", (Node("call", "Call", subgraphs=(Graph("body"),)),)))]
    ['g', 'body']
    """
    places: list[tuple[Graph, int | None, int, int]] = []
    pending: list[tuple[Graph, int | None, int, int]] = [
        (top, None, 0, 0) for top in reversed((graph, *graph.detached))
    ]
    while pending:
        places.append(pending.pop())
        pending += reversed(
            [
                (child, len(places) - 1, position, slot)
                for position, node in enumerate(places[-1][0].nodes)
                if node.subgraphs
                for slot, child in enumerate(node.subgraphs)
                if not child.missing
            ]
        )
    uses = Counter(place[0].name for place in places)
    labels = NameAllocator(name for name, times in uses.items() if times == 1)
    found: list[Scope] = []
    for child, parent_number, position, slot in places:
        parent = None if parent_number is None else found[parent_number]
        if uses[child.name] == 1 and (child.name or not parent):
            label = child.name
        elif parent:
            label = labels.take(f"{parent.graph.nodes[position].name}/{child.name or slot}")
        else:
            label = labels.take(child.name)
        found.append(Scope(child, label, parent, position, slot))
        if parent:
            parent.children.setdefault(position, []).append(found[-1])
    return tuple(found)


def find_scope(graph: Graph, label: str | None) -> Scope:
    """The graph or subgraph with this label; the root for None.

    >>> find_scope(Graph("g", (Node("call", "Call", subgraphs=(Graph("body"),)),)), "body").owner.name
    'call'
    """
    every = scopes(graph)
    if label is None:
        return every[0]
    for scope in every:
        if scope.label == label:
            return scope
    if namesakes := [scope.label for scope in every if scope.graph.name == label]:
        raise GraphToolsError(f"several subgraphs are named {label!r}. Choose from {listing(namesakes)}.")
    labels = [scope.label for scope in every]
    hint = did_you_mean(label, labels) or f" There are {listing(labels)}."
    raise GraphToolsError(f"no graph is named {label!r}.{hint}")


def standalone(root: Graph, scope: Scope) -> Graph:
    """A subgraph as a graph of its own: ordinary borders, and a node for each value read from outside.

    Outer constants and variables are copied in, and any other value becomes a Data.
    Its nodes keep their positions; the new nodes follow them, in the order of `scope.borrowed`.

    >>> body = Graph("body", (Node("y", "Relu", (Port("x"),)),))
    >>> root = Graph("g", (Node("x", "Const"), Node("call", "Call", subgraphs=(body,))))
    >>> print(standalone(root, find_scope(root, "body")))
    graph body
      y = Relu(x:0)
      x = Const()
    """
    graph = scope.graph
    dangling = [port.node for port in outside_reads(graph) if not scope.resolve(port.node)]
    names = NameAllocator([*dangling, *(name for inner in scopes(graph) for name in inner.graph.positions)])
    nodes = [replace(n, type=_ORDINARY[n.type]) if n.type in _ORDINARY else n for n in graph.nodes]
    indexes = [int_attr(node.attrs, "index") or 0 for node in nodes if node.type in ops.GRAPH_INPUTS]
    free_indexes = count(max([len(indexes), *(index + 1 for index in indexes)]))
    moved: dict[Port, Port] = {}
    for outer, position, number in scope.borrowed:
        producer = outer.graph.nodes[position]
        name, source = names.take(producer.name), Port(producer.name, number)
        if producer.type in ops.COPYABLE and number == 0:
            nodes.append(replace(producer, name=name, inputs=(None,) * len(producer.inputs), control_inputs=()))
        else:
            # An ONNX input may have a default value.
            keys = ("value", "sparse_value") if producer.type == ops.DATA else ()
            attrs = {"index": next(free_indexes), **{key: producer.attrs[key] for key in keys if key in producer.attrs}}
            nodes.append(Node(name, ops.DATA, attrs=attrs, outputs=(produced_at(outer.graph, source),)))
        moved[source] = Port(name)
    # Redirect before the new nodes join, while their names still count as outside.
    own = redirect(replace(graph, nodes=tuple(nodes[: len(graph.nodes)])), moved).nodes
    return replace(
        graph,
        nodes=(*own, *nodes[len(own) :]),
        # File-wide facts, such as ONNX's operator sets, are kept on the root.
        extras={**root.extras, **graph.extras},
        rewired=graph.rewired or bool(moved),
        format=root.format,
        source=root.source,
    )


_ORDINARY = {ops.INNER_DATA: ops.DATA, ops.INNER_NET_OUTPUT: ops.NET_OUTPUT}
