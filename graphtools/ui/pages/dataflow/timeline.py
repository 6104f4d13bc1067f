"""The timeline: a lane for each input, with what arrived, what was delivered and what was not."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import altair as alt
import pandas
import streamlit as st

from graphtools import Port
from graphtools.dataflow import Delivery, Simulation, row_ranges
from graphtools.ui.browser_session import session_memo
from graphtools.ui.kept import kept
from graphtools.ui.state import Notes

_MOST_MARKS = 800
_MOST_LANES = 16
_LANE_PIXELS = 40
_BAR = 0.72
"""The height of a full batch, in lanes."""
_KINDS = {
    "message": ("#8793a8", "M-.2-1h.4v2h-.4z"),
    "batch": ("#3b76e8", "square"),
    "padding": ("#f2b134", "square"),
    "dropped": ("#e8702a", "M-1-.6l.4-.4l.6.6l.6-.6l.4.4l-.6.6l.6.6l-.4.4l-.6-.6l-.6.6l-.4-.4l.6-.6z"),
    "error": ("#e0364c", "triangle-up"),
    "waiting": ("#a066e0", "diamond"),
}


class _Mark(NamedTuple):
    """`low` and `high` are in lanes from the top. A line runs from `since` to `until`."""

    kind: str
    lane: str
    time: float
    low: float
    high: float
    rows: str
    detail: str
    since: float | None = None
    until: float | None = None


def show(run: Simulation, chosen: Port | None, notes: Notes) -> None:
    lanes, times, hidden = session_memo().get("lanes", _lanes, run, chosen)
    if not times:
        return
    start = 0
    if len(times) > _MOST_MARKS:
        label = f"The timeline shows {_MOST_MARKS:,} of {len(times):,} events, starting from"
        start = kept(st.slider, label, notes, "flow_start", 0, min_value=0, max_value=len(times) - _MOST_MARKS)
    span = times[start], times[min(start + _MOST_MARKS, len(times)) - 1]
    marks = list(islice(_marks(run, lanes, *span), 3 * _MOST_MARKS))
    st.altair_chart(_chart(marks, lanes, *span), width="stretch")
    more = f" {hidden:,} quieter inputs have no lane; choose one to see it." if hidden else ""
    st.caption(f"Point at a mark for its rows and shape. Drag to pan, Shift and scroll to zoom.{more}")


def _lanes(run: Simulation, chosen: Port | None) -> tuple[dict[Port | str, int], list[float], int]:
    """The place of each lane, the times of all events in those lanes, and how many lanes were left out."""
    sources = Counter(message.input for message in run.trace.messages)
    troubled = {each[:2] for each in (*run.dropped, *run.errors, *run.waiting)}
    ranked = sorted(run.inputs, key=lambda port: (port != chosen, port not in troubled, port not in run.batched))
    names = sorted(name for name, _ in sources.most_common(_MOST_LANES // 3))
    ports = set(ranked[: _MOST_LANES - len(names)])
    order: list[Port | str] = [*names, *(port for port in run.inputs if port in ports)]
    lanes = {lane: place for place, lane in enumerate(order)}
    times = [message.time_ms for message in run.trace.messages if message.input in lanes]
    for events in (run.deliveries, run.dropped, run.errors, run.waiting):
        times += [each[2] for each in events if each[:2] in ports]
    return lanes, sorted(times), len(sources) + len(run.inputs) - len(lanes)


def _marks(run: Simulation, lanes: dict[Port | str, int], start: float, end: float) -> Iterator[_Mark]:
    for kind, incidents in (("dropped", run.dropped), ("error", run.errors), ("waiting", run.waiting)):
        for node, number, time, items, reason in incidents:
            is_shown = time <= end and (start <= time or kind == "waiting")
            if is_shown and (place := lanes.get(port := Port(node, number))) is not None:
                line = (time, end + (end - start)) if kind == "waiting" else ()
                yield _Mark(kind, str(port), time, place, place, row_ranges(items), reason, *line)
    for row, message in enumerate(run.trace.messages):
        if start <= message.time_ms <= end and (place := lanes.get(message.input)) is not None:
            detail = " ".join(["arrives", *sorted(message.flags)])
            yield _Mark("message", message.input, message.time_ms, place + 0.18, place - 0.18, str(row), detail)
    for each in run.deliveries:
        if start <= each.time_ms <= end and (place := lanes.get(Port(each.node, each.port))) is not None:
            yield from _delivery_marks(run, each, place)


def _delivery_marks(run: Simulation, delivery: Delivery, place: int) -> Iterator[_Mark]:
    port, time, size, padding = Port(delivery.node, delivery.port), delivery.time_ms, delivery.size, delivery.padding
    rows = row_ranges(delivery.items)
    shape = " ".join([f"shape {delivery.shape_text}", *sorted(delivery.flags)])
    if port not in run.batched or not size:
        yield _Mark("message", str(port), time, place + 0.18, place - 0.18, rows, shape)
        return
    first = min(run.trace.messages[row].time_ms for row in delivery.items)
    detail = f"{size} real, {padding} padding, {shape}; oldest row waited {time - first:g} ms"
    foot = place + _BAR / 2
    brim = foot - _BAR * size / (size + padding)
    yield _Mark("batch", str(port), time, foot, brim, rows, detail, first, time)
    if padding:
        yield _Mark("padding", str(port), time, brim, foot - _BAR, rows, detail)


def _chart(marks: list[_Mark], lanes: dict[Port | str, int], start: float, end: float) -> Any:
    margin = (end - start) * 0.015 or 1
    times = alt.Scale(domain=[start - margin, end + margin], nice=False, zero=False)
    places = alt.Scale(domain=[len(lanes) - 0.5, -0.5], nice=False, zero=False)
    legend = alt.Legend(title=None, orient="top", direction="horizontal", offset=4, symbolOpacity=1)
    colours, shapes = (
        alt.Scale(domain=list(_KINDS), range=list(looks)) for looks in zip(*_KINDS.values(), strict=True)
    )
    # As JSON, the names are string literals of the expression and nothing more.
    names = f"{json.dumps(list(map(str, lanes)))}[datum.value]"
    axis = alt.Axis(values=list(lanes.values()), labelExpr=names, labelLimit=150, labelFontSize=12, grid=False)
    y = alt.Y("low:Q", title=None, scale=places, axis=axis)
    base = alt.Chart(pandas.DataFrame(marks, columns=_Mark._fields)).encode(
        x=alt.X("time:Q", title="time, ms", scale=times, axis=alt.Axis(grid=False, tickCount=8)),
        y=y,
        color=alt.Color("kind:N", scale=colours, legend=legend),
        tooltip=[
            "kind:N",
            alt.Tooltip("lane:N", title="input"),
            alt.Tooltip("time:Q", title="ms"),
            "rows:N",
            "detail:N",
        ],
    )

    def of(*kinds: str) -> Any:
        return base.transform_filter(alt.FieldOneOfPredicate(field="kind", oneOf=list(kinds)))

    stripes = alt.Chart(pandas.DataFrame({"low": list(lanes.values())})).encode(y=y)
    zoom = alt.selection_interval(bind="scales", encodings=["x"], zoom="wheel![event.shiftKey]", name="zoom")
    layers = (
        stripes.mark_rule(color="#8793a8", opacity=0.08, strokeWidth=_LANE_PIXELS - 10),
        of("batch").mark_rule(clip=True, strokeWidth=2, opacity=0.45, aria=False).encode(x="since:Q", x2="until"),
        of("waiting")
        .mark_rule(clip=True, strokeWidth=2, strokeDash=[3, 3], aria=False)
        .encode(x="since:Q", x2="until"),
        of("message").mark_rule(clip=True, strokeWidth=2).encode(y2="high").add_params(zoom),
        of("batch", "padding").mark_rule(clip=True, strokeWidth=7).encode(y2="high"),
        of("dropped", "error", "waiting")
        .mark_point(clip=True, filled=True, size=150, opacity=1)
        .encode(shape=alt.Shape("kind:N", scale=shapes, legend=legend)),
    )
    return alt.layer(*layers).properties(height=_LANE_PIXELS * len(lanes) + 70)
