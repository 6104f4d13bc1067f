"""When two values count as the same."""

import math
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy

from graphtools.comparing.precision import HALVES
from graphtools.errors import GraphToolsError
from graphtools.model import AttrValue, Tensor
from graphtools.model.dtypes import BITS
from graphtools.runtime.values import arrays_in, is_text

MASK_VALUE, CLIPPED_MASK_VALUE = -1e8, -5e3
"""An attention mask uses a huge negative number for minus infinity. Converters clip it to -10000, -65504 or -inf."""


@dataclass(frozen=True)
class Tolerance:
    """Floats agree within `atol + rtol * size`; all else must be equal. The two dtypes need not be the same.

    The size is the expected value's magnitude, but at least the tensor's median magnitude: rounding errors
    follow the terms of a sum, and do not vanish where the sum happens to be near 0.

    >>> Tolerance(0.01, 0).mismatch(numpy.array([1.0, 2.0]), numpy.array([1.001, 2.5], "float16"))
    'differs by up to 0.5 in 1 of 2 values'
    """

    rtol: float = 1e-4
    atol: float = 1e-5
    scaled: bool = False
    """Whether `atol` is in units of the tensor's mean magnitude, so that small values are held to it too."""

    def __post_init__(self) -> None:
        if not (0 <= self.rtol < math.inf and 0 <= self.atol < math.inf):
            raise GraphToolsError(f"tolerances are numbers from 0 up, not rtol {self.rtol:g} and atol {self.atol:g}.")

    @classmethod
    def given(cls, rtol: float | None, atol: float | None) -> Self:
        """The user's, with the usual one for what is not given."""
        return cls(cls.rtol if rtol is None else rtol, cls.atol if atol is None else atol, atol is None)

    def mismatch(self, expected: Any, actual: Any) -> str | None:
        """How the values differ, or None if they agree. NaN agrees with NaN."""
        wanted, got = _items(expected), _items(actual)
        if wanted is None and got is None:
            return self._mismatch(numpy.asarray(expected), numpy.asarray(actual))
        if wanted is None or got is None or len(wanted) != len(got):
            return "has another number of items"
        return next(filter(None, map(self.mismatch, wanted, got)), None)

    def weights_differ(self, own: AttrValue, theirs: AttrValue) -> bool:
        wanted, got = weight_array(own), weight_array(theirs)
        return own != theirs if wanted is None or got is None else self.mismatch(wanted, got) is not None

    def _mismatch(self, wanted: Any, got: Any) -> str | None:
        if wanted.shape != got.shape:
            return f"has shape {list(got.shape)}, not {list(wanted.shape)}"
        if is_text(wanted) or is_text(got):
            return None if wanted.tolist() == got.tolist() else "holds other strings"
        if wanted.dtype == got.dtype and numpy.array_equal(wanted, got):
            return None
        wide = "complex128" if "c" in (wanted.dtype.kind, got.dtype.kind) else "float64"
        a, b = wanted.astype(wide).ravel(), got.astype(wide).ravel()
        with numpy.errstate(all="ignore"):
            gaps, is_finite = numpy.abs(a - b), numpy.isfinite(a) & numpy.isfinite(b)
            if (strange := ~is_finite & (a != b) & ~(numpy.isnan(a) & numpy.isnan(b))).any():
                first = strange.argmax()
                return f"holds {b[first]:.3g} instead of {a[first]:.3g}"
            if wanted.dtype.kind in "iub" and got.dtype.kind in "iub":
                beyond = (wanted != got).ravel()
            else:
                sizes = numpy.abs(a)
                plain = sizes[is_finite & (a.real > MASK_VALUE)]
                atol = self.atol * (plain.mean() if self.scaled and plain.any() else 1)
                beyond = is_finite & (gaps > atol + self.rtol * sizes)
                if beyond.any():  # the median is slow to find
                    beyond &= gaps > atol + self.rtol * (numpy.median(plain) if plain.size else 0)
        if not beyond.any():
            return None
        return f"differs by up to {gaps[beyond].max():.3g} in {beyond.sum():,} of {a.size:,} values"


def with_masks_alike(expected: Any, actual: Any) -> Any:
    """The actual values, but the expected ones where both stand for minus infinity. For verdicts, never for figures."""
    if isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        return list(map(with_masks_alike, expected, actual))
    if not (is_float(expected) and is_float(actual) and expected.shape == actual.shape):
        return actual
    with numpy.errstate(all="ignore"):
        places = (expected.real <= MASK_VALUE) & (actual.real <= CLIPPED_MASK_VALUE)
    # A mask is one number, give or take what was added to it. Values that are merely huge vary.
    masks = expected[places]
    is_mask = masks.size and (masks.max() < -1e30 or masks.max() <= 0.999 * masks.min())
    return numpy.where(places, expected, actual) if is_mask else actual


def is_float(value: Any) -> bool:
    return isinstance(value, numpy.ndarray) and "float" in value.dtype.name


def is_rounded(own: Tensor, theirs: Tensor) -> bool:
    """Whether a weight is another one in 16 bits. Converters lift the smallest values to about 1e-7."""
    half = HALVES.get(theirs.descriptor.dtype or "")
    if not half or (wanted := weight_array(own)) is None or (got := weight_array(theirs)) is None:
        return False
    return wanted.shape == got.shape and numpy.allclose(got.astype("float32"), wanted, 2.0 ** (1 - half.bits), 2.0**-23)


def weight_array(value: AttrValue) -> Any:
    """A weight's numbers. None for strings and for types of under 8 bits, which are never NaN or Inf."""
    if isinstance(value, Tensor) and BITS.get(value.descriptor.dtype or "", 0) >= 8:
        return value.to_numpy()
    return None


def non_finite(value: Any) -> Literal["NaN", "Inf"] | None:
    floats = (array for array in arrays_in(value) if array.dtype.kind not in "iub" and not is_text(array))
    spoilt = [array for array in floats if not numpy.isfinite(array).all()]
    if not spoilt:
        return None
    return "NaN" if any(numpy.isnan(array).any() for array in spoilt) else "Inf"


def _items(value: Any) -> list[Any] | None:
    """What a sequence, a map or an empty optional holds; None for a tensor."""
    if isinstance(value, dict):
        return [list(value), list(value.values())]
    return [] if value is None else value if isinstance(value, list) else None
