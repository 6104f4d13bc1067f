"""A graph as ATB sees it: operations in running order that name tensors by id, with no edges yet.

The ids stay on the descriptors and the tensors' names in the graph's extras, so a saved graph can still be checked.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from graphtools.errors import GraphToolsError
from graphtools.model import Descriptor, Graph, Node
from graphtools.model.names import NameAllocator
from graphtools.model.ports import BUILT_TENSORS
from graphtools.model.values import BLANK, int_attr
from graphtools.vocabulary import ops

TENSOR_ID = "_tensor_id"
WRITTEN_AS = "_written_as"
"""On an output: the view under whose name the tensor is written."""
UNNAMED = "GraphOperation"

_GROUPS = ("inputs", "weights", "outputs", "internals")


class BuildError(GraphToolsError):
    """The tensors and operations given do not make a graph."""


class ViewError(BuildError):
    """A view's shape does not fit its source."""

    view = ""


@dataclass(frozen=True)
class Declaration:
    """The names of one level's tensors. Ids run through the four groups in this order."""

    inputs: Sequence[str] = ()
    weights: Sequence[str] = ()
    outputs: Sequence[str] = ()
    internals: Sequence[str] = ()
    views: dict[str, str] | None = None
    """Each view's tensor. None for a dump, which has no views and whose names nobody typed."""

    @cached_property
    def names(self) -> list[str]:
        return [*self.inputs, *self.weights, *self.outputs, *self.internals]

    @cached_property
    def output_ids(self) -> range:
        first = len(self.inputs) + len(self.weights)
        return range(first, first + len(self.outputs))

    def descriptor(self, tensor: int, known: Descriptor = BLANK) -> Descriptor:
        """What is known of a tensor, with its name and id."""
        name = self.names[tensor] if 0 <= tensor < len(self.names) else f"id_{tensor}"
        return Descriptor(name, known.dtype, known.shape, known.layout, {**known.attrs, TENSOR_ID: tensor})


def declaration_of(graph: Graph) -> Declaration | None:
    """None for a graph that came from neither ATB nor the builder."""
    stored = graph.extras.get(BUILT_TENSORS)
    if not isinstance(stored, dict):
        return None
    inputs, weights, outputs, internals = (
        list(map(str, names)) if isinstance(names, list) else [] for names in map(stored.get, _GROUPS)
    )
    views = stored.get("views")
    return Declaration(inputs, weights, outputs, internals, views if isinstance(views, dict) else None)


def id_of(descriptor: Descriptor) -> int | None:
    return int_attr(descriptor.attrs, TENSOR_ID)


def operations_of(graph: Graph, declared: Declaration) -> list[Node]:
    """The nodes that ATB runs: all but those that stand for inputs, weights and outputs."""
    weights = range(len(declared.inputs), declared.output_ids.start)
    return [
        node
        for node in graph.nodes
        if node.type not in (ops.DATA, ops.NET_OUTPUT)
        and not (node.type == "Const" and (id_of(node.output_desc(0)) or 0) in weights)
    ]


def borders(graph: Graph) -> tuple[list[Node], Node | None]:
    """The inputs of any graph, by their index, and its NetOutput."""
    inputs = [node for node in graph.nodes if node.type in ops.GRAPH_INPUTS]
    inputs.sort(key=lambda node: int_attr(node.attrs, "index") or 0)
    return inputs, next((node for node in graph.nodes if node.type == ops.NET_OUTPUT), None)


def refuse_border_type(op_type: str, operation: str | int) -> None:
    if op_type in ops.GRAPH_INPUTS or op_type == ops.NET_OUTPUT:
        raise BuildError(
            f"operation {operation!r} has type {op_type!r}, which marks a graph's border."
            " List the tensor among the graph's inputs or outputs instead."
        )


def draft_graph(
    name: str, declared: Declaration, operations: Sequence[Node], described: Sequence[Descriptor] = ()
) -> Graph:
    """Put the borders around the operations, and give every node a name of its own.

    `described` is what is known of the inputs. `connect` makes the edges.
    """
    names = NameAllocator()
    given = [node.name and names.take(node.name) for node in operations]
    nodes = []
    for tensor, tensor_name in enumerate(declared.names[: declared.output_ids.start]):
        descriptor = declared.descriptor(tensor, described[tensor] if tensor < len(described) else BLANK)
        source = Node(names.take(tensor_name or "tensor"), "Const", outputs=(descriptor,))
        is_input = tensor < len(declared.inputs)
        nodes.append(replace(source, type=ops.DATA, attrs={"index": tensor}) if is_input else source)
    for position, (node, own) in enumerate(zip(operations, given, strict=True)):
        refuse_border_type(node.type, own or position)
        stem = node.subgraphs[0].name if node.subgraphs else node.type
        nodes.append(replace(node, name=own or names.take(f"{stem or 'operation'}_{position}")))
    results = tuple(map(declared.descriptor, declared.output_ids))
    nodes.append(Node(names.take(ops.NET_OUTPUT), ops.NET_OUTPUT, input_descs=results))
    stored = {key: list(getattr(declared, key)) for key in _GROUPS} | {"views": declared.views}
    return Graph(name or UNNAMED, tuple(nodes), extras={BUILT_TENSORS: stored})
