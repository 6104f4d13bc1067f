"""The classes that a rule set's joins make, and the chain of reasons between two members."""

from __future__ import annotations

from collections.abc import Container, Iterator
from functools import cached_property
from itertools import chain
from typing import Any, Literal, TypeAlias, get_args

from graphtools.errors import SymbolError
from graphtools.model import Finding, Graph, find_scope, per_graph
from graphtools.model.arguments import checks_graphs
from graphtools.symbols.edge_rules import edge_joins
from graphtools.symbols.endpoint import Direction, Endpoint, format_symbol, symbol_readings
from graphtools.symbols.memory_rules import memory_joins
from graphtools.symbols.numbering import Join, Place, numbering

RuleSet: TypeAlias = Literal["edges", "memory"]
RULE_SETS: tuple[RuleSet, ...] = get_args(RuleSet)


class Symbols:
    """Every port's symbol under one rule set.

    A connected input always stands for its producer, so only the few ports that a rule joins are stored,
    and looking up one symbol does not list the whole graph.
    """

    def __init__(self, graph: Graph, rules: RuleSet) -> None:
        self.graph, self.rules = graph, rules
        self.ids = ids = numbering(graph)
        values = edge_joins(graph)
        buffers = list(memory_joins(ids)) if rules == "memory" else []
        self.problems = tuple(dict.fromkeys(item for item in values + buffers if isinstance(item, Finding)))
        # An unconnected input carries no value, though it may still be given a buffer.
        self.joins = [
            *(join for join in values if isinstance(join, Join) and self._is_connected(join)),
            *(join for join in buffers if isinstance(join, Join)),
        ]
        self._leaders: dict[Endpoint, Endpoint] = {}
        for join in self.joins:
            winner, loser = self._leader(self._source(join.first)), self._leader(self._source(join.second))
            if (loser.direction == "in", loser) < (winner.direction == "in", winner):
                winner, loser = loser, winner
            self._leaders[loser] = self._leaders[winner] = winner

    def _is_connected(self, join: Join) -> bool:
        return self._source(join.first).direction == self._source(join.second).direction == "out"

    def _source(self, endpoint: Endpoint) -> Endpoint:
        return (self.ids.producer(endpoint) if endpoint.direction == "in" else None) or endpoint

    def _leader(self, endpoint: Endpoint) -> Endpoint:
        leaders = self._leaders
        while (above := leaders.get(endpoint, endpoint)) != endpoint:
            leaders[endpoint] = leaders[above]
            endpoint = leaders[above]
        return endpoint

    def symbol(self, endpoint: Endpoint) -> int | None:
        """The code of the class's first output; None for an unconnected input."""
        leader = self._leader(self._source(endpoint))
        return leader.encode() if leader.direction == "out" else None

    def endpoint(self, node: str, direction: Direction, port: int = 0, graph: str | None = None) -> Endpoint:
        """The endpoint of a named node's port, in the root or the subgraph with that label."""
        scope = find_scope(self.graph, graph)
        position = scope.graph.positions[scope.graph.node(node).name]
        return Endpoint(self.ids.ids[scope][position], port, direction)

    def place(self, endpoint: Endpoint) -> Place:
        node_id = endpoint.node_id
        if not 0 <= node_id < len(self.ids.scope_of):
            raise SymbolError(f"no node has id {node_id}; this graph has {len(self.ids.scope_of)} nodes.")
        return Place(self.ids.scope_of[node_id].label, self.ids.node(node_id).name, endpoint.direction, endpoint.port)

    def members(self, endpoint: Endpoint) -> list[Endpoint]:
        """The whole class of an endpoint, such as one decoded from a log."""
        place, members = self.place(endpoint), self.classes.get(self.symbol(endpoint) or 0, [])
        if endpoint not in members:
            raise SymbolError(f"{place.node!r} has no connected {place.direction}put {place.port}.")
        return members

    def read(self, text: str) -> tuple[Endpoint, str]:
        """The port that a pasted symbol means in this graph, and a warning if it might have been read otherwise."""
        readings = symbol_readings(text)
        known = (each for each in readings.items() if each[1].node_id < len(self.ids.scope_of))
        ports = {base: each for base, each in known if each in self.classes.get(self.symbol(each) or 0, ())}
        (base, endpoint), *others = (ports or readings).items()
        told = f"{text.strip()} was read as {base}."
        if ports and others and (other := others[0][1]) != endpoint:
            return endpoint, f"{told} In {others[0][0]} it is {self.place(other)}: give {other.encode():#x} for that."
        return endpoint, told * (endpoint != next(iter(readings.values())))

    @cached_property
    def joined_outputs(self) -> list[list[Endpoint]]:
        """The outputs of each class that has more than one."""
        groups: dict[Endpoint, list[Endpoint]] = {}
        for endpoint in sorted(self._leaders):
            if endpoint.direction == "out":
                groups.setdefault(self._leader(endpoint), []).append(endpoint)
        return [group for group in groups.values() if len(group) > 1]

    @cached_property
    def classes(self) -> dict[int, list[Endpoint]]:
        """Each symbol's endpoints in id order; the symbols in the order of the outputs that name them."""
        found = self._by_output()
        joined: dict[int, list[Endpoint]] = {}
        for endpoint in self._leaders:
            if (symbol := self.symbol(endpoint)) is not None:
                joined.setdefault(symbol, []).extend(found.pop(endpoint.encode(), [endpoint]))
        if joined:
            found = dict(sorted((found | joined).items(), key=lambda item: Endpoint.decode(item[0])))
        for members in found.values():
            members.sort()
        return found

    def _by_output(self) -> dict[int, list[Endpoint]]:
        """The classes that data edges alone make: each output, by its code, with the inputs that it feeds."""
        found = {output.encode(): [output] for output in self.ids.outputs()}
        for source, endpoint in self.ids.edges():
            found[source.encode()].append(endpoint)
        return found

    def explain(self, start: Endpoint, end: Endpoint) -> list[Join]:
        """The shortest chain of rules from one port to another of its class."""
        import networkx

        members = set(self.members(start))
        if end not in members:
            raise SymbolError(f"{self.place(start)} and {self.place(end)} have different symbols.")
        reasons: networkx.Graph[Endpoint] = networkx.Graph()
        reasons.add_node(start)
        for join in chain(self._edges_into(sorted(members)), self.joins):
            if join.first in members:
                reasons.add_edge(join.first, join.second, reason=join.reason)
        path = networkx.shortest_path(reasons, start, end)
        return [Join(a, b, reasons.edges[a, b]["reason"]) for a, b in networkx.utils.pairwise(path)]

    def _edges_into(self, endpoints: list[Endpoint]) -> Iterator[Join]:
        for endpoint in endpoints:
            if (source := self._source(endpoint)) != endpoint:
                is_local = self.ids.scope_of[source.node_id] is self.ids.scope_of[endpoint.node_id]
                yield Join(source, endpoint, "data edge" if is_local else "read from an enclosing graph")

    def to_json(self, only: Container[int] | None = None) -> dict[str, Any]:
        """What `graphtools symbols --json` prints."""
        return {
            "rules": self.rules,
            "symbols": [
                {
                    "symbol": format_symbol(symbol),
                    "endpoints": [
                        {
                            "graph": place.graph,
                            "node": place.node,
                            "direction": place.direction,
                            "index": place.port,
                        }
                        for place in map(self.place, members)
                    ],
                }
                for symbol, members in self.classes.items()
                if only is None or symbol in only
            ],
        }


@per_graph
def _by_rule_set(graph: Graph) -> dict[str, Symbols]:
    return {}


@checks_graphs
def find_symbols(graph: Graph, rules: RuleSet = "edges", *, strict: bool = True) -> Symbols:
    """Group the ports of a graph and all its subgraphs.

    A rule that refers to something missing raises `SymbolError`, or with `strict=False` is left out and
    listed in `problems`.

    >>> from graphtools import Graph, Node, Port
    >>> symbols = find_symbols(Graph("g", (Node("x", "Data"), Node("y", "Relu", (Port("x"),)))))
    >>> [str(symbols.place(member)) for member in symbols.members(symbols.endpoint("y", "in"))]
    ['x out 0', 'y in 0']
    """
    if rules not in RULE_SETS:
        raise SymbolError(f"there is no rule set {rules!r}. Choose 'edges' or 'memory'.")
    known = _by_rule_set(graph)
    if rules not in known:
        known[rules] = Symbols(graph, rules)
    if strict and known[rules].problems:
        raise SymbolError(known[rules].problems[0].message)
    return known[rules]
