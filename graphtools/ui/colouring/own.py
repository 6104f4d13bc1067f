"""A user's table of node and value."""

import math
import re
from pathlib import Path
from typing import Any, NamedTuple

from graphtools.drawing import NodeValues
from graphtools.errors import FormatError
from graphtools.formats.data.sheet import Sheet
from graphtools.formats.opening.reading import reading_file
from graphtools.model import Graph
from graphtools.navigation.names import positions_named

_NOT_FINITE = re.compile(r"[+-]?(nan|inf|infinity)", re.IGNORECASE)
_LIKE_A_NUMBER = re.compile(r"[+\-−]?[.,]?\d[\d.,'’\s]*(e[+-]?\d+)?", re.IGNORECASE)  # noqa: RUF001
_NONE = ("", "n/a", "#n/a", "-")


class Unused(NamedTuple):
    line: int
    node: str
    reason: str


class OwnValues(NamedTuple):
    values: NodeValues
    unused: list[Unused]


def read_own_values(graph: Graph, file: Path) -> OwnValues:
    """The values are all numbers or all categories. A tensor's or an original's name leads to its node.

    A node with several rows, such as a fused one, has the largest number or the first text.
    """
    with reading_file(file):
        sheet = Sheet(file, [("node", "value"), ("name", "value")], ["value"], "node and value.")
        rows = [(line, cells.get(sheet.kind[0], ""), _value(sheet, line, cells)) for line, cells in sheet.rows()]
        firsts = {isinstance(value, str): (line, value) for line, _, value in reversed(rows) if value is not None}
        if not firsts:
            raise FormatError("no row has a value.")
        if len(firsts) > 1:
            (line, text), (other, _) = firsts[True], firsts[False]
            raise FormatError(
                f"line {line}: {text!r:.60} is a text, and line {other} has a number. Give only one kind."
            )
    if False in firsts:
        rows.sort(key=lambda row: -math.inf if row[2] is None or math.isnan(row[2]) else -row[2])
    by_node: dict[str, Any] = {}
    lines, unused = dict[str, int](), []
    for line, name, value in rows:
        # The page's own tables put a quote before a name that a spreadsheet would run.
        found = positions_named(graph, name) or positions_named(graph, name.removeprefix("'"))
        nodes = [graph.nodes[position].name for position in found]
        free = [node for node in nodes if node not in lines]
        if not nodes:
            unused.append(Unused(line, name, "no node, tensor or original has this name"))
        elif value is None:
            unused.append(Unused(line, name, "it has no value"))
        elif not free:
            unused.append(Unused(line, name, f"{nodes[0]!r} has the value of line {lines[nodes[0]]}"))
        else:
            by_node.update(dict.fromkeys(free, value))
            lines.update(dict.fromkeys(free, line))
    return OwnValues(NodeValues(file.name, by_node, missing="not listed"), sorted(unused))


def _value(sheet: Sheet, line: int, cells: dict[str, str]) -> Any:
    text = cells.get("value", "")
    if text.lower() in _NONE:
        return None
    if _NOT_FINITE.fullmatch(text):
        return float(text)
    try:
        return sheet.number(cells, "value") if _LIKE_A_NUMBER.fullmatch(text) else text
    except FormatError as error:
        raise FormatError(f"line {line}: {error}") from error
