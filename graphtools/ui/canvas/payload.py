"""What the browser draws from, as compact JSON. Each piece is made once, and sent once.

`web/types.d.ts` describes the same pieces to the JavaScript.
"""

import base64
import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from itertools import accumulate, chain
from typing import NamedTuple

import numpy

from graphtools import Graph
from graphtools.drawing import Diagram, Layout, NodeValues
from graphtools.drawing.gathering import Form
from graphtools.drawing.labels import block_summary, block_title, elide
from graphtools.drawing.palette import ink_on
from graphtools.drawing.shading import Indices, shade
from graphtools.model import per_graph, reads, scopes, topology
from graphtools.model.ports import listed_outputs
from graphtools.navigation.functions import function_calls
from graphtools.navigation.names import aliases
from graphtools.outline import Block, likeness
from graphtools.vocabulary import ops
from graphtools.vocabulary.kinds import kind_of


class Piece(NamedTuple):
    """Equal content has an equal id, so a graph that is rebuilt the same keeps its viewport."""

    id: str
    json: str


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
    return _piece(
        names=[node.name for node in graph.nodes],
        types=types,
        kinds=list(map(kind_of, types)),
        typeOf=type_of,
        subgraphs=owners,
        calls=[graph.positions[name] for name in sorted(function_calls(graph))],
    )


@per_graph
def _other_names(root: Graph) -> dict[tuple[str, int], Piece]:
    return {}


def other_names(root: Graph, label: str, elsewhere: Callable[[], Mapping[str, str]] = dict) -> Piece:
    """What a search finds beyond the catalogue of one scope: origins, tensors, and the nodes of the other scopes.

    `elsewhere` gives the names that only other graphs have, each with the words that say where.
    """
    known, beyond = _other_names(root), elsewhere()
    if (key := (label, hash(frozenset(beyond.items())))) not in known:
        graphs = {scope.label: scope.graph for scope in scopes(root)}
        rows = [
            (name, kind, position) if home == label else (name, kind, graphs[home].nodes[position].name, home)
            for name, kind, home, position in aliases(root)
            if home != label or kind != "node"
        ]
        known.clear()
        known[key] = _piece(rows=[*rows, *((name, "elsewhere", name, where) for name, where in beyond.items())])
    return known[key]


@per_graph
def edges(graph: Graph) -> Piece:
    """All that `web/cut.js` needs to foresee a cut."""
    known, positions = topology(graph), graph.positions
    ports: list[int | None] = []
    for node in graph.nodes:
        ports += [port[1] for port in reads(node) if port and port[0] in positions]
        if node.control_inputs:
            ports += [None for name in node.control_inputs if name in positions]
    return _piece(
        starts=[0, *accumulate(map(len, known.producers))],
        producers=list(chain.from_iterable(known.producers)),
        ports=ports,
        inputs=known.of_type(ops.GRAPH_INPUTS),
        exits=known.of_type([ops.NET_OUTPUT]),
        copyable=known.of_type(ops.COPYABLE),
        listed=[(positions[name], number) for name, number in listed_outputs(graph) if name in positions],
        needsCrossing=graph.traits.can_run and not known.of_type(ops.GRAPH_INPUTS),
        namesRepeat=len(positions) < len(graph.nodes),
    )


def geometry(diagram: Diagram, hosts: Mapping[int, int]) -> Piece:
    """What a view shows, but not where."""
    titles, title_of = _numbered(item.title for item in diagram.items)
    items = diagram.items
    return _piece(
        positions=[item.position for item in items],
        titles=titles,
        titleOf=title_of,
        groups={n: [item.block.path, item.subtitle] for n, item in enumerate(items) if item.block},
        frames=sorted({item.frame.path for item in items if item.frame}),  # so that other frames give another id
        rows=[n for n, item in enumerate(items) if item.form == Form.ROW],
        marks=list(diagram.marks),
        quiet=[n for n, wire in enumerate(diagram.wires) if wire[:4] in diagram.quiet] if diagram.quiet else [],
        members=[n for pair in diagram.item_of.items() if items[pair[1]].position != pair[0] for n in pair],
        hosts=list(chain.from_iterable(hosts.items())),
        wires=[number for wire in diagram.wires for number in wire[:4]],
    )


def layout(
    graph: Graph, whole: Graph | None, diagram: Diagram, placed: Layout, wire_labels: Iterable[str] | None = None
) -> Piece:
    """Where a geometry's items, frames and wires go, and what is written on them. The slower words come with labels."""
    outlined = whole or graph
    blocks = [*(item.block for item in diagram.items if item.block), *(block for block, _ in placed.frames)]
    labels, label_of = _numbered(wire_labels or ())
    alike = likeness(outlined) if blocks and wire_labels is not None else {}
    return _piece(
        width=placed.width,
        height=placed.height,
        boxes=list(chain.from_iterable(placed.boxes)),
        routes=[placed.routes.get(wire[:2], 0) for wire in diagram.wires],
        frames=[[block.path, *_frame_label(outlined, block, whole is None), *box] for block, box in placed.frames],
        differences={block.path: text for block in blocks if alike and (text := alike[block].difference)},
        rough=placed.rough,
        labels=labels,
        labelOf=label_of,
        warnings=placed.warnings,
    )


def _frame_label(outlined: Graph, block: Block, has_all: bool) -> tuple[str, str, int]:
    """A half may hold only part of a block, so there a frame gives no figures."""
    summary = block_summary(outlined, block) if has_all else ""
    return elide(block_title(outlined, block), 40), summary, sum(not each.is_whole for each in block.lineage)


def shading(graph: Graph, values: NodeValues, item_of: Indices) -> Piece:
    """The colours of a geometry's items."""
    shaded = shade(graph, values, item_of)
    return _piece(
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


def packed_flags(flags: bytes) -> str:
    """A bit per node."""
    return base64.b64encode(numpy.packbits(numpy.frombuffer(flags, numpy.uint8), bitorder="little").tobytes()).decode()
