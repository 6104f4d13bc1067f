"""One browser session's state on the slicer page: the graph, the cut, and what is being looked at."""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import streamlit as st

from graphtools import Graph, GraphToolsError, Port, Slice, list_samples, slice_graph
from graphtools.formats import Dump, list_dumps
from graphtools.model import Scope, find_scope, scopes
from graphtools.slicing import Stage, cut_target
from graphtools.symbols import RuleSet
from graphtools.ui.memo import Memo
from graphtools.ui.source import Progress, Source
from graphtools.ui.uploads import Upload, remember

_MOST_UNDOS = 100
_MOST_TRIED = 5


@dataclass
class Focus:
    """What the canvas shows of one graph. Nodes are given by position."""

    selected: int | None = None
    collapsed: frozenset[str] = frozenset()
    around: Literal["all", "node", "cut"] = "all"
    centre: int | None = None
    steps: int = 3
    trace: Literal["ancestors", "descendants"] | None = None


@dataclass
class Workspace:
    source: Source
    graph: Graph
    scope: Scope
    dumps: list[Dump] = field(default_factory=list)
    cuts: dict[str | None, tuple[str, ...]] = field(default_factory=dict)
    """The names chosen in the root (None) and in each subgraph. Some may belong to another dump of the run."""
    exact: bool = False
    stage: Stage = "describe"
    rules: RuleSet = "edges"
    history: list[tuple[str | None, tuple[str, ...], bool]] = field(default_factory=list)
    focus: Focus = field(default_factory=Focus)
    lit: tuple[str | Port, ...] = ()
    notes: dict[str, Any] = field(default_factory=dict)
    """For the views' own state. Each subgraph has its own, and another source starts afresh."""
    memo: Memo = field(default_factory=Memo)
    view: str = "Halves"
    layout: str = "beside"
    error: str | None = None
    """Why the last source did not open. A change to the cut dismisses it."""
    _notes_elsewhere: dict[str | None, dict[str, Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, source: Source, progress: Progress | None = None) -> Workspace:
        dumps = list_dumps(source.path)
        members = [source.member] if source.member or not dumps else [dump.member for dump in dumps[:_MOST_TRIED]]
        source, graph, error = _first_readable([replace(source, member=member) for member in members], progress)
        if source.upload:
            remember(source.upload)
        preset = list_samples()[source.sample].cut if source.sample else ()
        return cls(source, graph, scopes(graph)[0], dumps, cuts={None: preset}, error=error)

    def open(self, source: Source, progress: Progress | None = None) -> bool:
        """Show another graph, keeping the cut wherever its nodes exist. If that fails, only `error` changes."""
        try:
            opened = Workspace.of(source, progress)
        except GraphToolsError as error:
            self.error = str(error)
            return False
        if not source.sample and not self.source.sample:
            # Within one run, names that this dump lacks are kept for the next one.
            is_same_run = source.path == self.source.path
            known = opened.graph.positions
            kept = tuple(name for name in self.cuts.get(None, ()) if name in known)
            opened.cuts = self.cuts if is_same_run else {None: kept}
            opened.exact = self.exact and bool(opened.cuts.get(None))
            opened.stage = self.stage if is_same_run else opened.stage
        opened.rules, opened.view, opened.layout = self.rules, self.view, self.layout
        vars(self).update(vars(opened))
        return True

    @property
    def title(self) -> str:
        return self.source.title

    @property
    def subgraph(self) -> str | None:
        """The label of the subgraph being shown; None for the root."""
        return None if self.scope.graph is self.graph else self.scope.label

    @property
    def target(self) -> Graph:
        """The graph being shown and cut."""
        return cut_target(self.graph, self.scope)

    def enter(self, subgraph: str | None) -> None:
        self._notes_elsewhere[self.subgraph] = self.notes
        self.scope, self.focus = find_scope(self.graph, subgraph), Focus()
        self.notes = self._notes_elsewhere.pop(self.subgraph, {})

    @property
    def cut_names(self) -> tuple[str, ...]:
        return tuple(name for name in self.cuts.get(self.subgraph, ()) if name in self.target.positions)

    @property
    def absent_names(self) -> tuple[str, ...]:
        return tuple(name for name in self.cuts.get(self.subgraph, ()) if name not in self.target.positions)

    def set_cut(self, names: Iterable[str], *, exact: bool = False) -> None:
        before, after = self.cuts.get(self.subgraph, ()), tuple(dict.fromkeys(names))
        if (before, self.exact) != (after, exact):
            self.history = [*self.history[-_MOST_UNDOS:], (self.subgraph, before, self.exact)]
        self.cuts[self.subgraph], self.exact, self.error = after, exact, None

    def toggle(self, name: str) -> None:
        names = self.cut_names
        self.set_cut([each for each in names if each != name] if name in names else [*names, name], exact=self.exact)

    def undo(self) -> None:
        if self.history:
            subgraph, self.cuts[subgraph], self.exact = self.history.pop()
            self.error = None
            if subgraph != self.subgraph:
                self.enter(subgraph)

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
        try:
            return self.memo.get(
                "cut", slice_graph, self.graph, names, exact=self.exact, stop_after=self.stage, subgraph=self.subgraph
            )
        except GraphToolsError as error:
            return error

    def highlight(self, names: Iterable[str | Port]) -> None:
        """Light up nodes, or output ports with their edges, until the page runs again."""
        self.lit = tuple(names)

    def command_line(self) -> str:
        """The command that repeats this cut."""
        source = self.source
        if source.upload:
            is_file = source.path != source.upload.folder
            file, member = (source.path.name, source.member) if is_file else (source.member or "", None)
            file = f"./{file}" if file.startswith("-") else file
        else:
            file, member = str(source.path), source.member
        options = [
            ("--dump", member),
            ("--graph", self.subgraph),
            *(("--cut", name) for name in self.cut_names),
            ("--stop-after", None if self.stage == "describe" else self.stage),
        ]
        words = ["graphtools", "slice", file]
        for flag, value in options:
            if value is not None:
                words += [f"{flag}={value}"] if value.startswith("-") else [flag, value]
        return shlex.join([*words, *["--exact"] * self.exact, "--out", "halves"])


def _first_readable(sources: list[Source], progress: Progress | None) -> tuple[Source, Graph, str | None]:
    """A damaged dump must not hide the rest of its run. Also returns why the first did not open."""
    errors: list[GraphToolsError] = []
    for source in sources:
        try:
            return source, source.load(progress), str(errors[0]) if errors else None
        except GraphToolsError as error:
            errors.append(error)
    raise errors[0]


def current() -> Workspace:
    """This session's workspace. Before the slicer has been visited, it holds the first sample."""
    if "workspace" not in st.session_state:
        st.session_state["workspace"] = Workspace.of(Source.of_sample(next(iter(list_samples()))))
    workspace: Workspace = st.session_state["workspace"]
    return workspace


def send_to_slicer(graph: Graph, title: str) -> None:
    """Open a graph that another page made, and go there. Call it from the page's body, not from a callback."""
    st.session_state["workspace"] = Workspace.of(Source.of_upload(Upload.of_graph(graph, title)))
    st.session_state["address_read"] = True
    st.switch_page(st.session_state["slicer_page"])
