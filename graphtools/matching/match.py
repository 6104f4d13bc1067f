"""The matcher's steps in order, and its result."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from graphtools.matching.by_names import is_flawless, keep_the_better, pair_by_names
from graphtools.matching.by_origins import pair_by_origins
from graphtools.matching.by_structure import pair_by_structure
from graphtools.matching.by_surroundings import pair_by_surroundings
from graphtools.matching.flat import NodeRef
from graphtools.matching.pairing import A, B, Pairing, Reason
from graphtools.matching.passive import pair_carriers, pair_passive
from graphtools.matching.tensors import pair_tensors
from graphtools.model import Graph, Port
from graphtools.model.arguments import checks_graphs

_REASONS: dict[Reason, str] = {
    "origins": "the compiler records the same originals",
    "name": "the name is the same, and the structure agrees",
    "position": "they are the same input or output of the graph",
    "structure": "they are alike, and so are their neighbours",
    "tensor name": "they are fed from the same place, and their result has the same name",
    "surroundings": "they lie between the same paired nodes",
    "folded": "a constant is read in their place",
}


@dataclass(frozen=True)
class NodeMatch:
    """Nodes of A that stand for nodes of B: one each, or several where they were fused or split."""

    a: tuple[NodeRef, ...]
    b: tuple[NodeRef, ...]
    why: str


class TensorMatch(NamedTuple):
    """The output of B that holds a value of A, perhaps in another type or layout."""

    port: Port
    why: str


class Matching:
    """What stands for what in two graphs. Whatever is in no match was added, removed, or cannot be told."""

    def __init__(self, pairing: Pairing) -> None:
        self.pairing = pairing
        self.a, self.b = (side.root for side in pairing.sides)

    def __iter__(self) -> Iterator[NodeMatch]:
        return map(self.at, sorted(self.pairing.reasons))

    def at(self, place: int) -> NodeMatch:
        pairing = self.pairing
        members = pairing.groups.get(place) or ([place], [pairing.partners[A][place]])
        a, b = (tuple(map(pairing.sides[side].ref, members[side])) for side in (A, B))
        is_named = [each.name for each in a] == [each.name for each in b] and pairing.reasons[place] != "origins"
        return NodeMatch(a, b, _REASONS["name" if is_named else pairing.reasons[place]])

    def of_a(self, name: str, graph: str | None = None) -> NodeMatch | None:
        """The match that holds this node of A. `graph` is the label of its subgraph."""
        return self._holding(A, NodeRef(name, graph))

    def of_b(self, name: str, graph: str | None = None) -> NodeMatch | None:
        """The match that holds this node of B."""
        return self._holding(B, NodeRef(name, graph))

    def _holding(self, side: int, node: NodeRef) -> NodeMatch | None:
        place = self.pairing.place(side, self.pairing.sides[side].number(node))
        return None if place < 0 else self.at(place)

    @cached_property
    def tensors(self) -> dict[Port, TensorMatch]:
        """For the outputs of A's root graph that have a counterpart in B's."""
        a, b = self.a.nodes, self.b.nodes
        return {
            Port(a[own].name, port): TensorMatch(Port(b[theirs].name, their_port), why)
            for (own, port), ((theirs, their_port), why) in sorted(pair_tensors(self.pairing).items())
            if own < len(a) and 0 <= theirs < len(b)
        }


@checks_graphs
def match_graphs(a: Graph, b: Graph) -> Matching:
    """Pair the nodes and tensors of two graphs, in any two formats, subgraphs included.

    The compiler's record of origins counts first, then names that the structure confirms, then structure alone.

    >>> from graphtools import GraphBuilder
    >>> one, other = (
    ...     GraphBuilder().set_input_output(["x"], ["y"]).add_operation("Relu", ["x"], ["y"], name=name).build()
    ...     for name in ("before", "after")
    ... )
    >>> match_graphs(one, other).of_a("before").b
    (NodeRef(name='after', graph=None),)
    """
    pairing = Pairing(a, b)
    pair_by_origins(pairing)
    unnamed = pairing.fork()
    has_namesakes = pair_by_names(pairing)
    if not (has_namesakes and is_flawless(pairing)):
        pair_by_structure(pairing)
        if has_namesakes:
            pair_by_structure(unnamed)
            keep_the_better(pairing, unnamed)
    pair_carriers(pairing)
    pair_by_surroundings(pairing)
    pair_passive(pairing)
    return Matching(pairing)
