"""Turn values on nodes into a legend, and into a colour and a text for each item. Pictures only paint the result."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

from graphtools.drawing import palette
from graphtools.drawing.diagram import HIDDEN, Diagram, elide
from graphtools.drawing.palette import Swatch
from graphtools.drawing.scale import digits_needed, number_text, rounded, thresholds
from graphtools.drawing.values import NodeValues
from graphtools.errors import GraphToolsError
from graphtools.model import Graph

NO_VALUE = -1

_MOST_LABEL, _MOST_NAMED = 60, 4
_COMBINE = {"max": (numpy.maximum, -math.inf), "min": (numpy.minimum, math.inf), "sum": (numpy.add, 0.0)}
_OF_SCOPE = {"max": "max ", "min": "min ", "sum": "total "}

Indices = NDArray[numpy.intp]


class Reading(NamedTuple):
    """What an item shows: a text, and a swatch by its place in the legend."""

    text: str
    swatch: int
    shares: Sequence[tuple[int, int]] = ()
    """In a collapsed name scope of several categories, each swatch with its count of nodes."""


class Shading(NamedTuple):
    title: str
    missing: str
    legend: list[Swatch]
    stacking: list[int]
    """The swatches from bottom to top, for where items share a pixel: what is rare or extreme must not be covered."""
    readings: list[Reading]
    reading_of: list[int]
    """For each item, its place in `readings`, or NO_VALUE."""
    scope_prefix: str = ""
    """Goes before the text of a collapsed name scope, to say how its number came about."""


def items_by_position(graph: Graph, diagram: Diagram) -> Indices:
    """The item that shows each node, or HIDDEN."""
    item_of = numpy.full(len(graph.nodes), HIDDEN, numpy.intp)
    item_of[list(diagram.item_of)] = list(diagram.item_of.values())
    return item_of


def shade(graph: Graph, values: NodeValues, item_of: Indices) -> Shading:
    """The legend and the readings of a picture whose items are as `items_by_position` gives them."""
    given = [value for value in values.by_node.values() if value is not None]
    kinds = {issubclass(kind, str) for kind in set(map(type, given))} | ({True} if values.categories else set())
    if len(kinds) > 1:
        raise GraphToolsError(f"The values of {values.title!r} mix numbers and categories. Give one or the other.")
    found = numpy.fromiter(map(values.by_node.get, [node.name for node in graph.nodes]), object, len(graph.nodes))
    is_shown = (item_of != HIDDEN) & numpy.not_equal(found, numpy.array(None))
    reading_of = numpy.full(item_of.max(initial=HIDDEN) + 1, NO_VALUE, numpy.intp)
    by_kind = _by_category if True in kinds else _by_number
    legend, stacking, readings = by_kind(values, given, found[is_shown], item_of[is_shown], reading_of)
    title = elide(values.title + (f" ({values.unit})" if values.unit not in ("", "B") else ""), _MOST_LABEL)
    prefix = "" if True in kinds else _OF_SCOPE[values.combine]
    return Shading(title, elide(values.missing, _MOST_LABEL), legend, stacking, readings, reading_of.tolist(), prefix)


_Parts = tuple[list[Swatch], list[int], list[Reading]]


def _by_category(values: NodeValues, given: list[Any], shown: NDArray[Any], items: Indices, into: Indices) -> _Parts:
    counts = Counter(given)
    names = list(dict.fromkeys([*values.categories, *sorted(counts, key=lambda name: (-counts[name], name))]))
    texts = [elide(name, _MOST_LABEL) for name in names]
    legend = [swatch._replace(label=text) for swatch, text in zip(palette.CATEGORIES, texts, strict=False)]
    other = len(legend)
    if len(names) > other:
        legend.append(palette.OTHER._replace(label=f"{len(names) - other:,} more"))
    readings = [Reading(text, min(number, other)) for number, text in enumerate(texts)]
    number_of = {name: number for number, name in enumerate(names)}
    numbers = numpy.fromiter(map(number_of.__getitem__, shown), numpy.intp, len(shown))
    into[items] = numbers
    is_shared = numpy.bincount(items)[items] > 1
    members: Mapping[int, Counter[int]] = defaultdict(Counter)
    for item, number in zip(items[is_shared].tolist(), numbers[is_shared].tolist(), strict=True):
        members[item][number] += 1
    for item, own in members.items():
        shares: Counter[int] = Counter()
        for number, count in own.items():
            shares[min(number, other)] += count
        text = ", ".join(f"{count:,} {texts[number]}" for number, count in own.most_common(_MOST_NAMED))
        text += ", …" if len(own) > _MOST_NAMED else ""
        into[item] = len(readings)
        readings.append(Reading(text, shares.most_common(1)[0][0], sorted(shares.items()) if len(shares) > 1 else ()))
    return legend, sorted(range(len(legend)), key=lambda n: (n < other, -counts[names[n]])), readings


def _by_number(values: NodeValues, given: list[Any], shown: NDArray[Any], items: Indices, into: Indices) -> _Parts:
    combine, neutral = _COMBINE[values.combine]
    by_item, valued = numpy.full(len(into), neutral), numpy.flatnonzero(numpy.bincount(items))
    with numpy.errstate(all="ignore"):
        combine.at(by_item, items, shown.astype(float))
    # The totals of shut blocks would all lie beyond a scale that was made for single nodes.
    is_summed = values.combine == "sum" and len(valued) < len(items)
    numbers = numpy.unique(by_item[valued] if is_summed else numpy.array(given, float))
    digits = digits_needed(numbers[numpy.isfinite(numbers)])
    finite = rounded(numbers[numpy.isfinite(numbers)], digits)
    starts = thresholds(finite, len(palette.RAMP), digits)

    distinct, into[valued] = numpy.unique(rounded(by_item[valued], digits), return_inverse=True)

    def text(number: float) -> str:
        if values.flawless and number == values.weakest:
            return values.flawless
        return elide(number_text(number, values.unit, digits), _MOST_LABEL)

    # A total falls between the nodes' own numbers, so its steps are always ranges.
    is_exact = len(numpy.unique(finite)) <= len(palette.RAMP) and values.combine != "sum"
    bounds = [number_text(n, "B" if values.unit == "B" else "", digits) for n in (*finite[:1], *starts)]
    labels = bounds if is_exact else [f"≥ {bound}" for bound in bounds]
    if not is_exact and len(starts):
        labels[0] = f"< {bounds[1]}"
    legend = palette.ramp(labels, is_reversed=values.combine == "min")
    stacking = sorted(range(len(legend)), reverse=values.combine == "min")
    swatch_of = starts.searchsorted(distinct, "right")
    # The infinity at the weak end, such as the SQNR of an exact match, must not cover what is wrong.
    weak = numpy.isposinf if values.combine == "min" else numpy.isneginf
    for is_special, swatch in (
        (numpy.isneginf, palette.BELOW_ALL),
        (numpy.isposinf, palette.ABOVE_ALL),
        (numpy.isnan, palette.NOT_A_NUMBER),
    ):
        if is_special(numbers).any() or is_special(distinct).any():
            swatch_of[is_special(distinct)] = len(legend)
            stacking.insert(0 if is_special is weak else len(stacking), len(legend))
            if is_special is weak:
                quiet = Swatch(values.flawless, palette.OTHER.fills, is_quiet=True)
                swatch = quiet if values.flawless else swatch._replace(fills=quiet.fills)
            legend.append(swatch)
    return legend, stacking, list(map(Reading, map(text, distinct.tolist()), swatch_of.tolist()))
