"""Sizes as formulas, and the values of the small integer tensors that carry them, from `onnx-shape-inference`.

The library guesses where it cannot tell: it takes unknown axes for the default ones, a slice's end for within the
tensor, and the first of two broadcast sizes for the result. So it is asked only about the operators in `walk.SYMBOLIC`,
and only where its rule holds for every input.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, repeat
from typing import Any

import numpy
import onnx_ir as ir
import sympy
from onnx import TensorProto
from onnx_shape_inference import ShapeInferenceContext, registry

from graphtools.formats.onnx.descriptors import DTYPES
from graphtools.formats.onnx.shapes.facts import INTEGERS, MOST_VALUES, OPEN, UNKNOWN, Fact, Size, constant_fact, filled
from graphtools.formats.plumbing.protobuf import Message
from graphtools.model.formulas import LONGEST_FORMULA

registry.collect()

_ENDLESS = 2**31 - 1
_CARRIES_VALUES = {"Shape", "Size", "Gather", "Slice", "Concat", "Add", "Sub", "Mul", "Div"}
_KEEPS_VALUES = {"Identity", "Cast", "Squeeze", "Unsqueeze", "Reshape"}
_NEEDS_NUMBERS = {"Pad", "Split", "Tile", "Gather"}
"""What these take after their data has to be fixed."""


def refine(
    node: Message, opset: int, inputs: Sequence[Fact | None], outputs: list[Fact], broadcasts: bool
) -> list[Fact]:
    """The outputs that ONNX's own rules gave, with what else follows. An input that is left out is None."""
    op, given = node.op_type, [each or UNKNOWN for each in inputs]
    found = [UNKNOWN] if op in _KEEPS_VALUES - {"Reshape"} else _ask(node, opset, inputs)
    shape = _broadcast([each.shape for each in given]) if broadcasts else _own_shape(op, given)
    if broadcasts or shape is not None:
        found[0] = found[0]._replace(shape=shape, kind=given[0].kind if op == "STFT" else 0)
    better = [filled(ours, theirs._replace(values=None)) for ours, theirs in zip(outputs, found, strict=False)]
    values = found[0].values if op in _CARRIES_VALUES else None
    better[0] = _with_values(better[0], _own_values(node, given, better[0]) if values is None else values)
    return [*better, *outputs[len(better) :]]


@lru_cache(maxsize=4096)
def _dim(formula: str) -> Any:
    return ir.SymbolicDim(formula)


def _term(size: Size) -> Any:
    """Symbols stand for whole numbers from 1 up."""
    if isinstance(size, int):
        return sympy.Integer(size)
    try:
        return _dim(size)._expr
    except ValueError:  # the library cannot read every formula that it writes
        return sympy.Symbol("_d")


def _size(dim: Any) -> Size:
    text = str(dim)
    if text.removeprefix("-").isdecimal():
        return int(text) if -(2**63) <= int(text) < 2**63 else OPEN
    return OPEN if "_d" in text or "_" not in text or len(text) > LONGEST_FORMULA else text  # `_d7` is an unknown


def _is_natural(size: Size) -> bool:
    return size != OPEN and bool(_term(size).is_nonnegative)


def _ask(node: Message, opset: int, inputs: Sequence[Fact | None]) -> list[Fact]:
    rule, safe = registry.get("", node.op_type, opset), _safe_inputs(node, list(inputs))
    if rule is None or safe is None:
        return [UNKNOWN]
    context = ShapeInferenceContext({"": opset})

    def dims(sizes: tuple[Size, ...]) -> list[Any]:
        return [s if not isinstance(s, str) else context.new_symbolic_dim() if s == OPEN else _dim(s) for s in sizes]

    def value(fact: Fact) -> ir.Value:
        made = ir.Value(shape=None if fact.shape is None else ir.Shape(dims(fact.shape)))
        made.dtype = ir.DataType(int(fact.kind))
        if fact.is_fixed:
            made.const_value = ir.Tensor(numpy.array(fact.values, DTYPES[int(fact.kind)]).reshape(fact.shape))  # type: ignore[arg-type]
        elif fact.values is not None:
            context.set_symbolic_value(made, dims(fact.values))
        return made

    try:
        given = [each and value(each) for each in safe]
        attributes = [ir.serde.deserialize_attribute(each) for each in node.attribute]
        asked = ir.Node("", node.op_type, given, attributes, num_outputs=len(node.output))
        rule(context, asked)
    except Exception:  # a broken node makes the library fail in any way, also in taking its inputs
        return [UNKNOWN]
    found = []
    for output in asked.outputs:
        shape, values = output.shape, context.get_symbolic_value(output)
        sizes = None if shape is None else tuple(OPEN if isinstance(s, int) and s < 0 else s for s in map(_size, shape))
        found.append(Fact(0, sizes, None if values is None else tuple(map(_size, values))))
    return [_checked_slice(safe, found[0])] if node.op_type == "Slice" else found


