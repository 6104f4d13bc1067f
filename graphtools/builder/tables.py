"""Build a graph from four tables of text, as typed on the Build page. No cell is ever evaluated."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from graphtools.builder.checks import passed_limits
from graphtools.builder.draft import BuildError, Declaration, ViewError, declaration_of, refuse_border_type
from graphtools.builder.named import GraphBuilder
from graphtools.builder.shapes import parse_shape
from graphtools.builder.tensors import list_tensors
from graphtools.errors import GraphToolsError, did_you_mean
from graphtools.model import Attrs, Descriptor, Finding, Graph
from graphtools.model.dtypes import BITS

TABLE_COLUMNS = {
    "inputs": ("name", "dtype", "shape", "kind"),
    "outputs": ("name",),
    "operations": ("step", "type", "inputs", "outputs", "shapes", "name", "attrs"),
    "reshapes": ("view", "source", "shape"),
}

RESHAPES = "atb.reshapes"
"""In a graph's extras: each view's source and target shape as typed, which the nodes do not tell."""
_UNCHECKED = "atb.unchecked_views"

Tables = Mapping[str, Sequence[Mapping[str, Any]]]

_IN_ITS_COLUMN, _BEFORE_BRACKETS = " Put it in the Dtype column.", " Put it before brackets, as in float16[2, 8]."
_DESCRIPTOR = re.compile(r"\s*(\w*)\s*(\[[^\[\]]*\])[\s,;]*")


class _Row(NamedTuple):
    place: str
    cells: dict[str, str]

    def needs(self, column: str) -> str:
        if not self.cells[column]:
            raise BuildError(f"the {column} is missing.")
        return self.cells[column]


def build_from_tables(name: str, tables: Tables) -> Graph:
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
    rows = _all_rows(tables)
    _require_own_names([*rows["inputs"], *rows["outputs"]])
    descriptors = {}
    for row in rows["inputs"]:
        with _errors_at(row):
            descriptors[row.needs("name")] = _descriptor(row.cells["dtype"], row.cells["shape"], _IN_ITS_COLUMN)
    inputs, weights = ([row.cells["name"] for row in rows["inputs"] if _is_weight(row) == kind] for kind in (0, 1))
    outputs = [row.cells["name"] for row in rows["outputs"]]
    builder = GraphBuilder(name.strip()).set_input_output(inputs, outputs, descriptors, weights=weights)
    views = _views(rows["reshapes"])
    waiting = dict(views)
    typed: dict[str, Any] = {
        view: {key: row.cells[key] for key in ("source", "shape")} for view, row in waiting.items()
    }
    for row in _by_step(rows["operations"]):
        read, written = (re.findall(r"[^\s,;]+", row.cells[column]) for column in ("inputs", "outputs"))
        for tensor in (*read, *written):
            _add_view(builder, tensor, waiting)
        with _errors_at(row):
            cells = row.cells
            refuse_border_type(cells["type"], cells["name"] or cells["type"])
            attrs, described = _attrs(cells["attrs"]), _output_descriptors(cells["shapes"], written)
            builder.add_operation(cells["type"], read, written, name=cells["name"], attrs=attrs, descriptors=described)
    for view in list(waiting):
        _add_view(builder, view, waiting)
    try:
        graph = builder.build(strict=False)
    except ViewError as error:
        raise BuildError(f"{views[error.view].place}: {error}") from error
    extras = {RESHAPES: typed, _UNCHECKED: builder.unchecked_views}
    return replace(graph, extras={**graph.extras, **{key: value for key, value in extras.items() if value}})


def placed_findings(findings: Iterable[Finding], graph: Graph, tables: Tables) -> list[Finding]:
    """The findings on a graph that was built from these tables, each starting with the table and row to look at.

    A warning is added for each reshape that could not be checked.
    """
    rows = _all_rows(tables)
    # The nodes are the inputs, the weights, the operations in running order, and the NetOutput.
    in_order = [*sorted(rows["inputs"], key=_is_weight), *_by_step(rows["operations"])]
    by_node = {node.name: row for node, row in zip(graph.nodes, in_order, strict=False)}
    # The findings that name no node come in the order of these two.
    unused = (each.name for each in list_tensors(graph) if each.kind == "internal" and not each.writers + each.readers)
    too_many = (kind for kind, *_ in passed_limits(graph, declaration_of(graph) or Declaration()))

    def place(finding: Finding) -> str:
        if finding.node in by_node:
            return by_node[finding.node].place
        if finding.node and finding.port is not None:
            return rows["outputs"][finding.port].place
        if finding.rule == "atb-never-written":  # only the source of a view that nothing reads is in no other row
            source = next(unused, None)
            return next((row.place for row in rows["reshapes"] if row.cells["source"] == source), "Reshapes")
        if finding.rule == "atb-limit":
            return kind.title() if (kind := next(too_many, "")) in TABLE_COLUMNS else "Operations"
        return "Graph name" if finding.rule == "atb-name" else "Operations"

    placed = [replace(finding, message=f"{place(finding)}: {finding.message}") for finding in findings]
    unchecked = graph.extras.get(_UNCHECKED)
    for row in rows["reshapes"]:
        if isinstance(unchecked, dict) and (cause := unchecked.get(view := row.cells["view"])):
            message = f"{row.place}: whether view {view!r} keeps the element count was not checked: {cause}."
            placed.append(Finding("atb-unchecked-reshape", "warning", None, message))
    return placed


def _is_weight(row: _Row) -> bool:
    if (kind := row.cells["kind"].lower()) not in ("", "input", "weight"):
        raise BuildError(f"{row.place}: the kind is 'input' or 'weight', not {kind!r:.60}.")
    return kind == "weight"


def _all_rows(tables: Tables) -> dict[str, list[_Row]]:
    return {table: list(_rows(table, tables.get(table, ()))) for table in TABLE_COLUMNS}


def _require_own_names(border: list[_Row]) -> None:
    first: dict[str, _Row] = {}
    for row in border:
        with _errors_at(row):
            if (earlier := first.setdefault(row.needs("name"), row)) is not row:
                raise BuildError(f"{row.cells['name']!r} is already the name in {earlier.place}. Rename one.")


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


def _descriptor(dtype: str, shape: str, where_dtype_goes: str) -> Descriptor:
    if dtype and dtype.lower() not in BITS:
        raise BuildError(f"there is no dtype {dtype!r:.60}.{did_you_mean(dtype, BITS)}")
    return Descriptor(dtype=dtype.lower() or None, shape=parse_shape(shape, where_dtype_goes) if shape else None)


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
    return {
        output: _descriptor(dtype, shape, _BEFORE_BRACKETS)
        for output, (dtype, shape) in zip(outputs, found, strict=True)
    }


def _attrs(text: str) -> Attrs:
    try:
        attrs: Attrs = json.loads(text if text.startswith("{") else f"{{{text}}}")
    except (ValueError, RecursionError) as error:
        raise BuildError(f'attributes are JSON, such as {{"axis": 1}}, and {text!r:.60} is not.') from error
    return attrs
