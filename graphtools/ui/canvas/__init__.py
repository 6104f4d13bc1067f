"""The graph canvas: a Streamlit component whose browser side is the plain JavaScript in `web/`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from graphtools import Graph
from graphtools.drawing import PALETTES, NodeValues, View
from graphtools.ui.canvas.assets import sources
from graphtools.ui.canvas.payload import catalogue, geometry, other_names, packed_flags, shading

__all__ = ["Event", "Overlay", "mount", "show_graph"]

Event = dict[str, Any]


@dataclass(frozen=True)
class Overlay:
    """What is painted over the geometry, which stays. Nodes are given by position."""

    sliced: bytes | None = None
    cut: Sequence[int] = ()
    lit: Sequence[int] = ()
    lit_ports: Sequence[tuple[int, int]] = ()
    dims_unlit: bool = False
    selected: int | None = None
    marks: Mapping[int, str] = field(default_factory=dict)
    badges: Mapping[int, str] = field(default_factory=dict)
    inspector: Mapping[str, object] | None = None
    controls: Mapping[str, object] | None = None
    """The state of the slicer's toolbar. A canvas without it only pans, zooms and selects."""
    values: NodeValues | None = None
    """What to colour the nodes by. It is sent once; pass the same object on each run, and it is worked out once too."""
    reveal: Sequence[int] = ()
    """Nodes to bring into view, all together, whenever this list changes."""
    search_in: tuple[Graph, str] | None = None
    """The file's whole graph, and the label of the scope drawn. Gives a search box, which may send a `visit`."""


@dataclass
class _Link:
    """What one canvas in the browser is known to have, and to have said."""

    sent: tuple[str, ...] = ()
    last_event: int = 0
    searched: str | None = None
    """The catalogue in which the user has searched. Only that is worth the other names, which are dear to gather."""


def show_graph(
    graph: Graph,
    *,
    key: str,
    height: int = 420,
    badges: Mapping[str, str] | None = None,
    lit: Iterable[str] = (),
    values: NodeValues | None = None,
) -> str | None:
    """Draw a graph, and return the name of the node last clicked."""
    positions, state_key = graph.positions, f"clicked_{key}"

    def remember_click(event: Event) -> None:
        position = event.get("position")
        st.session_state[state_key] = None if position is None else graph.nodes[position].name

    clicked: str | None = st.session_state.get(state_key)
    tagged = {positions[name]: text for name, text in (badges or {}).items() if name in positions}
    overlay = Overlay(
        lit=[positions[name] for name in lit if name in positions],
        selected=None if clicked is None else positions.get(clicked),
        badges=tagged,
        values=values,
    )
    mount(graph, key, f"{height}px", View(unfolded=frozenset(tagged)), overlay, remember_click)
    return clicked if clicked in positions else None


def mount(graph: Graph, key: str, height: str, view: View, overlay: Overlay, handle: Callable[[Event], None]) -> None:
    """`height` is a CSS length. `handle` gets each gesture before the page runs again."""
    link: _Link = st.session_state.setdefault(f"canvas_link_{key}", _Link())
    drawn, widget_key = geometry(graph, view), f"canvas_{key}"
    pieces = [catalogue(graph), drawn.piece]
    if overlay.values:
        pieces.append(shading(graph, drawn, overlay.values))
    names = other_names(*overlay.search_in) if overlay.search_in and link.searched == pieces[0].id else None
    pieces += [names] if names else []

    def receive() -> None:
        # Streamlit may drop a trigger that another follows closely, so the browser repeats what is unanswered.
        for event in st.session_state[widget_key].get("events") or ():
            if event["serial"] > link.last_event:
                link.last_event = event["serial"]
                if event["type"] == "resend":
                    link.sent = ()
                elif event["type"] == "search":
                    link.searched = event["catalogue"]
                elif event["catalogue"] == pieces[0].id:
                    handle(event)

    lit = bytearray(len(graph.nodes) if overlay.lit else 0)
    for position in overlay.lit:
        lit[position] = 1
    data = {
        "key": key,
        "height": height,
        "catalogue": pieces[0].id,
        "geometry": pieces[1].id,
        "shading": pieces[2].id if overlay.values else None,
        "hasSearch": overlay.search_in is not None,
        "otherNames": names and names.id,
        "palettes": PALETTES,
        "pieces": {piece.id: piece.json for piece in pieces if piece.id not in link.sent},
        "answered": link.last_event,
        "sliced": None if overlay.sliced is None else packed_flags(overlay.sliced),
        "cut": list(overlay.cut),
        "lit": packed_flags(bytes(lit)),
        "litPorts": list(overlay.lit_ports),
        "dimsUnlit": overlay.dims_unlit,
        "selected": overlay.selected,
        "reveal": list(overlay.reveal),
        "marks": dict(overlay.marks),
        "badges": dict(overlay.badges),
        "inspector": overlay.inspector,
        "controls": overlay.controls,
    }
    component = st.components.v2.component("graph_canvas", **sources())
    component(key=widget_key, data=data, on_events_change=receive)
    link.sent = tuple(piece.id for piece in pieces)
