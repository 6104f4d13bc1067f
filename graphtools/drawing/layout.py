"""Where everything in a diagram goes: chunks are stacked into parts, and parts are packed into rows."""

import math
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, cycle
from operator import add
from typing import NamedTuple

from graphtools.drawing.chunks import Chunk, split
from graphtools.drawing.diagram import Diagram, Item
from graphtools.drawing.gathering import Form
from graphtools.drawing.placement import FRAME_HEAD, FRAME_MARGIN, RANK_GAP, Placement, Placer, Size
from graphtools.drawing.simplify import Pair, control_pairs, fold_constants, routed_pairs
from graphtools.outline import Block

NODE_HEIGHT, BLOCK_HEIGHT, CHIP_HEIGHT = 38, 28, 16

_CHUNK_GAP, _PART_GAP = 30, 44
_SERIES_GAP, _LABEL_ROOM = 10, 14
"""In an outline the blocks of a series stand close, and all other boxes have room for a shape beneath."""
_MARK_WIDTH, _BLOCK_BUTTONS = 80, 36
_LANDSCAPE = 1.2
_ITEMS_ON_SCREEN, _MOST_SMALL_PARTS_FIRST = 100, 200


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True)
class Layout:
    """`boxes` follows the diagram's items. A wire whose pair of items has no route is drawn as a marker."""

    width: int
    height: int
    boxes: list[Box]
    hosts: dict[int, int]
    """For each folded constant, the item that it is a row of."""
    routes: dict[Pair, list[int]]
    """x and y of the control points of joined cubic Bézier curves."""
    warnings: tuple[str, ...] = ()
    """Says so if Graphviz failed, and plain rows stand in for its layout."""
    rough: Sequence[int] = ()
    """The items that stand in plain rows, with their constants, until their turn with Graphviz comes."""
    frames: Sequence[tuple[Block, Box]] = ()
    """The open blocks, outer ones first. One whose nodes lie in several chunks has a frame in each."""


def lay_out(diagram: Diagram) -> Layout:
    """Place a diagram's items and wires, with edges running downwards.

    >>> from graphtools import load_sample
    >>> from graphtools.drawing import make_diagram
    >>> boxes = lay_out(make_diagram(load_sample("residual_network"))).boxes
    >>> boxes[0].y < boxes[-1].y
    True
    """
    plan = Plan(diagram)
    plan.place()
    return plan.layout()


