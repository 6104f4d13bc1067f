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
_WITH_UNIT = re.compile(r"(.+?)\s*(%|‰|[nuµμm]?s|[kKMGT]?i?B|dB)")
_NONE = ("", "n/a", "#n/a", "-")


class Unused(NamedTuple):
    line: int
    node: str
    reason: str


class OwnValues(NamedTuple):
    values: NodeValues
    unused: list[Unused]


def read_own_values(graph: Graph, file: Path) -> OwnValues:
    """The values are all categories, or all numbers of one unit, such as %.

    A tensor's or an original's name leads to its node. A node with several rows, such as a fused one, has the largest
    number or the first text.
    """
    with reading_file(file):
        sheet = Sheet(file, [("node", "value"), ("name", "value")], ["value"], "node and value.")
        read = [(line, cells.get(sheet.kind[0], ""), *_value(sheet, line, cells)) for line, cells in sheet.rows()]
        rows = [(line, name, value) for line, name, value, _ in read]
        firsts = {isinstance(value, str): (line, value) for line, _, value in reversed(rows) if value is not None}
        unit = _one_unit({unit: line for line, *_, unit in reversed(read) if unit is not None})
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
    return OwnValues(NodeValues(file.name, by_node, unit, missing="not listed"), sorted(unused))


def _one_unit(lines: dict[str, int]) -> str:
    """`lines` has the first line of each unit."""
    if len(lines) > 1:
        (one, line), (other, later) = sorted(lines.items(), key=lambda pair: pair[1])[:2]
        raise FormatError(
            f"line {later} is in {other or 'no unit'}, and line {line} in {one or 'no unit'}. Give all in one unit."
        )
    return next(iter(lines), "")


def _value(sheet: Sheet, line: int, cells: dict[str, str]) -> tuple[Any, str | None]:
    """A row's value, and its unit if it is a finite number."""
    text = cells.get("value", "")
    if text.lower() in _NONE:
        return None, None
    digits, unit = found.groups() if (found := _WITH_UNIT.fullmatch(text)) else (text, "")
    if _NOT_FINITE.fullmatch(digits):
        return float(digits), None
    try:
        return (sheet.number({"value": digits}, "value"), unit) if _LIKE_A_NUMBER.fullmatch(digits) else (text, None)
    except FormatError as error:
        raise FormatError(f"line {line}: {error}") from error
