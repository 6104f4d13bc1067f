"""What one weight or tensor holds: its range, its NaNs and a histogram."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy

from graphtools.errors import GraphToolsError
from graphtools.model import Tensor
from graphtools.model.dtypes import BITS
from graphtools.runtime.ranges import Range
from graphtools.runtime.values import is_text

_BARS, _CHUNK = 40, 2**20


class Contents(NamedTuple):
    """The mean and the histogram are of the finite values. Its bars are equally wide, and span the range."""

    size: int
    range: Range
    zeros: int
    mean: float | None
    histogram: list[int]


def contents_of(arrays: Sequence[Any]) -> Contents:
    """Of all the arrays together. A complex number counts by its magnitude.

    >>> found = contents_of([numpy.array([0, 2, 2, 4], "int8")])
    >>> found.zeros, found.mean, found.histogram
    (1, 2.0, [1, 0, 2, 0, 1])
    """
    if any(map(is_text, arrays)):
        raise GraphToolsError("It holds strings, which have no range.")
    ranges = [Range.of(chunk) for chunk in _chunks(arrays)]
    ends = [end for each in ranges for end in (each.min, each.max) if end is not None]
    is_float = any("int" not in each.dtype.name and each.dtype.kind != "b" for each in arrays)
    size, nans, infs = sum(each.size for each in arrays), sum(r.nans for r in ranges), sum(r.infs for r in ranges)
    if not ends:
        return Contents(size, Range(None, None, nans, infs, is_float), 0, None, [])
    low, high = min(ends), max(ends)
    bars = 1 if low == high else _BARS if is_float else int(min(high - low + 1, _BARS))
    counts, zeros, shares = numpy.zeros(bars, int), 0, []
    for chunk in _chunks(arrays):
        finite = chunk[numpy.isfinite(chunk)]
        # In halves, since the width of a range of doubles may be no double.
        places = (finite / 2 - low / 2) / (high / 2 - low / 2 or 1) * bars
        counts += numpy.bincount(places.astype(int).clip(0, bars - 1), minlength=bars)
        zeros += int((finite == 0).sum())
        shares.append(float((finite / (size - nans - infs)).sum()))
    return Contents(size, Range(low, high, nans, infs, is_float), zeros, math.fsum(shares), counts.tolist())


def _chunks(arrays: Sequence[Any]) -> Iterator[Any]:
    """A weight of gigabytes is never held as doubles."""
    for flat in (array.reshape(-1) for array in arrays):
        for start in range(0, flat.size, _CHUNK):
            chunk = flat[start : start + _CHUNK]
            yield (abs(chunk) if chunk.dtype.kind == "c" else chunk).astype("float64")


def stored_array(tensor: Tensor) -> Any:
    """A weight as it is stored. Numbers of under 8 bits get a byte each."""
    described, data = tensor.descriptor, tensor.read()
    bits, count = BITS.get(described.dtype or "", 8), described.elements
    if not data and count != 0:
        raise GraphToolsError("The file holds no data for this weight, only its type and shape.")
    if bits < 8:
        spread = numpy.frombuffer(data, "uint8")[:, None] >> numpy.arange(0, 8, bits, dtype="uint8")
        data = (spread & (2**bits - 1)).ravel()[:count].tobytes()
    return Tensor.from_bytes(described, data).to_numpy()
