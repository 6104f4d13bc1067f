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
from graphtools.drawing.placement import Placement, Placer, Size
from graphtools.drawing.simplify import Pair, control_pairs, fold_constants, routed_pairs

NODE_HEIGHT, CHIP_HEIGHT = 38, 16

_CHUNK_GAP, _PART_GAP = 30, 44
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
        self._sizes = {n: _size(item, len(chips.get(n, ()))) for n, item in enumerate(diagram.items) if n not in hosts}
        self._chunks: list[Chunk] = []
        self._parts: list[range] = []
        for part in split(self._sizes, routed_pairs(diagram, set(hosts)), control_pairs(diagram)):
            self._parts.append(range(len(self._chunks), len(self._chunks) + len(part)))
            self._chunks += part
        self._placer = Placer(self._chunks, self._sizes)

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
        for part, (part_width, _), (left, y) in zip(self._parts, extents, _pack(extents), strict=True):
            for number in part:
                x = left + part_width // 2 - halves[number]
                self._add_boxes(boxes, chunks[number], placements[number], x, y)
                if is_final[number]:
                    _add_routes(routes, chunks[number], placements[number], x, y)
                y += strides[number]
        for number, chunk in compress(enumerate(chunks), is_final):
            outward = chunk.leaving if chunk.leaving and not is_final[number + 1] else ()
            for pair in (*chunk.inner, *chunk.entering, *outward):
                if not routes.get(pair) or pair in outward:  # plain rows have no routes
                    source, target = boxes[pair[0]], boxes[pair[1]]
                    start = [source.x + source.width // 2, source.y + sizes[pair[0]][1]]
                    routes[pair] = _joined(start, [target.x + target.width // 2, target.y])
        rough = [item for number, chunk in enumerate(chunks) if not is_final[number] for item in chunk.items]
        right = max((box.x + box.width for box in boxes), default=0)
        bottom = max((box.y + box.height for box in boxes), default=0)
        return Layout(right, bottom, boxes, self.hosts, routes, placer.warnings, rough)

    def _add_boxes(self, boxes: list[Box], chunk: Chunk, placement: Placement, x: int, y: int) -> None:
        for index, item in enumerate(chunk.items):
            (centre_x, centre_y), (width, height) = placement.centres[str(index)], self._sizes[item]
            boxes[item] = box = Box(
                x + round(centre_x - width / 2), y + round(centre_y - height / 2), width, NODE_HEIGHT
            )
            for row, chip in enumerate(self._chips.get(item, ())):
                boxes[chip] = Box(box.x, box.y + NODE_HEIGHT + row * CHIP_HEIGHT, width, CHIP_HEIGHT)


def _size(item: Item, chip_count: int) -> Size:
    text = max(len(item.title) * 8, len(item.subtitle) * 5.8, 130 if chip_count else 60)
    # Few distinct widths make more chunks equal.
    return math.ceil((text + 20) / 20) * 20, NODE_HEIGHT + chip_count * CHIP_HEIGHT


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
