"""The edges of one graph as lists of node positions, and the walks over them. Nothing here recurses on edges."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from inspect import unwrap
from typing import Any

from graphtools.model.graph import Graph, Node, Port, per_graph
from graphtools.vocabulary import ops


def reads(node: Node) -> tuple[Port | None, ...]:
    """A node's inputs, followed by what its subgraphs read from outside.

    >>> branch = Graph("then", (Node("y", "Relu", (Port("x"),)),))
    >>> [str(port) for port in reads(Node("choice", "If", (Port("flag"),), subgraphs=(branch,)))]
    ['flag:0', 'x:0']
    """
    if not node.subgraphs:
        return node.inputs
    return (*node.inputs, *dict.fromkeys(port for child in node.subgraphs for port in outside_reads(child)))


@per_graph
def outside_reads(graph: Graph) -> tuple[Port, ...]:
    """The ports that a graph reads, at any depth, but does not hold."""
    own = graph.positions
    ports = (port for node in graph.nodes for port in reads(node) if port and port.node not in own)
    return tuple(dict.fromkeys(ports))


def rebind(node: Node, sources: Mapping[int, Port]) -> Node:
    """A copy of the node that takes the given positions of `reads(node)` from other ports."""
    before = reads(node)
    moved = {old: sources[n] for n, old in enumerate(before) if old and n >= len(node.inputs) and n in sources}
    return replace(
        node,
        inputs=tuple(sources.get(number, port) for number, port in enumerate(node.inputs)),
        subgraphs=tuple(redirect(child, moved) for child in node.subgraphs),
    )


def redirect(graph: Graph, moved: Mapping[Port, Port]) -> Graph:
    """The graph with some of its outside reads moved to other ports."""
    visible = {port: moved[port] for port in outside_reads(graph) if port in moved}
    if not visible:
        return graph

    def redirected(node: Node) -> Node:
        sources = {number: visible[port] for number, port in enumerate(reads(node)) if port in visible}
        return rebind(node, sources) if sources else node

    return replace(graph, nodes=tuple(map(redirected, graph.nodes)))


class Topology:
    """Who depends on whom, by data, control or a subgraph's outside reads. Dangling names are left out."""

    def __init__(self, graph: Graph) -> None:
        self._nodes = graph.nodes
        self._positions = positions = graph.positions
        self.producers: list[list[int]] = []
        self.by_type: dict[str, list[int]] = {}
        self.dangling: set[str] = set()
        """The names that edges come from but the graph does not hold."""
        self._is_sorted = True
        # One plain loop: every cut of a large graph starts by waiting for it.
        for position, node in enumerate(graph.nodes):
            producers = []
            sources = reads(node) if node.subgraphs else node.inputs
            for source in (*sources, *map(Port, node.control_inputs)) if node.control_inputs else sources:
                if not source:
                    continue
                if (producer := positions.get(source[0])) is None:
                    self.dangling.add(source[0])
                else:
                    producers.append(producer)
                    if producer >= position:
                        self._is_sorted = False
            self.producers.append(producers)
            if node.type in self.by_type:
                self.by_type[node.type].append(position)
            else:
                self.by_type[node.type] = [position]

    @cached_property
    def consumers(self) -> list[list[int]]:
        return _reversed(self.producers)

    def of_type(self, types: Iterable[str]) -> list[int]:
        return sorted(position for op_type in types for position in self.by_type.get(op_type, ()))

    @cached_property
    def output_counts(self) -> list[int]:
        """How many outputs each node has: those described, or as many as its consumers use."""
        counts = [len(node.outputs) for node in self._nodes]
        for node in self._nodes:
            for port in reads(node):
                if port and (producer := self._positions.get(port[0])) is not None and counts[producer] <= port[1]:
                    counts[producer] = port[1] + 1
        return counts

    def ancestors(self, starts: Iterable[int]) -> bytearray:
        """A flag per node: 1 for the starts and all that they depend on."""
        return _reachable(self.producers, starts)

    def descendants(self, starts: Iterable[int]) -> bytearray:
        """A flag per node: 1 for the starts and all that depends on them."""
        return _reachable(self.consumers, starts)

    @cached_property
    def order(self) -> list[int]:
        """Producers before consumers, and file order otherwise. A cycle is opened at its back edge."""
        if self._is_sorted:
            return list(range(len(self._nodes)))
        order = _sorted(self.producers)
        return order if len(order) == len(self._nodes) else _sorted(self._without_back_edges())

    @cached_property
    def is_acyclic(self) -> bool:
        if self._is_sorted:
            return True
        place = {position: number for number, position in enumerate(self.order)}
        return all(place[each] < place[own] for own, producers in enumerate(self.producers) for each in producers)

    def _without_back_edges(self) -> list[list[int]]:
        loop_ends = set(self.of_type(ops.NEXT_ITERATION))
        following = [[] if position in loop_ends else nexts for position, nexts in enumerate(self.consumers)]
        kept: list[list[int]] = [[] for _ in following]
        seen, on_path = bytearray(len(following)), bytearray(len(following))
        for start in sorted(range(len(following)), key=lambda position: bool(self.producers[position])):
            path = [] if seen[start] else [(start, iter(following[start]))]
            while path:
                position, rest = path[-1]
                seen[position] = on_path[position] = 1
                consumer = next(rest, None)
                if consumer is None:
                    on_path[path.pop()[0]] = 0
                elif not on_path[consumer]:
                    kept[consumer].append(position)
                    if not seen[consumer]:
                        path.append((consumer, iter(following[consumer])))
        return kept


@per_graph
def topology(graph: Graph) -> Topology:
    """The graph's edges, by the positions of its nodes.

    >>> edges = topology(Graph("g", (Node("y", "Relu", (Port("x"),)), Node("x", "Data"))))
    >>> edges.producers, edges.order
    ([[1], []], [1, 0])
    """
    return Topology(graph)


def relabelled(graph: Graph, **fields: Any) -> Graph:
    """A copy with other values for fields that are not its nodes. It keeps the topology, if that is known already."""
    copy = replace(graph, **fields)
    if known := graph._derived.get(key := unwrap(topology)):
        copy._derived[key], vars(copy)["positions"] = known, graph.positions
    return copy


def _reversed(edges: Sequence[Sequence[int]]) -> list[list[int]]:
    flipped: list[list[int]] = [[] for _ in edges]
    for position, others in enumerate(edges):
        for other in others:
            flipped[other].append(position)
    return flipped


def _reachable(edges: Sequence[Sequence[int]], starts: Iterable[int]) -> bytearray:
    reached = bytearray(len(edges))
    queue = list(starts)
    for start in queue:
        reached[start] = 1
    for position in queue:
        for other in edges[position]:
            if not reached[other]:
                reached[other] = 1
                queue.append(other)
    return reached


def _sorted(producers: Sequence[Sequence[int]]) -> list[int]:
    """Kahn's algorithm, lowest position first. Nodes on or after a cycle are left out."""
    consumers = _reversed(producers)
    waiting = [len(own) for own in producers]
    ready = [position for position, count in enumerate(waiting) if not count]
    order = []
    while ready:
        order.append(position := heapq.heappop(ready))
        for consumer in consumers[position]:
            waiting[consumer] -= 1
            if not waiting[consumer]:
                heapq.heappush(ready, consumer)
    return order
