"""The shapes that TensorFlow's common operators give, from those of their inputs.

A rule raises `LookupError`, `TypeError` or `ValueError` where it lacks a fact that it needs, or the node is broken.
"""

import math
from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

Shape = tuple[int, ...]
OPEN = -1
MOST_VALUES = 64
"""Longer lists of integers are data, not shapes or axes."""


class Fact(NamedTuple):
    """A tensor's shape, None for an unknown rank. A short list of integers also has `values`, None where unknown."""

    shape: Any = None
    values: Any = None


Rule = Callable[[Sequence[Fact], Any], list[Fact]]
"""From the inputs and the attributes, the leading outputs."""

RULES: dict[str, Rule] = {}


def _rule(ops: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        RULES.update(dict.fromkeys(ops.split(), rule))
        return rule

    return register


def _shaped(*shapes: Sequence[int | None]) -> list[Fact]:
    return [Fact(tuple(OPEN if dim is None or dim < 0 else dim for dim in shape)) for shape in shapes]


def _items(fact: Fact) -> list[Any]:
    """The elements of a list of known length, with None for each that is unknown."""
    (length,) = fact.shape
    if fact.values is not None:
        return list(fact.values)
    if not 0 <= length <= MOST_VALUES:
        raise ValueError
    return [None] * length


def _axis(axis: int, rank: int) -> int:
    return range(rank)[axis]


def _broadcast(one: Shape, other: Shape) -> Shape:
    pairs = zip_longest(reversed(one), reversed(other), fillvalue=1)
    return tuple(b if a == 1 else a if b == 1 else max(a, b) for a, b in pairs)[::-1]


_rule("Identity StopGradient Snapshot PreventGradient Enter Exit NextIteration LoopCond")(lambda x, _: [x[0]])
_rule("Switch")(lambda x, _: [x[0], x[0]])
_rule("IdentityN")(lambda x, _: list(x))
_rule(
    "Abs Acos Asin Atan BiasAdd Cast Ceil CheckNumerics ClipByValue Cos Cosh Cumprod Cumsum Elu Erf Erfc Exp Expm1 "
    "FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars Floor FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 IsFinite "
    "IsInf IsNan LRN LeakyRelu Log Log1p LogSoftmax LogicalNot MatrixBandPart Neg OnesLike Reciprocal Relu Relu6 "
    "ReverseV2 Round Rsqrt Selu Sigmoid Sign Sin Sinh Softmax Softplus Softsign Sqrt Square Tan Tanh ZerosLike AddN"
)(lambda x, _: [Fact(x[0].shape)])
_rule(
    "Add AddV2 Atan2 Div DivNoNan FloorDiv FloorMod Greater GreaterEqual Less LessEqual LogicalAnd LogicalOr Maximum "
    "Minimum Mod Mul MulNoNan Pow RealDiv SquaredDifference Sub"
)(lambda x, _: [Fact(_broadcast(x[0].shape, x[1].shape))])
_rule("Select")(lambda x, _: [Fact(x[1].shape)])
_rule("SelectV2")(lambda x, _: [Fact(_broadcast(x[0].shape, _broadcast(x[1].shape, x[2].shape)))])
_rule("TensorListGetItem")(lambda x, _: _shaped(_items(x[2])))
_rule("TensorListStack")(lambda x, _: _shaped([OPEN, *_items(x[1])]))
_rule("Rank Size TensorListFromTensor TensorListReserve TensorListSetItem")(lambda x, _: [Fact(())])
_rule("Conv2DBackpropInput Fill RandomUniform RandomStandardNormal TruncatedNormal")(lambda x, _: _shaped(_items(x[0])))
_rule("BroadcastTo")(lambda x, _: _shaped(_items(x[1])))
_rule("Range")(lambda x, _: _shaped([OPEN]))
_rule("Unique")(lambda x, _: _shaped([OPEN], x[0].shape))
_rule("Where")(lambda x, _: _shaped([OPEN, len(x[0].shape)]))
_rule("PlaceholderWithDefault")(lambda _, attrs: _shaped(attrs["shape"].shape))
_rule("ResizeBilinear ResizeNearestNeighbor")(lambda x, _: _shaped([x[0].shape[0], *_items(x[1]), x[0].shape[3]]))
_rule("TopKV2")(lambda x, _: _shaped([*x[0].shape[:-1], (x[1].values or [None])[0]]) * 2)
_rule("While StatelessWhile If StatelessIf")(lambda _, attrs: [Fact(each.shape) for each in attrs["output_shapes"]])


@_rule("Equal NotEqual")
def _equal(x: Sequence[Fact], attrs: Any) -> list[Fact]:
    return [Fact(_broadcast(x[0].shape, x[1].shape))] if attrs["incompatible_shape_error"] else []


@_rule("Shape")
def _shape(x: Sequence[Fact], _: Any) -> list[Fact]:
    if x[0].shape is None:
        return _shaped([OPEN])
    return [Fact((len(x[0].shape),), tuple(None if dim == OPEN else dim for dim in x[0].shape))]


@_rule("Reshape")
def _reshape(x: Sequence[Fact], _: Any) -> list[Fact]:
    dims = _items(x[1])
    if -1 in dims and None not in dims and 0 not in dims and x[0].shape is not None and OPEN not in x[0].shape:
        dims[dims.index(-1)] = math.prod(x[0].shape) // -math.prod(dims)
    return _shaped(dims)


@_rule("MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3")
def _matmul(x: Sequence[Fact], attrs: Any) -> list[Fact]:
    a, b = (each.shape or (OPEN, OPEN) if "transpose_a" in attrs else each.shape for each in x[:2])
    rows = a[-1 if attrs.get("transpose_a") or attrs.get("adj_x") else -2]
    columns = b[-2 if attrs.get("transpose_b") or attrs.get("adj_y") else -1]
    return _shaped([*_broadcast(a[:-2], b[:-2]), rows, columns])


def _windowed(image: Fact, attrs: Any, window: Sequence[int], channels: Callable[[int], int]) -> list[Fact]:
    height, width, depth = {"NHWC": (1, 2, 3), "NCHW": (2, 3, 1)}[attrs["data_format"]]
    dims = list(image.shape or [OPEN] * 4)
    for axis, size in zip((height, width), window, strict=True):
        if attrs["padding"] == "SAME":
            span = dims[axis]
        else:
            pads = attrs["explicit_paddings"][2 * axis : 2 * axis + 2] if attrs["padding"] == "EXPLICIT" else ()
            span = dims[axis] + sum(pads) - (size - 1) * (attrs.get("dilations") or [1] * 4)[axis]
        dims[axis] = OPEN if OPEN in (dims[axis], size) else -(-span // attrs["strides"][axis])
    dims[depth] = channels(dims[depth])
    return _shaped(dims)


@_rule("Conv2D")
def _convolution(x: Sequence[Fact], attrs: Any) -> list[Fact]:
    return _windowed(x[0], attrs, x[1].shape[:2], lambda _: x[1].shape[3])


@_rule("DepthwiseConv2dNative")
def _depthwise(x: Sequence[Fact], attrs: Any) -> list[Fact]:
    kernel = x[1].shape
    return _windowed(x[0], attrs, kernel[:2], lambda _: OPEN if OPEN in kernel[2:] else kernel[2] * kernel[3])


@_rule("MaxPool AvgPool")
def _pool(x: Sequence[Fact], attrs: Any) -> list[Fact]:
    first = 1 if attrs["data_format"] == "NHWC" else 2
    window = attrs["ksize"][first : first + 2]
    if math.prod(window) != math.prod(attrs["ksize"]):  # across channels
        return _shaped([OPEN] * 4)
    return _windowed(x[0], attrs, window, int)


@_rule("Mean Sum Max Min Prod All Any ArgMax ArgMin")
def _reduce(x: Sequence[Fact], attrs: Any) -> list[Fact]:
    axes = {_axis(axis, len(x[0].shape)) for axis in x[1].values}
    if attrs.get("keep_dims"):
        return _shaped([1 if axis in axes else dim for axis, dim in enumerate(x[0].shape)])
    return _shaped([dim for axis, dim in enumerate(x[0].shape) if axis not in axes])


@_rule("Transpose")
def _transpose(x: Sequence[Fact], _: Any) -> list[Fact]:
    return _shaped([None if axis is None or x[0].shape is None else x[0].shape[axis] for axis in _items(x[1])])


@_rule("ExpandDims")
def _expand(x: Sequence[Fact], _: Any) -> list[Fact]:
    axis = _axis(x[1].values[0], len(x[0].shape) + 1)
    return _shaped([*x[0].shape[:axis], 1, *x[0].shape[axis:]])


@_rule("Squeeze")
def _squeeze(x: Sequence[Fact], attrs: Any) -> list[Fact]:
    shape = x[0].shape
    if axes := {_axis(axis, len(shape)) for axis in attrs.get("squeeze_dims") or ()}:
        return _shaped([dim for axis, dim in enumerate(shape) if axis not in axes])
    return [] if OPEN in shape else _shaped([dim for dim in shape if dim != 1])


@_rule("Pack")
def _pack(x: Sequence[Fact], attrs: Any) -> list[Fact]:
    shape = x[0].shape
    axis = _axis(attrs["axis"], len(shape) + 1)
    values = tuple((each.values or [None])[0] for each in x) if shape == () else None
    return [Fact((*shape[:axis], len(x), *shape[axis:]), values)]


@_rule("Unpack")
def _unpack(x: Sequence[Fact], attrs: Any) -> list[Fact]:
    axis = _axis(attrs["axis"], len(x[0].shape))
    if x[0].values is not None and len(x[0].shape) == 1:
        return [Fact((), (value,)) for value in x[0].values]
    return _shaped([*x[0].shape[:axis], *x[0].shape[axis + 1 :]]) * int(attrs["num"])


@_rule("ConcatV2")
def _concat(x: Sequence[Fact], _: Any) -> list[Fact]:
    *parts, along = x
    columns = list(zip(*(part.shape for part in parts), strict=True))
    dims, axis = list(map(max, columns)), _axis(along.values[0], len(columns))
    dims[axis] = OPEN if OPEN in columns[axis] else sum(columns[axis])
    is_short = len(dims) == 1 and 0 <= dims[0] <= MOST_VALUES
    return [Fact(tuple(dims), tuple(value for part in parts for value in _items(part)) if is_short else None)]


@_rule("Split")
def _split(x: Sequence[Fact], attrs: Any) -> list[Fact]:
    dims, count = list(x[1].shape), attrs["num_split"]
    dims[x[0].values[0]] //= count  # an open size stays -1
    return _shaped(dims) * int(count)


@_rule("SplitV")
def _split_by_sizes(x: Sequence[Fact], _: Any) -> list[Fact]:
    axis = _axis(x[2].values[0], len(x[0].shape))
    return _shaped(*([*x[0].shape[:axis], size, *x[0].shape[axis + 1 :]] for size in _items(x[1])))


@_rule("Pad PadV2 MirrorPad")
def _pad(x: Sequence[Fact], _: Any) -> list[Fact]:
    pads = x[1].values
    sides = zip(x[0].shape, pads[::2], pads[1::2], strict=True) if pads else ((OPEN, 0, 0) for _ in x[0].shape)
    return _shaped([OPEN if dim == OPEN else dim + before + after for dim, before, after in sides])


@_rule("Tile")
def _tile(x: Sequence[Fact], _: Any) -> list[Fact]:
    pairs = zip(x[0].shape, _items(x[1]), strict=True)
    return _shaped([OPEN if dim == OPEN or times is None else dim * times for dim, times in pairs])


_rule("Slice")(lambda x, _: _shaped(_items(x[2])))


@_rule("GatherV2")
def _gather(x: Sequence[Fact], attrs: Any) -> list[Fact]:
    shape, axis = x[0].shape, _axis(x[2].values[0], len(x[0].shape))
    return _shaped([*shape[:axis], *x[1].shape[attrs["batch_dims"] :], *shape[axis + 1 :]])


@_rule("StridedSlice")
def _strided_slice(x: Sequence[Fact], attrs: Any) -> list[Fact]:
    def has(mask: str, place: int) -> bool:
        return bool(attrs[f"{mask}_mask"] >> place & 1)

    left, dims, values = list(x[0].shape), list[int](), None
    bounds = list(zip(*map(_items, x[1:4]), strict=True))
    listed = x[0].values if len(left) == len(bounds) == 1 else None
    for place, (begin, end, step) in enumerate(bounds):
        if has("ellipsis", place):
            skipped = len(left) - sum(not has("new_axis", later) for later in range(place + 1, len(bounds)))
            dims, left = dims + left[:skipped], left[skipped:]
        elif has("new_axis", place):
            dims.append(1)
        elif has("shrink_axis", place):
            left.pop(0)
            values = (listed[begin],) if listed and begin is not None else None
        else:
            size, is_whole = left.pop(0), (has("begin", place), has("end", place))
            if size == OPEN or step is None or (begin is None and not is_whole[0]) or (end is None and not is_whole[1]):
                dims.append(OPEN)
                continue
            taken = slice(None if is_whole[0] else begin, None if is_whole[1] else end, step)
            dims.append(len(range(size)[taken]))
            values = listed[taken] if listed else None
    return [Fact((*dims, *left), values)]
