"""The four tables of the Build page, and what has been typed in them."""

import json
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import pandas
import streamlit as st

from graphtools import Graph, GraphToolsError
from graphtools.builder import TABLE_COLUMNS, build_from_tables
from graphtools.formats.opening.samples import SAMPLE_FOLDER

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


@cache
def examples() -> dict[str, dict[str, Any]]:
    """What the page can start from, by title."""
    listed: dict[str, dict[str, Any]] = json.loads((SAMPLE_FOLDER / "build_examples.json").read_text("utf-8"))
    return listed | {"Empty tables": {"name": "my_graph"}}


@dataclass
class Typed:
    """Streamlit forgets a widget's content when the user goes to another page, so it is kept here."""

    example: str
    name: str
    tables: dict[str, Rows]
    graph: Graph = field(default_factory=Graph)
    """The last one that could be built."""
    error: GraphToolsError | None = None
    _built_from: object = None
    _seeds: dict[str, pandas.DataFrame] = field(default_factory=dict)

    @classmethod
    def of_example(cls, title: str) -> "Typed":
        example = examples()[title]
        return cls(title, example["name"], {table: example.get(table, []) for table in TABLE_COLUMNS})

    def edit(self, table: str) -> None:
        key = f"build_{table}_{list(examples()).index(self.example)}"
        # An editor holds changes to the frame that it started with, so that frame must stay as long as it does.
        if key not in st.session_state or table not in self._seeds:
            self._seeds[table] = pandas.DataFrame(self.tables[table], columns=TABLE_COLUMNS[table], dtype="string")
        edited = st.data_editor(
            self._seeds[table],
            key=key,
            num_rows="dynamic",
            hide_index=True,
            row_height=28,
            placeholder="",
            column_config={
                column: st.column_config.TextColumn(label, width=width, help=hint)
                for column, (label, width, hint) in _COLUMNS[table].items()
            },
        )
        self.tables[table] = json.loads(edited.to_json(orient="records"))

    def build(self) -> None:
        """Only after a change, so that a click on the picture does not lay it out again."""
        if self._built_from != (self.name, self.tables):
            self._built_from = self.name, dict(self.tables)
            try:
                self.graph, self.error = build_from_tables(self.name, self.tables), None
            except GraphToolsError as error:
                self.error = error
