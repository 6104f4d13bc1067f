"""The editors of the Build page's four tables."""

import json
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


class _Editor(NamedTuple):
    """Streamlit holds changes to the frame that an editor started with, so that frame stays as long as the editor."""

    edition: int
    seed: pandas.DataFrame
    rows: Rows
    """What it showed last."""


def edit(notes: Notes, table: str) -> None:
    """Show the table of the notes, and note each edit. If something else has changed it, a new editor starts."""
    state, slot, rows = st.session_state, f"build_editor_{table}", _tidy(notes[table])
    editor: _Editor | None = state.get(slot)
    if editor is None or editor.rows != rows or f"{slot}_{editor.edition}" not in state:
        seed = pandas.DataFrame(rows, columns=TABLE_COLUMNS[table], dtype="string")
        editor = state[slot] = _Editor(editor.edition + 1 if editor else 0, seed, rows)
    edited = st.data_editor(
        editor.seed,
        key=f"{slot}_{editor.edition}",
        num_rows="dynamic",
        hide_index=True,
        row_height=28,
        placeholder="",
        column_config={
            column: st.column_config.TextColumn(label, width=width, help=hint)
            for column, (label, width, hint) in _COLUMNS[table].items()
        },
    )
    if (shown := _tidy(json.loads(edited.to_json(orient="records")))) != rows:
        state[slot] = editor._replace(rows=shown)
        notes.choose(table, shown, f"the edit of the {table}")


def _tidy(rows: Rows) -> Rows:
    return [{column: cell for column, cell in row.items() if cell} for row in rows]
