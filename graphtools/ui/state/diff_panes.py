"""Two panes, the difference between their graphs, and the node that the user has chosen in either."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from graphtools import GraphToolsError, Node
from graphtools.changes import Change, Difference
from graphtools.changes.sides import INSIDE, Sides, nodes_of
from graphtools.drawing import NodeValues
from graphtools.matching import NodeRef
from graphtools.model import find_scope
from graphtools.ui.state.open_graph import OpenGraph
from graphtools.ui.state.pane import Pane

SIDES = ("before", "after")
# In the order of the palette's colours: green, red, yellow and so on.
KINDS = ("added", "removed", "changed", "fused", "split", "folded", INSIDE)
_MOST_SORTS = 100


class Choice(NamedTuple):
    """A node of one of a series of graphs. Two files are a series of two."""

    at: int
    node: NodeRef

    def to_data(self) -> list[object]:
        return [self.at, *self.node]

    @staticmethod
    def from_data(data: object, count: int) -> "Choice | None":
        match data:
            case [int(at), str(name), str() | None as graph] if 0 <= at < count:
                return Choice(at, NodeRef(name, graph))
        return None


class DiffPanes:
    """Graphs `step - 1` and `step` of a series, in which `differences[k]` leads to graph k."""

    def __init__(self, before: OpenGraph, after: OpenGraph, differences: Sequence[Difference], step: int = 1) -> None:
        self.panes = Pane(before, SIDES[0]), Pane(after, SIDES[1])
        self.differences, self.step = differences, step
        self.difference = differences[step]
        self.sides = Sides(self.difference)
        self._marks: dict[tuple[int, str | None], NodeValues] = {}
        self._led_to: Choice | None = None

    def side_of(self, choice: Choice) -> int:
        return choice.at - self.step + 1

    def node(self, side: int, ref: NodeRef) -> Node | None:
        try:
            graph = find_scope(self.panes[side].graph, ref.graph).graph
        except GraphToolsError:
            return None
        return graph.node(ref.name) if ref.name in graph.positions else None

    def carried_here(self, choice: Choice | None) -> Choice | None:
        """What a node of any graph of the series is in these two. None if it has gone, or is yet to come."""
        while choice and self.side_of(choice) not in (0, 1):
            is_forward = choice.at < self.step
            found = Sides(self.differences[choice.at + is_forward]).partners(int(not is_forward), choice.node)
            choice = Choice(choice.at + (1 if is_forward else -1), found[0]) if found else None
        return choice if choice and self.node(self.side_of(choice), choice.node) else None

    def choice_of(self, change: Change) -> Choice:
        side = 0 if change.a else 1
        return Choice(self.step - 1 + side, change.main_nodes(nodes_of(change, side))[0])

    def first_of(self, numbers: Sequence[int]) -> Choice | None:
        """Of the changes at these places, the first that is not of constants alone, if there is one."""
        changes = (self.difference.changes[number] for number in numbers)
        telling = (change for change in changes if not change.constants.issuperset((*change.a, *change.b)))
        return self.choice_of(next(telling, self.difference.changes[numbers[0]])) if numbers else None

    @cached_property
    def gists(self) -> list[str]:
        """For each change, a few words that changes of the same sort share. What a fusion gave comes first."""

        def gist(change: Change) -> str:
            if change.details and (node := self.node(0, change.a[0])):
                return f"{node.type}: {', '.join(change.what)}"
            is_merging = change.kind in ("fused", "folded")
            return " ← ".join(reversed(change.types)) if is_merging else change.summary

        return list(map(gist, self.difference.changes))

    @cached_property
    def sorts(self) -> dict[str, list[int]]:
        """The places of the changes by kind, and then by each of the commonest gists."""
        kinds: dict[str, list[int]] = {}
        gists: dict[str, list[int]] = {}
        for number, (change, gist) in enumerate(zip(self.difference.changes, self.gists, strict=True)):
            kinds.setdefault(change.kind, []).append(number)
            gists.setdefault(f"{change.kind}: {gist}", []).append(number)
        return kinds | dict(sorted(gists.items(), key=lambda pair: -len(pair[1]))[:_MOST_SORTS])

    def change_of(self, choice: Choice) -> Change | None:
        return self.sides.change(self.side_of(choice), choice.node)

    def groups(self, choice: Choice) -> list[list[NodeRef]]:
        """For each side, the nodes that stand for the choice. On its own side it comes first."""
        side, change = self.side_of(choice), self.change_of(choice)
        own = dict.fromkeys([choice.node, *(change.main_nodes(nodes_of(change, side)) if change else ())])
        return [list(own), self.sides.partners(side, choice.node)][:: -1 if side else 1]

    def look_at(self, choice: Choice | None, *, opens: bool = True) -> list[list[str]]:
        """Turn both panes to the choice. Returns, for each, the names to bring into view.

        It `opens` the blocks around a choice once, so that the user can shut them again.
        """
        shown = []
        opens, self._led_to = opens and choice != self._led_to, choice if opens else None
        for side, pane in enumerate(self.panes):
            group = near = self.groups(choice)[side] if choice else []
            if choice and not group:
                near = self.sides.place_beyond(1 - side, self.panes[1 - side].graph, choice.node)
            if near and near[0].graph != pane.subgraph:
                pane.enter(near[0].graph)
            pane.highlight((node.name for node in group if node.graph == pane.subgraph), opens=opens)
            pane.select(choice.node.name if choice and self.side_of(choice) == side else None, opens=opens)
            shown.append([node.name for node in near if node.graph == pane.subgraph])
        return shown

    def marks(self, side: int) -> NodeValues | None:
        """The changes in a pane's scope. A kind has one colour in every pane and at every step."""
        pane = self.panes[side]
        if (key := (side, pane.subgraph)) not in self._marks:
            kinds = self.sides.kinds(side, pane.graph, pane.subgraph)
            last = max(map(KINDS.index, set(kinds.values())), default=-1)
            self._marks[key] = NodeValues("", kinds, categories=KINDS[: last + 1], missing="same")
        return self._marks[key] if self._marks[key].by_node else None
