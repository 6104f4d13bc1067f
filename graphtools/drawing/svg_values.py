"""Values on nodes in SVG: the tag on a node, and the legend."""

from collections.abc import Iterator
from html import escape

from graphtools.drawing.palette import LIGHT, Swatch, ink_on
from graphtools.drawing.shading import Shading

ROW_HEIGHT = 18
STYLE = """
.valued.sliced > rect {{ stroke-width: 3.5 }}
.missing > rect {{ fill: {node}; stroke-dasharray: 4 3 }}
g.missing > text, .valued .tag text {{ fill: {faint} }}
.valued .tag rect {{ fill: {node}; stroke: {outline}; rx: 7px }}
.legend text, .valued .tag text {{ text-anchor: start; fill: {text} }}
.symbol {{ stroke: none; marker-end: none }}
""".format_map(LIGHT)


def text_width(text: str) -> int:
    return 6 * len(text)


def styles(swatch: Swatch) -> tuple[str, str]:
    """The style attributes of a box in this colour, and of a text on it."""
    return f' style="fill: {swatch.fills["light"]}"', f' style="fill: {ink_on(swatch.fills["light"])}"'


def tag(text: str, swatch: Swatch, x: int, y: int) -> str:
    """A node's value in words, from x rightwards, so that colour is not the only cue."""
    if swatch.is_quiet:
        return ""
    indent = 16 if swatch.symbol else 5
    return (
        f'<g class="tag"><rect x="{x}" y="{y - 10}" width="{text_width(text) + indent + 5}" height="14"/>'
        f'{_symbol(swatch, x + 9, y - 3, LIGHT["text"])}<text x="{x + indent}" y="{y}">{escape(text)}</text></g>'
    )


def legend(shading: Shading, x: int) -> Iterator[str]:
    """A column from x rightwards: the title, the swatches, and the look of no value."""
    yield f'<g class="legend"><text class="title" x="{x}" y="10">{escape(shading.title)}</text>'
    for row, swatch in enumerate([*shading.legend, None], 1):
        y = row * ROW_HEIGHT
        box = f'<rect x="{x}" y="{y}" width="22" height="13"'
        if swatch:
            yield f"{box}{styles(swatch)[0]}/>{_symbol(swatch, x + 11, y + 6.5, ink_on(swatch.fills['light']))}"
        else:
            yield f'<g class="missing">{box}/></g>'
        yield f'<text x="{x + 28}" y="{y + 10}">{escape(swatch.label if swatch else shading.missing)}</text>'
    yield "</g>"


def legend_size(shading: Shading) -> tuple[int, int]:
    labels = [shading.missing, *(swatch.label for swatch in shading.legend)]
    return max(8 * len(shading.title), 28 + max(map(text_width, labels))), (len(labels) + 1) * ROW_HEIGHT


def _symbol(swatch: Swatch, x: float, y: float, colour: str) -> str:
    place = f'transform="translate({x} {y})" style="fill: {colour}"'
    return swatch.symbol and f'<path class="symbol" d="{swatch.symbol}" {place}/>'