class Plan:
    """A diagram in numbered chunks, which can be laid out a few at a time and from several threads."""

    def __init__(self, diagram: Diagram) -> None:
        self.diagram = diagram
        self._chips = chips = fold_constants(diagram)
        self.hosts = hosts = {chip: host for host, own in chips.items() for chip in own}
        items, pairs = diagram.items, routed_pairs(diagram, set(hosts))
        self._sizes = {
            n: _size(item, [items[c] for c in chips.get(n, ())]) for n, item in enumerate(items) if n not in hosts
        }
        frames: dict[int, list[Block]] = {}
        self._room: dict[int, int] = {}
        if is_outline := any(item.block or item.frame for item in items):
            frames = _frames_around(items, self._sizes)
            self._even_out_series(pairs)
        self._frames = frames
        self._chunks: list[Chunk] = []
        self._parts: list[range] = []
        for part in split(self._sizes, pairs, control_pairs(diagram)):
            self._parts.append(range(len(self._chunks), len(self._chunks) + len(part)))
            self._chunks += part
        padded = self._sizes | {n: (self._sizes[n][0], self._sizes[n][1] + room) for n, room in self._room.items()}
        self._placer = Placer(self._chunks, padded, frames, _SERIES_GAP if is_outline else RANK_GAP)

    def _even_out_series(self, pairs: list[Pair]) -> None:
        """Give the blocks of a series one width, and room beneath to each box that no block like it follows."""
        items, sizes = self.diagram.items, self._sizes
        series = {n: (block.parent, _first_in(block).stem) for n in sizes if (block := items[n].block)}
        widths: dict[object, int] = {}
        for number, key in series.items():
            widths[key] = max(widths.get(key, 0), sizes[number][0])
        sizes.update({number: (widths[key], sizes[number][1]) for number, key in series.items()})
        self._room = dict.fromkeys(sizes, _LABEL_ROOM)
        for source, target in pairs:
            is_next = source in series and series[source] == series.get(target)
            if is_next and items[source].subtitle == items[target].subtitle:
                self._room.pop(source, None)

    def place(self, chunks: Collection[int] | None = None, is_behind: bool = False) -> None:
        """Run dot on these chunks, or on all. Work that `is_behind` yields the processors to all else."""
        self._placer.place(range(len(self._chunks)) if chunks is None else chunks, is_behind)

    def chunks_around(self, items: Iterable[int]) -> set[int]:
        """The chunks that fill a screen around these items, and those that a picture opens on."""
        found = set(self._opening)
        for centre in {self._chunk_of[self.hosts.get(item, item)] for item in items}:
            above, below = range(centre - 1, -1, -1), range(centre + 1, len(self._chunks))
            found.update([centre], self._screenful(above), self._screenful(below))
        return found

    def _screenful(self, numbers: range) -> Iterator[int]:
        """The first of these chunks, until they hold enough to fill a screen."""
        count = 0
        for number in numbers:
            if count >= _ITEMS_ON_SCREEN:
                return
            count += len(self._chunks[number].items)
            yield number

    @cached_property
    def _chunk_of(self) -> dict[int, int]:
        return {item: number for number, chunk in enumerate(self._chunks) for item in chunk.items}

    @cached_property
    def _opening(self) -> set[int]:
        """The top of the longest part, and the small parts, which would otherwise be packed anew in plain sight."""
        top = self._screenful(max(self._parts, key=len, default=range(0)))
        small = [part[0] for part in self._parts if len(part) == 1]
        return {*top, *(small if len(self._placer.left_to_place(small)) <= _MOST_SMALL_PARTS_FIRST else ())}

    def layout(self, final: Container[int] | None = None) -> Layout:
        """The picture, with the `final` chunks or all as dot placed them, and the others `rough`.

        Neighbouring final chunks keep their distance in every later layout.
        """
        chunks, sizes, placer = self._chunks, self._sizes, self._placer
        is_final = [final is None or number in final for number in range(len(chunks))]
        placements = [placer.best(n) if is_final[n] else placer.in_rows(n) for n in range(len(chunks))]
        # Whole numbers, or a chunk could round to another place when one above it changes.
        halves = [math.ceil(placement.width / 2) for placement in placements]
        strides = [round(placement.height) + _CHUNK_GAP for placement in placements]
        extents = [
            (2 * max(halves[n] for n in part), sum(strides[n] for n in part) - _CHUNK_GAP) for part in self._parts
        ]
        boxes = [Box(0, 0, 0, 0)] * len(self.diagram.items)
        routes: dict[Pair, list[int]] = {}
        frames: list[tuple[Block, Box]] = []
        for part, (part_width, _), (left, y) in zip(self._parts, extents, _pack(extents), strict=True):
            for number in part:
                x = left + part_width // 2 - halves[number]
                self._add_boxes(boxes, chunks[number], placements[number], x, y)
                if is_final[number]:
                    _add_routes(routes, chunks[number], placements[number], x, y)
                if is_final[number] and self._frames and placer.is_by_dot(number):
                    frames += self._frame_boxes(boxes, chunks[number])
                y += strides[number]
        for number, chunk in compress(enumerate(chunks), is_final):
            outward = chunk.leaving if chunk.leaving and not is_final[number + 1] else ()
            for pair in (*chunk.inner, *chunk.entering, *outward):
                if not routes.get(pair) or pair in outward:  # plain rows have no routes
                    source, target = boxes[pair[0]], boxes[pair[1]]
                    start = [source.x + source.width // 2, source.y + sizes[pair[0]][1]]
                    routes[pair] = _joined(start, [target.x + target.width // 2, target.y])
        for pair, route in routes.items() if self._room else ():
            if route[1] > (foot := boxes[pair[0]].y + sizes[pair[0]][1]):  # it starts beneath the room for a label
                route[:0] = [route[0], foot] * 3
        rough = [item for number, chunk in enumerate(chunks) if not is_final[number] for item in chunk.items]
        drawn = [*boxes, *(box for _, box in frames)]
        right = max((box.x + box.width for box in drawn), default=0)
        bottom = max((box.y + box.height for box in drawn), default=0)
        return Layout(right, bottom, boxes, self.hosts, routes, placer.warnings, rough, frames)

    def _add_boxes(self, boxes: list[Box], chunk: Chunk, placement: Placement, x: int, y: int) -> None:
        for index, item in enumerate(chunk.items):
            (centre_x, centre_y), (width, height) = placement.centres[str(index)], self._sizes[item]
            top = y + round(centre_y - (height + self._room.get(item, 0)) / 2)
            own_height = BLOCK_HEIGHT if self.diagram.items[item].block else NODE_HEIGHT
            boxes[item] = box = Box(x + round(centre_x - width / 2), top, width, own_height)
            for row, chip in enumerate(self._chips.get(item, ())):
                inset = max(0, width - _MARK_WIDTH) // 2 if chip in self.diagram.marks else 0
                boxes[chip] = Box(box.x + inset, top + own_height + row * CHIP_HEIGHT, width - 2 * inset, CHIP_HEIGHT)

    def _frame_boxes(self, boxes: list[Box], chunk: Chunk) -> list[tuple[Block, Box]]:
        """Each frame is as large as what it holds in this chunk, with its margins."""
        edges: dict[Block, tuple[int, int, int, int]] = {}
        for item in chunk.items:
            (left, top, width, _), height = boxes[item], self._sizes[item][1]
            right, bottom = left + width, top + height + self._room.get(item, 0)
            for block in reversed(self._frames[item]):
                left, top, right, bottom = (
                    left - FRAME_MARGIN,
                    top - FRAME_HEAD,
                    right + FRAME_MARGIN,
                    bottom + FRAME_MARGIN,
                )
                known = edges.get(block, (left, top, right, bottom))
                edges[block] = min(left, known[0]), min(top, known[1]), max(right, known[2]), max(bottom, known[3])
        outer_first = sorted(edges.items(), key=lambda pair: len(pair[0].lineage))
        return [
            (block, Box(left, top, right - left, bottom - top)) for block, (left, top, right, bottom) in outer_first
        ]


def _first_in(block: Block) -> Block:
    """A group belongs to the series of its first block."""
    return _first_in(block.children[0]) if block.is_group and block.children else block


def _frames_around(items: list[Item], boxed: Iterable[int]) -> dict[int, list[Block]]:
    framed = {item.frame for item in items}
    lineages = {block: [each for each in block.lineage if not each.is_whole] for block in framed if block}
    return {number: lineages[frame] if (frame := items[number].frame) else [] for number in boxed}


def _size(item: Item, chips: list[Item]) -> Size:
    rows = [chip for chip in chips if chip.form != Form.MARK]
    least = 210 if any(row.title == "shape" for row in rows) else 130 if rows else _MARK_WIDTH if chips else 60
    if item.block:
        text = len(item.title) * 7.4 + len(item.subtitle) * 5.6 + _BLOCK_BUTTONS
    else:
        text = max(len(item.title) * 8, len(item.subtitle) * 5.8)
    # Few distinct widths make more chunks equal.
    height = (BLOCK_HEIGHT if item.block else NODE_HEIGHT) + len(chips) * CHIP_HEIGHT
    return math.ceil((max(text, least) + 20) / 20) * 20, height


def _add_routes(routes: dict[Pair, list[int]], chunk: Chunk, placement: Placement, x: int, y: int) -> None:
    local = {item: str(index) for index, item in enumerate(chunk.items)}

    def route(tail: str, head: str) -> list[int]:
        return list(map(add, placement.routes.get((tail, head), ()), cycle((x, y))))

    for pair in chunk.inner:
        routes[pair] = route(local[pair[0]], local[pair[1]])
    for number, pair in enumerate(chunk.leaving):
        routes[pair] = route(local[pair[0]], f"out{number}")
    for number, pair in enumerate(chunk.entering):
        routes[pair] = _joined(routes.get(pair, []), route(f"in{number}", local[pair[1]]))


def _joined(upper: list[int], lower: list[int]) -> list[int]:
    if not upper or not lower:
        return []
    middle = (upper[-1] + lower[1]) // 2
    return [*upper, upper[-2], middle, lower[0], middle, *lower]


def _pack(extents: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Top-left corners: parts that tower over the rest stand side by side, and the rest fill rows beside them."""

    def area(numbers: list[int]) -> float:
        return sum((extents[n][0] + _PART_GAP) * (extents[n][1] + _PART_GAP) for n in numbers)

    by_height = sorted(range(len(extents)), key=lambda number: -extents[number][1])
    side = math.sqrt(area(by_height))
    corners = [(0, 0)] * len(extents)
    left = 0
    for number in (number for number in by_height if extents[number][1] > side):
        corners[number] = left, 0
        left += extents[number][0] + 2 * _PART_GAP
    small = [number for number in by_height if extents[number][1] <= side]
    row_width = math.sqrt(area(small) * _LANDSCAPE)
    x = y = row_height = 0
    for number in small:
        width, height = extents[number]
        if x and x + width > row_width:
            x, y, row_height = 0, y + row_height + _PART_GAP, 0
        corners[number] = left + x, y
        x, row_height = x + width + _PART_GAP, max(row_height, height)
    return corners
