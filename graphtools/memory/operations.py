"""Count the multiply-accumulates of convolutions, matrix products and the operators that are built on them."""

from collections.abc import Callable
from math import prod

from graphtools.memory.calls import unseen_calls
from graphtools.memory.shapes import Shapes
from graphtools.model import Descriptor, Node, Port, topology
from graphtools.model.values import int_attr
from graphtools.vocabulary import ops
from graphtools.vocabulary.kinds import is_matrix

_KNOWN_DOMAINS = ("", "ai.onnx", "ai.onnx.ml", "com.microsoft")
_TRANSPOSES_FIRST = ("transA", "transpose_a", "transpose_x1", "adj_x", "adj_x1")


class _Unknown(Exception):
    """A size or a layout that the count needs is not known."""


class _Operands:
    """The shapes around one node. A compiled graph has padded them, so there its original ones are taken."""

    def __init__(self, shapes: Shapes, node: Node) -> None:
        self.shapes, self.node = shapes, node

    def tensor(self, number: int | None) -> Descriptor:
        """An input, or with None the first output."""
        node = self.node
        if number is None:
            return self.shapes.at(Port(node.name))
        own = node.input_desc(number)
        if own.attrs.get("origin_shape") or number >= len(node.inputs):
            return own
        return self.shapes.at(node.inputs[number])

    def shape(self, number: int | None = None, least_rank: int = 0) -> list[int]:
        known = self.tensor(number)
        origin = known.attrs.get("origin_shape")
        shape = origin if isinstance(origin, list) and origin else known.shape
        is_padded = shape is not origin and ("FRACTAL" in (known.layout or "") or "C0" in (known.layout or ""))
        sizes = [size for size in shape or () if isinstance(size, int) and size >= 0]
        if shape is None or is_padded or len(sizes) < max(len(shape), least_rank):
            raise _Unknown
        return sizes

    def positions(self, number: int | None) -> int:
        """The elements of an image, apart from its channels."""
        known, shape = self.tensor(number), self.shape(number)
        for layout in (known.attrs.get("origin_format"), known.layout, self.node.attrs.get("data_format")):
            if isinstance(layout, str) and len(layout) == len(shape) and "C" in layout:
                return prod(size for size, axis in zip(shape, layout, strict=True) if axis != "C")
        raise _Unknown


def _product(operands: _Operands) -> int:
    first, attrs = operands.shape(0, 1), operands.node.attrs
    is_transposed = len(first) > 1 and any(attrs.get(name) for name in _TRANSPOSES_FIRST)
    return prod(operands.shape()) * first[-2 if is_transposed else -1]


def _einsum(operands: _Operands) -> int:
    terms = str(operands.node.attrs.get("equation")).replace(" ", "").partition("->")[0].split(",")
    if len(terms) > 2:  # it depends on the order in which they are multiplied
        raise _Unknown
    sizes: dict[str | int, int] = {}
    for number, term in enumerate(terms):
        shape, (before, _, after) = operands.shape(number), term.partition("...")
        axes: list[str | int] = [*before, *range(len(before + after) - len(shape), 0), *after]
        sizes |= {axis: max(size, sizes.get(axis, 0)) for axis, size in zip(axes, shape, strict=False)}
    return prod(sizes.values()) if len(terms) == 2 else 0


def _recurrent(operands: _Operands) -> int:
    return prod(operands.shape(0, 3)[:2]) * (prod(operands.shape(1)) + prod(operands.shape(2)))


def _attention(operands: _Operands) -> int:
    """Queries by keys, and weights by values. Of the operators of this name, only ONNX's own has these operands."""
    node = operands.node
    if node.extras.get("onnx.domain"):
        raise _Unknown
    past = operands.shape(4, 2)[-2] if any(node.inputs[4:5]) else 0
    return (operands.shape(1, 2)[-2] + past) * (prod(operands.shape(0)) + prod(operands.shape()))


def _dense(operands: _Operands) -> int:
    units = int_attr(operands.node.attrs, "num_output") or operands.shape(None, 1)[-1]
    return prod(operands.shape()) // max(units, 1) * prod(operands.shape(1))


_RULES: dict[str, Callable[[_Operands], int]] = {
    "Conv ConvInteger FusedConv": lambda each: prod(each.shape()) * prod(each.shape(1, 2)[1:]),
    "QLinearConv": lambda each: prod(each.shape()) * prod(each.shape(3, 2)[1:]),
    "ConvTranspose": lambda each: prod(each.shape(0)) * prod(each.shape(1, 2)[1:]),
    "Conv2D Conv3D DepthwiseConv2D DepthwiseConv2dNative": lambda each: each.positions(None) * prod(each.shape(1)),
    "Conv2DBackpropInput": lambda each: each.positions(2) * prod(each.shape(1)),
    "Conv2DBackpropInputD": lambda each: each.positions(1) * prod(each.shape(0)),
    "Deconvolution Conv2DTransposeD": lambda each: each.positions(0) * prod(each.shape(1)),
    "MatMul MatMulV2 MatMulV3 BatchMatMul BatchMatMulV2 BatchMatMulV3 Gemm FusedGemm QGemm FusedMatMul MatMulInteger"
    " QLinearMatMul MatMulNBits MatMulIntegerToFloat DynamicQuantizeMatMul": _product,
    "FullyConnection": _dense,
    "Einsum": _einsum,
    "LSTM GRU RNN": _recurrent,
    "Attention": _attention,
}
_RULE_FOR = {op_type: rule for names, rule in _RULES.items() for op_type in names.split()}
_ONNX_ONLY = (_recurrent, _attention)


def node_macs(shapes: Shapes) -> list[int | None]:
    """The multiply-accumulates of each node: None where they are not known, and 0 for an elementwise operator.

    >>> from graphtools import load_sample
    >>> graph = load_sample("text_classifier")
    >>> [count for count in node_macs(Shapes(graph, {"batch": 1, "tokens": 10})) if count]
    [320, 320, 12]
    """
    graph, root = shapes.graph, shapes
    while root.outer:
        root = root.outer
    is_onnx = root.graph.traits.infers_shapes
    counts: list[int | None] = [0] * len(graph.nodes)
    for op_type, positions in topology(graph).by_type.items():
        rule = _RULE_FOR.get(op_type.rpartition("::")[2])
        if rule and (is_onnx or rule not in _ONNX_ONLY):
            for position in positions:
                counts[position] = _counted(rule, _Operands(shapes, graph.nodes[position]))
        elif is_matrix(op_type) or (is_onnx and _is_opaque(graph.nodes[positions[0]])):
            for position in positions:
                counts[position] = None
    for position, node in enumerate(graph.nodes):
        if node.subgraphs:
            counts[position] = _inside(shapes, node)
    for position in unseen_calls(graph):
        counts[position] = None
    return counts


def _counted(rule: Callable[[_Operands], int], operands: _Operands) -> int | None:
    try:
        return rule(operands)
    except _Unknown:
        return None


def _is_opaque(node: Node) -> bool:
    """Whether it is a custom operator or the call of a function, which may do anything."""
    return node.extras.get("onnx.domain", "") not in _KNOWN_DOMAINS


def _inside(shapes: Shapes, owner: Node) -> int | None:
    """A choice counts as its dearest branch. How often a loop runs is not known."""
    inner = [[None] if child.missing else node_macs(shapes.inside(child)) for child in owner.subgraphs]
    if any(None in counts for counts in inner):
        return None
    totals = [sum(filter(None, counts)) for counts in inner]
    if owner.type in ops.IF | ops.CASE:
        return max(totals)
    return sum(totals) if owner.type in ops.CALLS or not any(totals) else None
