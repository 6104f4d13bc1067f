"""Undo the tiling and padding in which an Ascend device holds a tensor."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from graphtools.errors import FormatError

_PLAIN = ("NCHW", "NHWC", "HWCN", "NCDHW", "NDHWC")


def is_tiled(layout: str | None) -> bool:
    return "C0" in (layout or "") or "FRACTAL" in (layout or "")


def restored(array: Any, layout: str | None, shape: tuple[int, ...] | None, origin_layout: str | None) -> Any:
    """The tensor of this shape that a stored array stands for. Without an origin layout, channels come second.

    >>> import numpy
    >>> restored(numpy.array([1, 2, 3, 0]).reshape(1, 2, 1, 1, 2), "NC1HWC0", (1, 1, 1, 3), "NHWC").tolist()
    [[[[1, 2, 3]]]]
    """
    if not is_tiled(layout):
        target = origin_layout or {4: "NCHW", 5: "NCDHW"}.get(array.ndim, "")
        if layout in _PLAIN and sorted(layout) == sorted(target) and len(target) == array.ndim:
            moved = _permuted(array, layout, target)
            return moved if shape in (None, moved.shape) else array
        return array
    if layout not in _RULES:
        raise FormatError(f"its layout, {layout}, cannot be restored.")
    if shape is None:
        raise FormatError(f"it is stored as {layout}, and its shape before that is not recorded.")
    if (found := _RULES[layout](array, shape, origin_layout)) is None:
        raise FormatError(f"its shape {list(array.shape)} in {layout} does not fit {list(shape)}.")
    return found


def _permuted(array: Any, axes: str, wanted: str) -> Any:
    return array.transpose([axes.index(axis) for axis in wanted])


def _blocks(size: int, block: int) -> int:
    return -(-size // block) if block else -1


def _channel_blocks(array: Any, shape: tuple[int, ...], origin_layout: str | None, axes: str) -> Any:
    """`axes` are those before the last, which holds one block of channels. A shape of lower rank has only its size."""
    if array.ndim != len(axes) + 1 or not array.size:
        return None
    at = axes.index("C")
    channels, rest = divmod(math.prod(shape), array.size // (array.shape[at] * array.shape[-1]))
    if rest or _blocks(channels, array.shape[-1]) != array.shape[at]:
        return None
    others = axes.replace("C", "")
    last = _permuted(array, f"{axes}0", f"{others}C0")
    plain = last.reshape(*last.shape[:-2], -1)[..., :channels]
    is_known = origin_layout and sorted(origin_layout) == sorted(axes)
    return _permuted(plain, f"{others}C", origin_layout if origin_layout and is_known else f"NC{others[1:]}")


def _fractal_nz(array: Any, shape: tuple[int, ...], _: str | None) -> Any:
    if array.ndim < 4 or not shape:
        return None
    (*outer, k1, m1, m0, k0), (rows, columns) = array.shape, (1, *shape)[-2:]
    if (_blocks(rows, m0), _blocks(columns, k0), math.prod(shape[:-2])) != (m1, k1, math.prod(outer)):
        return None
    padded = array.reshape(-1, k1, m1 * m0, k0).swapaxes(1, 2).reshape(-1, m1 * m0, k1 * k0)
    return padded[:, :rows, :columns].reshape(shape)


def _fractal_z(array: Any, shape: tuple[int, ...], origin_layout: str | None) -> Any:
    axes = origin_layout if origin_layout and sorted(origin_layout) == sorted("NCHW") else "NCHW"
    if array.ndim != 4 or len(shape) != 4:
        return None
    (rows, n1, n0, c0), (n, c, h, w) = array.shape, (shape[axes.index(axis)] for axis in "NCHW")
    if (rows, n1) != (_blocks(c, c0) * h * w, _blocks(n, n0)):
        return None
    padded = array.reshape(-1, h, w, n1 * n0, c0).transpose(3, 0, 4, 1, 2).reshape(n1 * n0, -1, h, w)
    return _permuted(padded[:n, :c], "NCHW", axes)


_RULES: dict[str | None, Callable[[Any, tuple[int, ...], str | None], Any]] = {
    "NC1HWC0": partial(_channel_blocks, axes="NCHW"),
    "NDC1HWC0": partial(_channel_blocks, axes="NDCHW"),
    "FRACTAL_NZ": _fractal_nz,
    "FRACTAL_Z": _fractal_z,
}
