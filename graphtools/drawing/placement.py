"""Place the boxes and lines of chunks with dot, under a time limit."""

import json
import subprocess
import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import graphviz

from graphtools.drawing.chunks import Chunk

Size = tuple[int, int]

_POINTS = 72
_RANK_GAP, _NODE_GAP = 34, 22
_SECONDS, _SECONDS_PER_CHUNK = 10.0, 0.5
_WORKER = (sys.executable, "-P", str(Path(__file__).with_name("worker.py")))


class Placement(NamedTuple):
    """Centres and Bézier control points, by DOT name: an item's place in its chunk, or `inK` and `outK`."""

    width: float
    height: float
    centres: dict[str, tuple[float, float]]
    routes: dict[tuple[str, str], list[int]]


def place(chunks: list[Chunk], sizes: Mapping[int, Size]) -> tuple[list[Placement], tuple[str, ...]]:
    """A placement for each chunk, and a warning if dot failed at some, which get plain rows.

    Repeated layers make equal chunks, which are laid out once.
    """
    shapes = [_shape(chunk, sizes) for chunk in chunks]
    distinct = [shape for shape in dict.fromkeys(shapes) if len(shape.sizes) > 1]
    layouts, failure = _run_dot(list(map(_dot_source, distinct)))
    placed = dict(zip(distinct, map(_parse, layouts), strict=False))
    placements = [placed.get(shape) or _in_rows(chunk, sizes) for chunk, shape in zip(chunks, shapes, strict=True)]
    if len(placed) == len(distinct):
        return placements, ()
    extent = "Part of the graph" if placed else "The graph"
    return placements, (f"{extent} is drawn in plain rows, where edges may run behind nodes: Graphviz {failure}.",)


class _Shape(NamedTuple):
    """A chunk without its identity: all that its layout depends on."""

    sizes: tuple[Size, ...]
    inner: tuple[tuple[int, int], ...]
    entered: tuple[int, ...]
    left: tuple[int, ...]


def _shape(chunk: Chunk, sizes: Mapping[int, Size]) -> _Shape:
    local = {item: index for index, item in enumerate(chunk.items)}
    return _Shape(
        tuple(sizes[item] for item in chunk.items),
        tuple((local[source], local[target]) for source, target in chunk.inner),
        tuple(local[target] for _, target in chunk.entering),
        tuple(local[source] for source, _ in chunk.leaving),
    )


def _dot_source(shape: _Shape) -> str:
    dot = graphviz.Digraph(
        graph_attr={"ranksep": f"{_RANK_GAP / _POINTS:.3f}", "nodesep": f"{_NODE_GAP / _POINTS:.3f}", "nslimit": "8"},
        node_attr={"shape": "box", "fixedsize": "true", "label": ""},
        edge_attr={"dir": "none"},
    )
    # Names are plain numbers here, and the package's quoting would take longer than the layout.
    dot.body += [f"{n} [width={w / _POINTS:.3f} height={h / _POINTS:.3f}]\n" for n, (w, h) in enumerate(shape.sizes)]
    # Side inputs must not pull the main line into a staircase, so edges from computed values weigh more.
    fed = {*shape.entered, *(target for _, target in shape.inner)}
    dot.body += [f"{source} -> {target} [weight={3 if source in fed else 1}]\n" for source, target in shape.inner]
    for rank, prefix, items in (("source", "in", shape.entered), ("sink", "out", shape.left)):
        with dot.subgraph(graph_attr={"rank": rank}, node_attr={"shape": "point", "width": "0.01"}) as border:
            border.body += [f"{prefix}{number}\n" for number in range(len(items))]
    dot.edges((f"in{number}", str(item)) for number, item in enumerate(shape.entered))
    dot.edges((str(item), f"out{number}") for number, item in enumerate(shape.left))
    return str(dot.source)


def _run_dot(sources: list[str]) -> tuple[list[str], str]:
    """The layouts that the worker finished, in order, and why it stopped if those are not all."""
    if not sources:
        return [], ""
    request = "".join(json.dumps(source) + "\n" for source in sources).encode()
    limit = _SECONDS + _SECONDS_PER_CHUNK * len(sources)
    try:
        done = subprocess.run(_WORKER, input=request, capture_output=True, timeout=limit)
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2][:200]
        reply, failure = done.stdout, f"failed ({last_words or f'exit code {done.returncode}'})"
    except subprocess.TimeoutExpired as expired:
        reply, failure = expired.stdout or b"", f"did not finish in {limit:.0f} seconds"
    except OSError as error:
        reply, failure = b"", f"could not be started ({error.strerror})"
    return [json.loads(line) for line in reply.split(b"\n")[:-1]], failure


def _parse(plain: str) -> Placement:
    header, *lines = (line.split() for line in plain.replace("\\\n", "").splitlines())
    width, height = float(header[2]) * _POINTS, float(header[3]) * _POINTS
    placement = Placement(width, height, {}, {})
    for kind, *fields in lines:
        if kind == "node":
            placement.centres[fields[0]] = float(fields[1]) * _POINTS, height - float(fields[2]) * _POINTS
        elif kind == "edge":
            route = [round(float(number) * _POINTS) for number in fields[3 : 3 + 2 * int(fields[2])]]
            route[1::2] = [round(height) - y for y in route[1::2]]
            placement.routes[fields[0], fields[1]] = route
    return placement


def _in_rows(chunk: Chunk, sizes: Mapping[int, Size]) -> Placement:
    """A row for each rank, and no routes."""
    row_height = max(sizes[item][1] for item in chunk.items) + _RANK_GAP
    filled: Counter[int] = Counter()
    centres: dict[str, tuple[float, float]] = {}
    for index, item in enumerate(chunk.items):
        rank, (width, height) = chunk.ranks[item], sizes[item]
        centres[str(index)] = filled[rank] + width / 2, rank * row_height + height / 2
        filled[rank] += width + _NODE_GAP
    return Placement(max(filled.values()) - _NODE_GAP, (max(filled) + 1) * row_height - _RANK_GAP, centres, {})