def _safe_inputs(node: Message, inputs: list[Fact | None]) -> list[Fact | None] | None:
    """The inputs in a form on which the library's rule is exact, or None if there is none."""
    op, data, rest = node.op_type, inputs[0] or UNKNOWN, [each for each in inputs[1:] if each]
    if op in ("Expand", "ConstantOfShape", "STFT") or (
        op in _NEEDS_NUMBERS and not all(e.is_fixed or e.kind not in INTEGERS for e in rest)
    ):
        return None
    if op == "Reshape" and any(isinstance(s, int) and s > MOST_VALUES for each in rest for s in each.shape or ()):
        return None  # the library would name each dimension of a rank that has no end
    if op == "Reshape" and rest and rest[0].values:
        # A size that turns out -1 means something else, and so does 0: the data's own size along that axis.
        allows_zero = any(each.name == "allowzero" and each.i for each in node.attribute)
        sizes = (
            s if isinstance(s, int) or s == own or (_is_natural(s) and (allows_zero or _term(s).is_positive)) else OPEN
            for s, own in zip(rest[0].values, chain(data.shape or (), repeat(OPEN)), strict=False)
        )
        return [data, rest[0]._replace(values=tuple(sizes))]
    if op == "Range" and any(each and OPEN in (each.values or ()) for each in inputs):
        return None  # the library takes an unknown for positive
    if op == "Resize":  # a runtime multiplies by a scale in float32
        is_stretched = all(each.s == b"stretch" for each in node.attribute if each.name == "keep_aspect_ratio_policy")
        is_whole = all(isinstance(v, str) or v % 1 == 0 for each in rest for v in each.values or ())
        is_cropped = any(each.s == b"tf_crop_and_resize" for each in node.attribute)
        return inputs if is_stretched and is_whole and not is_cropped else None
    return _safe_slice(inputs) if op == "Slice" else inputs


def _safe_slice(inputs: list[Fact | None]) -> list[Fact | None] | None:
    data, starts, ends, axes, steps = [*inputs, None, None, None, None][:5]
    if not (data and data.shape and starts and ends) or not all(each.is_fixed for each in (axes, steps) if each):
        return None
    count = len(axes.values or ()) if axes else starts.shape[0] if starts.shape else None
    if not isinstance(count, int) or count > len(data.shape):
        return None
    unknown, begins, stops = (OPEN,) * count, list[Size](), list[Size]()
    strides = steps.values if steps else (1,) * count
    along = (axes and axes.values) or range(count)
    columns = along, starts.values or unknown, ends.values or unknown, strides or ()
    is_whole = all(each.kind in INTEGERS for each in (starts, ends, axes, steps) if each)
    if not is_whole or any(len(column) != count for column in columns):
        return None
    if not all(-len(data.shape) <= int(axis) < len(data.shape) for axis in along):
        return None
    for axis, start, end, step in zip(*columns, strict=True):
        size = data.shape[int(axis)]
        if (
            isinstance(start, str)
            or int(step) < 0
            or (not _is_natural(end) if isinstance(end, str) else end < -_ENDLESS)
        ):
            start, end = 0, OPEN
        elif isinstance(size, str) and isinstance(end, int) and 0 <= end < 2**63 - 1 and end != _ENDLESS:
            end = str(end)  # only a formula is clamped to the size
        begins.append(start)
        stops.append(end)
    bounds = (Fact(TensorProto.INT64, (count,), tuple(each)) for each in (begins, stops))
    return [data, *bounds, axes, Fact(TensorProto.INT64, (count,), tuple(abs(int(step)) for step in strides or ()))]


