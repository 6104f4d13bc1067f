"""A graph and all its subgraphs as one numbered list of nodes, which is what the matcher works on."""

from collections.abc import Hashable
from functools import cached_property
from typing import NamedTuple, TypeAlias

from graphtools.matching.content import significant
from graphtools.model import Graph, Node, Scope, find_scope, per_graph, scopes
from graphtools.model.ports import tensor_names
from graphtools.vocabulary import ops
from graphtools.vocabulary.carriers import CARRIERS

Output: TypeAlias = tuple[int, int]
"""A node's number, and one of its output ports."""

NOWHERE: Output = (-1, 0)
"""What an unconnected or dangling input reads."""

CONSTANT = "Const"
_KINDS = {"Constant": CONSTANT, ops.INNER_DATA: ops.DATA, ops.INNER_NET_OUTPUT: ops.NET_OUTPUT}


class NodeRef(NamedTuple):
    """A node by name, and the label of its subgraph; None for the root graph."""

    name: str
    graph: str | None = None

    def __str__(self) -> str:
        return self.name if self.graph is None else f"{self.name} (in {self.graph})"


class Flat:
    """Every list here has one item for each node. The root's nodes come first, so their numbers are their positions."""

    def __init__(self, root: Graph) -> None:
        self.root = root
        self.nodes: list[Node] = []
        self.scopes: list[Scope] = []
        self.inputs: list[list[Output]] = []
        self.controls: dict[int, list[int]] = {}
        self.first: dict[Scope, int] = {}
        """The number of each scope's first node."""
        for scope in scopes(root):
            self._add(scope)
        self.kinds = [_KINDS.get(node.type, node.type) for node in self.nodes]
        """Op types, with those that mean the same spelt alike."""
        self.attrs: list[dict[str, Hashable]] = [significant(node.attrs) if node.attrs else {} for node in self.nodes]

    def _add(self, scope: Scope) -> None:
        self.first[scope] = first = len(self.nodes)
        nodes, positions = scope.graph.nodes, scope.graph.positions

        def outer(name: str, port: int) -> Output:
            found = scope.resolve(name)
            return (self.first[found[0]] + found[1], port) if found else NOWHERE

        self.nodes += nodes
        self.scopes += [scope] * len(nodes)
        self.inputs += [
            [
                NOWHERE if not port else (first + positions[port[0]], port[1]) if port[0] in positions else outer(*port)
                for port in node.inputs
            ]
            for node in nodes
        ]
        for number, node in enumerate(nodes, first):
            if node.control_inputs:
                self.controls[number] = [found for name in node.control_inputs if (found := outer(name, 0)[0]) >= 0]

    def ref(self, number: int) -> NodeRef:
        scope = self.scopes[number]
        return NodeRef(self.nodes[number].name, None if scope.graph is self.root else scope.label)

    def number(self, node: NodeRef) -> int:
        scope = find_scope(self.root, node.graph)
        return self.first[scope] + scope.graph.positions[scope.graph.node(node.name).name]

    def tensor_name(self, output: Output) -> str:
        """Empty where the format names ports instead."""
        names = tensor_names(self.nodes[output[0]]) if self.root.traits.names_tensors and output[0] >= 0 else ()
        return names[output[1]] if output[1] < len(names) else ""

    def owner(self, number: int) -> int:
        """The node whose subgraph holds this one, or -1."""
        scope = self.scopes[number]
        return self.first[scope.parent] + scope.owner_position if scope.parent else -1

    @cached_property
    def labels(self) -> list[int]:
        """A hash of what each node is by itself: its kind, its weights and its public attributes."""
        return [
            hash((kind, frozenset(pair for pair in attrs.items() if pair[0][:1] != "_")) if attrs else kind)
            for kind, attrs in zip(self.kinds, self.attrs, strict=True)
        ]

    @cached_property
    def readers(self) -> list[list[int]]:
        readers: list[list[int]] = [[] for _ in self.nodes]
        for number, inputs in enumerate(self.inputs):
            for producer, _ in inputs:
                if producer >= 0:
                    readers[producer].append(number)
        return readers

    @cached_property
    def carried(self) -> dict[int, Output]:
        """For each carrier in use, the output whose value it carries, looking through other carriers."""
        candidates = (number for number, kind in enumerate(self.kinds) if kind in CARRIERS and self.readers[number])
        direct = {n: self.inputs[n][0] for n in candidates if self.inputs[n] and self.inputs[n][0] != NOWHERE}
        carried: dict[int, Output] = {}
        for start, source in direct.items():
            path = {start}
            while source[0] in direct and source[0] not in carried and source[0] not in path:
                path.add(source[0])
                source = direct[source[0]]
            carried.update(dict.fromkeys(path, carried.get(source[0], source)))
        return carried

    @cached_property
    def sources(self) -> list[list[Output]]:
        """The inputs, looking through carriers."""
        sources, carried = list(self.inputs), self.carried
        for reader in {reader for carrier in carried for reader in self.readers[carrier]}:
            sources[reader] = [carried.get(output[0], output) for output in sources[reader]]
        return sources

    def is_operation(self, number: int) -> bool:
        """Whether the node computes something: it is no input, output, constant or carrier."""
        return self.kinds[number] not in _PASSIVE and number not in self.carried


_PASSIVE = ops.GRAPH_INPUTS | ops.COPYABLE | {ops.NET_OUTPUT}


@per_graph
def flat(graph: Graph) -> Flat:
    return Flat(graph)
