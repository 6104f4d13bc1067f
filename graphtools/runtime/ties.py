"""Ties between the symbolic dimensions of a model's inputs: sizes that must be equal for it to run."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from graphtools.formats.onnx import item_shape
from graphtools.model import Dim, Graph, Node, per_graph
from graphtools.model.formulas import names_in, size_at
from graphtools.model.ports import graph_inputs
from graphtools.model.values import int_attr
from graphtools.runtime.input_uses import extended_axis, masks
from graphtools.vocabulary.ops import ONNX_BROADCASTS


class Tie(NamedTuple):
    """`whole` equals the sum of `parts`. Each is a number, a name or a formula."""

    whole: Dim
    parts: tuple[Dim, ...]

    def excess(self, sizes: Mapping[str, int]) -> int | None:
        """How much larger the whole is than its parts, or None if these sizes do not tell."""
        whole, *parts = (size_at(dim, sizes) for dim in (self.whole, *self.parts))
        return None if min(whole, *parts) < 0 else whole - sum(parts)


def has_default(node: Node) -> bool:
    return "value" in node.attrs or "sparse_value" in node.attrs


@per_graph
def input_shapes(graph: Graph) -> Mapping[str, Sequence[Dim]]:
    """The shape of each input that has no default. A dimension without a name is called `INPUT[AXIS]`."""
    return {
        name: [
            f"{name}[{axis}]" if dim == -1 else dim for axis, dim in enumerate(item_shape(node.output_desc(0)) or ())
        ]
        for name, node in graph_inputs(graph).items()
        if not has_default(node)
    }


@per_graph
def symbolic_dims(graph: Graph) -> Mapping[str, bool]:
    """Each symbolic dimension of the inputs, and whether it is a length. One that only ever comes first is a batch."""
    shapes = input_shapes(graph).values()
    inner = {dim for shape in shapes for dim in shape[1:]}
    return {dim: dim in inner for shape in shapes for dim in shape if isinstance(dim, str)}


@per_graph
def written_formulas(graph: Graph) -> Sequence[str]:
    """The dimensions that are formulas of others, such as `past + tokens`."""
    dims = symbolic_dims(graph)
    return [dim for dim in dims if dim not in (names := names_in(dim)) and names <= dims.keys()]


@per_graph
def inferred_ties(graph: Graph) -> Sequence[Tie]:
    """What the operators demand of their operands, by the shapes that inference gives those."""
    dims = symbolic_dims(graph)
    demands = dict.fromkeys(pair for node in graph.nodes for pair in _demands(graph, node) if pair[0] != pair[1])
    return [
        Tie(one, (other,))
        for one, other in demands
        if -1 not in (one, other) and (names := names_in(one) | names_in(other)) and names <= dims.keys()
    ]


def _demands(graph: Graph, node: Node) -> Iterator[tuple[Dim, Dim]]:
    if node.type not in ONNX_BROADCASTS and node.type not in ("Conv", "MatMul", "Gemm", "Concat"):
        return
    ports = [port for port in dict.fromkeys(node.inputs[:3]) if port and port.node in graph.positions]
    shapes = [graph.node(port.node).output_desc(port.number).shape or () for port in ports]
    if node.type in ONNX_BROADCASTS:
        for one, other in combinations(shapes, 2):
            yield from (pair for pair in zip(one[::-1], other[::-1], strict=False) if 1 not in pair)
        return
    if len(shapes) < 2 or min(map(len, shapes[:2])) < 2:
        return
    one, other = shapes[:2]
    if node.type == "Concat":
        joined = (int_attr(node.attrs, "axis") or 0) % len(one)
        yield from (pair for axis, pair in enumerate(zip(one, other, strict=False)) if axis != joined)
    elif node.type != "Conv":
        yield one[0 if node.attrs.get("transA") else -1], other[-1 if node.attrs.get("transB") else -2]
    elif isinstance(other[1], int) and other[1] > 0:
        yield one[1], other[1] * (int_attr(node.attrs, "group") or 1)


@per_graph
def inner_formulas(graph: Graph) -> Sequence[str]:
    """The sizes inside the model that are formulas of the inputs' dimensions."""
    dims = symbolic_dims(graph)
    found = dict.fromkeys(dim for node in graph.nodes for each in node.outputs for dim in each.shape or ())
    return [dim for dim in found if isinstance(dim, str) and dim not in dims and names_in(dim) <= dims.keys()]


class Decoder(NamedTuple):
    """The lengths of a model that appends to a cache: of each cache, and of the tokens that are new."""

    caches: tuple[Dim, ...]
    tokens: Dim


@per_graph
def decoder_of(graph: Graph) -> Decoder | None:
    shapes, caches = input_shapes(graph), {}
    for name, shape in shapes.items():
        axis = extended_axis(graph, graph_inputs(graph)[name])
        if axis and -len(shape) < axis < len(shape) and name not in masks(graph):
            caches[name] = shape[axis]
    others = [shape for name, shape in shapes.items() if name not in caches and name not in masks(graph)]
    tokens = next((shape[1] for shape in others if len(shape) > 1), None)
    return Decoder(tuple(dict.fromkeys(caches.values())), tokens) if caches and tokens is not None else None


def decoder_ties(graph: Graph) -> list[Tie]:
    """A decoder's caches are equally long, and a mask with a length of its own spans the cache and the new tokens.

    Inference seldom shows this, because exporters gather from the mask or slice it.
    """
    if not (decoder := decoder_of(graph)):
        return []
    shapes = input_shapes(graph)
    taken = {dim for name, shape in shapes.items() if name not in masks(graph) for dim in shape}
    spans = [shape[-1] for name, shape in shapes.items() if name in masks(graph) and shape and shape[-1] not in taken]
    first, *others = decoder.caches
    return [*(Tie(each, (first,)) for each in others), *(Tie(span, (first, decoder.tokens)) for span in spans)]
