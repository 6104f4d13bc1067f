"""The editors of the Build page's four tables."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas
import streamlit as st

from graphtools.builder import TABLE_COLUMNS
from graphtools.ui.state import Notes

Rows = list[dict[str, Any]]

_NAMES = "Names of tensors or views, with commas between them."
_COLUMNS: dict[str, dict[str, tuple[str, int | None, str | None]]] = {
    "inputs": {
        "name": ("Name", None, None),
        "dtype": ("Dtype", None, "Optional, such as float16."),
        "shape": ("Shape", None, "Optional. Sizes, names or ?, such as: batch, 8, 64"),
        "kind": ("Kind", 55, "Empty for an input, or: weight"),
    },
    "outputs": {"name": ("Name", None, None)},
    "operations": {
        "step": ("Step", 48, "Operations run in this order. Type 2.5 to run one between 2 and 3."),
        "type": ("Op type", 90, None),
        "inputs": ("Reads", 100, _NAMES),
        "outputs": ("Writes", 65, _NAMES),
        "shapes": ("Output shapes", 120, "Optional, one for each output, such as: float16[2, 8] [2, 64]"),
        "name": ("Name", 80, "Optional. The node's name, by which a cut names it."),
        "attrs": ("Attributes", 85, 'Optional JSON, such as: "axis": 1'),
    },
    "reshapes": {
        "view": ("View", None, "The name by which operations read the new shape."),
        "source": ("Source", None, "A tensor, or another view."),
        "shape": ("Target shape", None, None),
    },
}
_WIDE_OPERATIONS = {"type": 160, "inputs": 290, "outputs": 270, "shapes": 100, "name": 170, "attrs": 90}
_LONGEST_NARROW_NAME = 12
_WRAPPING_ROW = 62
"""Pixels for three lines."""


class _Editor(NamedTuple):
    """Streamlit holds changes to the frame that an editor started with, so that frame stays as long as the editor."""

    edition: int
    seed: pandas.DataFrame
    rows: Rows | None
    """What it showed last, or None if a new editor is due."""
    is_wide: bool


def has_long_names(tables: Mapping[str, Rows]) -> bool:
    """Whether a tensor's name is too long for the narrow columns, where those of a real dump all look alike."""
    cells = (str(row.get(column) or "") for row in tables["operations"] for column in ("inputs", "outputs"))
    return any(len(name.strip()) > _LONGEST_NARROW_NAME for cell in cells for name in cell.split(","))


def edit(notes: Notes, table: str, *, is_wide: bool) -> None:
    """Show the table of the notes, and note each edit. If something else has changed it, a new editor starts."""
    state, slot, rows = st.session_state, f"build_editor_{table}", _tidy(notes[table])
    editor: _Editor | None = state.get(slot)
    if editor is None or (editor.rows, editor.is_wide) != (rows, is_wide) or f"{slot}_{editor.edition}" not in state:
        seed = pandas.DataFrame(rows, columns=TABLE_COLUMNS[table], dtype="string")
        seed.index = pandas.RangeIndex(1, len(rows) + 1)  # findings name rows by these numbers
        editor = state[slot] = _Editor(editor.edition + 1 if editor else 0, seed, rows, is_wide)
    edited = st.data_editor(
        editor.seed,
        key=f"{slot}_{editor.edition}",
        num_rows="dynamic",
        hide_index=False,
        row_height=_WRAPPING_ROW if is_wide and table == "operations" else 28,
        placeholder="",
        column_config={"_index": st.column_config.NumberColumn("Row", width=36, disabled=True)}
        | {
            column: st.column_config.TextColumn(label, width=_width(table, column, width, is_wide), help=hint)
            for column, (label, width, hint) in _COLUMNS[table].items()
        },
    )
    if (shown := _tidy(json.loads(edited.to_json(orient="records")))) != rows:
        state[slot] = editor._replace(rows=shown)
        notes.choose(table, shown, f"the edit of the {table}")
    if edited.index.tolist() != list(range(1, len(edited) + 1)):  # a row was deleted: number the rest anew
        state[slot] = state[slot]._replace(rows=None)
        st.rerun()


def _width(table: str, column: str, narrow: int | None, is_wide: bool) -> int | None:
    return _WIDE_OPERATIONS.get(column, narrow) if is_wide and table == "operations" else narrow


def _tidy(rows: Rows) -> Rows:
    return [{column: cell for column, cell in row.items() if cell} for row in rows]
