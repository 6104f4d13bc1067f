"""Tables on the page."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas
import streamlit as st

from graphtools import Finding
from graphtools.tables import finding_table
from graphtools.ui.browser_session import page_notes
from graphtools.ui.widgets import show_success

_LONGEST_UNWRAPPED = 24
_NARROWEST, _WIDEST = 135, 400
_PIXELS_PER_CHARACTER = 2.7
"""Over the three lines of a wrapped row."""
# Streamlit wraps text only in rows of over four rem.
_ROW_HEIGHT, _WRAPPED_ROW_HEIGHT = 30, 58


@dataclass
class _Shown:
    """A table in the browser. It keeps the widths of its columns, so only content of the same `outline` may follow."""

    key: str
    content: str
    outline: object


def findings_table(findings: Sequence[Finding], key: str | None = None) -> Finding | None:
    """With a key, a row can be selected, and its finding is returned."""
    if not findings:
        show_success("No findings.")
        return None
    frame = finding_table(findings).dropna(axis="columns", how="all")
    if key is None:
        st.dataframe(frame, hide_index=True, placeholder="")
        return None
    row = selected_row(frame, key, wrapped=["node"])
    return None if row is None else findings[row]


def selected_row(
    frame: pandas.DataFrame,
    key: str,
    most_rows: int = 8,
    wrapped: Sequence[str] = (),
    on_pick: Callable[[int | None], None] = lambda row: None,
    rows: list[int] | None = None,
    columns: Mapping[str, Any] | None = None,
) -> int | None:
    """A table in which a click anywhere on a row selects it.

    Long text in the `wrapped` columns takes several lines, rather than pushing the other columns off the screen.
    `on_pick` is told of each click before the page runs again. With `rows`, the page says what is selected.
    `columns` is Streamlit's configuration for some of them.
    """
    notes, name = page_notes("tables"), key
    content = f"{name}_{pandas.util.hash_pandas_object(frame, categorize=False).sum():x}"
    outline = _outline(frame) if len(frame) <= most_rows else None
    # Streamlit keeps a selection by its key, and the same row number means something else in other content.
    # But under its old key a table is redrawn far sooner, so one in which nothing was ever selected keeps it.
    shown = st.session_state.get(f"table_{name}")
    if not shown or (shown.content != content and (outline is None or shown.outline != outline)):
        shown = st.session_state[f"table_{name}"] = _Shown(f"{name}_{secrets.token_hex(4)}", content, outline)
    shown.content, key = content, shown.key

    if key not in st.session_state and (earlier := notes.get(name)) and earlier[0] == content:
        st.session_state[key] = {"selection": {"rows": earlier[1], "cells": []}}
    if rows is not None and rows != st.session_state.get(key, {}).get("selection", {}).get("rows", []):
        st.session_state[key] = {"selection": {"rows": rows, "cells": []}}

    def select_whole_row() -> None:
        if cells := st.session_state[key]["selection"].get("cells"):
            st.session_state[key] = {"selection": {"rows": [cells[0][0]], "cells": []}}
        on_pick(next(iter(st.session_state[key]["selection"].get("rows", ())), None))

    longest = {name: frame[name].fillna("").str.len().max() for name in wrapped if name in frame}
    widths = {
        name: int(min(max(length * _PIXELS_PER_CHARACTER, _NARROWEST), _WIDEST))
        for name, length in longest.items()
        if length > _LONGEST_UNWRAPPED
    }
    row_height = _WRAPPED_ROW_HEIGHT if widths else _ROW_HEIGHT
    most_height = max(most_rows * _ROW_HEIGHT, 5 * row_height)
    rows = st.dataframe(
        frame,
        hide_index=True,
        placeholder="",
        height="content" if len(frame) * row_height <= most_height else most_height + 45,
        row_height=row_height,
        column_config={name: st.column_config.TextColumn(width=width) for name, width in widths.items()}
        | {name: each for name, each in (columns or {}).items() if each},
        key=key,
        on_select=select_whole_row,
        selection_mode=["single-row", "single-cell"],
    )["selection"].get("rows")
    if rows:
        shown.outline = None
    notes[name] = [content, rows] if rows else None
    return rows[0] if rows else None


def _outline(frame: pandas.DataFrame) -> tuple[tuple[object, int], ...]:
    """Each column with the length of its longest text, or of its heading."""
    return tuple((name, max(len(str(cell)) for cell in (name, *cells))) for name, cells in frame.items())
