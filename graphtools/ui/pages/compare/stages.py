"""A run's stages: the strip that shows how much each changed, and the controls that step through them."""

from collections import Counter
from typing import Any

import streamlit as st

from graphtools.changes import History
from graphtools.drawing.palette import CATEGORIES
from graphtools.formats import Dump
from graphtools.ui.browser_session import session_memo
from graphtools.ui.kept import kept
from graphtools.ui.state import Notes
from graphtools.ui.state.diff_panes import KINDS, Choice

_STAGE = "compare_stage"
_MOST_NAMED, _STRIP_CHARACTERS = 14, 150


def label(dump: Dump) -> str:
    return dump.stage if dump.number is None else f"{dump.number} {dump.stage}"


def stepper(notes: Notes, history: History) -> int:
    """The place of the later of the two dumps to show. At first it is that of the first fusion, or change."""
    steps, differences = range(1, len(history.dumps)), history.differences
    fusing = (step for step in steps if any(change.kind == "fused" for change in differences[step].changes))
    first = next(fusing, None) or next((step for step in steps if differences[step].differs), 1)
    names = {"options": steps, "format_func": lambda step: label(history.dumps[step])}
    step: int = kept(st.selectbox, "Stage", notes, _STAGE, first, **names)
    with st.container(horizontal=True, gap="xsmall"):
        for word, other in (("Earlier", step - 1), ("Later", step + 1)):
            st.button(word, on_click=go, args=(notes, other), disabled=other not in steps, width="stretch")
    return step


def go(notes: Notes, step: int) -> None:
    notes.choose(_STAGE, step, "the change of stage")


def strip(notes: Notes, history: History, step: int, choice: Choice | None) -> None:
    """A bar for each stage, by kind of change, and a dot where the chosen node changed."""
    life = session_memo().get("life", history.life, choice.node.name, choice.at, choice.node.graph) if choice else []
    events = {event.step: event.change.kind for event in life}
    room = _STRIP_CHARACTERS // len(history.dumps) if len(history.dumps) <= _MOST_NAMED else 0
    rows = []
    for number, (dump, difference) in enumerate(zip(history.dumps, history.differences, strict=True)):
        counts = Counter(change.kind for change in difference.changes)
        short = str(number if dump.number is None else dump.number)
        tail = dump.stage if len(dump.stage) <= room else "…" + dump.stage[-room:]
        rows.append(
            {"step": number, "stage": label(dump), "tick": f"{short} {tail}" if room else short}
            | {"changes": ", ".join(f"{count:,} {kind}" for kind, count in counts.items()) or "none"}
            | {"selected node": events.get(number, "no change"), "is_shown": number == step, "total": counts.total()}
            | {kind: counts[kind] for kind in KINDS}  # type: ignore[index]
        )
    key = f"compare_strip_{step}"  # a new chart has no selection, so any bar can be clicked again

    def pick() -> None:
        for point in st.session_state[key]["selection"].get("stage") or ():
            go(notes, max(1, point["step"]))

    with st.container(key="compare_strip"):
        st.vega_lite_chart(_chart(rows, bool(room)), key=key, on_select=pick, width="stretch")


def _chart(rows: list[dict[str, Any]], is_named: bool) -> dict[str, Any]:
    every = 1 if is_named else len(rows) // 25 + 1
    colours = {"domain": KINDS, "range": [swatch.fills["light"] for swatch in CATEGORIES]}
    axis = {"title": None, "labelAngle": 0, "labelLimit": 200, "labelFontSize": 11, "labelPadding": 3}
    tooltip = [{"field": name} for name in ("stage", "changes", "selected node")]
    bars = {
        "transform": [{"fold": KINDS}, {"calculate": "datum.value / max(1, sqrt(datum.total))", "as": "part"}],
        "mark": {"type": "bar", "width": {"band": 0.7}},
        "encoding": {
            # The height is the root of the count, or one large stage would flatten the rest.
            "y": {"field": "part", "type": "quantitative", "axis": None, "scale": {"range": [44, 16]}},
            "color": {"field": "key", "type": "nominal", "scale": colours, "legend": None},
        },
    }
    dots = {
        "transform": [
            {"filter": "datum['selected node'] != 'no change'"},
            {"calculate": f"'●' + ({int(is_named)} ? ' ' + datum['selected node'] : '')", "as": "dot"},
        ],
        "mark": {"type": "text", "y": 8, "fontSize": 11, "color": "#e8590c", "fontWeight": 600},
        "encoding": {"text": {"field": "dot"}},
    }
    targets = {
        "params": [{"name": "stage", "select": {"type": "point", "fields": ["step"], "toggle": False}}],
        "mark": {"type": "rect", "color": "#2f62d8", "cursor": "pointer"},
        "encoding": {
            "opacity": {"condition": {"test": "datum.is_shown", "value": 0.16}, "value": 0.02},
            "tooltip": tooltip,
        },
    }
    ticks = axis | {"values": [row["tick"] for row in rows[::every]]}
    return {
        "data": {"values": rows},
        "height": 44,
        "autosize": {"type": "fit-x", "contains": "padding"},
        "padding": 0,
        "encoding": {"x": {"field": "tick", "type": "ordinal", "sort": None, "axis": ticks}},
        "layer": [bars, dots, targets],
    }
