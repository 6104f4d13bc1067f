"""Graphs, cuts and differences as HTML, which Jupyter asks them for. Of a large one, a part is drawn."""

from __future__ import annotations

import re
from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape
from itertools import islice
from typing import TYPE_CHECKING

from graphtools.drawing.diagram import elide
from graphtools.drawing.svg import to_svg
from graphtools.drawing.values import NodeValues
from graphtools.model import Graph, topology
from graphtools.navigation.excerpt import MOST_NODES, Excerpt, excerpt
from graphtools.vocabulary import ops

if TYPE_CHECKING:
    from graphtools.changes import Difference
    from graphtools.slicing import Slice

MOST_ROWS, _MOST_TEXT = 30, 300


def graph_html(graph: Graph) -> str:
    edges = topology(graph)
    first = islice((each for each in edges.order if graph.nodes[each].type not in ops.CONSTANTS), MOST_NODES // 2)
    heading = _line(f"{graph.name or 'Graph'}: {len(graph.nodes):,} nodes")
    return heading + _lines(graph.warnings) + _picture(excerpt(graph, list(first), "at the start", steps=0))


def slice_html(cut: Slice) -> str:
    graph, count = cut.graph, sum(cut.chosen)
    heading = _line(f"{count:,} of {len(graph.nodes):,} nodes are sliced. Tensors that cross: {len(cut.links):,}")
    rows = [(link.output_index, link.input_index, link.tensor, link.descriptor) for link in cut.links]
    centres = [graph.positions[link.source.node] for link in cut.links] or [cut.chosen.rindex(1)]
    return (
        heading
        + _lines([warning.message for warning in cut.warnings])
        + _table(("Output", "Input", "Tensor", "Type"), rows)
        + _picture(excerpt(graph, centres, "around the cut"), cut.chosen)
    )


def difference_html(difference: Difference) -> str:
    changes = difference.changes
    rows = [
        (
            each.kind,
            *(", ".join(node.name for node in each.main_nodes(side)) for side in (each.a, each.b)),
            each.summary,
        )
        for each in changes
    ]
    pictures = ""
    for side, part in zip("ab", difference.excerpts, strict=False):
        marked = {node.name: str(each.kind) for each in changes for node in getattr(each, side) if node.graph is None}
        drawn = {name: marked.get(name) for name in part.graph.positions}
        values = NodeValues(side.upper(), drawn, categories=("added", "removed", "changed"), missing="same")
        picture = _picture(part, values=values)
        pictures += f'<div style="flex: 1; min-width: 0">{_line(side.upper())}{picture}</div>'
    return (
        _line(difference.verdict)
        + _lines([*map(str, difference.of_the_whole), *difference.notes])
        + _table(("Change", "A", "B", "What"), rows)
        + f'<div style="display: flex; gap: 12px">{pictures}</div>'
    )


def _picture(part: Excerpt, chosen: bytes | None = None, values: NodeValues | None = None) -> str:
    graph, positions, caption = part
    if not positions:
        return ""
    svg = to_svg(graph, chosen and bytes(chosen[position] for position in positions), values)
    # As an image, because the styles of an inline SVG would reach the whole notebook.
    source = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
    image = f'<img alt="The graph" style="max-width: 100%" src="{source}">'
    return _lines([caption] if caption else []) + f'<div style="max-height: 600px; overflow: auto">{image}</div>'


def _text(value: object) -> str:
    # In a tag of its own, a dollar sign or a backslash does not start a formula.
    return re.sub(r"[$\\]", r"<span>\g<0></span>", escape(elide(str(value), _MOST_TEXT)))


def _line(text: str) -> str:
    return f"<p><b>{_text(text)}</b></p>"


def _lines(texts: Sequence[str]) -> str:
    return "".join(f"<p>{_text(text)}</p>" for text in texts[:MOST_ROWS]) + _rest(len(texts))


def _table(columns: Iterable[str], rows: Sequence[Iterable[object]]) -> str:
    def row(tag: str, cells: Iterable[object]) -> str:
        return "<tr>" + "".join(f'<{tag} style="text-align: left">{_text(cell)}</{tag}>' for cell in cells) + "</tr>"

    body = "".join(row("td", cells) for cells in rows[:MOST_ROWS])
    return f"<table>{row('th', columns)}{body}</table>{_rest(len(rows))}" if rows else ""


def _rest(count: int) -> str:
    return f"<p>And {count - MOST_ROWS:,} more.</p>" if count > MOST_ROWS else ""
