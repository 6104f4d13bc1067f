"""What has been typed on the Build page."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from graphtools import Graph
from graphtools.builder import TABLE_COLUMNS
from graphtools.builder.from_graph import own_ids, tables_of
from graphtools.formats.opening.samples import SAMPLE_FOLDER
from graphtools.ui.state.notes import Notes


@cache
def examples() -> dict[str, dict[str, Any]]:
    """What the page can start from, by title."""
    listed: dict[str, dict[str, Any]] = json.loads((SAMPLE_FOLDER / "build_examples.json").read_text("utf-8"))
    return listed | {"Empty tables": {"name": "my_graph"}}


@dataclass
class BuildTables:
    """The graph's name and the four tables, each under its own name in the notes. At first, the first example's.

    >>> typed = BuildTables(Notes())
    >>> typed.start_from("Empty tables")
    >>> typed.notes.journal.undo().what, typed.notes["name"]
    ('starting from “Empty tables”', 'cached_attention')
    """

    notes: Notes

    def __post_init__(self) -> None:
        if "name" not in self.notes:
            self._fill(next(iter(examples().values())))

    @property
    def tables(self) -> dict[str, list[dict[str, Any]]]:
        return {table: self.notes[table] for table in TABLE_COLUMNS}

    def start_from(self, example: str) -> None:
        with self.notes.step(f"starting from “{example}”"):
            self._fill(examples()[example])
            self.notes.update(file=None, level=None)

    def open(self, graph: Graph, title: str, warnings: Sequence[str] = ()) -> None:
        """Fill the tables from one level of a file. `remarks` then says what they leave out."""
        tables, remarks = tables_of(graph)
        with self.notes.step(f"opening {title}"):
            self._fill({"name": graph.name, **tables, "remarks": [*warnings, *remarks], "file_ids": own_ids(graph)})

    def _fill(self, content: Mapping[str, Any]) -> None:
        self.notes.update({name: content.get(name, []) for name in ("name", "remarks", "file_ids", *TABLE_COLUMNS)})
