"""The id table of a built graph."""

from dataclasses import dataclass, field
from typing import Any

from graphtools.builder.draft import Declaration, declaration_of, id_of, operations_of
from graphtools.model import Descriptor, Graph, scopes
from graphtools.model.arguments import checks_graphs
from graphtools.model.ports import VIEW_OF
from graphtools.model.values import BLANK


@dataclass(frozen=True)
class TensorUse:
    """One tensor id. `descriptor` is that of its last version; `writers` and `readers` are nodes, in order."""

    id: int
    name: str
    kind: str
    descriptor: Descriptor
    views: dict[str, Descriptor] = field(default_factory=dict)
    """Each as its last reader sees it; blank if nothing reads it."""
    writers: list[str] = field(default_factory=list)
    readers: list[str] = field(default_factory=list)


@checks_graphs
def list_tensors(graph: Graph) -> list[TensorUse]:
    """The tensors of a built graph or of one level of an ATB dump, by id. Any other graph has none.

    >>> from graphtools.builder import GraphBuilder
    >>> graph = GraphBuilder().set_input_output(["x"], ["y"]).add_operation("Relu", ["x"], ["y"]).build()
    >>> [(tensor.id, tensor.name, tensor.kind, tensor.writers) for tensor in list_tensors(graph)]
    [(0, 'x', 'input', []), (1, 'y', 'output', ['Relu_0'])]
    """
    declared = declaration_of(graph) or Declaration()
    groups = {
        "input": declared.inputs,
        "weight": declared.weights,
        "output": declared.outputs,
        "internal": declared.internals,
    }
    named = [(name, kind) for kind, names in groups.items() for name in names]
    last = {id_of(descriptor): descriptor for node in graph.nodes for descriptor in node.outputs}
    uses: dict[int | None, TensorUse] = {
        tensor: TensorUse(tensor, name, kind, last.get(tensor, BLANK)) for tensor, (name, kind) in enumerate(named)
    }
    for node in operations_of(graph, declared):
        for tensor in uses.keys() & map(id_of, node.input_descs):
            uses[tensor].readers.append(node.name)
        for tensor in uses.keys() & map(id_of, node.outputs):
            uses[tensor].writers.append(node.name)
    seen = {each.name: each for node in graph.nodes for each in node.input_descs if VIEW_OF in each.attrs}
    by_name = {use.name: use for use in uses.values()}
    for view, source in (declared.views or {}).items():
        if use := by_name.get(str(source)):
            use.views[view] = seen.get(view, BLANK)
    return list(uses.values())


TENSOR_ID_COLUMNS = ("graph", "id", "name", "kind", "type", "written_by", "read_by")


@checks_graphs
def tensor_id_rows(graph: Graph) -> list[dict[str, Any]]:
    """The id table of every level of an ATB dump or a built graph, under `TENSOR_ID_COLUMNS`. A view has its own row.

    >>> from graphtools.builder import GraphBuilder
    >>> graph = GraphBuilder("g").set_input_output(["x"], ["y"]).add_operation("Relu", ["x"], ["y"]).build()
    >>> list(tensor_id_rows(graph)[0].values())
    ['g', 0, 'x', 'input', None, [], ['Relu_0']]
    """

    def text(descriptor: Descriptor) -> str | None:
        return None if descriptor.is_blank else str(descriptor)

    rows: list[tuple[Any, ...]] = []
    for scope in scopes(graph) if declaration_of(graph) else ():
        for use in list_tensors(scope.graph):
            rows.append((scope.label, use.id, use.name, use.kind, text(use.descriptor), use.writers, use.readers))
            rows += [(scope.label, use.id, name, "view", text(view), [], []) for name, view in use.views.items()]
    return [dict(zip(TENSOR_ID_COLUMNS, row, strict=True)) for row in rows]
