"""One look at one scope of an open graph."""

from collections.abc import Iterable

from graphtools import Graph, GraphToolsError, Port, Slice, slice_graph
from graphtools.bisection import Bisection
from graphtools.model import find_scope
from graphtools.navigation import name_prefixes, neighbourhood
from graphtools.slicing import cut_target
from graphtools.symbols import RuleSet
from graphtools.ui.state.focus import Focus, NodeName
from graphtools.ui.state.memo import Memo
from graphtools.ui.state.open_graph import OpenGraph
from graphtools.ui.state.source import Progress, Source
from graphtools.ui.state.work import Work


class Pane:
    """The scope that a canvas shows, and what is selected and lit there. It keeps none of the user's work itself.

    Two panes may look at two graphs, or at one, whose work they then share. `key` tells their canvases apart.

    >>> opened = OpenGraph.read(Source.of_sample("residual_network"))
    >>> left, right = Pane(opened, "left"), Pane(opened, "right")
    >>> left.select("stem/relu")
    >>> left.set_cut(["stem/relu"])
    >>> right.selected, right.cut_names
    (None, ('stem/relu',))
    """

    def __init__(self, opened: OpenGraph, key: str = "graph") -> None:
        self.key = key
        self.rules: RuleSet = "edges"
        self.look_at(opened)

    # Where it looks

    def look_at(self, opened: OpenGraph) -> None:
        """Turn to the root of a graph that is open already. The one shown before keeps its work."""
        self.opened, self.scope = opened, find_scope(opened.graph, None)
        self.focus, self.memo = Focus(), Memo()
        self.lit: tuple[str | Port, ...] = ()
        self.error = opened.skipped
        """Why the last source did not open. A change to the cut dismisses it."""

    def open(self, source: Source, progress: Progress | None = None) -> bool:
        """Read and show another graph, keeping the cut wherever its nodes exist. On failure only `error` changes."""
        try:
            opened = OpenGraph.read(source, progress)
        except GraphToolsError as error:
            self.error = str(error)
            return False
        opened.take_cuts_from(self.opened)
        self.look_at(opened)
        return True

    def enter(self, subgraph: str | None) -> None:
        self.scope, self.focus = find_scope(self.graph, subgraph), Focus()

    @property
    def graph(self) -> Graph:
        """The whole file's graph, whichever scope is shown."""
        return self.opened.graph

    @property
    def subgraph(self) -> str | None:
        """The label of the subgraph being shown; None for the root."""
        return None if self.scope.graph is self.graph else self.scope.label

    @property
    def target(self) -> Graph:
        """The graph being shown and cut."""
        return cut_target(self.graph, self.scope)

    # The work on that scope, as it applies to this graph

    @property
    def work(self) -> Work:
        return self.opened.work(self.subgraph)

    @property
    def cut_names(self) -> tuple[str, ...]:
        positions = self.target.positions
        return tuple(name for name in self.work.names if name in positions)

    @property
    def absent_names(self) -> tuple[str, ...]:
        positions = self.target.positions
        return tuple(name for name in self.work.names if name not in positions)

    def set_cut(self, names: Iterable[str], *, exact: bool = False) -> None:
        self.work.set_cut(names, exact=exact)
        self.error = None

    def toggle(self, name: str) -> None:
        names = self.cut_names
        toggled = [each for each in names if each != name] if name in names else [*names, name]
        self.set_cut(toggled, exact=self.work.exact)

    def undo(self) -> None:
        """Take back the latest change to a cut, in whichever scope that was, and go there."""
        if self.opened.can_undo:
            if (subgraph := self.opened.last_changed) != self.subgraph:
                self.enter(subgraph)
            self.work.undo()
            self.error = None

    @property
    def cut(self) -> Slice | None:
        """None if no node is chosen, or if the cut is refused; `refusal` then says why."""
        outcome = self._outcome()
        return outcome if isinstance(outcome, Slice) else None

    @property
    def refusal(self) -> GraphToolsError | None:
        outcome = self._outcome()
        return outcome if isinstance(outcome, GraphToolsError) else None

    def _outcome(self) -> Slice | GraphToolsError | None:
        if not (names := self.cut_names):
            return None
        exact, stage = self.work.exact, self.opened.stage
        try:
            return self.memo.get(
                "cut", slice_graph, self.graph, names, exact=exact, stop_after=stage, subgraph=self.subgraph
            )
        except GraphToolsError as error:
            return error

    @property
    def bisection(self) -> Bisection:
        """The search that the user's answers add up to."""
        return self.memo.get("bisection", Bisection, self.target, self.work.answers)

    # What stands out

    @property
    def selected(self) -> str | None:
        return self.focus.selected.name if self.focus.selected else None

    def select(self, name: str | None, repeat: int = 0) -> None:
        """Inspect a node, and see to it that the canvas shows it. A name that the scope lacks selects nothing."""
        focus, node = self.focus, None if name is None else NodeName(name, repeat)
        if node is None or (position := node.position(self.target)) is None:
            focus.selected = focus.trace = None
            return
        focus.selected = node
        focus.collapsed -= {node.name, *name_prefixes(node.name)}
        if (visible := self.visible()) is not None and position not in visible:
            focus.around, focus.centre = "node", node

    def highlight(self, names: Iterable[str | Port]) -> None:
        """Light up nodes, or output ports with their edges, instead of those lit before."""
        self.lit = tuple(names)

    def visible(self) -> frozenset[int] | None:
        """The positions of the nodes that the focus narrows the canvas to; None for all."""
        graph, focus = self.target, self.focus
        if focus.around == "node" and focus.centre and (centre := focus.centre.position(graph)) is not None:
            return neighbourhood(graph, [centre], focus.steps)
        if focus.around == "cut" and (cut := self.cut):
            ends = (port.node for link in cut.links for port in (link.source, *link.consumers))
            centres = dict.fromkeys(
                graph.positions[name] for name in (*self.cut_names, *ends) if name in graph.positions
            )
            return neighbourhood(graph, centres, focus.steps)
        return None