def _checked_slice(inputs: Sequence[Fact | None], found: Fact) -> Fact:
    """`Min(1, n)` comes back as 1, which is wrong where n is 0. So no number may follow from a formula."""
    data, _, ends, axes, _ = (each or UNKNOWN for each in inputs)
    if found.shape is None:
        return found
    shape = list(found.shape)
    for axis, end in zip(map(int, axes.values or range(len(shape))), ends.values or (), strict=False):
        if isinstance(shape[axis], int) and (isinstance(end, str) or isinstance((data.shape or ())[axis], str)):
            shape[axis] = OPEN
    return found._replace(shape=tuple(shape))


def _broadcast(shapes: list[tuple[Size, ...] | None]) -> tuple[Size, ...] | None:
    if None in shapes:
        return None
    rank = max(len(shape or ()) for shape in shapes)
    return tuple(
        map(_largest, zip(*((1,) * (rank - len(shape or ())) + (shape or ()) for shape in shapes), strict=True))
    )


def _largest(sizes: tuple[Size, ...]) -> Size:
    others = set(sizes) - {1}
    if numbers := [size for size in others if isinstance(size, int)]:
        return numbers[0]
    if len(others) < 2 or OPEN in others:
        return OPEN if OPEN in others else next(iter(others), 1)
    # An empty tensor beats one of size 1, so the largest is the result only if none can be empty.
    terms = list(map(_term, others))
    return _size(sympy.Max(*terms)) if all(term.is_positive for term in terms) else OPEN


def _own_shape(op: str, inputs: list[Fact]) -> tuple[Size, ...] | None:
    if op == "STFT":  # ONNX gives up on a signal without its last axis, which exporters write and onnxruntime takes
        return ((inputs[0].shape or (OPEN,))[0], OPEN, OPEN, 2)
    if op not in ("Expand", "ConstantOfShape") or inputs[-1].values is None:
        return None
    return _broadcast([inputs[0].shape, inputs[-1].values]) if op == "Expand" else inputs[0].values


def _own_values(node: Message, inputs: list[Fact], output: Fact) -> tuple[Size, ...] | None:
    """What the library does not follow: a division of sizes, and the `Where(Equal(...))` of PyTorch's `expand`."""
    op = node.op_type
    count = _count(output)
    if op in _KEEPS_VALUES:
        return inputs[0].values if inputs[0].kind in INTEGERS else None
    if op == "ConstantOfShape" and output.kind in INTEGERS and count is not None:
        fill = next((constant_fact(each.t).values for each in node.attribute if each.name == "value"), None)
        return fill * count if fill and len(fill) == 1 else None
    if op not in ("Div", "Equal", "Where") or count is None or any(each.values is None for each in inputs):
        return None
    columns = [values * count if len(values := each.values or ()) == 1 else values for each in inputs]
    if len(columns) != (3 if op == "Where" else 2) or any(len(column) != count for column in columns):
        return None
    return tuple(_element(op, *row) for row in zip(*columns, strict=True))


def _element(op: str, first: Size, second: Size, third: Size = OPEN) -> Size:
    if op == "Where":
        return OPEN if first == OPEN else second if first else third
    if OPEN in (first, second):
        return OPEN
    if op == "Div":
        return _size(_term(first) // _term(second)) if _is_natural(first) and _term(second).is_positive else OPEN
    if isinstance(first, int) and isinstance(second, int):
        return int(first == second)
    is_size_and_minus_one = -1 in (first, second) and (_is_natural(first) or _is_natural(second))
    return 1 if first == second else 0 if is_size_and_minus_one else OPEN


def _count(fact: Fact) -> int | None:
    """The length of a scalar or a short list."""
    count = None if fact.shape is None or len(fact.shape) > 1 else (*fact.shape, 1)[0]
    return count if isinstance(count, int) and count <= MOST_VALUES else None


def _with_values(fact: Fact, values: tuple[Size, ...] | None) -> Fact:
    if values is None or fact.kind not in (*INTEGERS, TensorProto.BOOL) or len(values) != _count(fact):
        return fact
    allowed = {TensorProto.INT32: range(-(2**31), 2**31), TensorProto.BOOL: range(2)}.get(fact.kind)  # type: ignore[call-overload]
    is_flag = fact.kind == TensorProto.BOOL
    kept = (OPEN if (is_flag if isinstance(v, str) else allowed and v not in allowed) else v for v in values)
    return fact._replace(values=tuple(kept))
