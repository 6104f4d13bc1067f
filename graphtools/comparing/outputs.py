"""Judge one output of a twin: what it costs, and whether there is plain evidence that it is broken."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy

from graphtools.comparing.figures import IDENTICAL_DB, Gap
from graphtools.comparing.precision import Precision
from graphtools.comparing.tolerance import Tolerance, is_float, non_finite, with_masks_alike
from graphtools.runtime.values import arrays_in, is_text

ENOUGH_VALUES = 32
"""Fewer tell too little about noise."""
_GIVE_QUANTITIES = ("Cast", "Clip", "QuantizeLinear")
"""Integers from these are amounts, such as samples of sound, and not labels."""
_SCORES = re.compile(r"logit|prob|score|class|softmax|gemm", re.IGNORECASE)


@dataclass(frozen=True)
class OutputFigures:
    """One output over all samples. The figures are as measured. The verdicts below them forgive a clipped mask."""

    name: str
    precision: Precision
    """The narrowest that reaches it."""
    gap: Gap
    worst_slice_db: float | None = None
    """Of the slices of at least 32 values, along any axis."""
    top1: float | None = None
    """For scores or labels: the share of the winners that stay the same."""
    relative: float = 0.0
    """The error that verdicts go by."""
    mismatch: str | None = None
    """How it is beyond the tolerance."""
    damage: str | None = None
    """Plain evidence that it is broken, whatever its precision."""
    doubt: str | None = None
    """Why it cannot be judged."""
    is_blank: bool = False
    """Whether that is the model's doing, and no twin's."""
    is_labels: bool = False
    """Whether it holds indexes, flags or strings, whose differences have no size."""
    sample: int = 0
    """The one that shows the damage or the mismatch."""

    @property
    def has_mask(self) -> bool:
        return self.relative < self.gap.relative

    @property
    def db(self) -> float:
        """The SQNR that verdicts go by."""
        return -20 * math.log10(self.relative) if self.relative and not (self.is_labels and self.top1) else math.inf

    def __str__(self) -> str:
        if self.is_labels and self.top1 is not None and not self.damage:
            return f"{self.name!r} keeps {self.top1:.1%} of its values"
        if self.damage or self.gap.sqnr_db is None or not self.gap.relative:
            return f"{self.name!r} {self.damage or self.gap}"
        worst = "" if self.worst_slice_db is None else f", its worst slice {self.worst_slice_db:z.1f} dB"
        kept = "" if self.top1 is None else f", and {self.top1:.0%} of its top-1 are kept"
        return f"{self.name!r} has {self.gap.sqnr_db:z.1f} dB{worst}{kept}"

    def to_json(self) -> dict[str, Any]:
        figures = {"worst_slice_db": self.worst_slice_db, "top1_kept": self.top1, "precision": self.precision.name}
        return {"name": self.name, **self.gap.to_json(), **figures, "damage": self.damage, "doubt": self.doubt}


def judge_output(
    name: str,
    expected: Sequence[Any],
    actual: Sequence[Any],
    precision: Precision,
    tolerance: Tolerance,
    *,
    maker: str = "",
    kept: Sequence[Any] = (),
) -> OutputFigures:
    """`maker` is the type of its node. `kept` has, for each made-up sample, which positions are not padding."""
    gap = Gap.between(list(expected), list(actual))
    if blank := _blankness(expected):
        return OutputFigures(name, precision, gap, relative=gap.relative, damage=gap.misfit, doubt=blank, is_blank=True)
    if not gap.relative:
        return OutputFigures(name, precision, gap, IDENTICAL_DB)
    forgiven = with_masks_alike(list(expected), list(actual)) if precision.is_half else list(actual)
    pairs = list(zip(expected, forgiven, strict=True))
    sample, mismatch = next(
        ((n, text) for n, pair in enumerate(pairs) if (text := tolerance.mismatch(*pair))), (0, None)
    )
    real = [_without_padding(pair, kept[n] if kept else None) for n, pair in enumerate(pairs)]
    labels = [_as_labels(*pair) for pair in pairs]
    is_labels = maker not in _GIVE_QUANTITIES and all(_are_numbers(a, b) and not is_float(a) for a, b in labels)
    damage, doubt, shown = _evidence(real, precision, is_labels) if mismatch else (None, None, None)
    arrays = [(a, b) for a, b in zip(expected, actual, strict=True) if _are_numbers(a, b)]
    return OutputFigures(
        name,
        precision,
        gap,
        min(_slice_dbs(arrays), default=None) if not gap.misfit and not is_labels else None,
        _kept(labels) if is_labels else _top1(arrays) if _SCORES.search(f"{name} {maker}") else None,
        Gap.between(list(expected), forgiven).relative if precision.is_half else gap.relative,
        mismatch,
        damage,
        doubt,
        is_labels=is_labels,
        sample=sample if shown is None else shown,
    )


def _blankness(expected: Sequence[Any]) -> str | None:
    arrays = [array for array in arrays_in(list(expected)) if array.size]
    if not arrays:
        return "the model itself gives no values for it"
    return (
        "the model itself gives only NaN for it" if all(is_float(a) and numpy.isnan(a).all() for a in arrays) else None
    )


def _are_numbers(a: Any, b: Any) -> bool:
    is_plain = all(isinstance(each, numpy.ndarray) and not is_text(each) and each.dtype.kind != "c" for each in (a, b))
    return is_plain and a.shape == b.shape and bool(a.size)


def _without_padding(pair: tuple[Any, Any], kept: Any) -> tuple[Any, Any]:
    fits = kept is not None and _are_numbers(*pair) and pair[0].shape[: kept.ndim] == kept.shape
    return (pair[0][kept], pair[1][kept]) if fits else pair


def _evidence(
    pairs: list[tuple[Any, Any]], precision: Precision, is_labels: bool
) -> tuple[str | None, str | None, int | None]:
    """The damage, or else the doubt, and the sample that shows it."""
    pairs = [_as_labels(*pair) for pair in pairs]
    gaps = [Gap.between(*pair) for pair in pairs]
    for number, ((expected, actual), gap) in enumerate(zip(pairs, gaps, strict=True)):
        if gap.misfit and (kind := non_finite(actual)) and kind != non_finite(expected):
            return f"holds {kind}", None, number
        if gap.misfit:
            is_length = getattr(expected, "ndim", None) == getattr(actual, "ndim", None) and not non_finite(expected)
            doubt = f"it {gap.misfit}, which rounding can cause where a size or a choice follows from the data"
            return (None, doubt, number) if is_length and precision.is_narrow else (gap.misfit, None, number)
    total, worst = sum(gaps, Gap()), max(range(len(gaps)), key=lambda number: gaps[number].relative)
    if is_labels:  # near ties are enough to reshuffle a ranking
        is_unclear = precision.is_narrow and _kept(pairs) < 0.5
        return None, "most of its values are others, as near ties can make them" if is_unclear else None, worst
    if total.relative >= 1:
        text = "has an error as large as itself" + ("" if total.sqnr_db is None else f" ({total.sqnr_db:z.1f} dB)")
        is_plain = total.count >= ENOUGH_VALUES or not precision.is_narrow
        return (text, None, worst) if is_plain else (None, f"it {text}, but too few values to rule out rounding", worst)
    floats = [pair for pair in pairs if _are_numbers(*pair) and is_float(pair[0])]
    return (lost, None, worst) if (lost := _lost_slices(floats, precision)) else (None, None, None)


def _as_labels(expected: Any, actual: Any) -> tuple[Any, Any]:
    """Strings of one shape as integers that are equal where they are. Anything else as it is."""
    is_pair = all(isinstance(each, numpy.ndarray) and is_text(each) for each in (expected, actual))
    if is_pair and expected.shape == actual.shape:
        return numpy.ones(expected.shape, int), numpy.asarray(expected == actual).astype(int)
    return expected, actual


def _slices(pairs: Sequence[tuple[Any, Any]]) -> Iterator[tuple[int, Any, Any]]:
    """For each axis, both sides with a row for each slice. Slices too small in one sample are pooled over all."""
    small: defaultdict[tuple[int, int], list[tuple[Any, Any]]] = defaultdict(list)
    for pair in pairs:
        for axis, size in enumerate(pair[0].shape):
            a, b = (numpy.moveaxis(each, axis, 0).reshape(size, -1).astype("float64") for each in pair)
            if a.shape[1] >= ENOUGH_VALUES:
                yield axis, a, b
            else:
                small[axis, size].append((a, b))
    for (axis, _), parts in small.items():
        if sum(a.shape[1] for a, _ in parts) >= ENOUGH_VALUES:
            yield axis, numpy.hstack([a for a, _ in parts]), numpy.hstack([b for _, b in parts])


def _lost_slices(pairs: Sequence[tuple[Any, Any]], precision: Precision) -> str | None:
    """Slices that vary in the model and are constant in the twin.

    One that hardly stirs, like the score of a class that is not there, has nothing to lose.
    """
    for axis, a, b in _slices(pairs):
        if (is_constant := b.max(1) == b.min(1)).any():
            with numpy.errstate(all="ignore"):
                stirs = numpy.ptp(a, 1) > precision.plain_rounding * numpy.maximum(1, numpy.abs(a).max(1))
            if lost := int((is_constant & stirs & ((a != b).mean(1) > 0.5)).sum()):
                some = f"has lost {lost:,} of its {len(a):,} slices along axis {axis}, which are constant"
                return some if len(a) > 1 else "is constant"
    return None


def _slice_dbs(pairs: Sequence[tuple[Any, Any]]) -> Iterator[float]:
    for _, a, b in _slices(pairs):
        with numpy.errstate(all="ignore"):
            if not numpy.isfinite(a.sum()):  # the twin's are in the same places
                a, b = (numpy.nan_to_num(each, nan=0, posinf=0, neginf=0) for each in (a, b))
            ratios = numpy.einsum("ij,ij->i", a, a) / numpy.einsum("ij,ij->i", gaps := a - b, gaps)
        if (ratios := ratios[numpy.isfinite(ratios) & (ratios > 0)]).size:
            yield 10 * math.log10(ratios.min())


def _kept(pairs: Sequence[tuple[Any, Any]]) -> float:
    return float(numpy.concatenate([numpy.ravel(a == b) for a, b in pairs]).mean())


def _top1(pairs: Sequence[tuple[Any, Any]]) -> float | None:
    winners = [(a.argmax(-1), b.argmax(-1)) for a, b in pairs if is_float(a) and a.ndim and a.shape[-1] > 1]
    return _kept(winners) if winners else None
