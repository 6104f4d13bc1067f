"""Build a graph from four tables of text, as typed on the Build page. No cell is ever evaluated."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from graphtools.builder.draft import BuildError
from graphtools.builder.named import GraphBuilder
from graphtools.builder.shapes import parse_shape
from graphtools.errors import GraphToolsError, did_you_mean
from graphtools.model import Attrs, Descriptor, Graph
from graphtools.model.dtypes import BITS

TABLE_COLUMNS = {
    "inputs": ("name", "dtype", "shape"),
    "outputs": ("name",),
    "operations": ("step", "type", "inputs", "outputs", "shapes", "name", "attrs"),
    "reshapes": ("view", "source", "shape"),
}

RESHAPES = "atb.reshapes"
"""In a graph's extras: each view's source and target shape as typed, which the nodes do not tell."""

_DESCRIPTOR = re.compile(r"\s*(\w*)\s*(\[[^\[\]]*\])[\s,;]*")


class _Row(NamedTuple):
    place: str
    cells: dict[str, str]

    def needs(self, column: str) -> str:
        if not self.cells[column]:
            raise BuildError(f"the {column} is missing.")
        return self.cells[column]


def build_from_tables(name: str, tables: Mapping[str, Sequence[Mapping[str, Any]]]) -> Graph:
    """`tables` has rows under the names and with the columns of `TABLE_COLUMNS`. Empty rows are skipped.

    Operations run by their `step`, any number; one without it runs after all the rows above it.
    A cell that cannot be read raises `BuildError`. A graph that breaks ATB's rules is left to `check_graph`.

    >>> graph = build_from_tables("g", {
    ...     "inputs": [{"name": "x", "dtype": "float16", "shape": "2, 3, 4"}],
    ...     "outputs": [{"name": "y"}],
    ...     "reshapes": [{"view": "flat", "source": "x", "shape": "d0*d1, -1"}],
    ...     "operations": [{"type": "Relu", "inputs": "flat", "outputs": "y"}],
    ... })
    >>> str(graph.node("Relu_0").input_desc(0))
    'float16[6, 4]'
    """
    rows = {table: list(_rows(table, tables.get(table, ()))) for table in TABLE_COLUMNS}
    descriptors = {}
    for row in rows["inputs"]:
        with _errors_at(row):
            descriptors[row.needs("name")] = _descriptor(row.cells["dtype"], row.cells["shape"])
    inputs, outputs = ([row.cells["name"] for row in rows[table]] for table in ("inputs", "outputs"))
    builder = GraphBuilder(name.strip()).set_input_output(inputs, outputs, descriptors)
    waiting = _views(rows["reshapes"])
    typed: dict[str, Any] = {
        view: {key: row.cells[key] for key in ("source", "shape")} for view, row in waiting.items()
    }
    for row in _by_step(rows["operations"]):
        read, written = (re.findall(r"[^\s,;]+", row.cells[column]) for column in ("inputs", "outputs"))
        for tensor in (*read, *written):
            _add_view(builder, tensor, waiting)
        with _errors_at(row):
            cells = row.cells
            attrs, described = _attrs(cells["attrs"]), _output_descriptors(cells["shapes"], written)
            builder.add_operation(cells["type"], read, written, name=cells["name"], attrs=attrs, descriptors=described)
    for view in list(waiting):
        _add_view(builder, view, waiting)
    graph = builder.build(strict=False)
    return replace(graph, extras={**graph.extras, RESHAPES: typed}) if typed else graph


def _rows(table: str, rows: Sequence[Mapping[str, Any]]) -> Iterator[_Row]:
    for number, row in enumerate(rows, 1):
        cells = {column: "" if row.get(column) is None else str(row[column]).strip() for column in TABLE_COLUMNS[table]}
        if any(cells.values()):
            yield _Row(f"{table.capitalize()}, row {number}", cells)


@contextmanager
def _errors_at(row: _Row) -> Iterator[None]:
    try:
        yield
    except GraphToolsError as error:
        raise BuildError(f"{row.place}: {error}") from error


def _by_step(rows: list[_Row]) -> list[_Row]:
    """A table can only grow at its end, so the steps are the way to put an operation between two others."""
    steps: dict[str, float] = {}
    last = -math.inf
    for row in rows:
        text = row.cells["step"].replace(",", ".")
        if text and not re.fullmatch(r"-?[0-9]*\.?[0-9]+", text):
            raise BuildError(f"{row.place}: step {text!r:.60} is not a number.")
        steps[row.place] = float(text) if text else last
        last = max(last, steps[row.place])
    return sorted(rows, key=lambda row: steps[row.place])


def _views(rows: list[_Row]) -> dict[str, _Row]:
    views: dict[str, _Row] = {}
    for row in rows:
        with _errors_at(row):
            if views.setdefault(row.needs("view"), row) is not row:
                raise BuildError(f"an earlier row already makes view {row.cells['view']!r}.")
    return views


def _add_view(builder: GraphBuilder, name: str, waiting: dict[str, _Row]) -> None:
    """A view is made just before its first use, sources first, so the order of the reshapes plays no part."""
    chain: dict[str, _Row] = {}
    while name in waiting:
        chain[name] = waiting.pop(name)
        name = chain[name].cells["source"]
    if name in chain:
        raise BuildError(f"{chain[name].place}: view {name!r} is made from itself. Give it a name of its own.")
    for view, row in reversed(chain.items()):
        with _errors_at(row):
            builder.reshape(row.needs("source"), row.needs("shape"), view)


def _descriptor(dtype: str, shape: str) -> Descriptor:
    if dtype and dtype.lower() not in BITS:
        raise BuildError(f"there is no dtype {dtype!r:.60}.{did_you_mean(dtype, BITS)}")
    return Descriptor(dtype=dtype.lower() or None, shape=parse_shape(shape) if shape else None)


def _output_descriptors(text: str, outputs: list[str]) -> dict[str, Descriptor]:
    """From `float16[2, 8] [2, 8]`. One output's shape needs no brackets."""
    if not text:
        return {}
    bracketed = text if "[" in text else f"[{text}]"
    if _DESCRIPTOR.sub("", bracketed):
        raise BuildError(f"{text!r:.60} is not a list of shapes such as float16[2, 8] [2, 64].")
    found = _DESCRIPTOR.findall(bracketed)
    if len(found) != len(outputs):
        raise BuildError(f"the number of shapes is {len(found)}, but that of outputs is {len(outputs)}.")
    return {output: _descriptor(dtype, shape) for output, (dtype, shape) in zip(outputs, found, strict=True)}


def _attrs(text: str) -> Attrs:
    try:
        attrs: Attrs = json.loads(text if text.startswith("{") else f"{{{text}}}")
    except (ValueError, RecursionError) as error:
        raise BuildError(f'attributes are JSON, such as {{"axis": 1}}, and {text!r:.60} is not.') from error
    return attrs
