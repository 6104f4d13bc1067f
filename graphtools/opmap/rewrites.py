"""What the library format cannot say: one operator as several, and attributes that depend on values.

An entry names one of these under `rewrite`. Each adds nodes around the converted node, or in its place.

- conv2d, pool2d: transpose to channels last and back, turn `pads` into `padding`, and add the bias. Towards GE, conv2d
  sets `pads`, `groups` and the layouts.
- bias: add the third input of a matrix product.
- layer_norm, gelu, flatten: spell the operator out. GeluV2 follows `approximate`.
- softmax: spell it out if `axes` is not the last axis.
- scalar, split: make an input of `value`, or of `split_dim`. A value that an integer operand cannot hold is an error.
- count_inputs, variable, dtype_number: set `N`, a variable's `shape`, or a dtype as GE's number.
"""

import math
from collections.abc import Callable
from dataclasses import replace

from graphtools.model import Descriptor, DType, Port
from graphtools.opmap.assembly import Assembly
from graphtools.opmap.entries import MappingError, MissingAttribute
from graphtools.vocabulary import ge_dtypes


def _transposed(at: Assembly, port: Port, layout: str, wanted: str) -> Port:
    return port if layout == wanted else at.add("Transpose", port, at.const(list(map(layout.index, wanted)), "perm"))


def _stated_layout(at: Assembly, number: int) -> str | None:
    """An input's order of four axes. Its descriptor knows best, unless it has a device's layout, which is warned of."""
    layout = at.node.input_desc(number).layout or ""
    return layout if sorted(layout) == sorted("NHWC") else None


def _image_layout(at: Assembly) -> str:
    stated = _stated_layout(at, 0)
    attribute: str = at.take("data_format", "NHWC", matters=not stated)
    if not stated and sorted(attribute) != sorted("NHWC"):
        raise MappingError(f"attribute 'data_format' is {attribute!r}, not NHWC or NCHW")
    return stated or attribute


def _per_axis(at: Assembly, name: str, layout: str) -> list[int]:
    sizes = at.take(name, [1, 1, 1, 1])
    if len(sizes) != 4:
        raise MappingError(f"attribute {name!r} must hold 4 numbers")
    return [sizes[layout.index(axis)] for axis in "NHWC"]


def _plus_bias(at: Assembly, port: Port) -> Port:
    bias = at.optional_input(2)
    return at.add("AddV2", port, bias) if bias else port


def _conv2d(at: Assembly) -> None:
    """TensorFlow wants channels last on a CPU, an HWCN filter, no bias, and pads for all four axes."""
    layout = _image_layout(at)
    image = _transposed(at, at.input(0), layout, "NHWC")
    if not (filter_layout := _stated_layout(at, 1)):
        filter_layout = at.report.assumed["filter layout"] = "NCHW" if layout == "NCHW" else "HWCN"
    kernel = _transposed(at, at.input(1), filter_layout, "HWCN")
    padding, auto_pad = at.take("padding", "", matters=False), at.take("auto_pad", "NOTSET", matters=False)
    pads = at.take("pads", [0, 0, 0, 0], matters=padding not in ("SAME", "VALID") and auto_pad == "NOTSET")
    if len(pads) != 4 or auto_pad == "SAME_LOWER":
        raise MappingError("attribute 'pads' must hold 4 numbers, and TensorFlow has no SAME_LOWER")
    if padding == "SAME" or auto_pad == "SAME_UPPER" or min(pads) < 0:
        padding = "SAME"
    else:
        padding = "EXPLICIT" if any(pads) and "VALID" not in (padding, auto_pad) else "VALID"
    result = at.convert(
        image,
        kernel,
        strides=_per_axis(at, "strides", layout),
        dilations=_per_axis(at, "dilations", layout),
        padding=padding,
        explicit_paddings=[0, 0, *pads, 0, 0] if padding == "EXPLICIT" else [],
    )
    _transposed(at, _plus_bias(at, result), "NHWC", layout)


def _pool2d(at: Assembly) -> None:
    layout = _image_layout(at)
    image = _transposed(at, at.input(0), layout, "NHWC")
    result = at.convert(image, ksize=_per_axis(at, "ksize", layout), strides=_per_axis(at, "strides", layout))
    _transposed(at, result, "NHWC", layout)


def _bias(at: Assembly) -> None:
    _plus_bias(at, at.convert(at.input(0), at.input(1)))


def _scalar(at: Assembly) -> None:
    """The number in `value` as a second input, of the first one's dtype."""
    if "value" not in at.node.attrs:
        raise MissingAttribute("value")
    at.convert(at.input(0), at.const(at.take("value", 0.0), "value", at.dtype(at.input(0))))


def _split(at: Assembly) -> None:
    """TensorFlow takes the axis as the first input, not the last."""
    at.convert(at.const(at.take("split_dim", 0), "split_dim"), at.input(0))


def _count_inputs(at: Assembly) -> None:
    at.take("N", 0, matters=False)
    has_axis = at.node.type == "ConcatV2"
    at.convert(N=len(at.node.inputs) - has_axis)


def _softmax(at: Assembly) -> None:
    """TensorFlow's own operator works on the last axis only."""
    x, axes, shape = at.input(0), at.take("axes", [-1]), at.node.input_desc(0).shape
    if axes == [-1] or (shape and axes == [len(shape) - 1]):
        at.convert()
        return
    over = at.const(axes, "axes")
    shifted = at.add("Sub", x, at.add("Max", x, over, keep_dims=True))
    raised = at.add("Exp", shifted)
    total = at.add("Sum", raised, over, keep_dims=True)
    if at.node.type.startswith("Log"):
        at.add("Sub", shifted, at.add("Log", total))
    else:
        at.add("RealDiv", raised, total)


