"""The sizes on which ONNX's inference and runtimes disagree. They stay open, so that a half takes either."""

from collections.abc import Mapping

from onnx import helper

from graphtools.formats.onnx.shapes.facts import OPEN, UNKNOWN, Fact, Size
from graphtools.formats.plumbing.protobuf import Message

POOLS = ("AveragePool", "MaxPool", "LpPool")
_EXPLICIT_PADDING = (b"NOTSET", b"", b"VALID")
_ENDLESS = (2**31 - 1, 2**63 - 1)


def _is_disputed(node: Message, axis: int, size: Size, pooled: Size, kernel: Size) -> bool:
    """A pooling is if padding is automatic while dilating or rounding up, or the last window may start in the padding.

    A ConvTranspose is if padding is automatic while the output is padded too, or the kernel is shorter than a stride.
    """
    attrs = {each.name: helper.get_attribute_value(each) for each in node.attribute if each.type}

    def along(name: str, default: int) -> int:
        given = attrs.get(name)
        return (
            given[axis] if isinstance(given, list) and axis < len(given) and isinstance(given[axis], int) else default
        )

    is_automatic = attrs.get("auto_pad", b"NOTSET") not in _EXPLICIT_PADDING
    if node.op_type not in POOLS:
        reach = (along("kernel_shape", kernel if isinstance(kernel, int) else 1) - 1) * along("dilations", 1) + 1
        return is_automatic and (along("output_padding", 0) > 0 or reach < along("strides", 1))
    if is_automatic:
        return along("dilations", 1) > 1 or bool(attrs.get("ceil_mode"))
    if not attrs.get("ceil_mode"):
        return False
    return (
        isinstance(size, str)
        or isinstance(pooled, str)
        or (pooled - 1) * along("strides", 1) >= size + along("pads", 0)
    )


def without_disputed_sizes(node: Message, reads: Mapping[str, Fact], outputs: list[Fact]) -> list[Fact]:
    if node.op_type == "Slice" and len(node.input) == 5:
        _, _, ends, axes, steps = (reads.get(name, UNKNOWN).values or () for name in node.input)
        # Going backwards to the largest integer, ONNX gives nothing, and onnxruntime goes to the beginning.
        slices = zip(axes or range(len(ends)), ends, steps, strict=False)
        if backwards := [axis for axis, end, step in slices if end in _ENDLESS and isinstance(step, int) and step < 0]:
            return [_opened(each, backwards) for each in outputs]
    is_windowed = node.op_type in (*POOLS, "ConvTranspose") and node.input
    if not (given := reads.get(node.input[0], UNKNOWN).shape if is_windowed else None):
        return outputs
    kernel = reads.get(node.input[1], UNKNOWN).shape if len(node.input) > 1 else None

    def settled(shape: tuple[Size, ...]) -> tuple[Size, ...]:
        spatial = enumerate(zip(given[2:], shape[2:], (kernel or (OPEN,) * len(given))[2:], strict=False))
        return (*shape[:2], *(OPEN if _is_disputed(node, axis, *sizes) else sizes[1] for axis, sizes in spatial))

    return [each._replace(shape=each.shape and settled(each.shape)) for each in outputs]


def _opened(fact: Fact, axes: list[Size]) -> Fact:
    rank = len(fact.shape or ())
    sizes = (OPEN if axis in axes or axis - rank in axes else size for axis, size in enumerate(fact.shape or ()))
    return Fact(fact.kind, fact.shape and tuple(sizes))
