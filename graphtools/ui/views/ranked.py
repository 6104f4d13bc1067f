"""A plot along the running order and a ranked table. Both select nodes on the canvas, to cut at or to extract."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import altair as alt
import pandas
import streamlit as st

from graphtools.drawing import PALETTES, NodeValues
from graphtools.drawing.diagram import elide
from graphtools.drawing.scale import number_text
from graphtools.matching import NodeRef
from graphtools.ui.colouring.ranking import Peak, peaks
from graphtools.ui.state import Pane
from graphtools.ui.transfer.outbox import csv_download
from graphtools.ui.views.region import open_region
from graphtools.ui.views.searching import is_adopted
from graphtools.ui.widgets import plain
from graphtools.ui.widgets.table import selected_row

_MOST_POINTS, MOST_ROWS = 600, 1000
_SEVERAL_DECADES = 1000


class Ranked(NamedTuple):
    """A table, strongest first, with the nodes of each row. A row's last node is the one to cut after."""

    frame: pandas.DataFrame
    nodes: Sequence[Sequence[NodeRef]]


def show(pane: Pane, values: NodeValues | None, table: Ranked, name: str, columns: dict[str, Any]) -> None:
    """Only the `columns` are shown, each with its configuration. The download has them all, and every row."""
    if values and (points := pane.memo.get("peaks", peaks, pane.target, values, _MOST_POINTS)):
        _plot(pane, values, points)
    nodes, selected = table.nodes[:MOST_ROWS], NodeRef(pane.selected or "", pane.subgraph)
    holding = [row for row, members in enumerate(nodes) if selected in members]
    # A node may have several rows, and the one that was clicked stays.
    row = picked if (picked := st.session_state.get(f"{name}_picked")) in holding else next(iter(holding), None)
    together = [] if row is None else [each.name for each in nodes[row] if each.graph == pane.subgraph]
    if len(together) > 1:
        pane.highlight(together)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        _actions(pane, together or ([] if pane.selected is None else [pane.selected]))
        csv_download(lambda: table.frame, f"{name}.csv")

    def go(row: int | None) -> None:
        st.session_state[f"{name}_picked"] = row
        if row is None:
            pane.select(None)
        elif nodes[row]:
            pane.visit(*nodes[row][-1])

    frame = table.frame.head(MOST_ROWS)[list(columns)]
    selected_row(frame, f"{name}_rows", on_pick=go, rows=[] if row is None else [row], columns=columns)
    if len(table.frame) > MOST_ROWS:
        st.caption(f"The first {MOST_ROWS:,} of {len(table.frame):,} rows. The CSV has them all.")


def _actions(pane: Pane, names: list[str]) -> None:
    last = tuple(names[-1:])
    is_cut = bool(names) and is_adopted(pane, last)
    st.caption(plain(elide(last[0], 30)) if names else "Click a point or a row.", width="stretch")
    label, icon = ("Current cut", ":material/check:") if is_cut else ("Cut here", ":material/content_cut:")
    st.button(label, icon=icon, disabled=is_cut or not names, on_click=pane.set_cut, args=(last,))
    st.button("Extract", icon=":material/crop:", disabled=not names, on_click=open_region, args=(pane, names))


def _plot(pane: Pane, values: NodeValues, points: list[Peak]) -> None:
    # With the selection in its key, the plot forgets a click once another node is selected.
    key = f"plot_{hash((pane.selected, id(points)))}"

    def go() -> None:
        for picked in st.session_state[key]["selection"].get("point", ()):
            pane.select(next((each.node for each in points if each.place == picked.get("place")), None))

    st.altair_chart(_chart(values, points, pane.selected), key=key, on_select=go, width="stretch")


def _chart(values: NodeValues, points: list[Peak], selected: str | None) -> Any:
    """The strong end is up. What is not finite stands on an edge, as a triangle."""
    finite = [each.value for each in points if math.isfinite(each.value)] or [0]
    low, high, is_reversed = min(finite), max(finite), values.combine == "min"

    def height(value: float) -> float:
        return (low if is_reversed else high) if math.isnan(value) else min(max(value, low), high)

    frame = pandas.DataFrame(
        {
            "place": place,
            "node": elide(node, 200),
            "height": height(value),
            "value": number_text(value, values.unit, 6),
            "shape": "circle" if math.isfinite(value) else "triangle-" + ("down" if _is_weak(values, value) else "up"),
            "isSelected": node == selected,
        }
        for place, node, value in points
    )
    is_wide = low >= 0 and values.unit == "" and high > _SEVERAL_DECADES * sorted(finite)[len(finite) // 2] > 0
    scale = alt.Scale(type="symlog" if is_wide else "linear", reverse=is_reversed, zero=not is_reversed)
    axis = alt.Axis(tickCount=3, format="~s" if values.unit in ("B", "MAC") else ".3~g" if is_wide else alt.Undefined)
    pick = alt.selection_point("point", fields=["place"], nearest=True, toggle=False)
    colours = PALETTES["dark"]
    return (
        alt.Chart(frame, height=140, padding={"top": 6, "left": 2, "right": 8, "bottom": 2})
        .mark_point(filled=True, opacity=0.85)
        .encode(
            x=alt.X(
                "place:Q", title="running order", axis=alt.Axis(grid=False, tickCount=5, tickMinStep=1, titlePadding=2)
            ),
            y=alt.Y("height:Q", title="bytes" if values.unit == "B" else values.unit or None, scale=scale, axis=axis),
            shape=alt.Shape("shape:N", scale=None),
            color=alt.condition("datum.isSelected", alt.value(colours["crossing"]), alt.value("#4c86e8")),
            size=alt.condition("datum.isSelected", alt.value(130), alt.value(26)),
            tooltip=["node:N", "value:N"],
        )
        .add_params(pick)
    )


def _is_weak(values: NodeValues, value: float) -> bool:
    return value == (math.inf if values.combine == "min" else -math.inf)
