import math
import random
from itertools import pairwise
from xml.etree import ElementTree

import pytest

from graphtools import Graph, GraphToolsError, Node
from graphtools.drawing import NodeValues, View, make_diagram, palette, to_svg
from graphtools.drawing.shading import NO_VALUE, items_by_position, shade
from graphtools.ui.colouring.ranking import peaks
from tests.drawing.test_pictures import AWKWARD, NAMES, texts


def shaded(by_node, collapsed="", unit="", **options):
    """The shading of a graph of these nodes, and each item's text and swatch."""
    graph = Graph("g", tuple(Node(name, "Op") for name in by_node))
    item_of = items_by_position(graph, make_diagram(graph, View(frozenset() if collapsed else None)))
    shading = shade(graph, NodeValues("T", by_node, unit, **options), item_of)
    readings = [None if n == NO_VALUE else shading.readings[n] for n in shading.reading_of]
    return shading, [each and (each.text, shading.legend[each.swatch].label) for each in readings]


def named(numbers):
    return {f"n{place}": number for place, number in enumerate(numbers)}


def parsed(text):
    return float(text.lstrip("<≥ ").replace(",", "").replace("−", "-"))


SPREADS = {
    "even": lambda r: r.uniform(-5, 20),
    "decades": lambda r: 10 ** r.uniform(-9, 6),
    "mostly zero": lambda r: r.choice([0, 0, 0, r.lognormvariate(0, 4)]),
    "both signs": lambda r: r.choice([-1, 1]) * r.lognormvariate(0, 4),
    "cosines": lambda r: 1 - 10 ** r.uniform(-7, -4),
    "whole": lambda r: r.randrange(12),
    "vast": lambda r: r.choice([-1, 1]) * 10 ** r.uniform(-320, 308),
}


@pytest.mark.parametrize("spread", SPREADS)
@pytest.mark.parametrize("seed", range(3))
def test_every_number_lies_in_the_step_that_its_colour_names(spread, seed):
    source = random.Random(seed)
    numbers = [SPREADS[spread](source) for _ in range(300)]
    shading, shown = shaded(named(numbers))
    labels = [swatch.label for swatch in shading.legend]
    bounds = [-math.inf, *map(parsed, labels[1:]), math.inf]
    steps = dict(zip(labels, pairwise(bounds), strict=True))
    for number, (text, label) in zip(numbers, shown, strict=True):
        assert parsed(text) == pytest.approx(number, rel=0.006, abs=1e-322)
        assert steps[label][0] <= parsed(text) < steps[label][1]
    assert len({label for _, label in shown}) >= 4


@pytest.mark.parametrize(("low", "high", "outlier"), [(1, 2, 1e9), (0.99990, 0.99999, 0.2), (-1, 1, -1e6)])
def test_an_outlier_has_its_own_colour_and_leaves_the_rest_several(low, high, outlier):
    source = random.Random(0)
    _, (first, *rest) = shaded(named([outlier, *(source.uniform(low, high) for _ in range(200))]))
    assert first[1] not in {label for _, label in rest}
    assert len({label for _, label in rest}) > 1


def test_infinities_and_nan_are_named_and_zero_is_a_value():
    _, shown = shaded(named([0, 1500, math.inf, -math.inf, math.nan, None]), unit="B")
    assert shown == [("0 B", "0 B"), ("1.5 kB", "1.5 kB"), ("∞ B", "∞"), ("−∞ B", "−∞"), ("NaN", "NaN"), None]


@pytest.mark.parametrize("numbers", [[], [None], [math.nan], [3], [3, 3], [1, 1 + 1e-15], [-1.797e308, 1.797e308]])
@pytest.mark.parametrize("combine", ["max", "sum"])
def test_few_numbers(numbers, combine):
    _, shown = shaded(named(numbers), combine=combine)
    assert [each is None for each in shown] == [number is None for number in numbers]


@pytest.mark.parametrize(("combine", "text"), [("max", "5"), ("min", "-2"), ("sum", "3")])
def test_a_collapsed_scope_combines_its_numbers(combine, text):
    by_node = {"a/x": 5, "a/y": -2, "a/z": None, "b/x": 1, "b/y": math.nan, "c/x": None}
    _, shown = shaded(by_node, "abc", combine=combine)
    assert [each and each[0] for each in shown] == [text.replace("-", "−"), "NaN", None]


def test_with_min_the_low_numbers_are_strong_and_on_top():
    shading, _ = shaded(named([3, 40, math.inf]), combine="min")
    assert [shading.legend[n].label for n in shading.stacking] == ["∞", "40", "3"]
    assert shading.legend[0].fills["light"] == palette.RAMP[-1]


def test_a_collapsed_scope_counts_its_categories():
    by_node = {"a/x": "new", "a/y": "old", "a/z": "old", "b": "new"}
    shading, shown = shaded(by_node, "a", categories=["gone", "new"])
    assert [swatch.label for swatch in shading.legend] == ["gone", "new", "old"]
    assert shown == [("2 old, 1 new", "old"), ("new", "new")]
    assert shading.readings[shading.reading_of[0]].shares == [(1, 1), (2, 2)]


def test_categories_past_the_colours_share_one_and_keep_their_names():
    shading, shown = shaded(named("abcdefghijj"))
    assert shown[-1] == ("j", "j")
    assert shown[8] == ("i", "3 more")
    assert len({swatch.symbol for swatch in shading.legend}) == len(shading.legend) == 8


def test_numbers_and_categories_do_not_mix():
    with pytest.raises(GraphToolsError, match="'T' mix"):
        shaded(named([1, "a"]))


def test_the_ramp_is_ordered_by_lightness_alone():
    greys = [sum(w * c for w, c in zip((0.3, 0.59, 0.11), bytes.fromhex(f[1:]), strict=True)) for f in palette.RAMP]
    assert all(lighter - darker > 20 for lighter, darker in pairwise(greys))


def test_svg_paints_each_node_as_its_legend_does_and_keeps_names_as_text():
    values = NodeValues("<i>&", {NAMES[0]: "<b>", NAMES[1]: "x\0", "absent": "<b>"}, missing="same")
    svg = to_svg(AWKWARD, b"\1\0\0\0\0\0", values)
    assert texts(svg) >= {"<i>&", "<b>", "x�", "same"}
    *nodes, legend = ElementTree.fromstring(svg).findall("{*}g")
    fills = [rect.get("style") for rect in legend.findall("{*}rect")]
    assert [node.find("{*}rect").get("style") for node in nodes] == [*fills, None, None, None, None]
    assert [node.get("class") for node in nodes[:3]] == [
        "sliced valued",
        "remaining valued",
        "remaining valued missing",
    ]


def test_equal_nodes_are_called_so_and_get_no_tag_and_no_point():
    graph = Graph("g", tuple(Node(name, "Relu") for name in "abc"))
    values = NodeValues("SQNR", {"a": math.inf, "b": 20, "c": -math.inf}, "dB", combine="min", flawless="equal")
    picture = to_svg(graph, values=values)
    assert ("a: equal" in picture, picture.count('class="tag"')) == (True, 2)
    assert peaks(graph, values, 10) == [(2, "b", 20), (3, "c", -math.inf)]
