"""The pooled sizes on which ONNX's inference and runtimes disagree. They stay open, so that a half takes either."""

from collections.abc import Mapping

from onnx import helper

from graphtools.formats.onnx.shapes.facts import OPEN, UNKNOWN, Fact, Size
from graphtools.formats.plumbing.protobuf import Message

POOLS = ("AveragePool", "MaxPool", "LpPool")


def is_disputed(node: Message, axis: int, size: Size, pooled: Size) -> bool:
    """Whether padding is automatic while dilating or rounding up, or the last window may start in the padding."""
    attrs = {each.name: helper.get_attribute_value(each) for each in node.attribute if each.type}

    def along(name: str, default: int) -> int:
        given = attrs.get(name)
        return (
            given[axis] if isinstance(given, list) and axis < len(given) and isinstance(given[axis], int) else default
        )

    if attrs.get("auto_pad", b"NOTSET") not in (b"NOTSET", b"", b"VALID"):
        return along("dilations", 1) > 1 or bool(attrs.get("ceil_mode"))
    if not attrs.get("ceil_mode"):
        return False
    return (
        isinstance(size, str)
        or isinstance(pooled, str)
        or (pooled - 1) * along("strides", 1) >= size + along("pads", 0)
    )


def without_disputed_sizes(node: Message, reads: Mapping[str, Fact], outputs: list[Fact]) -> list[Fact]:
    given = reads.get(node.input[0], UNKNOWN).shape if node.op_type in POOLS and node.input else None
    if not given:
        return outputs

    def settled(shape: tuple[Size, ...]) -> tuple[Size, ...]:
        spatial = enumerate(zip(given[2:], shape[2:], strict=False))
        return (*shape[:2], *(OPEN if is_disputed(node, axis, *sizes) else sizes[1] for axis, sizes in spatial))

    return [each._replace(shape=each.shape and settled(each.shape)) for each in outputs]
