"""The tables that describe a built graph, or one level of an ATB dump: the way back from `build_from_tables`."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from graphtools.builder.draft import UNNAMED, BuildError, Declaration, declaration_of, id_of, operations_of
from graphtools.builder.tables import RESHAPES, build_from_tables
from graphtools.builder.tensors import list_tensors
from graphtools.errors import listing
from graphtools.model import Descriptor, Graph, Node
from graphtools.model.names import NameAllocator
from graphtools.model.ports import VIEW_OF

Rows = list[dict[str, str]]


class Tabled(NamedTuple):
    tables: dict[str, Rows]
    notes: list[str]
    """A sentence for each way in which the tables say less than the graph."""


def tables_of(graph: Graph) -> Tabled:
    """The four tables for `build_from_tables`. A graph from neither ATB nor the builder raises `BuildError`.

    >>> from graphtools.builder import GraphBuilder
    >>> graph = GraphBuilder("g").set_input_output(["x"], ["y"]).add_operation("Relu", ["x"], ["y"]).build()
    >>> tables_of(graph).tables["operations"]
    [{'step': '1', 'type': 'Relu', 'inputs': 'x', 'outputs': 'y'}]
    """
    declared = declaration_of(graph)
    if declared is None or graph.rewired:
        what = "part of a cut" if declared else "neither an ATB dump nor a graph from the builder"
        raise BuildError(f"this is {what}, so it does not fit the tables. Open it in the slicer.")
    names, operations = _Names(declared), operations_of(graph, declared)
    given = {id_of(node.output_desc(0)): node.output_desc(0) for node in reversed(graph.nodes) if not node.input_descs}
    reshapes, guessed = _reshapes(graph, names)
    tables = {
        "inputs": [
            _input(names.tensors[n], given.get(n, Descriptor()), is_weight=n >= len(declared.inputs))
            for n in range(declared.output_ids.start)
        ],
        "outputs": [{"name": names.tensors[n]} for n in declared.output_ids],
        "operations": [_operation(node, position, names) for position, node in enumerate(operations)],
        "reshapes": reshapes,
    }
    notes = []
    if nested := [node.name for node in operations if node.subgraphs]:
        notes.append(f"The tables cannot nest graphs, so each nested one is a single operation: {listing(nested, 3)}.")
    if changed := [old for old, new in zip(declared.names, names.tensors, strict=True) if old != new]:
        notes.append(f"Renamed, because they repeat or hold a separator: {listing(changed, 3)}.")
    if guessed:
        notes.append(f"The file has no target shape for {listing(guessed, 3)}, so fill that in.")
    return Tabled(tables, [*notes, *_differences(graph, tables, names.tensors)])


def own_ids(graph: Graph) -> dict[str, int]:
    """The id that each tensor has in the graph itself, by its name in the tables."""
    return {name: number for number, name in enumerate(_Names(declaration_of(graph) or Declaration()).tensors)}


class _Names:
    """The names of tensors and views, made fit for a cell that lists several."""

    def __init__(self, declared: Declaration) -> None:
        self._taken = NameAllocator()
        self.tensors = list(map(self._fit, declared.names))
        self.views = {view: self._fit(view) for view in declared.views or ()}

    def _fit(self, name: str) -> str:
        return self._taken.take(re.sub(r"[\s,;]", "_", name) or "tensor")

    def of(self, port: Descriptor) -> str:
        if VIEW_OF in port.attrs and port.name in self.views:
            return self.views[port.name]
        tensor = id_of(port)
        return self.tensors[tensor] if tensor is not None and 0 <= tensor < len(self.tensors) else f"id_{tensor}"


def _input(name: str, descriptor: Descriptor, *, is_weight: bool) -> dict[str, str]:
    shape = "" if descriptor.shape is None else _dims(descriptor) or "[]"
    return _filled(name=name, dtype=descriptor.dtype or "", shape=shape, kind="weight" if is_weight else "")


def _operation(node: Node, position: int, names: _Names) -> dict[str, str]:
    op_type = node.type or (UNNAMED if node.subgraphs else "")
    has_shapes = all(each.shape is not None for each in node.outputs)
    return _filled(
        step=str(position + 1),
        type=op_type,
        inputs=", ".join(map(names.of, node.input_descs)),
        outputs=", ".join(map(names.of, node.outputs)),
        shapes=" ".join(f"{each.dtype or ''}[{_dims(each)}]" for each in node.outputs if has_shapes),
        name="" if node.name == f"{op_type}_{position}" else node.name,
        attrs=json.dumps(dict(node.attrs), ensure_ascii=False, default=str) if node.attrs else "",
    )


def _reshapes(graph: Graph, names: _Names) -> tuple[Rows, list[str]]:
    """As they were typed, or else by the shapes that their readers see. Also returns the views that have neither."""
    typed = graph.extras.get(RESHAPES)
    rows, guessed = [], []
    for tensor in list_tensors(graph):
        for view, seen in tensor.views.items():
            source, shape = names.tensors[tensor.id], _dims(seen) if seen.elements else ""
            if isinstance(typed, dict) and isinstance(row := typed.get(view), dict):
                source, shape = str(row.get("source")), str(row.get("shape"))
            if not shape:
                guessed.append(view)
            rows.append({"view": names.views[view], "source": source, "shape": shape or "-1"})
    return rows, guessed


def _differences(graph: Graph, tables: dict[str, Rows], names: list[str]) -> Iterator[str]:
    def typed(each: Graph) -> list[object]:
        return [(port.dtype, port.shape) for node in each.nodes for port in node.outputs]

    try:
        rebuilt = build_from_tables(graph.name, tables)
    except BuildError:  # whoever builds from the tables is told which row is at fault
        return
    if any(names[each.id : each.id + 1] != [each.name] for each in list_tensors(rebuilt)):
        yield "The tables number internal tensors by first mention, so some ids differ from the file's."
    if typed(rebuilt) != typed(graph):
        yield "Some dtypes or shapes of the file do not fit the tables."


def _dims(descriptor: Descriptor) -> str:
    return ", ".join("?" if dim == -1 else str(dim) for dim in descriptor.shape or ())


def _filled(**cells: str) -> dict[str, str]:
    return {column: text for column, text in cells.items() if text}
