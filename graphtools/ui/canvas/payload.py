"""What the browser draws from, as compact JSON. Each piece is made once, and sent once.

`web/types.d.ts` describes the same pieces to the JavaScript.
"""

import base64
import hashlib
import json
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy

from graphtools import Graph
from graphtools.drawing import NodeValues, View, lay_out, make_diagram
from graphtools.drawing.diagram import wire_labels
from graphtools.drawing.palette import ink_on
from graphtools.drawing.shading import Indices, items_by_position, shade
from graphtools.model import per_graph, scopes
from graphtools.navigation.names import aliases

_MOST_VIEWS = 4


class Piece(NamedTuple):
    """Equal content has an equal id, so a graph that is rebuilt the same keeps its viewport."""

    id: str
    json: str


class Geometry(NamedTuple):
    piece: Piece
    item_of: Indices
    shadings: WeakKeyDictionary[NodeValues, Piece]


def _piece(**content: object) -> Piece:
    text = json.dumps(content, separators=(",", ":"))
    return Piece(hashlib.blake2b(text.encode(), digest_size=10).hexdigest(), text)


def _numbered(texts: Iterable[str]) -> tuple[list[str], list[int]]:
    numbers: dict[str, int] = {}
    coded = [numbers.setdefault(text, len(numbers)) for text in texts]
    return list(numbers), coded


@per_graph
def catalogue(graph: Graph) -> Piece:
    """Every node, whether the view shows it or not: search needs them all."""
    types, type_of = _numbered(node.type for node in graph.nodes)
    owners = {position: len(node.subgraphs) for position, node in enumerate(graph.nodes) if node.subgraphs}
    return _piece(names=[node.name for node in graph.nodes], types=types, typeOf=type_of, subgraphs=owners)


@per_graph
def _other_names(root: Graph) -> dict[str, Piece]:
    return {}


def other_names(root: Graph, label: str) -> Piece:
    """What a search finds beyond the catalogue of one scope: origins, tensors, and the nodes of the other scopes."""
    known = _other_names(root)
    if label not in known:
        graphs = {scope.label: scope.graph for scope in scopes(root)}
        rows = [
            (name, kind, position) if home == label else (name, kind, graphs[home].nodes[position].name, home)
            for name, kind, home, position in aliases(root)
            if home != label or kind != "node"
        ]
        known.clear()
        known[label] = _piece(rows=rows)
    return known[label]


@per_graph
def _geometries(graph: Graph) -> dict[View, Geometry]:
    return {}


def geometry(graph: Graph, view: View) -> Geometry:
    known = _geometries(graph)
    known[view] = found = known.pop(view, None) or _geometry(graph, view)
    # The plain view is the dearest to make again, so it is never the one to go.
    for stale in [each for each in known if each != View()][:-_MOST_VIEWS]:
        del known[stale]
    return found


def _geometry(graph: Graph, view: View) -> Geometry:
    diagram = make_diagram(graph, view, labelled=False)
    with ThreadPoolExecutor(1) as pool:  # shapes are inferred while Graphviz works in its own process
        laying_out = pool.submit(lay_out, diagram)
        labels, label_of = _numbered(wire_labels(graph, diagram.wires))
        layout = laying_out.result()
    titles, title_of = _numbered(item.title for item in diagram.items)
    piece = _piece(
        width=layout.width,
        height=layout.height,
        boxes=[number for box in layout.boxes for number in box],
        positions=[item.position for item in diagram.items],
        titles=titles,
        titleOf=title_of,
        groups={n: [item.scope, item.subtitle] for n, item in enumerate(diagram.items) if item.scope is not None},
        members=[n for pair in diagram.item_of.items() if diagram.items[pair[1]].scope is not None for n in pair],
        hosts=[number for pair in layout.hosts.items() for number in pair],
        wires=[number for wire in diagram.wires for number in wire[:4]],
        routes=[layout.routes.get(wire[:2], 0) for wire in diagram.wires],
        labels=labels,
        labelOf=label_of,
        warnings=layout.warnings,
    )
    return Geometry(piece, items_by_position(graph, diagram), WeakKeyDictionary())


def shading(graph: Graph, drawn: Geometry, values: NodeValues) -> Piece:
    """The colours of a geometry's items. They are kept for as long as the caller keeps the values."""
    if values not in drawn.shadings:
        shaded = shade(graph, values, drawn.item_of)
        drawn.shadings[values] = _piece(
            title=shaded.title,
            missing=shaded.missing,
            legend=[
                {**swatch._asdict(), "inks": {theme: ink_on(fill) for theme, fill in swatch.fills.items()}}
                for swatch in shaded.legend
            ],
            stacking=shaded.stacking,
            readings=shaded.readings,
            readingOf=shaded.reading_of,
            scopePrefix=shaded.scope_prefix,
        )
    return drawn.shadings[values]


def packed_flags(flags: bytes) -> str:
    """A bit per node."""
    return base64.b64encode(numpy.packbits(numpy.frombuffer(flags, numpy.uint8), bitorder="little").tobytes()).decode()
