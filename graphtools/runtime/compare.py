"""Compare and summarise the values that a model gives."""

import math
from dataclasses import dataclass
from typing import Any

import numpy


@dataclass(frozen=True)
class Difference:
    """`max_abs_diff` is infinite where shapes, types or NaNs differ. `scale` is the largest expected magnitude."""

    name: str
    is_bit_equal: bool
    max_abs_diff: float
    scale: float


@dataclass(frozen=True)
class TensorSummary:
    """A sequence has the shape (items,), and the range of all of them. The range leaves NaNs out."""

    name: str
    dtype: str
    shape: tuple[int, ...]
    nbytes: int
    minimum: float | None
    maximum: float | None
    nan_count: int


def _arrays(value: Any) -> list[Any]:
    """The arrays in a tensor, a sequence, a map or an optional."""
    if isinstance(value, dict):
        return [numpy.array(list(value)), numpy.array(list(value.values()))]
    if isinstance(value, list):
        return [array for item in value for array in _arrays(item)]
    return [] if value is None else [numpy.asarray(value)]


def _is_text(array: Any) -> bool:
    return array.dtype.kind in "USO"


def _numbers(array: Any) -> Any:
    return array.astype("complex128" if array.dtype.kind == "c" else "float64").ravel()


def compare_values(name: str, expected: Any, actual: Any) -> Difference:
    """
    >>> compare_values("y", numpy.array([1.0, numpy.nan]), numpy.array([1.5, numpy.nan]))
    Difference(name='y', is_bit_equal=False, max_abs_diff=0.5, scale=1.0)
    """
    wanted, got = _arrays(expected), _arrays(actual)
    if [(array.shape, _is_text(array) or array.dtype) for array in wanted] != [
        (array.shape, _is_text(array) or array.dtype) for array in got
    ]:
        return Difference(name, False, math.inf, 0.0)
    is_equal, largest, scale = True, 0.0, 0.0
    for one, other in zip(wanted, got, strict=True):
        if _is_text(one):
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
    arrays = _arrays(value)
    dtype = "" if not arrays else "string" if _is_text(arrays[0]) else arrays[0].dtype.name
    shape = numpy.shape(value) if isinstance(value, numpy.ndarray) else (len(value or ()),)
    if not isinstance(value, numpy.ndarray):
        dtype = f"{'optional' if value is None else 'map' if isinstance(value, dict) else 'sequence'}({dtype})"
    numbers = numpy.concatenate([[], *(_numbers(array).real for array in arrays if not _is_text(array))])
    known = numbers[~numpy.isnan(numbers)]
    low, high = (float(known.min()), float(known.max())) if known.size else (None, None)
    return TensorSummary(name, dtype, shape, sum(a.nbytes for a in arrays), low, high, numbers.size - known.size)
