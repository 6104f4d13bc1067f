"""Graphs, cuts and differences as HTML, which Jupyter asks them for. Of a large one, a part is drawn."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import replace
from html import escape
from itertools import islice
from typing import TYPE_CHECKING

from graphtools.drawing.diagram import elide
from graphtools.drawing.svg import to_svg
from graphtools.drawing.values import NodeValues
from graphtools.model import Graph, topology
from graphtools.navigation import neighbourhood
from graphtools.vocabulary import ops

if TYPE_CHECKING:
    from graphtools.changes import Difference
    from graphtools.slicing import Slice

MOST_NODES, MOST_ROWS = 300, 30
_MOST_INPUTS, _MOST_TEXT, _STEPS = 12, 300, 6


def graph_html(graph: Graph) -> str:
    edges = topology(graph)
    first = islice((each for each in edges.order if graph.nodes[each].type not in ops.CONSTANTS), MOST_NODES // 2)
    heading = _line(f"{graph.name or 'Graph'}: {len(graph.nodes):,} nodes")
    return heading + _lines(graph.warnings) + _picture(graph, list(first), "at the start", steps=0)


def slice_html(cut: Slice) -> str:
    graph, count = cut.graph, sum(cut.chosen)
    heading = _line(f"{count:,} of {len(graph.nodes):,} nodes are sliced. Tensors that cross: {len(cut.links):,}")
    rows = [(link.output_index, link.input_index, link.tensor, link.descriptor) for link in cut.links]
    centres = [graph.positions[link.source.node] for link in cut.links] or [cut.chosen.rindex(1)]
    return (
        heading
        + _lines([warning.message for warning in cut.warnings])
        + _table(("Output", "Input", "Tensor", "Type"), rows)
        + _picture(graph, centres, "around the cut", chosen=cut.chosen)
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
    for side, graph in zip("ab", difference.graphs if changes else (), strict=False):
        marked = {node.name: str(each.kind) for each in changes for node in getattr(each, side) if node.graph is None}
        values = NodeValues(side.upper(), marked, categories=("added", "removed", "changed"), missing="same")
        centres = [graph.positions[name] for name in marked] or list(topology(graph).order[:1])
        picture = _picture(graph, centres, "around the first changes", values=values)
        pictures += f'<div style="flex: 1; min-width: 0">{_line(side.upper())}{picture}</div>'
    return (
        _line(difference.verdict)
        + _lines([*map(str, difference.of_the_whole), *difference.notes])
        + _table(("Change", "A", "B", "What"), rows)
        + f'<div style="display: flex; gap: 12px">{pictures}</div>'
    )


def _picture(
    graph: Graph,
    centres: Sequence[int],
    where: str,
    steps: int = _STEPS,
    chosen: bytes | None = None,
    values: NodeValues | None = None,
) -> str:
    if not graph.nodes:
        return ""
    caption, shown = "", list(range(min(len(graph.nodes), MOST_NODES)))
    if len(graph.nodes) > MOST_NODES:
        shown = sorted(neighbourhood(graph, centres, steps, MOST_NODES // 2)) or shown
        caption = f"Drawn: {len(shown):,} of {len(graph.nodes):,} nodes, {where}. "
    nodes = [graph.nodes[position] for position in shown]
    if any(max(len(node.inputs), len(node.control_inputs)) > _MOST_INPUTS for node in nodes):
        caption += f"At most {_MOST_INPUTS} edges into a node are drawn."
    few = (replace(n, inputs=n.inputs[:_MOST_INPUTS], control_inputs=n.control_inputs[:_MOST_INPUTS]) for n in nodes)
    part = replace(graph, nodes=tuple(few)) if caption else graph
    if values:
        values = replace(values, by_node={node.name: values.by_node.get(node.name) for node in nodes})  # type: ignore[arg-type]
    svg = to_svg(part, chosen and bytes(chosen[position] for position in shown), values)
    # As an image, because the styles of an inline SVG would reach the whole notebook.
    source = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
    image = f'<img alt="The graph" style="max-width: 100%" src="{source}">'
    return _lines([caption] if caption else []) + f'<div style="max-height: 600px; overflow: auto">{image}</div>'


def _text(value: object) -> str:
    # In a tag of its own, a dollar sign does not start a formula.
    return escape(elide(str(value), _MOST_TEXT)).replace("$", "<span>$</span>")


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
