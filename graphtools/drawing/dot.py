"""A graph as DOT, every node and edge in full, for Graphviz and the tools that read its language."""

from pathlib import Path

import graphviz

from graphtools.drawing.diagram import CONTROL, HIDDEN, elide, make_diagram
from graphtools.drawing.palette import LIGHT
from graphtools.model import Graph
from graphtools.model.arguments import checks_graphs


@checks_graphs
def to_dot(graph: Graph, chosen: bytes | None = None) -> str:
    """The top level of a graph. `chosen` flags the sliced nodes, as `Slice.chosen` does.

    >>> from graphtools import load_sample
    >>> to_dot(load_sample("residual_network")).splitlines()[0]
    'digraph {'
    """
    chosen = chosen or bytes(len(graph.nodes))
    dot = graphviz.Digraph(
        graph_attr={"label": _text(graph.name), "labelloc": "t", "fontname": "Helvetica"},
        node_attr={"shape": "box", "fontname": "Helvetica", "fontsize": "11", "color": LIGHT["outline"]},
        edge_attr={"fontname": "Helvetica", "fontsize": "9", "color": LIGHT["edge"]},
    )
    filled = {"style": "filled,rounded", "fillcolor": LIGHT["sliced"], "fontcolor": LIGHT["slicedText"]}
    for position, node in enumerate(graph.nodes):
        dot.node(f"n{position}", _text(node.type, node.name), **(filled if chosen[position] else {}))
    for source, target, _, port, label in make_diagram(graph).wires:
        if source != HIDDEN:
            style = {"style": "dashed"} if port == CONTROL else {}
            if chosen[source] != chosen[target]:
                style |= {"color": LIGHT["crossing"], "penwidth": "2.5"}
            dot.edge(f"n{source}", f"n{target}", _text(label) if label else None, **style)
    return str(dot.source)


def _text(*lines: str) -> str:
    """Graphviz would read backslashes as escapes, `&...;` as entities and `<...>` as HTML."""
    escaped = (graphviz.escape(elide(line, 1000).replace("&", "&amp;")) for line in lines)
    label: str = graphviz.nohtml(r"\n".join(escaped))
    return label


def write_dot(graph: Graph, path: Path) -> None:
    path.write_text(to_dot(graph), encoding="utf-8")
