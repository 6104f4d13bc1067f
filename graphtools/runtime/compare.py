"""Compare and summarise the values that a model gives."""

import math
from dataclasses import dataclass
from typing import Any

import numpy

from graphtools.runtime.ranges import Range
from graphtools.runtime.values import arrays_in, bytes_in, is_text


@dataclass(frozen=True)
class Difference:
    """`max_abs_diff` is infinite where shapes, types or NaNs differ. `scale` is the largest expected magnitude."""

    name: str
    is_bit_equal: bool
    max_abs_diff: float
    scale: float


@dataclass(frozen=True)
class TensorSummary:
    """A sequence has the shape (items,), and the range of all of them. The range is of the finite values."""

    name: str
    dtype: str
    shape: tuple[int, ...]
    nbytes: int
    minimum: float | None
    maximum: float | None
    nan_count: int
    inf_count: int


def _numbers(array: Any) -> Any:
    return array.astype("complex128" if array.dtype.kind == "c" else "float64").ravel()


def _dtype_name(array: Any) -> str:
    return "string" if is_text(array) else str(array.dtype.name)


def _form(array: Any) -> tuple[str, tuple[int, ...]]:
    return _dtype_name(array), array.shape


def value_difference(name: str, expected: Any, actual: Any) -> Difference:
    """How far apart two values are. A NaN equals a NaN.

    >>> value_difference("y", numpy.array([1.0, numpy.nan]), numpy.array([1.5, numpy.nan]))
    Difference(name='y', is_bit_equal=False, max_abs_diff=0.5, scale=1.0)
    """
    wanted, got = arrays_in(expected), arrays_in(actual)
    if list(map(_form, wanted)) != list(map(_form, got)):
        return Difference(name, False, math.inf, 0.0)
    is_equal, largest, scale = True, 0.0, 0.0
    for one, other in zip(wanted, got, strict=True):
        if is_text(one):
            if one.tolist() != other.tolist():
                is_equal, largest = False, math.inf
            continue
        a = _numbers(one)
        scale = max(scale, float(numpy.abs(a[numpy.isfinite(a)]).max(initial=0)))
        if one.tobytes() != other.tobytes():
            b = _numbers(other)
            differing = (a != b) & ~(numpy.isnan(a) & numpy.isnan(b))
            gaps = numpy.nan_to_num(numpy.abs(a[differing] - b[differing]), nan=math.inf, posinf=math.inf)
            # Large integers can differ and still round to the same float.
            is_equal, largest = False, max(largest, float(gaps.max(initial=one.dtype.kind in "iu")))
    return Difference(name, is_equal, largest, scale)


def summarise_value(name: str, value: Any) -> TensorSummary:
    arrays = arrays_in(value)
    dtype = _dtype_name(arrays[0]) if arrays else ""
    if isinstance(value, numpy.ndarray):
        shape = value.shape
    elif value is None:
        dtype, shape = "optional()", (0,)
    else:
        dtype, shape = f"{'map' if isinstance(value, dict) else 'sequence'}({dtype})", (len(value),)
    own = Range.of(value)
    return TensorSummary(name, dtype, shape, bytes_in(value), own.min, own.max, own.nans, own.infs)
