"""One look at one scope of an open graph."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

from graphtools import Graph, GraphToolsError, Link, Port, Slice, slice_graph
from graphtools.bisection import Bisection
from graphtools.checks import with_rule_errors
from graphtools.drawing import View
from graphtools.formats.plumbing.progress import Progress
from graphtools.model import find_scope, topology
from graphtools.navigation import neighbourhood, scope_exits, scope_named
from graphtools.navigation.functions import inlined
from graphtools.navigation.names import node_named
from graphtools.outline import outline
from graphtools.outline.opening import first_screen, ways_to
from graphtools.outline.screen import is_large
from graphtools.slicing import cut_target
from graphtools.slicing.stated import parse_statement, with_types
from graphtools.symbols import RULE_SETS, RuleSet
from graphtools.ui.state.focus import Focus, NodeName
from graphtools.ui.state.journal import Journal, Step
from graphtools.ui.state.memo import Memo
from graphtools.ui.state.notes import Notes
from graphtools.ui.state.open_graph import OpenGraph
from graphtools.ui.state.source import Source
from graphtools.ui.state.work import Work

_MOST_LED_TO = 12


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
        self._show(opened)

    # Where it looks

    def _show(self, opened: OpenGraph) -> None:
        self.opened, self.scope, self.memo = opened, find_scope(opened.graph, None), Memo()
        self.focus = Focus.from_data(self.work.dump_notes.get(f"focus {self.key}"))
        self._wanted: str | None = None
        """The subgraph last entered, which this dump may lack."""
        self.lit: tuple[str | Port, ...] = ()
        self.is_drawn = False
        self._led_to: tuple[str | Port, ...] = ()
        self.notices: list[tuple[str, str]] = []
        """What to tell the user about this look, each with its severity."""
        self.error = opened.skipped
        """Why the last source did not open. A change to the cut dismisses it."""

    def look_at(self, opened: OpenGraph, subgraph: str | None = None) -> None:
        """Turn to a graph that is open already: to the subgraph if it has that, or else to the root."""
        self.remember_focus()
        self._show(opened)
        with suppress(GraphToolsError):
            self.enter(subgraph)
        self._wanted = subgraph

    def open(self, source: Source, progress: Progress | None = None, *, afresh: bool = False) -> bool:
        """Read and show another graph, with the work done on it before. On failure only `error` changes."""
        try:
            self.turn_to(OpenGraph.read(source, progress, self.journal, afresh=afresh))
        except GraphToolsError as error:
            self.error = str(error)
            return False
        return True

    def turn_to(self, opened: OpenGraph) -> None:
        """Another dump of the run opens on the same subgraph. Turning to another file can be undone."""
        if opened.source.run == self.opened.source.run:
            self.look_at(opened, self._wanted)
            return
        self.remember_focus()
        with self.journal.step(f"opening {opened.source.title}", self.place, opened.place(None)):
            opened.take_cut_from(self.opened)
        self.look_at(opened)

    def go_to(self, place: Mapping[str, str], progress: Progress | None = None) -> None:
        """The opposite of `place`."""
        opened = self.opened
        if {key: value for key, value in place.items() if key != "graph"} != opened.source.address:
            opened = OpenGraph.read(Source.at(place), progress, self.journal)
        if opened is not self.opened or place.get("graph") != self.subgraph:
            self.look_at(opened, place.get("graph"))

    def enter(self, subgraph: str | None) -> None:
        scope = find_scope(self.graph, subgraph)
        self.remember_focus()
        self.scope = scope
        self.focus, self._wanted = Focus.from_data(self.work.dump_notes.get(f"focus {self.key}")), self.subgraph

    def remember_focus(self) -> None:
        self.work.dump_notes[f"focus {self.key}"] = self.focus.to_data()

    @property
    def place(self) -> dict[str, str]:
        """The source and the scope being shown, as plain data."""
        return self.opened.place(self.subgraph)

    @property
    def journal(self) -> Journal:
        return self.opened.journal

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
        """The nodes of the cut. An original's name has given way to that of the node that it became."""
        return tuple(dict.fromkeys(node for name in self.work.names for node in self._nodes_named(name)))

    def _nodes_named(self, name: str) -> list[str]:
        """A command's session may name a block, and so does a call once its function is opened."""
        if (node := node_named(self.target, name)) is not None:
            return [node]
        return [] if (path := scope_named(self.target, name)) is None else scope_exits(self.target, path)

    @property
    def absent_names(self) -> tuple[str, ...]:
        return tuple(name for name in self.work.names if not self._nodes_named(name))

    def set_cut(self, names: Iterable[str], *, exact: bool = False) -> None:
        self.work.set_cut(names, exact=exact)
        self.error = None

    def edit_cut(self, names: Iterable[str]) -> None:
        """Choose among this graph's nodes. Those of the cut that only other dumps have stay in it."""
        chosen = dict.fromkeys([*names, *self.absent_names])
        # An original keeps its own name, by which the earlier dumps know it.
        meant = {name: node_named(self.target, name) or name for name in self.work.names}
        staying = {name: node for name, node in meant.items() if node in chosen}
        new = chosen.keys() - staying.values()
        self.set_cut([*staying, *(name for name in chosen if name in new)], exact=self.work.exact)

    def toggle(self, name: str) -> None:
        names = self.cut_names
        self.edit_cut([each for each in names if each != name] if name in names else [*names, name])

    def undo(self) -> None:
        """Take back the latest change, in whichever file and scope that was, and go there."""
        if self.journal.done:
            self._retrace(self.journal.undo)

    def redo(self) -> None:
        if self.journal.undone:
            self._retrace(self.journal.redo)

    def _retrace(self, take: Callable[[], Step]) -> None:
        step, self.error, self.notices = take(), None, []
        try:
            self.go_to(step.place or self.place)
        except GraphToolsError as error:
            self.error = str(error)

    @property
    def cut_inputs(self) -> object:
        """All that decides the cut, for the inputs of a result."""
        return self.cut_names, self.work.exact, self.opened.stage, self.stated_types

    @property
    def stated_types(self) -> list[str]:
        """The user's lines of TENSOR=TYPE, which apply to the top level."""
        text = None if self.subgraph else self.work.notes.get("stated_types")
        return [line.strip() for line in text.splitlines() if line.strip()] if isinstance(text, str) else []

    def with_stated_types(self) -> Graph:
        """Raises `SliceError` for a line that does not fit."""
        return self.memo.get("stated_types", with_types, self.graph, dict(map(parse_statement, self.stated_types)))

    @property
    def typed_graph(self) -> Graph:
        """What is cut: the graph with the stated types, or without any while one of them is refused."""
        try:
            return self.with_stated_types()
        except GraphToolsError:
            return self.graph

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
                "cut", _checked_cut, self.typed_graph, names, exact=exact, stop_after=stage, subgraph=self.subgraph
            )
        except GraphToolsError as error:
            return error

    @property
    def bisection(self) -> Bisection:
        """The search that the user's answers add up to."""
        positions = self.target.positions  # a rewritten file may have lost a node
        answers = tuple(each for each in self.work.answers if each.after is None or each.after in positions)
        return self.memo.get("bisection", Bisection, self.target, answers)

    @property
    def rules(self) -> RuleSet:
        """By which ports are one symbol, in every graph."""
        return next((each for each in RULE_SETS if each == Notes(self.journal).get("rules")), "edges")

    @rules.setter
    def rules(self, rules: RuleSet) -> None:
        Notes(self.journal, place=self.place).choose("rules", rules, "the change of rule set")

    # What stands out

    @property
    def selected(self) -> str | None:
        return self.focus.selected.name if self.focus.selected else None

    def select(self, name: str | None, repeat: int = 0, *, opens: bool = True) -> None:
        """Inspect a node, and see to it that the canvas shows it. A name that the scope lacks selects nothing.

        Unless it `opens` the way, the node may stay inside a shut block.
        """
        focus, node = self.focus, None if name is None else NodeName(name, repeat)
        focus.block = None
        if node is None or (position := node.position(self.target)) is None:
            focus.selected = focus.trace = None
            return
        focus.selected = node
        if opens and not self.is_flat:
            self.open_paths(ways_to(self.target, [position]))
        if (visible := self.visible()) is not None and position not in visible:
            focus.around, focus.centre = "node", node

    def visit(self, name: str, subgraph: str | None) -> None:
        """Go to a node of any scope, and select it."""
        if find_scope(self.graph, subgraph) is not self.scope:
            self.enter(subgraph)
        self.select(name)

    def highlight(self, names: Iterable[str | Port], *, opens: bool = True) -> None:
        """Light up nodes, or output ports with their edges, instead of those lit before."""
        self.lit = tuple(names)
        if not opens:
            self._led_to = self.lit

    @property
    def link(self) -> Link | None:
        """The crossing tensor that is picked. Its row, its edge and its symbol light up together."""
        if not self.focus.link or not (cut := self.cut):
            return None
        node, port, index = self.focus.link
        own = [link for link in cut.links if link.source == (node, port)]
        return next((link for link in own if link.input_index == index), own[0] if own else None)

    def pick_link(self, link: Link | None) -> None:
        self.focus.link = (*link.source, link.input_index) if link else None

    def light_link(self) -> None:
        """Light the picked tensor's edge and readers, unless a view has lit something else."""
        if not self.lit and (link := self.link):
            self.highlight([link.source, *(port.node for port in link.consumers)])

    # How it is drawn

    @property
    def is_flat(self) -> bool:
        """Until the user chooses, for every graph at once, only a small graph is."""
        choice = Notes(self.journal).get("drawn")
        return choice == "flat" if choice else not is_large(self.target)

    @is_flat.setter
    def is_flat(self, is_flat: bool) -> None:
        Notes(self.journal)["drawn"] = "flat" if is_flat else "outline"

    @property
    def shows_plumbing(self) -> bool:
        return bool(Notes(self.journal).get("plumbing"))

    @shows_plumbing.setter
    def shows_plumbing(self, shows: bool) -> None:
        Notes(self.journal)["plumbing"] = shows or None

    @property
    def open_blocks(self) -> frozenset[str]:
        return first_screen(self.target) if self.focus.opened is None else self.focus.opened

    def view(self) -> View:
        """What the canvas draws. What has newly been lit is first brought out of its blocks."""
        if self.lit != self._led_to:
            self._led_to = self.lit
            self._open_way_to_lit()
        only = self.visible()
        opened = None if self.is_flat or only is not None else self.open_blocks
        return View(opened, only, folds_plumbing=not self.shows_plumbing)

    def open_paths(self, paths: Iterable[str]) -> None:
        if not self.open_blocks.issuperset(wanted := set(paths)):
            self.focus.opened = self.open_blocks | wanted

    def _open_way_to_lit(self) -> None:
        """An edge needs only the blocks open that hide both its ends. Many nodes are seen best in their blocks."""
        graph, positions = self.target, self.target.positions
        ports = [positions[each.node] for each in self.lit if isinstance(each, Port) and each.node in positions]
        nodes = {positions[each] for each in self.lit if isinstance(each, str) and each in positions}
        if self.is_flat or len(ports or nodes) > _MOST_LED_TO:
            return
        for producer in ports:
            readers = topology(graph).consumers[producer]
            ends = (ways_to(graph, [reader]) for reader in nodes.intersection(readers) or readers)
            self.open_paths(ways_to(graph, [producer]).intersection(*ends))
        if not ports:
            blocks = outline(graph).blocks
            self.open_paths(path for path in ways_to(graph, nodes) if not nodes.issuperset(blocks[path].positions()))

    def open_call(self, name: str) -> None:
        """Show the insides of local functions from now on, and open the block that this call has become."""
        self.opened.notes(None)["inlined"] = True
        self.opened.graph = inlined(self.graph)
        self.select(None)
        self.look_at(self.opened)
        self.is_flat = False
        if block := outline(self.target).blocks.get(name):
            self.open_paths(each.path for each in block.lineage)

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


def _checked_cut(graph: Graph, names: Iterable[str], **options: Any) -> Slice:
    return with_rule_errors(slice_graph(graph, names, **options))
