"""A graph as SVG, laid out as on the canvas, so that any size can be drawn."""

from collections.abc import Iterator
from html import escape
from pathlib import Path

from graphtools.drawing import svg_values
from graphtools.drawing.diagram import CONTROL, HIDDEN, Diagram, elide, make_diagram
from graphtools.drawing.layout import Layout, lay_out
from graphtools.drawing.palette import LIGHT
from graphtools.drawing.shading import NO_VALUE, Shading, items_by_position, shade
from graphtools.drawing.values import NodeValues
from graphtools.model import Graph
from graphtools.model.arguments import checks_graphs

_MARGIN, _MOST_TAG = 30, 24
_LETTER, _LINE, _FEWEST_LETTERS = 6, 10, 6
_STYLE = """
text {{ font: 10px Helvetica, Arial, sans-serif; fill: {faint}; text-anchor: middle }}
rect {{ fill: {node}; stroke: {outline} }}
path {{ fill: none; stroke: {edge}; marker-end: url(#arrow) }}
marker path {{ fill: {edge}; stroke: none; marker-end: none }}
.title {{ font-size: 13px; font-weight: bold; fill: {text} }}
.shape {{ text-anchor: start }}
.sliced rect {{ fill: {sliced}; stroke: {sliced}; rx: 7px }}
.sliced text {{ fill: {slicedText} }}
.control {{ stroke-dasharray: 5 4 }}
.crossing {{ stroke: {crossing}; stroke-width: 2.5 }}
""".format_map(LIGHT)


@checks_graphs
def to_svg(graph: Graph, chosen: bytes | None = None, values: NodeValues | None = None) -> str:
    """The top level of a graph. `chosen` flags the sliced nodes, as `Slice.chosen` does, and `values` colours them.

    >>> from graphtools import load_sample
    >>> to_svg(load_sample("residual_network")).startswith("<svg")
    True
    """
    return _draw(graph, chosen, values)[0]


def write_svg(graph: Graph, path: Path) -> tuple[str, ...]:
    """Returns the warnings of the layout, which the picture also carries."""
    text, warnings = _draw(graph, None, None)
    path.write_text(text, encoding="utf-8")
    return warnings


def _draw(graph: Graph, chosen: bytes | None, values: NodeValues | None) -> tuple[str, tuple[str, ...]]:
    chosen = chosen or bytes(len(graph.nodes))
    diagram = make_diagram(graph)
    layout = lay_out(diagram)
    width, height = layout.width + 4 * _MARGIN, layout.height + 2 * _MARGIN
    width = max([width, *(svg_values.text_width(warning) + 2 * _MARGIN for warning in layout.warnings)])
    labelled = _label_places(diagram, layout)
    width = max([width, *(x + _LETTER * len(label) + _MARGIN for _, x, label in labelled)])
    shading = shade(graph, values, items_by_position(graph, diagram)) if values else None
    legend: list[str] = []
    if shading:
        legend_width, legend_height = svg_values.legend_size(shading)
        legend += svg_values.legend(shading, width)
        width, height = width + legend_width + 2 * _MARGIN, max(height, legend_height + 2 * _MARGIN)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' viewBox="{-_MARGIN} {-_MARGIN} {width} {height}" style="background: {LIGHT["paper"]}">',
        f"<style>{_STYLE}{svg_values.STYLE if shading else ''}</style>",
        '<marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="8" markerHeight="8" orient="auto"'
        ' markerUnits="userSpaceOnUse"><path d="M0 0L8 4L0 8z"/></marker>',
        *_wires(diagram, layout, chosen),
        *_labels(labelled),
        *_boxes(graph, diagram, layout, chosen, shading),
        *legend,
        *(f'<text class="shape" y="-16">{escape(elide(warning, 1000))}</text>' for warning in layout.warnings),
        "</svg>\n",
    ]
    return "\n".join(lines), layout.warnings


def _wires(diagram: Diagram, layout: Layout, chosen: bytes) -> Iterator[str]:
    for source, target, _, port, _ in diagram.wires:
        if layout.hosts.get(source) == target:
            continue
        is_crossing = source != HIDDEN and chosen[source] != chosen[target]
        style = " ".join(["control"] * (port == CONTROL) + ["crossing"] * is_crossing)
        if route := layout.routes.get((source, target)):
            yield f'<path class="{style}" d="M{route[0]} {route[1]}C{" ".join(map(str, route[2:]))}"/>'
        else:
            box, origin = layout.boxes[target], "outside" if source == HIDDEN else diagram.items[source].subtitle
            tip = f"<title>from {escape(origin)}</title>"
            yield f'<path class="{style}" d="M{box.x + 12} {box.y - 14}v14">{tip}</path>'


def _label_places(diagram: Diagram, layout: Layout) -> list[tuple[int, int, str]]:
    """The y, x and text of each label. Of the edges that leave a node with one label, the leftmost has it."""
    places: dict[tuple[int, str], tuple[int, int]] = {}
    for source, target, _, _, label in diagram.wires:
        if label and layout.hosts.get(source) != target and (route := layout.routes.get((source, target))):
            place = (route[0] + 6, route[1] + 11)
            places[source, label] = min(places.get((source, label), place), place)
    return [(y, x, label) for (_, label), (x, y) in places.items()]


def _labels(places: list[tuple[int, int, str]]) -> Iterator[str]:
    """From right to left. A label that would run into another takes one of the two lines below, or is shortened."""
    taken_from: dict[int, int] = {}

    def room(x: int, y: int, letters: int) -> int:
        near = (taken_from[each] for each in range(y - _LINE + 1, y + _LINE) if each in taken_from)
        return min([letters, *((start - x) // _LETTER for start in near)])

    for top, x, label in sorted(places, key=lambda place: -place[1]):
        rooms = {y: room(x, y, len(label)) for y in (top, top + _LINE, top + 2 * _LINE)}
        y = max(rooms, key=rooms.__getitem__)
        if rooms[y] >= min(len(label), _FEWEST_LETTERS):
            taken_from[y] = x
            yield f'<text class="shape" x="{x}" y="{y}">{escape(elide(label, rooms[y]))}</text>'


def _boxes(graph: Graph, diagram: Diagram, layout: Layout, chosen: bytes, shading: Shading | None) -> Iterator[str]:
    for number, (item, (x, y, width, height)) in enumerate(zip(diagram.items, layout.boxes, strict=True)):
        classes, name = "sliced" if chosen[number] else "remaining", elide(graph.nodes[number].name, 1000)
        middle, fill, ink, tag, value = x + width // 2, "", "", "", ""
        if shading and shading.reading_of[number] == NO_VALUE:
            classes += " valued missing"
        elif shading:
            text, swatch, _ = shading.readings[shading.reading_of[number]]
            fill, ink = svg_values.styles(shading.legend[swatch])
            tag = svg_values.tag(elide(text, _MOST_TAG), shading.legend[swatch], middle + 8, y)
            classes, value = f"{classes} valued", f": {text}"
        yield f'<g class="{classes}">'
        yield f"<title>{escape(name + value)}</title>"
        yield f'<rect x="{x}" y="{y}" width="{width}" height="{height}"{fill}/>'
        if number in layout.hosts:
            yield f'<text x="{middle}" y="{y + 12}"{ink}>{escape(elide(item.subtitle + value, width // 6))}</text></g>'
        else:
            yield f'<text class="title" x="{middle}" y="{y + 16}"{ink}>{escape(item.title)}</text>'
            yield f'<text x="{middle}" y="{y + 30}"{ink}>{escape(item.subtitle)}</text>{tag}</g>'
