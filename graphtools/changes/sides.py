"""A difference as seen from one node: its change, its partners, and the two nodes' facts side by side."""

from collections.abc import Sequence
from os.path import commonprefix
from typing import NamedTuple

from graphtools.changes.change import Change, Difference
from graphtools.matching import NodeRef
from graphtools.matching.pairing import A, B
from graphtools.model import Graph, Node, find_scope, topology, value_text
from graphtools.vocabulary.bookkeeping import is_bookkeeping

INSIDE = "changed inside"
_MOST_NEIGHBOURS_SOUGHT, _MOST_NAMES = 200, 30


class Sides:
    """Look-ups in a difference, which need no graph. A `side` is 0 for A and 1 for B.

    >>> gone = Change("removed", (NodeRef("drop"),), (), "Identity")
    >>> sides = Sides(Difference(2, (gone,), renamed={NodeRef("old"): NodeRef("new")}))
    >>> [[each.name for each in sides.partners(0, NodeRef(name))] for name in ("drop", "old", "x")]
    [[], ['new'], ['x']]
    """

    def __init__(self, difference: Difference) -> None:
        self.difference = difference
        self.numbers = [
            {node: number for number, change in enumerate(difference.changes) for node in nodes_of(change, side)}
            for side in (A, B)
        ]
        """For each side, the place among the changes of each node that is in one."""
        self._renamed = difference.renamed, {new: old for old, new in difference.renamed.items()}

    def change(self, side: int, node: NodeRef) -> Change | None:
        number = self.numbers[side].get(node)
        return None if number is None else self.difference.changes[number]

    def partners(self, side: int, node: NodeRef) -> list[NodeRef]:
        """What stands for the node on the other side, without a group's constants."""
        if change := self.change(side, node):
            return change.main_nodes(nodes_of(change, 1 - side))
        return [self._renamed[side].get(node, node)]

    def place_beyond(self, side: int, graph: Graph, node: NodeRef) -> list[NodeRef]:
        """Where a node without a partner would be on the other side: at the partners of its nearest neighbours."""
        scope = find_scope(graph, node.graph)
        edges, nodes = topology(scope.graph), scope.graph.nodes
        queue = [scope.graph.positions[node.name]]
        for position in queue:
            if found := self.partners(side, NodeRef(nodes[position].name, node.graph)):
                return found
            near = dict.fromkeys((*edges.consumers[position], *edges.producers[position]))
            queue += [each for each in near if each not in queue][: _MOST_NEIGHBOURS_SOUGHT - len(queue)]
        return []

    def kinds(self, side: int, graph: Graph, subgraph: str | None) -> dict[str, str]:
        """The kind of change of each node of one scope that has one, or that owns a subgraph with changes."""
        changes, here = self.difference.changes, find_scope(graph, subgraph)
        found: dict[str, str] = {}
        for label in {node.graph for node in self.numbers[side]} - {subgraph}:
            lineage = find_scope(graph, label).lineage
            found |= {scope.owner.name: INSIDE for scope in lineage if scope.owner and scope.parent is here}
        own = self.numbers[side].items()
        return found | {node.name: changes[number].kind for node, number in own if node.graph == subgraph}


def nodes_of(change: Change, side: int) -> tuple[NodeRef, ...]:
    return change.b if side else change.a


class Fact(NamedTuple):
    subject: str
    a: str | None
    b: str | None
    differs: bool


def side_by_side(groups: Sequence[Sequence[Node]], side: int, change: Change | None) -> list[Fact]:
    """The facts of the first node of `groups[side]`, beside those of the node most like it in the other group.

    The change's details come first. Ports differ if their texts do, also where that follows from another change.
    A pair's attributes differ only by those details, since the others may merely be spelt apart.
    """
    chosen = groups[side][0]
    partner = max(groups[1 - side], key=lambda node: _likeness(node.type, chosen.type), default=None)
    own, theirs = map(_facts, (partner, chosen) if side else (chosen, partner))
    first = [Fact(*detail[1:], True) for detail in change.details] if change else []
    if max(map(len, groups)) > 1:
        first.append(Fact("nodes", _names(groups[A]), _names(groups[B]), True))
    # A fusion has no details, so what its two nodes say of themselves is compared here.
    compared = {"type", *chosen.attrs, *partner.attrs} if change and partner and not change.details else set()
    if partner:
        compared |= {*_ports(chosen), *_ports(partner)}
    listed = {fact.subject for fact in first}
    rest = ((name, own.get(name), theirs.get(name)) for name in own | theirs if name not in listed)
    return [*first, *(Fact(name, a, b, a != b and name in compared) for name, a, b in rest)]


def _likeness(one: str, other: str) -> int:
    """MatMul is more like MatMulInteger than like Mul."""
    return 0 if one not in other and other not in one else min(len(one), len(other)) + (one == other)


def _names(nodes: Sequence[Node]) -> str:
    """A line for each, below the name scope that they share."""
    names = [node.name for node in nodes]
    shared = "/".join(commonprefix([name.split("/")[:-1] for name in names])) if len(names) > 1 else ""  # noqa: RUF071
    lines = [f"{shared}/", *(f"…{name[len(shared) :]}" for name in names)] if shared else names
    rest = len(lines) - _MOST_NAMES
    return "\n".join(lines[:_MOST_NAMES] + [f"and {rest:,} more"] * (rest > 0))


def _facts(node: Node | None) -> dict[str, str]:
    if node is None:
        return {}
    facts = {"name": node.name, "type": node.type}
    facts |= {name: value_text(node.attrs[name]) for name in node.attrs if not is_bookkeeping(name)}
    return facts | _ports(node)


def _ports(node: Node) -> dict[str, str]:
    inputs = {f"input {number}": str(port) for number, port in enumerate(node.inputs) if port}
    return inputs | {f"output {number}": str(each) for number, each in enumerate(node.outputs) if not each.is_blank}
