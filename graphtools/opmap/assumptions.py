"""Hold the values assumed for attributes that a GE node lacks against what its descriptors record."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from graphtools.formats.atc.layouts import is_device_layout, origin_of
from graphtools.model import Descriptor, Node
from graphtools.model.text import value_text
from graphtools.model.values import BLANK
from graphtools.opmap.report import NodeReport
from graphtools.opmap.values import as_dtype, is_ints

_OPEN = -1


class _Case(NamedTuple):
    """A source node, the attributes of what it became, and the source's attributes with the assumed ones."""

    node: Node
    target: dict[str, Any]
    attrs: dict[str, Any]

    def given(self, number: int) -> tuple[int, ...] | None:
        return _sizes(self.node.input_desc(number))

    def made(self, number: int = 0) -> tuple[int, ...] | None:
        return _sizes(self.node.output_desc(number))


def check_assumptions(node: Node, report: NodeReport) -> None:
    """`node` has the file's own descriptors, with their gaps filled. Where they say too little, nothing is said."""
    assumed = report.assumed
    case = _Case(node, dict(report.target.attrs) if report.target else {}, {**node.attrs, **assumed})
    for types, names, check in _CHECKS:
        doubted = [name for name in names if name in assumed]
        if node.type in types and doubted and (evidence := check(case)):
            values = ", ".join(f"{name} {value_text(assumed[name])}" for name in doubted)
            report.warn(
                "assumption-contradicted",
                f"what is assumed ({values}) cannot all be right: {evidence}."
                " The result computes something else. Map a dump that has these attributes.",
            )


def _plain(described: Descriptor) -> Descriptor:
    return (origin_of(described) or BLANK) if is_device_layout(described) else described


def _sizes(described: Descriptor) -> tuple[int, ...] | None:
    """GE writes an empty shape for one that it has not inferred."""
    shape = _plain(described).shape or ()
    return tuple(size if isinstance(size, int) and size > 0 else _OPEN for size in shape) or None


def _may_be_equal(one: Sequence[int], other: Sequence[int]) -> bool:
    return len(one) == len(other) and all(a == b or _OPEN in (a, b) for a, b in zip(one, other, strict=True))


def _height_and_width(described: Descriptor, otherwise: str) -> tuple[int, int] | None:
    plain = _plain(described)
    layout = plain.layout if plain.layout and sorted(plain.layout) == sorted("NHWC") else otherwise
    if len(plain.shape or ()) != 4 or sorted(layout) != sorted("NHWC"):
        return None
    height, width = ((plain.shape or ())[layout.index(axis)] for axis in "HW")
    return (height, width) if isinstance(height, int) and isinstance(width, int) and min(height, width) > 0 else None


