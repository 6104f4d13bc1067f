"""The range of a tensor's values."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy

from graphtools.runtime.values import arrays_in, is_text

FLOAT16_MAX = 65504.0


def real_numbers(array: Any) -> Any:
    """The values as doubles in one row, with a complex number's two parts apart."""
    flat = array.ravel()
    return (
        numpy.concatenate([flat.real, flat.imag]).astype("float64")
        if flat.dtype.kind == "c"
        else flat.astype("float64")
    )


@dataclass(frozen=True)
class Range:
    """The least and the greatest finite value, and how many are not finite.

    >>> Range.of(numpy.array([2, numpy.nan, -1, numpy.inf]))
    Range(min=-1.0, max=2.0, nans=1, infs=1, is_float=True)
    """

    min: float | None = None
    max: float | None = None
    nans: int = 0
    infs: int = 0
    is_float: bool = False

    @classmethod
    def of(cls, value: Any) -> Range:
        ends, nans, infs, is_float = [], 0, 0, False
        for array in (each for each in arrays_in(value) if each.size and not is_text(each)):
            is_float |= array.dtype.kind not in "iub"
            numbers = array if array.dtype.kind in "iubf" and array.dtype != "float16" else real_numbers(array)
            low, high = float(numbers.min()), float(numbers.max())
            if math.isfinite(low) and math.isfinite(high):
                ends += [low, high]
                continue
            nans, infs = nans + int(numpy.isnan(numbers).sum()), infs + int(numpy.isinf(numbers).sum())
            if (finite := numbers[numpy.isfinite(numbers)]).size:
                ends += [float(finite.min()), float(finite.max())]
        return cls(min(ends, default=None), max(ends, default=None), nans, infs, is_float)

    @property
    def overflows_float16(self) -> bool:
        return self.is_float and max(-(self.min or 0), self.max or 0) > FLOAT16_MAX
