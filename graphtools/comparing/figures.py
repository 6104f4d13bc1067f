"""How far one tensor is from another. The figures add up over several samples."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy

from graphtools.runtime.ranges import real_numbers
from graphtools.runtime.values import arrays_in, is_text

IDENTICAL_DB = 300.0
"""The SQNR of equal values, which JSON could not hold as infinity. No other is as high."""
_CHUNK = 2**16
"""So many values stay in the processor's cache through the several passes over them."""
_LOWEST = -1e38
_LEAST_SQUARE = 1e-25
"""Below this, float32 may have lost squares to underflow."""


@dataclass(frozen=True)
class Gap:
    """How far values are from those expected. A figure is None where it has no meaning.

    >>> gap = Gap.between(numpy.array([3.0, 4.0]), numpy.array([3.0, 4.5]))
    >>> gap.max_abs_diff, gap.relative, gap.sqnr_db
    (0.5, 0.1, 20.0)
    """

    count: int = 0
    signal: float = 0.0
    """Sums: of the expected values' squares, the actual ones', their products, and the differences' squares."""
    theirs: float = 0.0
    product: float = 0.0
    noise: float = 0.0
    largest: float = 0.0
    misfit: str | None = None
    """Why the two cannot be subtracted: another shape, other strings, or a NaN or an Inf on one side."""

    @classmethod
    def between(cls, expected: Any, actual: Any) -> Gap:
        wanted, got = arrays_in(expected), arrays_in(actual)
        if len(wanted) != len(got):
            return cls(misfit="has another number of items")
        return sum((cls._of_arrays(*pair) for pair in zip(wanted, got, strict=True)), cls())

    @classmethod
    def _of_arrays(cls, wanted: Any, got: Any) -> Gap:
        if wanted.shape != got.shape:
            return cls(misfit=f"has shape {list(got.shape)}, not {list(wanted.shape)}")
        if is_text(wanted) or is_text(got):
            return cls(misfit=None if wanted.tolist() == got.tolist() else "holds other strings")
        if (wanted.dtype.kind == "c") != (got.dtype.kind == "c"):
            return cls(misfit="is complex on one side only")
        a, b, total = wanted.ravel(), got.ravel(), cls()
        is_single = all(each.dtype.name in ("float32", "float16") for each in (a, b))
        with numpy.errstate(all="ignore"):
            for start in range(0, a.size, _CHUNK):
                x, y = a[start : start + _CHUNK], b[start : start + _CHUNK]
                total += (cls._in_single(x, y) if is_single else None) or cls._in_double(x, y)
        return total

    @classmethod
    def _in_single(cls, a: Any, b: Any) -> Gap | None:
        """Several times quicker than in doubles. None if the squares leave float32's range."""
        a, b = a.astype("float32", copy=False), b.astype("float32", copy=False)
        gaps = a - b
        signal, largest = float(a @ a), float(max(gaps.max(), -gaps.min()))
        sums = (float(b @ b), float(a @ b), float(gaps @ gaps)) if largest else (signal, signal, 0.0)
        is_safe = math.isfinite(signal + sum(sums)) and min(signal, sums[2] if largest else 1) > _LEAST_SQUARE
        return cls(a.size, signal, *sums, largest) if is_safe else None

    @classmethod
    def _in_double(cls, wanted: Any, got: Any) -> Gap:
        a, b = real_numbers(wanted), real_numbers(got)
        # The lowest float stands for minus infinity. Where both have it, it would drown every error beside it.
        if not (is_finite := numpy.isfinite(a) & numpy.isfinite(b) & ~((a == b) & (a < _LOWEST))).all():
            if not numpy.array_equal(a[~is_finite], b[~is_finite], equal_nan=True):
                return cls(misfit="has its NaN or Inf in other places")
            a, b = a[is_finite], b[is_finite]
        gaps = a - b
        if wanted.dtype.kind in "iu" and got.dtype.kind in "iu":  # large integers can round to the same double
            gaps[(gaps == 0) & (wanted != got)] = 1
        signal, theirs, product, noise = (
            float(numpy.einsum("i,i", x, y)) for x, y in ((a, a), (b, b), (a, b), (gaps, gaps))
        )
        return cls(a.size, signal, theirs, product, noise, float(numpy.abs(gaps).max(initial=0)))

    @classmethod
    def none(cls) -> Gap:
        """That of values which are known to be equal."""
        return cls(1, 1.0, 1.0, 1.0)

    def __add__(self, other: Gap) -> Gap:
        return Gap(
            self.count + other.count,
            self.signal + other.signal,
            self.theirs + other.theirs,
            self.product + other.product,
            self.noise + other.noise,
            max(self.largest, other.largest),
            self.misfit or other.misfit,
        )

    @property
    def _has_figures(self) -> bool:
        return bool(self.count) and not self.misfit and math.isfinite(self.signal + self.theirs + self.noise)

    @property
    def max_abs_diff(self) -> float | None:
        return self.largest if self._has_figures else None

    @property
    def cosine(self) -> float | None:
        if self._has_figures and not self.noise:
            return 1.0
        lengths = math.sqrt(self.signal) * math.sqrt(self.theirs)
        return max(-1.0, min(1.0, self.product / lengths)) if self._has_figures and lengths else None

    @property
    def relative(self) -> float:
        """The length of the difference over that of the expected values. Infinite for a misfit."""
        if self.misfit or not math.isfinite(self.noise) or (self.noise and not self.signal):
            return math.inf
        return math.sqrt(self.noise / self.signal) if self.noise else 0.0

    @property
    def sqnr_db(self) -> float | None:
        if not self._has_figures or math.isinf(self.relative):
            return None
        return min(IDENTICAL_DB - 1, -20 * math.log10(self.relative)) if self.relative else IDENTICAL_DB

    def to_json(self) -> dict[str, float | None]:
        return {"cosine": self.cosine, "sqnr_db": self.sqnr_db, "max_abs_diff": self.max_abs_diff}

    def __str__(self) -> str:
        if self.misfit or not self.noise:
            return self.misfit or "is equal"
        ratio = "" if self.sqnr_db is None else f", SQNR {self.sqnr_db:z.1f} dB"
        return f"differs by up to {self.largest:.3g}{ratio}"