def _window(case: _Case) -> str | None:
    """Convolution and pooling. The target's lists are channels last."""
    node, target, layout = case.node, case.target, str(case.attrs.get("data_format", "NHWC"))
    image, result = _height_and_width(node.input_desc(0), layout), _height_and_width(node.output_desc(0), layout)
    lists = (target.get(name, [1] * 4) for name in ("ksize", "strides", "dilations"))
    if not all(is_ints(each) and len(each) == 4 for each in lists):
        return None
    filter_layout = str(case.attrs.get("filter layout", "NCHW" if layout == "NCHW" else "HWCN"))
    window = target["ksize"][1:3] if "ksize" in target else _height_and_width(node.input_desc(1), filter_layout)
    strides, dilations = (target.get(name, [1] * 4)[1:3] for name in ("strides", "dilations"))
    pads, is_same = target.get("explicit_paddings") or [0] * 8, target.get("padding") == "SAME"
    if not (image and result and (window or is_same)) or min(strides, default=0) < 1:
        return None
    spans = [
        size if is_same or not window else size + sum(pads[2 * n + 2 : 2 * n + 4]) - (window[n] - 1) * dilations[n]
        for n, size in enumerate(image)
    ]
    expected = tuple(max(0, -(-span // stride)) for span, stride in zip(spans, strides, strict=True))
    if expected == result:
        return None
    return "an image of {}×{} would become {}×{}, but the file has {}×{}".format(*image, *expected, *result)


def _differing(given: object, expected: Sequence[int], made: tuple[int, ...] | None) -> str | None:
    if not made or _may_be_equal(expected, made) or (not expected and made == (1,)):  # GE may write a scalar as [1]
        return None
    return f"{given} would become {list(expected)}, but the file has {list(made)}"


def _product(case: _Case) -> str | None:
    a, b, made = case.given(0), case.given(1), case.made()
    if not (a and b) or min(len(a), len(b)) < 2:
        return None
    turned = [case.attrs.get(f"transpose_x{n}") or case.attrs.get(f"adj_x{n}") for n in (1, 2)]
    (rows, inner), (other, columns) = (
        each[:-3:-1] if is_turned else each[-2:] for each, is_turned in zip((a, b), turned, strict=True)
    )
    if not _may_be_equal([inner], [other]):
        return f"{list(a)} and {list(b)} cannot be multiplied so"
    return _differing(f"{list(a)} times {list(b)}", [*(made or ())[:-2], rows, columns], made)


def _flatten(case: _Case) -> str | None:
    given = case.given(0)
    if not given:
        return None
    return _differing(list(given), [given[0], _OPEN if _OPEN in given[1:] else math.prod(given[1:])], case.made())


def _squeeze(case: _Case) -> str | None:
    given, made = case.given(0), case.made()
    if not (given and made) or (_OPEN in given and 1 not in made):  # an open size may be 1
        return None
    return _differing(list(given), [size for size in given if size != 1], made)


def _reduce(case: _Case) -> str | None:
    given, made = case.given(0), case.made()
    if given and made and len(given) == len(made) > 1 and not _may_be_equal(given, made):
        return f"{list(given)} would lose an axis, but the file has {list(made)}"
    return None


def _pack(case: _Case) -> str | None:
    given = case.given(0)
    if not given or given == (1,):
        return None
    return _differing(list(given), [len(case.node.inputs), *given], case.made())


def _unpack(case: _Case) -> str | None:
    given = case.given(0)
    return _differing(list(given), given[1:], case.made()) if given else None


def _bias(case: _Case) -> str | None:
    given, bias = case.given(0), case.given(1)
    if given and bias and len(bias) == 1 and not _may_be_equal(given[-1:], bias):
        return f"the last axis of {list(given)} does not fit a vector of {bias[0]}"
    return None


def _split(case: _Case) -> str | None:
    given, made = case.given(0), case.made()
    return (
        f"parts of {list(made)} do not come from axis 0 of {list(given)}"
        if given and made and not _may_be_equal(given[1:], made[1:])
        else None
    )


def _layer_norm(case: _Case) -> str | None:
    mean = case.made(1)
    return f"there would be one mean, but the file has {list(mean)}" if mean and max(mean) > 1 else None


def _dtype(case: _Case) -> str | None:
    stated, made = as_dtype(case.attrs.get("dtype", case.attrs.get("dst_type"))), case.node.output_desc(0).dtype
    return f"the output would be {stated}, but the file has {made}" if stated and made and stated.name != made else None


_REDUCTIONS = {f"Reduce{kind}{form}" for kind in ("Max", "Mean", "Min", "Prod", "Sum") for form in ("", "D")}
_WINDOW = ("strides", "dilations", "pads", "ksize", "data_format", "filter layout")
_CHECKS: tuple[tuple[set[str], tuple[str, ...], Callable[[_Case], str | None]], ...] = (
    ({"Conv2D", "MaxPool", "AvgPool"}, _WINDOW, _window),
    ({"MatMul", "MatMulV2"}, ("transpose_x1", "transpose_x2"), _product),
    ({"BatchMatMul", "BatchMatMulV2"}, ("adj_x1", "adj_x2"), _product),
    ({"Flatten"}, ("axis",), _flatten),
    ({"Squeeze"}, ("axis",), _squeeze),
    (_REDUCTIONS, ("keep_dims",), _reduce),
    ({"Pack"}, ("axis",), _pack),
    ({"Unpack"}, ("axis",), _unpack),
    ({"BiasAdd", "BatchNorm"}, ("data_format",), _bias),
    ({"SplitD"}, ("split_dim",), _split),
    ({"LayerNorm"}, ("begin_norm_axis",), _layer_norm),
    ({"ArgMaxV2", "Shape", "Cast"}, ("dtype", "dst_type"), _dtype),
)
