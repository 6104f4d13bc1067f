"""Node ids across all graphs of a file, and the joins that rules make between their ports."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from graphtools.model import Finding, Graph, Node, Scope, per_graph, scopes, topology
from graphtools.model.unused_ports import check_unused_ports
from graphtools.symbols.endpoint import Direction, Endpoint


class Place(NamedTuple):
    """An endpoint in the user's terms. `graph` is a scope's label."""

    graph: str
    node: str
    direction: Direction
    port: int

    def __str__(self) -> str:
        return f"{self.node} {self.direction} {self.port}"


class Join(NamedTuple):
    """Two endpoints that are equal, and the rule that says so."""

    first: Endpoint
    second: Endpoint
    reason: str


class Numbering:
    """Ids in stable topological order, a subgraph's nodes right after their parent."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.scopes = graph, scopes(graph)
        self.ids = {scope: [0] * len(scope.graph.nodes) for scope in self.scopes}
        self.scope_of: list[Scope] = []
        self.position_of: list[int] = []
        for scope in self.scopes:
            if scope.parent is None:
                self._number(scope)

    def _number(self, scope: Scope) -> None:
        ids, children = self.ids[scope], scope.children
        scope_of, position_of = self.scope_of, self.position_of
        for position in topology(scope.graph).order:
            ids[position] = len(scope_of)
            scope_of.append(scope)
            position_of.append(position)
            if position in children:
                for child in children[position]:
                    self._number(child)

    def node(self, node_id: int) -> Node:
        return self.scope_of[node_id].graph.nodes[self.position_of[node_id]]

    def __iter__(self) -> Iterator[tuple[int, Scope, Node]]:
        for node_id, (scope, position) in enumerate(zip(self.scope_of, self.position_of, strict=True)):
            yield node_id, scope, scope.graph.nodes[position]

    def parent_id(self, scope: Scope) -> int | None:
        return self.ids[scope.parent][scope.owner_position] if scope.parent else None

    def position_in(self, scope: Scope, node_id: int) -> int | None:
        """The position of the node of `scope` that is this one or holds it at any depth."""
        inner, position = self.scope_of[node_id], self.position_of[node_id]
        while inner is not scope:
            if not inner.parent:
                return None
            inner, position = inner.parent, inner.owner_position
        return position

    def output_count(self, node_id: int) -> int:
        return self._output_counts[self.scope_of[node_id]][self.position_of[node_id]]

    @cached_property
    def _output_counts(self) -> dict[Scope, list[int]]:
        return {scope: topology(scope.graph).output_counts for scope in self.scopes}

    def producer(self, endpoint: Endpoint) -> Endpoint | None:
        """The output that feeds an input, in its own graph or an enclosing one."""
        inputs = self.node(endpoint.node_id).inputs
        port = inputs[endpoint.port] if endpoint.port < len(inputs) else None
        found = port and self.scope_of[endpoint.node_id].resolve(port.node)
        return Endpoint(self.ids[found[0]][found[1]], port.number, "out") if port and found else None

    def outputs(self) -> Iterator[Endpoint]:
        """Every output, in id order."""
        check_unused_ports(self.graph)
        for node_id in range(len(self.scope_of)):
            for port in range(self.output_count(node_id)):
                yield Endpoint(node_id, port, "out")

    def edges(self) -> Iterator[tuple[Endpoint, Endpoint]]:
        """Every connected input, after the output that feeds it."""
        for node_id, _, node in self:
            for port in range(len(node.inputs)):
                if source := self.producer(endpoint := Endpoint(node_id, port, "in")):
                    yield source, endpoint

    def find(self, name: str, near: Scope) -> int | None:
        """A node sought in all graphs. Where names repeat, the nearest enclosing one wins."""
        found = near.resolve(name)
        return self.ids[found[0]][found[1]] if found else self._first_ids.get(name)

    @cached_property
    def _first_ids(self) -> dict[str, int]:
        return {node.name: node_id for node_id, _, node in reversed(list(self))}

    def problem(self, node_id: int, cause: str) -> Finding:
        node = self.node(node_id)
        label = self.scope_of[node_id].label
        return Finding("symbol", "error", node.name, f"{node.type} {node.name!r} in {label!r} {cause}.", label)

    def join_output(self, own: Endpoint, node_id: int, port: int, reason: str) -> Join | Finding:
        """Join with another node's output, unless that node describes its outputs and has no such one."""
        other = self.node(node_id)
        if not 0 <= port < (max(len(other.outputs), self.output_count(node_id)) if other.outputs else 2**31):
            return self.problem(own.node_id, f"refers to output {port} of {other.name!r}, which has none such")
        return Join(own, Endpoint(node_id, port, "out"), reason)

    def join_input(self, own: Endpoint, node_id: int, port: int, reason: str) -> Join | Finding:
        other = self.node(node_id)
        if not 0 <= port < max(len(other.inputs), len(other.input_descs)):
            return self.problem(own.node_id, f"refers to input {port} of {other.name!r}, which has none such")
        return Join(own, Endpoint(node_id, port, "in"), reason)


@per_graph
def numbering(graph: Graph) -> Numbering:
    return Numbering(graph)
