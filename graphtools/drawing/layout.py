"""Where everything in a diagram goes: chunks are stacked into parts, and parts are packed into rows."""

import math
from dataclasses import dataclass
from itertools import cycle
from operator import add
from typing import NamedTuple

from graphtools.drawing.chunks import Chunk, split
from graphtools.drawing.diagram import Diagram, Item
from graphtools.drawing.placement import Placement, Size, place
from graphtools.drawing.simplify import Pair, fold_constants, routed_pairs

NODE_HEIGHT, CHIP_HEIGHT = 38, 16

_CHUNK_GAP, _PART_GAP = 30, 44
_LANDSCAPE = 1.2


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


def lay_out(diagram: Diagram) -> Layout:
    """Place a diagram's items and wires, with edges running downwards.

    >>> from graphtools import load_sample
    >>> from graphtools.drawing import make_diagram
    >>> boxes = lay_out(make_diagram(load_sample("residual_network"))).boxes
    >>> boxes[0].y < boxes[-1].y
    True
    """
    chips = fold_constants(diagram)
    hosts = {chip: host for host, own in chips.items() for chip in own}
    sizes = {n: _size(item, len(chips.get(n, ()))) for n, item in enumerate(diagram.items) if n not in hosts}
    parts = list(split(sizes, routed_pairs(diagram, set(hosts))))
    in_order, warnings = place([chunk for part in parts for chunk in part], sizes)
    placed = iter(in_order)
    placements = [[next(placed) for _ in part] for part in parts]
    extents = [
        (max(each.width for each in own), sum(each.height + _CHUNK_GAP for each in own) - _CHUNK_GAP)
        for own in placements
    ]
    boxes = [Box(0, 0, 0, 0)] * len(diagram.items)
    routes: dict[Pair, list[int]] = {}
    for part, own, (part_width, _), (left, top) in zip(parts, placements, extents, _pack(extents), strict=True):
        for chunk, placement in zip(part, own, strict=True):
            x, y = round(left + (part_width - placement.width) / 2), round(top)
            for index, item in enumerate(chunk.items):
                (centre_x, centre_y), (width, height) = placement.centres[str(index)], sizes[item]
                box = Box(round(x + centre_x - width / 2), round(y + centre_y - height / 2), width, NODE_HEIGHT)
                boxes[item] = box
                for row, chip in enumerate(chips.get(item, ())):
                    boxes[chip] = Box(box.x, box.y + NODE_HEIGHT + row * CHIP_HEIGHT, width, CHIP_HEIGHT)
            _add_routes(routes, chunk, placement, x, y)
            top += placement.height + _CHUNK_GAP
    for pair in (pair for part in parts for chunk in part for pair in (*chunk.inner, *chunk.entering)):
        source, target = boxes[pair[0]], boxes[pair[1]]
        if not routes.get(pair):  # plain rows have no routes
            start = [source.x + source.width // 2, source.y + sizes[pair[0]][1]]
            routes[pair] = _joined(start, [target.x + target.width // 2, target.y])
    right = max((box.x + box.width for box in boxes), default=0)
    return Layout(right, max((box.y + box.height for box in boxes), default=0), boxes, hosts, routes, warnings)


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
        routes[pair] = _joined(routes[pair], route(f"in{number}", local[pair[1]]))


def _joined(upper: list[int], lower: list[int]) -> list[int]:
    if not upper or not lower:
        return []
    middle = (upper[-1] + lower[1]) // 2
    return [*upper, upper[-2], middle, lower[0], middle, *lower]


def _pack(extents: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """Top-left corners: parts that tower over the rest stand side by side, and the rest fill rows beside them."""

    def area(numbers: list[int]) -> float:
        return sum((extents[n][0] + _PART_GAP) * (extents[n][1] + _PART_GAP) for n in numbers)

    by_height = sorted(range(len(extents)), key=lambda number: -extents[number][1])
    side = math.sqrt(area(by_height))
    corners = [(0.0, 0.0)] * len(extents)
    left = 0.0
    for number in (number for number in by_height if extents[number][1] > side):
        corners[number] = left, 0
        left += extents[number][0] + 2 * _PART_GAP
    small = [number for number in by_height if extents[number][1] <= side]
    row_width = math.sqrt(area(small) * _LANDSCAPE)
    x = y = row_height = 0.0
    for number in small:
        width, height = extents[number]
        if x and x + width > row_width:
            x, y, row_height = 0, y + row_height + _PART_GAP, 0
        corners[number] = left + x, y
        x, row_height = x + width + _PART_GAP, max(row_height, height)
    return corners
