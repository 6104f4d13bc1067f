"""A graph as SVG, laid out as on the canvas, so that any size can be drawn."""

from collections.abc import Iterator
from html import escape
from pathlib import Path

from graphtools.drawing.diagram import CONTROL, HIDDEN, Diagram, elide, make_diagram
from graphtools.drawing.layout import Layout, lay_out
from graphtools.drawing.palette import LIGHT
from graphtools.model import Graph

_MARGIN = 30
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


def to_svg(graph: Graph, chosen: bytes | None = None) -> str:
    """The top level of a graph. `chosen` flags the sliced nodes, as `Slice.chosen` does.

    >>> from graphtools import load_sample
    >>> to_svg(load_sample("residual_network")).startswith("<svg")
    True
    """
    chosen = chosen or bytes(len(graph.nodes))
    diagram = make_diagram(graph)
    layout = lay_out(diagram)
    width, height = layout.width + 4 * _MARGIN, layout.height + 2 * _MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' viewBox="{-_MARGIN} {-_MARGIN} {width} {height}" style="background: {LIGHT["paper"]}">',
        f"<style>{_STYLE}</style>",
        '<marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="8" markerHeight="8" orient="auto"'
        ' markerUnits="userSpaceOnUse"><path d="M0 0L8 4L0 8z"/></marker>',
        *_wires(diagram, layout, chosen),
        *_boxes(graph, diagram, layout, chosen),
        "</svg>\n",
    ]
    return "\n".join(lines)


def _wires(diagram: Diagram, layout: Layout, chosen: bytes) -> Iterator[str]:
    for source, target, _, port, label in diagram.wires:
        if layout.hosts.get(source) == target:
            continue
        is_crossing = source != HIDDEN and chosen[source] != chosen[target]
        style = " ".join(["control"] * (port == CONTROL) + ["crossing"] * is_crossing)
        if route := layout.routes.get((source, target)):
            yield f'<path class="{style}" d="M{route[0]} {route[1]}C{" ".join(map(str, route[2:]))}"/>'
            yield f'<text class="shape" x="{route[0] + 6}" y="{route[1] + 14}">{escape(label)}</text>'
        else:
            box, origin = layout.boxes[target], "outside" if source == HIDDEN else diagram.items[source].subtitle
            tip = f"<title>from {escape(origin)}</title>"
            yield f'<path class="{style}" d="M{box.x + 12} {box.y - 14}v14">{tip}</path>'


def _boxes(graph: Graph, diagram: Diagram, layout: Layout, chosen: bytes) -> Iterator[str]:
    for number, (item, (x, y, width, height)) in enumerate(zip(diagram.items, layout.boxes, strict=True)):
        yield f'<g class="{"sliced" if chosen[number] else "remaining"}">'
        yield f"<title>{escape(elide(graph.nodes[number].name, 1000))}</title>"
        yield f'<rect x="{x}" y="{y}" width="{width}" height="{height}"/>'
        middle = x + width // 2
        if number in layout.hosts:
            yield f'<text x="{middle}" y="{y + 12}">{escape(elide(item.subtitle, width // 6))}</text></g>'
        else:
            yield f'<text class="title" x="{middle}" y="{y + 16}">{escape(item.title)}</text>'
            yield f'<text x="{middle}" y="{y + 30}">{escape(item.subtitle)}</text></g>'


def write_svg(graph: Graph, path: Path) -> None:
    path.write_text(to_svg(graph), encoding="utf-8")
