"""The graph canvas: a Streamlit component whose browser side is the plain JavaScript in `web/`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from graphtools import Graph
from graphtools.drawing import PALETTES, NodeValues, View
from graphtools.ui.canvas.assets import sources
from graphtools.ui.canvas.payload import catalogue, edges, other_names, packed_flags
from graphtools.ui.canvas.picture import picture
from graphtools.ui.streamlit_private import EARLY_STYLESHEET

__all__ = ["Event", "Overlay", "early_canvas", "mount", "show_graph"]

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
    has_switches: bool = False
    """The toolbar switches between the outline and the flat view, and shows the plumbing."""
    controls: Mapping[str, object] | None = None
    """The state of the slicer's toolbar. A canvas without it only pans, zooms and selects.

    With `isExact` and `copies` among them, it shows a cut before the core has made it.
    """
    values: NodeValues | None = None
    """What to colour the nodes by. It is sent once; pass the same object on each run, and it is worked out once too."""
    reveal: Sequence[int] = ()
    """Nodes to bring into view, all together, whenever this list changes."""
    opens_on: int | None = None
    """The node at which a picture opens that is too large to be shown whole, if none is selected or cut."""
    search_in: tuple[Graph, str] | None = None
    """The file's whole graph, and the label of the scope drawn. Gives a search box, which may send a `visit`."""
    search_beyond: Callable[[], Mapping[str, str]] = dict
    """Names that only other graphs have, each with where. Choosing one sends an `elsewhere`."""


@dataclass
class _Link:
    """What one canvas in the browser is known to have, and to have said."""

    sent: tuple[str, ...] = ()
    last_event: int = 0
    looked_at: tuple[str, Sequence[int]] = ("", ())
    """A geometry, and the items of it that were in view before they had been laid out."""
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
    widget_key = f"canvas_{key}"
    data, named = _message(graph, key, height, view, overlay, link)

    def receive() -> None:
        # Streamlit may drop a trigger that another follows closely, so the browser repeats what is unanswered.
        for event in st.session_state[widget_key].get("events") or ():
            if event["serial"] > link.last_event:
                link.last_event = event["serial"]
                if event["type"] == "resend":
                    link.sent = ()
                elif event["type"] == "search":
                    link.searched = event["catalogue"]
                elif event["type"] == "look":
                    link.looked_at = event["geometry"], event["items"]
                elif event["catalogue"] == data["catalogue"]:
                    handle(event)

    component = st.components.v2.component("graph_canvas", **sources())
    # In a list, since Streamlit would import pandas to ask of each value of a dict whether it is a table.
    component(key=widget_key, data=[data], on_events_change=receive)
    link.sent = named


def early_canvas(graph: Graph, key: str, height: str, view: View, overlay: Overlay) -> dict[str, Any]:
    """All that `web/early.js` needs to show a canvas that has not been mounted yet."""
    css = sources()["css"] + EARLY_STYLESHEET.read_text("utf-8")
    data, _ = _message(graph, key, height, view, overlay, _Link())
    return {"html": sources()["html"], "css": css, "data": data}


def _message(
    graph: Graph, key: str, height: str, view: View, overlay: Overlay, link: _Link
) -> tuple[dict[str, Any], tuple[str, ...]]:
    """What the browser is sent, and the ids of its pieces. Those that it has already are only named."""
    drawn = picture(graph, view)
    if drawn.whole and drawn.first and drawn.first.id in link.sent:
        layout = drawn.first  # the browser fetches the whole by itself
    else:
        selected = [position for position in (overlay.selected, overlay.opens_on) if position is not None]
        looked_at = link.looked_at[1] if link.looked_at[0] == drawn.geometry.id else ()
        layout = drawn.layout(graph, [*selected, *overlay.reveal, *overlay.cut, *overlay.marks], looked_at)
    is_searched = link.searched == catalogue(graph).id
    named = {
        "catalogue": catalogue(graph),
        "geometry": drawn.geometry,
        "layout": layout,
        "shading": drawn.shading(graph, overlay.values) if overlay.values else None,
        "edges": edges(graph) if overlay.controls and "isExact" in overlay.controls else None,
        "otherNames": other_names(*overlay.search_in, overlay.search_beyond)
        if overlay.search_in and is_searched
        else None,
    }
    pieces = [piece for piece in named.values() if piece]
    lit = bytearray(len(graph.nodes) if overlay.lit else 0)
    for position in overlay.lit:
        lit[position] = 1
    switches = {"isFlat": view.opened is None, "showsPlumbing": not view.folds_plumbing}
    data = {
        "key": key,
        "height": height,
        **{name: piece and piece.id for name, piece in named.items()},
        "hasSearch": overlay.search_in is not None,
        "wholeLayout": drawn.address if layout is drawn.first else None,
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
        "opensOn": overlay.opens_on,
        "marks": dict(overlay.marks),
        "badges": dict(overlay.badges),
        "inspector": overlay.inspector,
        "controls": overlay.controls,
        "switches": switches if overlay.has_switches else None,
        "opensBlocks": view.opened is not None,
    }
    return data, tuple(piece.id for piece in pieces)
