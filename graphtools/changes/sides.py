"""A difference as seen from one node: its change, its partners, and the two nodes' facts side by side."""

from collections.abc import Sequence
from typing import NamedTuple

from graphtools.changes.change import Change, Detail, Difference
from graphtools.matching import NodeRef
from graphtools.matching.pairing import A, B
from graphtools.model import Graph, Node, find_scope, topology, value_text
from graphtools.vocabulary.bookkeeping import is_bookkeeping

INSIDE = "changed inside"
_MOST_NEIGHBOURS_SOUGHT = 200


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


def side_by_side(a: Node | None, b: Node | None, details: Sequence[Detail] = ()) -> list[Fact]:
    """The facts of two nodes, with `details` first. Only those count as differing: other facts may be spelt apart."""
    own, theirs = _facts(a), _facts(b)
    listed = {detail.subject for detail in details}
    others = (Fact(name, own.get(name), theirs.get(name), False) for name in own | theirs if name not in listed)
    return [*(Fact(*detail[1:], True) for detail in details), *others]


def _facts(node: Node | None) -> dict[str, str]:
    if node is None:
        return {}
    facts = {"name": node.name, "type": node.type}
    facts |= {name: value_text(node.attrs[name]) for name in node.attrs if not is_bookkeeping(name)}
    facts |= {f"input {number}": str(port) for number, port in enumerate(node.inputs) if port}
    return facts | {f"output {number}": str(each) for number, each in enumerate(node.outputs) if not each.is_blank}
