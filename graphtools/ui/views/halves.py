"""The sliced and remaining graphs, in the blocks of the whole."""

from collections.abc import Collection

import streamlit as st

from graphtools import Graph, Link, Slice
from graphtools.drawing import View
from graphtools.navigation import neighbourhood
from graphtools.ui.canvas import Event, Overlay, mount
from graphtools.ui.kept import kept
from graphtools.ui.state import Pane
from graphtools.ui.state.gestures import apply_view_gesture
from graphtools.ui.views.summary import crossing_text, require_cut, show_warnings
from graphtools.ui.widgets import counted

_MOST_NODES_SHOWN_WHOLE = 400
_STEPS_FROM_CUT = 12
_MOST_NEW_BOXES = 2
_MOST_NEAR_START, _MOST_OTHER_ENDS = 24, 40


def show(pane: Pane) -> None:
    cut = require_cut(pane)
    if cut is None:
        return
    is_long = pane.is_flat and len(cut.graph.nodes) > _MOST_NODES_SHOWN_WHOLE
    with st.container(horizontal=True, wrap=False, vertical_alignment="center", key="halves_head"):
        st.caption(crossing_text(cut, pane.opened.dims), width="stretch")
        is_whole = not is_long or kept(st.toggle, "Draw whole halves", pane.work.notes, "whole_halves", False)
    # The stylesheet puts the halves side by side where there is room, and else one above the other.
    height = f"calc((var(--view-height) - {136 if cut.warnings else 90}px) / var(--half-rows) - 36px)"
    with st.container(key="halves", gap="xsmall"):
        with st.container(gap="xxsmall"):
            marks = {} if cut.is_whole else {len(cut.sliced.nodes) - 1: "inserted"}
            _half(pane, cut, "sliced", cut.sliced, marks, is_whole, height)
        with st.container(gap="xxsmall"):
            if cut.remaining:
                _half(pane, cut, "remaining", cut.remaining, _remaining_marks(cut), is_whole, height)
    show_warnings(cut)


def _remaining_marks(cut: Slice) -> dict[int, str]:
    return dict(enumerate(["inserted"] * len(cut.links) + ["copied"] * len(cut.boundary.copied)))


def _half(pane: Pane, cut: Slice, side: str, half: Graph, marks: dict[int, str], is_whole: bool, height: str) -> None:
    def inspect(event: Event) -> None:
        position = event.get("position")
        if position is not None and marks.get(position) != "inserted":
            pane.select(half.nodes[position].name)
        elif event["type"] in ("expand", "collapse"):
            apply_view_gesture(pane, event)

    own, added = len(half.nodes) - len(marks), f" + {len(marks):,} new" if marks else ""
    st.markdown(f"**{side.capitalize()}** :gray[· {counted(own, 'node')}{added}]")
    start = _start(cut, side, pane.cut_names)
    ends = [*marks, *(half.positions[name] for _, name in cut.boundary.control if name in half.positions)]
    only = None if is_whole else _near(half, start, ends[:_MOST_OTHER_ENDS])
    ports = _picked_port(pane.link, side, half)
    flags, lit = bytes([side == "sliced"]) * len(half.nodes), [position for position, _ in ports]
    overlay = Overlay(sliced=flags, marks=marks, opens_on=start, lit=lit, lit_ports=ports)
    opened = None if pane.is_flat else pane.open_blocks
    rows = () if pane.is_flat else _in_rows(marks, {start, *lit})
    unfolded = frozenset(marks).difference(*rows)
    view = View(opened, only, unfolded, folds_plumbing=not pane.shows_plumbing, part_of=cut.graph, in_rows=rows)
    mount(half, side, height, view, overlay, inspect)


def _in_rows(marks: dict[int, str], boxed: set[int]) -> tuple[frozenset[int], ...]:
    """Many new nodes of one kind share a row, or they would stand side by side across several screens."""
    kinds = (frozenset(each for each in marks if marks[each] == kind) - boxed for kind in ("inserted", "copied"))
    return tuple(own for own in kinds if len(own) > _MOST_NEW_BOXES)


def _picked_port(link: Link | None, side: str, half: Graph) -> list[tuple[int, int]]:
    """Where the picked tensor leaves the sliced half, or enters the remaining one."""
    if link is None:
        return []
    return [(half.positions[link.source.node], link.source.number) if side == "sliced" else (link.input_index, 0)]


def _start(cut: Slice, side: str, names: Collection[str]) -> int:
    """Where a half opens: at its output, or at the input that stands for a node that the user cut after."""
    if side == "sliced":
        return len(cut.sliced.nodes) - 1
    return next((link.input_index for link in cut.links if link.source.node in names), 0)


def _near(half: Graph, start: int, ends: list[int]) -> frozenset[int]:
    """A stretch that can be followed from the start, and the other ends of the cut with their neighbours."""
    stretch = neighbourhood(half, [start], _STEPS_FROM_CUT, most=_MOST_NEAR_START)
    return stretch.union(*(neighbourhood(half, [end], 1, most=_MOST_OTHER_ENDS // len(ends) + 1) for end in ends))
