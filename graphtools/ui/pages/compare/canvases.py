"""The two canvases."""

from functools import partial

import streamlit as st

from graphtools.changes import History
from graphtools.matching import NodeRef
from graphtools.model import Graph, find_scope, scopes
from graphtools.ui.canvas import Event, Overlay, mount
from graphtools.ui.pages.compare import stages
from graphtools.ui.pages.compare.sources import Shown
from graphtools.ui.state import Notes
from graphtools.ui.state.diff_panes import Choice, DiffPanes
from graphtools.ui.state.gestures import apply_view_gesture
from graphtools.ui.widgets import plain


def show(shown: Shown, choice: Choice | None) -> None:
    diff, notes = shown.diff, shown.notes
    in_view = diff.look_at(choice, opens=not notes.get("is first"))  # at first the outline shows which blocks changed
    height = f"calc(100vh - {465 if shown.history else 380}px)"
    for side, (pane, column) in enumerate(zip(diff.panes, st.columns(2, gap="small"), strict=True)):
        positions = pane.target.positions
        overlay = Overlay(
            has_switches=True,
            lit=[positions[name] for name in pane.lit if name in positions],
            selected=None if pane.selected is None else positions[pane.selected],
            values=diff.marks(side),
            reveal=[positions[name] for name in in_view[side] if name in positions],
            search_in=(pane.graph, pane.scope.label),
            search_beyond=partial(_in_other_stages, shown.history, pane.graph) if shown.history else dict,
        )
        with column, st.container(gap="xxsmall"):
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
                inside = "" if pane.subgraph is None else f" › {plain(pane.subgraph)}"
                st.markdown(f":gray[{pane.key.title()}] **{plain(shown.titles[side])}**{inside}", width="stretch")
                if (parent := pane.scope.parent) and (owner := pane.scope.owner):
                    up = notes, diff, side, owner.name, parent.label
                    st.button("Up", key=f"compare_up_{side}", type="tertiary", on_click=choose, args=up)
            mount(pane.target, pane.key, height, pane.view(), overlay, partial(_gesture, shown, side))


def _in_other_stages(history: History, graph: Graph) -> dict[str, str]:
    here = {name for scope in scopes(graph) for name in scope.graph.positions}
    return {name: stages.label(history.dumps[at]) for name, (at, _) in history.first_seen.items() if name not in here}


def _gesture(shown: Shown, side: int, event: Event) -> None:
    notes, diff, pane = shown.notes, shown.diff, shown.diff.panes[side]
    match event:
        case {"type": "elsewhere", "name": name} if shown.history and name in shown.history.first_seen:
            at, node = shown.history.first_seen[name]
            events = shown.history.life(node.name, at, node.graph)
            stages.go(notes, at or (events[0].step if events else 1))
            notes.update({"chosen": Choice(at, node).to_data(), "is first": None})
        case {"type": "visit", "name": name, "graph": label}:
            choose(notes, diff, side, name, label)
        case {"type": "select", "position": int(position)} if position < len(pane.scope.graph.nodes):
            choose(notes, diff, side, pane.target.nodes[position].name, pane.subgraph)
        case {"type": "select", "position": int(position)}:  # it stands for a value of an enclosing graph
            outer, place, _ = pane.scope.borrowed[position - len(pane.scope.graph.nodes)]
            choose(notes, diff, side, outer.graph.nodes[place].name, outer.label)
        case _:  # the two sides are opened and shut alike
            for each in diff.panes if event["type"] in ("expand", "collapse") else [pane]:
                apply_view_gesture(each, event)


def choose(notes: Notes, diff: DiffPanes, side: int, name: str, label: str | None) -> None:
    root = diff.panes[side].graph
    subgraph = None if find_scope(root, label).graph is root else label
    notes["chosen"] = Choice(diff.step - 1 + side, NodeRef(name, subgraph)).to_data()
    notes["is first"] = None
