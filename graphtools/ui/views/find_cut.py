"""Where to cut: the bytes that cross along the graph, the cheapest cuts, and the shape breaks."""

from typing import Any

import pandas
import streamlit as st

from graphtools.search import Cost, Profile, Sizes, Suggestion, crossing_profile, suggest_by_bytes, suggest_by_shape
from graphtools.search.cheapest import middle_first
from graphtools.ui.kept import kept_choice
from graphtools.ui.state import Pane
from graphtools.ui.views.memory_charts import BYTES_LABEL
from graphtools.ui.views.searching import current_sizes, cut_row, is_adopted, node_picker, sizes_editor
from graphtools.ui.widgets import alert, counted, plain, show_success

_MOST_PLACES = 400
_KINDS = ("Cheapest cuts", "Shape breaks")


def show(pane: Pane) -> None:
    sizes = current_sizes(pane)
    for warning in sizes.warnings:
        alert("warning", warning.message)
    _plot(pane, sizes)
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        kind = kept_choice("Find", pane.work.notes, "find_kind", _KINDS, label_visibility="collapsed")
        sizes_editor(pane, sizes)
    (_cheapest if kind == _KINDS[0] else _breaks)(pane, sizes)


def _plot(pane: Pane, sizes: Sizes) -> None:
    with st.spinner("Measuring"):
        profile = pane.memo.get("profile", crossing_profile, sizes.graph, sizes)
        frame = pane.memo.get("plotted", _points, profile, bool(sizes.dims)) if profile.nodes else None
    if frame is None:
        return
    # A new key forgets the last click, so that the same place can be clicked again.
    key = f"crossing_plot_{st.session_state.setdefault('plot_clicks', 0)}"

    def cut_there() -> None:
        for point in st.session_state[key]["selection"].get("clicked") or ():
            pane.set_cut(profile.cut(int(point["place"])))
            st.session_state["plot_clicks"] += 1

    amber = " Amber: part of the size is unknown." if any(profile.unknown) else ""
    st.caption(f"Bytes that cross, by the number of nodes sliced. **Click to cut there.**{amber}")
    here = pane.cut.chosen.count(1) if pane.cut else None
    with st.container(key="crossing_plot", height=150, border=False):
        st.vega_lite_chart(frame, _chart(here), key=key, on_select=cut_there, selection_mode="clicked", height=140)


def _points(profile: Profile, is_estimate: bool) -> pandas.DataFrame:
    places = profile.lowest(_MOST_PLACES)
    ends = [profile.sliced_nodes[place] for place in places]
    costs = [Cost(profile.unknown[place], profile.bytes[place]) for place in places]
    return pandas.DataFrame(
        {
            "place": places,
            "nodes": ends,
            "until": [*ends[1:], ends[-1] + max(1, (ends[-1] - ends[0]) // len(ends))],
            "bytes": [float(cost.bytes) for cost in costs],
            "size": ["partly unknown" if cost.unknown else "known" for cost in costs],
            "after": [profile.nodes[place] for place in places],
            "sends": [cost.text(is_estimate) for cost in costs],
        }
    )


def _chart(here: int | None) -> dict[str, Any]:
    """Each place is a bar, under a column of full height that takes the clicks."""
    span = {
        "x": {
            "field": "nodes",
            "type": "quantitative",
            "title": None,
            "scale": {"zero": False, "nice": False},
            "axis": {"tickMinStep": 1, "format": ",d"},
        },
        "x2": {"field": "until"},
    }
    bars = {
        "mark": {"type": "rect"},
        "encoding": {
            **span,
            "y": {"field": "bytes", "type": "quantitative", "title": None, "axis": {"labelExpr": BYTES_LABEL}},
            "y2": {"datum": 0},
            "color": {
                "field": "size",
                "scale": {"domain": ["known", "partly unknown"], "range": ["#5b8bf5", "#d9962b"]},
                "legend": None,
            },
        },
    }
    pointed = {"type": "point", "fields": ["place"], "toggle": False}
    columns = {
        "mark": {"type": "rect", "color": "#8892a6", "cursor": "pointer"},
        "params": [
            {"name": "clicked", "select": pointed},
            {"name": "hovered", "select": {**pointed, "on": "pointerover", "clear": "pointerout"}},
        ],
        "encoding": {
            **span,
            "opacity": {"condition": {"param": "hovered", "empty": False, "value": 0.35}, "value": 0.001},
            "tooltip": [{"field": "after"}, {"field": "sends"}, {"field": "nodes", "title": "nodes sliced"}],
        },
    }
    marker = {
        "data": {"values": [] if here is None else [{"nodes": here}]},
        "mark": {"type": "rule", "color": "#e5484d", "strokeWidth": 2, "strokeDash": [5, 3], "clip": True},
        "encoding": {"x": span["x"]},
    }
    return {"layer": [bars, marker, columns], "padding": {"bottom": 0, "top": 4}}


def _cheapest(pane: Pane, sizes: Sizes) -> None:
    left, right = st.columns(2)
    with left:
        after = node_picker(pane, "After", "find_after", "Nodes that must be sliced")
    with right:
        before = node_picker(pane, "Before", "find_before", "Nodes that must remain")
    with st.spinner("Finding the cheapest cuts"):
        found = pane.memo.get("cheapest", suggest_by_bytes, sizes.graph, after, before, sizes=sizes)
    if not found:
        st.info("This graph is too small to cut.", icon=":material/info:")
    _answers(pane, middle_first(found))


def _breaks(pane: Pane, sizes: Sizes) -> None:
    with st.spinner("Following the shapes"):
        found = pane.memo.get("breaks", suggest_by_shape, sizes.graph, count=10, sizes=sizes)
    if found:
        st.caption("Where a just-in-time compiler must stop and run what it has. The causes are lit in the graph.")
        adopted = next((cut for cut in found if is_adopted(pane, cut.cut)), found[0])
        pane.highlight(adopted.causes)
    else:
        show_success("No shape breaks this graph: it compiles in one go.")
    _answers(pane, found)


def _answers(pane: Pane, found: list[Suggestion]) -> None:
    for number, cut in enumerate(found):
        count = counted(len(cut.tensors), "tensor")
        with st.container(border=True, gap="xxsmall", key=f"suggestion_{number}"):
            cut_row(pane, cut.cut, cut.cost.text(bool(cut.unknown)), f"adopt_{number}")
            share = f"{cut.sliced_nodes:,} of {len(pane.target.nodes):,} nodes"
            st.caption(f"{plain(cut.reason)} It slices {share} and sends {count}.")
