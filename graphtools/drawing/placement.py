"""Place the boxes and lines of chunks with dot, or in plain rows."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import graphviz

from graphtools.drawing.chunks import Chunk
from graphtools.drawing.workers import run_dot

Size = tuple[int, int]
Frames = Mapping[int, Sequence[Hashable]]
"""The frames around each item, outermost first. Empty if there are none."""

_POINTS = 72
RANK_GAP, _NODE_GAP = 34, 22
FRAME_MARGIN, FRAME_HEAD = 9, 27
"""From a frame to what it holds: at the sides and the bottom, and at the top, where its label is."""


class Placement(NamedTuple):
    """Centres and Bézier control points, by DOT name: an item's place in its chunk, or `inK` and `outK`."""

    width: float
    height: float
    centres: dict[str, tuple[float, float]]
    routes: dict[tuple[str, str], list[int]]


class Placer:
    """The placements of chunks, by their numbers. Repeated layers make equal chunks, which are laid out once."""

    def __init__(self, chunks: list[Chunk], sizes: Mapping[int, Size], frames: Frames, rank_gap: int) -> None:
        self._chunks, self._sizes, self._rank_gap = chunks, sizes, rank_gap
        numbers: dict[_Shape, int] = {}
        self._shape_of = [numbers.setdefault(_shape(chunk, sizes, frames), len(numbers)) for chunk in chunks]
        self._shapes = list(numbers)
        self._by_dot: dict[int, Placement] = {}
        self._rows: dict[int, Placement] = {}
        self._failure = ""

    def left_to_place(self, numbers: Iterable[int]) -> list[int]:
        """The distinct shapes among these chunks that still need dot."""
        shapes = dict.fromkeys(self._shape_of[number] for number in numbers)
        return [shape for shape in shapes if shape not in self._by_dot and len(self._shapes[shape].sizes) > 1]

    def place(self, numbers: Iterable[int], is_behind: bool) -> None:
        def take(shape: int, plain: str) -> None:
            self._by_dot[shape] = _parse(plain)

        if not self._failure:
            shapes = self.left_to_place(numbers)
            failure = run_dot(shapes, lambda shape: _dot_source(self._shapes[shape], self._rank_gap), take, is_behind)
            self._failure = self._failure or failure

    def is_by_dot(self, number: int) -> bool:
        return self._shape_of[number] in self._by_dot

    def best(self, number: int) -> Placement:
        return self._by_dot.get(self._shape_of[number]) or self.in_rows(number)

    def in_rows(self, number: int) -> Placement:
        if (shape := self._shape_of[number]) not in self._rows:
            self._rows[shape] = _in_rows(self._chunks[number], self._sizes)
        return self._rows[shape]

    @property
    def warnings(self) -> tuple[str, ...]:
        extent = "Part of the graph" if self._by_dot else "The graph"
        warning = f"{extent} is drawn in plain rows, where edges may run behind nodes: Graphviz {self._failure}."
        return (warning,) if self._failure else ()


class _Shape(NamedTuple):
    """A chunk without its identity: all that its layout depends on."""

    sizes: tuple[Size, ...]
    inner: tuple[tuple[int, int], ...]
    entered: tuple[int, ...]
    left: tuple[int, ...]
    frames: tuple[tuple[int, ...], ...]


def _shape(chunk: Chunk, sizes: Mapping[int, Size], frames: Frames) -> _Shape:
    numbers: dict[Hashable, int] = {}
    local = {item: index for index, item in enumerate(chunk.items)}
    return _Shape(
        tuple(sizes[item] for item in chunk.items),
        tuple((local[source], local[target]) for source, target in chunk.inner),
        tuple(local[target] for _, target in chunk.entering),
        tuple(local[source] for source, _ in chunk.leaving),
        tuple(tuple(numbers.setdefault(each, len(numbers)) for each in frames[item]) for item in chunk.items if frames),
    )


def _dot_source(shape: _Shape, rank_gap: int) -> str:
    dot = graphviz.Digraph(
        graph_attr={"ranksep": f"{rank_gap / _POINTS:.3f}", "nodesep": f"{_NODE_GAP / _POINTS:.3f}", "nslimit": "8"},
        node_attr={"shape": "box", "fixedsize": "true", "label": ""},
        edge_attr={"dir": "none"},
    )
    # Names are plain numbers here, and the package's quoting would take longer than the layout.
    dot.body += [f"{n} [width={w / _POINTS:.3f} height={h / _POINTS:.3f}]\n" for n, (w, h) in enumerate(shape.sizes)]
    dot.body += _clusters(shape.frames)
    # Side inputs must not pull the main line into a staircase, so edges from computed values weigh more.
    fed = {*shape.entered, *(target for _, target in shape.inner)}
    dot.body += [f"{source} -> {target} [weight={3 if source in fed else 1}]\n" for source, target in shape.inner]
    for rank, prefix, items in (("source", "in", shape.entered), ("sink", "out", shape.left)):
        with dot.subgraph(graph_attr={"rank": rank}, node_attr={"shape": "point", "width": "0.01"}) as border:
            border.body += [f"{prefix}{number}\n" for number in range(len(items))]
    dot.edges((f"in{number}", str(item)) for number, item in enumerate(shape.entered))
    dot.edges((str(item), f"out{number}") for number, item in enumerate(shape.left))
    return str(dot.source)


def _clusters(frames: tuple[tuple[int, ...], ...]) -> Iterator[str]:
    """dot keeps a cluster's nodes together and all others out of it, and its label leaves room for ours."""
    opened: tuple[int, ...] = ()
    for around, item in sorted((around, item) for item, around in enumerate(frames)):
        while around[: len(opened)] != opened:
            opened = opened[:-1]
            yield "}\n"
        for number in around[len(opened) :]:
            yield f'subgraph cluster{number} {{ margin={FRAME_MARGIN} label="." fontsize=9\n'
        opened = around
        yield f"{item}\n"
    yield "}\n" * len(opened)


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
    row_height = max(sizes[item][1] for item in chunk.items) + RANK_GAP
    filled: Counter[int] = Counter()
    centres: dict[str, tuple[float, float]] = {}
    for index, item in enumerate(chunk.items):
        rank, (width, height) = chunk.ranks[item], sizes[item]
        centres[str(index)] = filled[rank] + width / 2, rank * row_height + height / 2
        filled[rank] += width + _NODE_GAP
    return Placement(max(filled.values()) - _NODE_GAP, (max(filled) + 1) * row_height - RANK_GAP, centres, {})