def _layer_norm(at: Assembly) -> None:
    x, first = at.input(0), at.take("begin_norm_axis", 0)
    at.take("begin_params_axis", 0, matters=False)  # gamma and beta broadcast from the last axis whatever it says
    end = at.const(0, "end") if first < 0 else at.add("Rank", x)
    axes = at.add("Range", at.const(first, "begin_norm_axis"), end, at.const(1, "step"))
    mean = at.add("Mean", x, axes, keep_dims=True)
    centred = at.add("Sub", x, mean)
    variance = at.add("Mean", at.add("Square", centred), axes, keep_dims=True)
    epsilon = at.const(at.take("epsilon", 1e-7), "epsilon", at.dtype(x))
    y = at.add("Mul", centred, at.add("Rsqrt", at.add("AddV2", variance, epsilon)))
    for op_type, operand in (("Mul", at.optional_input(1)), ("AddV2", at.optional_input(2))):
        y = at.add(op_type, y, operand) if operand else y
    if len(at.node.outputs) > 1:
        at.add("IdentityN", y, mean, variance, T=[DType(at.dtype(x))] * 3)


def _gelu(at: Assembly) -> None:
    x = at.input(0)

    def scaled(op_type: str, port: Port, number: float) -> Port:
        return at.add(op_type, port, at.const(number, "number", at.dtype(x)))

    if at.take("approximate", "tanh" if at.node.type == "Gelu" else "none", matters=at.node.type != "Gelu") == "tanh":
        cubic = at.add("AddV2", x, scaled("Mul", at.add("Mul", at.add("Square", x), x), 0.044715))
        curve = at.add("Tanh", scaled("Mul", cubic, math.sqrt(2 / math.pi)))
    else:
        curve = at.add("Erf", scaled("Mul", x, math.sqrt(0.5)))
    at.add("Mul", scaled("Mul", x, 0.5), scaled("AddV2", curve, 1.0))


def _flatten(at: Assembly) -> None:
    x = at.input(0)
    bounds = (at.const([number], "bound") for number in (0, at.take("axis", 1), 1))
    leading = at.add("StridedSlice", at.add("Shape", x), *bounds)
    first_axis = at.const(0, "first_axis")
    rows = at.add("Prod", leading, first_axis, keep_dims=True)
    at.convert(x, at.add("ConcatV2", rows, at.const([-1], "rest"), first_axis, N=2))


def _variable(at: Assembly) -> None:
    """Not every Variable has a `shape` attribute, but its output has the shape."""
    stated, shape = at.take("shape", [-2], matters=False), at.node.output_desc(0).shape
    at.convert(shape=stated if shape is None else Descriptor(shape=shape))


def _conv2d_to_ge(at: Assembly) -> None:
    """GE reads layouts from the descriptors, and works out the pads of SAME when they are -1."""
    layout, padding = at.take("data_format", "NHWC"), at.take("padding", "VALID")
    explicit = at.take("explicit_paddings", [])
    image, kernel = at.node.input_desc(0), at.node.input_desc(1)
    if padding == "EXPLICIT" and (len(explicit) != 8 or layout not in ("NHWC", "NCHW")):
        raise MappingError("attribute 'explicit_paddings' must hold 8 numbers, for NHWC or NCHW")
    start = 2 * layout.find("H")
    pads = {"EXPLICIT": explicit[start : start + 4], "SAME": [-1] * 4}.get(padding, [0] * 4)
    channels = image.shape[layout.find("C")] if image.shape and len(image.shape) == 4 else None
    depth = kernel.shape[2] if kernel.shape and len(kernel.shape) == 4 else None
    is_known = isinstance(channels, int) and isinstance(depth, int) and min(channels, depth) > 0
    at.node = replace(
        at.node,
        input_descs=(replace(image, layout=layout), replace(kernel, layout="HWCN")),
        outputs=(replace(at.node.output_desc(0), layout=layout),),
    )
    at.convert(
        data_format=layout,
        pads=pads,
        **({} if padding == "EXPLICIT" else {"padding": padding}),
        **({"groups": int(channels or 0) // int(depth or 1)} if is_known else {}),
    )


def _dtype_number(at: Assembly) -> None:
    """GE's Cast and Shape have their result's dtype as an int."""
    source, target = ("DstT", "dst_type") if at.node.type == "Cast" else ("out_type", "dtype")
    dtype = at.take(source, DType("int32"))
    if dtype.name not in ge_dtypes.RUNTIME_NUMBERS:
        raise MappingError(f"GE has no dtype {dtype.name!r}")
    at.convert(**{target: ge_dtypes.RUNTIME_NUMBERS[dtype.name]})


REWRITES: dict[str, dict[str, Callable[[Assembly], None]]] = {
    "IR2TF": {
        "bias": _bias,
        "conv2d": _conv2d,
        "count_inputs": _count_inputs,
        "flatten": _flatten,
        "gelu": _gelu,
        "layer_norm": _layer_norm,
        "pool2d": _pool2d,
        "scalar": _scalar,
        "softmax": _softmax,
        "split": _split,
        "variable": _variable,
    },
    "TF2IR": {"conv2d": _conv2d_to_ge, "dtype_number": _dtype_number},
}
