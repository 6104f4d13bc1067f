"""Tables that fit the room they have. Streamlit's own scroll sideways, and cut text at its end, where names differ."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import pandas
import streamlit as st

from graphtools.ui.browser_session import page_notes
from graphtools.ui.widgets.table.sheet import ROWS_A_PAGE, Column, row_order, sheet

__all__ = ["Column", "selected_row", "show_table"]

Columns = Mapping[str, Column | None]


def show_table(frame: pandas.DataFrame, key: str, columns: Columns | None = None) -> None:
    """Put the columns that matter most first: the last ones go under their row when the table is narrow."""
    _table(frame, key, columns or {}, None, None)


def selected_row(
    frame: pandas.DataFrame,
    key: str,
    on_pick: Callable[[int | None], None] = lambda row: None,
    rows: list[int] | None = None,
    columns: Columns | None = None,
) -> int | None:
    """A table in which a click selects a row. Returns its number in the frame, however the user has sorted it.

    `on_pick` is told of each click before the page runs again. With `rows`, the page says what is selected.
    """
    return _table(frame, key, columns or {}, on_pick, rows)


def _table(
    frame: pandas.DataFrame,
    name: str,
    columns: Columns,
    on_pick: Callable[[int | None], None] | None,
    rows: list[int] | None,
) -> int | None:
    notes, key = page_notes("tables"), f"rows_{name}"
    content = f"{pandas.util.hash_pandas_object(frame, categorize=False).sum():x}"
    # The same row number means something else in other content.
    view: dict[str, Any] = {"content": content, "row": None, "page": 0, "find": "", "sort": None}
    if isinstance(earlier := notes.get(name), dict) and earlier.get("content") == content:
        view |= earlier
    order = row_order(frame, view["find"], view["sort"])
    if rows is not None and (row := next(iter(rows), None)) != view["row"]:
        view["row"] = row
        if row is not None and row in order:
            view["page"] = order.tolist().index(row) // ROWS_A_PAGE
        notes[name] = view

    def receive() -> None:
        event = st.session_state[key].get("event")
        if event and event["content"] == content:
            notes[name] = {**view, **event["change"]}
            if on_pick and "row" in event["change"]:
                on_pick(event["change"]["row"])

    first = view["page"] * ROWS_A_PAGE
    shown = order[first : first + ROWS_A_PAGE]
    data = {
        **view,
        "columns": sheet(frame.iloc[shown], columns),
        "numbers": shown.tolist(),
        "first": first,
        "found": len(order),
        "total": len(frame),
        "canSelect": on_pick is not None,
    }
    component = st.components.v2.component("table", isolate_styles=False, **_sources())
    component(key=key, data=data, on_event_change=receive)
    selected: int | None = view["row"]
    return selected


@cache
def _sources() -> dict[str, Any]:
    return {kind: Path(__file__).with_name(f"table.{kind}").read_text("utf-8") for kind in ("js", "css")}
