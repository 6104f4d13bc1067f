"""A simulation in figures and tables."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas
import streamlit as st

from graphtools import Port
from graphtools.dataflow import InputSummary, Simulation, row_ranges
from graphtools.ui.transfer.outbox import csv_download
from graphtools.ui.widgets import plain
from graphtools.ui.widgets.table import Column, show_table

_MOST_ROWS = 5000
_WAIT = "A wait runs from a row's time in the trace to its first delivery at this input."

_Figures = dict[str, tuple[float | None, str, str | None]]
"""By label: the value, its unit and what it means."""


def show_figures(run: Simulation, before: Simulation | None, chosen: Port | None) -> None:
    """`before` is the run with the file's own settings, which the arrows compare with."""
    before = before or run
    at_input, in_all = st.columns([4, 3], gap="small")
    with at_input:
        title = f"At {plain(str(chosen))}" if chosen else "At the chosen input"
        _show_group(title, _input_figures(run, chosen), _input_figures(before, chosen))
    with in_all:
        _show_group("In the whole pipeline", _totals(run), _totals(before))


def _show_group(title: str, now: _Figures, earlier: _Figures) -> None:
    with st.container(gap=None):
        st.caption(title)
        columns = st.columns(len(now), gap="small")
    for column, (label, (value, unit, meaning)) in zip(columns, now.items(), strict=True):
        was = earlier[label][0]
        change = f"{value - was:+,g}{unit}" if value is not None and was is not None and value != was else None
        column.metric(
            label,
            "–" if value is None else f"{value:,.10g}{unit}",
            change,
            delta_color="off" if label == "Deliveries" else "inverse",
            help=meaning,
        )


def _input_figures(run: Simulation, chosen: Port | None) -> _Figures:
    own = next((each for each in run.summary if each[:2] == chosen), None)

    def wait(value: float | None) -> float | None:
        return value and (round(value) if value >= 10 else round(value, 2))

    return {
        "Deliveries": (own.deliveries if own else None, "", None),
        "Mean wait": (wait(own.mean_wait_ms if own else None), " ms", _WAIT),
        "Longest wait": (wait(own.max_wait_ms if own else None), " ms", None),
        "Padding share": (round(100 * own.padding_share) if own else None, "%", None),
    }


def _totals(run: Simulation) -> _Figures:
    def total(field: str) -> int:
        return sum(getattr(each, field) for each in run.summary)

    return {
        "Dropped": (total("dropped"), "", "Rows of the trace."),
        "Errors": (total("errors"), "", None),
        "Waiting": (total("waiting"), "", "Rows that are still held when the trace ends."),
    }


def show_inputs(run: Simulation) -> None:
    _table(
        run.summary,
        "inputs.csv",
        InputSummary._asdict,
        {"padding_share": Column(format=".1%")},
    )


def show_deliveries(run: Simulation, chosen: Port | None) -> None:
    def row(each: Any) -> dict[str, object]:
        return {**each._asdict(), "items": _rows(each.items), "shape": each.shape_text, "flags": _flags(each)}

    _table([each for each in run.deliveries if each[:2] == chosen], "deliveries.csv", row)


def show_incidents(run: Simulation) -> None:
    fates = {"dropped": run.dropped, "error": run.errors, "waiting": run.waiting}
    incidents = sorted(((each, fate) for fate, own in fates.items() for each in own), key=lambda pair: pair[0].time_ms)
    _table(
        incidents, "undelivered.csv", lambda pair: {"fate": pair[1], **pair[0]._asdict(), "items": _rows(pair[0].items)}
    )


def show_trace(run: Simulation) -> None:
    def row(number: int) -> dict[str, object]:
        message = run.trace.messages[number]
        shape = None if message.shape is None else str(list(message.shape))
        cells = {**message._asdict(), "flags": _flags(message), "shape": shape}
        return {name: cell for name, cell in cells.items() if name != "line"}

    _table(range(len(run.trace.messages)), "trace.csv", row, is_numbered=True)


def _rows(items: Sequence[int]) -> str:
    return row_ranges(items, most=len(items))


def _flags(event: Any) -> str:
    return " ".join(sorted(event.flags))


def _table(
    records: Sequence[Any],
    file_name: str,
    row: Callable[[Any], dict[str, Any]],
    columns: Any = None,
    is_numbered: bool = False,
) -> None:
    """The first rows on the page; all of them in the download."""
    if not records:
        st.caption("None.")
        return
    frame = pandas.DataFrame(map(row, records[:_MOST_ROWS])).dropna(axis="columns", how="all")
    show_table(frame.reset_index(names="row") if is_numbered else frame, file_name.removesuffix(".csv"), columns)
    if len(records) > _MOST_ROWS:
        st.caption(f"The first {_MOST_ROWS:,} of {len(records):,} rows. The download has all.")
    csv_download(lambda: pandas.DataFrame(map(row, records)), file_name)
