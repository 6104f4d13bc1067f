"""Colourings from what `compare` and `profile` found."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, NamedTuple

from graphtools.drawing import NodeValues

if TYPE_CHECKING:
    from graphtools.comparing.figures import Gap
    from graphtools.comparing.report import TensorFigures, ValueReport
    from graphtools.timing import TimeReport


def node_times(report: TimeReport, subgraph: str | None) -> NodeValues:
    """Fused nodes have their time on the last."""
    return NodeValues("Time in a run", report.times_us(subgraph), "µs", combine="sum", missing="fused, or not timed")


def _sqnr(gap: Gap | None) -> float | None:
    if gap is None or not (gap.count or gap.misfit):
        return None
    return math.inf if not gap.relative else -math.inf if gap.sqnr_db is None else gap.sqnr_db


def _cosine(tensor: TensorFigures) -> float | None:
    gap = tensor.gap
    return None if gap is None else math.nan if gap.cosine is None and gap.relative else gap.cosine


def _difference(tensor: TensorFigures) -> float | None:
    gap = tensor.gap
    return None if gap is None else math.inf if gap.max_abs_diff is None and gap.relative else gap.max_abs_diff


def _magnitude(tensor: TensorFigures) -> float | None:
    own = tensor.range
    if own.nans or own.infs:
        return math.nan if own.nans else math.inf
    return max(-own.min, own.max) if own.is_float and own.min is not None and own.max is not None else None


class Figure(NamedTuple):
    """One number of a tensor. Values that cannot be subtracted get the worst there is, never none."""

    of: Callable[[TensorFigures], float | None]
    unit: str
    worst: Literal["min", "max"]
    missing: str = "not ranked"


FIGURES = {
    "Local SQNR": Figure(lambda tensor: _sqnr(tensor.local), "dB", "min"),
    "SQNR": Figure(lambda tensor: _sqnr(tensor.gap), "dB", "min"),
    "Cosine": Figure(_cosine, "", "min"),
    "Largest difference": Figure(_difference, "", "max"),
    "Largest magnitude": Figure(_magnitude, "", "max", "no floats"),
}


def figures_of(report: ValueReport) -> list[str]:
    """Those that the report has, the most telling first."""
    return list(FIGURES)[0 if any(each.local for each in report.tensors) else 1 if report.has_other_side else -1 :]


def ranked_tensors(report: ValueReport, figure: str) -> list[tuple[float, TensorFigures]]:
    """The tensors that have the figure, worst first, and in running order among equals.

    A clipped mask, or a difference that nothing after it feels, is left out.
    """
    own = FIGURES[figure]
    pairs = [(number, each) for each in report.tensors if each.is_ranked and (number := own.of(each)) is not None]
    return sorted(pairs, key=lambda pair: badness(pair[0], own.worst), reverse=True)


def badness(number: float, combine: str) -> tuple[bool, float]:
    """Sorts what gets the strongest colour last, and NaN after that."""
    return (True, 0) if math.isnan(number) else (False, -number if combine == "min" else number)


def node_errors(report: ValueReport, figure: str) -> NodeValues:
    """A node with several outputs has the worst of them."""
    own, worst = FIGURES[figure], {each.node: number for number, each in reversed(ranked_tensors(report, figure))}
    flawless = "equal" if own.unit == "dB" else ""
    return NodeValues(figure, worst, own.unit, combine=own.worst, missing=own.missing, flawless=flawless)
