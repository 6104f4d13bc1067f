"""Divide nodes that no names divide: part them where one tensor passes, and look for stretches that repeat."""

import re
from collections.abc import Iterator
from itertools import accumulate, chain, pairwise
from operator import eq
from typing import NamedTuple

from graphtools.model import Graph, per_graph
from graphtools.outline.flow import flow
from graphtools.vocabulary.kinds import is_matrix

FEWEST_NODES = 3
"""A block of fewer would hide less than it costs to open."""
_LONGEST_PERIOD, _MOST_NESTED_REPEATS = 48, 4


class Stretch(NamedTuple):
    positions: list[int]
    is_repeat: bool = False


class _Piece(NamedTuple):
    """The nodes between two narrow places, or a series of repeats. Pieces that are alike have one `token`."""

    token: int
    stretches: list[Stretch]
    is_heavy: bool
    """It holds a matrix product, a convolution or a subgraph. A layer starts with one such, and light ones trail it."""


def is_worth_a_block(graph: Graph, stretch: Stretch) -> bool:
    """Whether it has enough nodes, or is a layer that the file keeps as one node with a subgraph."""
    if len(stretch.positions) >= FEWEST_NODES:
        return True
    return stretch.is_repeat and any(graph.nodes[each].type in _calls(graph) for each in stretch.positions)


@per_graph
def _calls(graph: Graph) -> frozenset[str]:
    """The op types that have subgraphs. A dump may leave out that of one layer."""
    return frozenset(node.type for node in graph.nodes if node.subgraphs)


def divide(graph: Graph, run: list[int]) -> list[Stretch]:
    """A run of nodes in the order of `flow`, as consecutive stretches. One stretch means that nothing divides it."""
    stretches = _stretches(graph, _segments(graph, run, counts_entering=True))
    # A skip connection around the whole run hides the narrow places inside it.
    return stretches if len(stretches) > 1 else _stretches(graph, _segments(graph, run, counts_entering=False))


def _segments(graph: Graph, run: list[int], counts_entering: bool) -> list[list[int]]:
    """The run, parted wherever the results of at most one node are still to be read."""
    known, place = flow(graph), {position: index for index, position in enumerate(run)}
    last_read = {source: index for index, position in enumerate(run) for source in known.sources[position]}
    change = [0] * (len(run) + 1)
    for source, last in last_read.items():
        first = place.get(source, -1)
        if first < last and source not in known.side_values and (counts_entering or first >= 0):
            change[first + 1] += 1
            change[last + 1] -= 1
    gaps = [index for index, live in enumerate(accumulate(change)) if live <= 1 and 0 < index < len(run)]
    return [run[start:end] for start, end in pairwise([0, *gaps, len(run)])]


def _stretches(graph: Graph, segments: list[list[int]]) -> list[Stretch]:
    tokens: dict[object, int] = {}
    pieces, calls = [], _calls(graph)
    for segment in segments:
        types = tuple([graph.nodes[position].type for position in segment])
        # The first layer and the last often differ from the rest in a cast or a mask, and never in their products.
        skeleton = tuple([each for each in types if is_matrix(each) or "Softmax" in each])
        token = tokens.setdefault(skeleton if len(skeleton) > 1 else types, len(tokens))
        is_heavy = any(map(is_matrix, skeleton)) or not calls.isdisjoint(types)
        pieces.append(_Piece(token, [Stretch(segment)], is_heavy))
    needs_heavy = any(piece.is_heavy for piece in pieces)
    # Short periods first: a repeat inside each layer must not be mistaken for a break between layers.
    for _ in range(_MOST_NESTED_REPEATS):
        count = len(pieces)
        for period in range(1, min(_LONGEST_PERIOD, count // 2) + 1):
            pieces = list(_with_series(graph, pieces, period, needs_heavy, tokens))
        if len(pieces) == count:
            break
    found: list[Stretch] = []
    for piece in pieces:
        if piece.is_heavy or piece.stretches[0].is_repeat or not found or found[-1].is_repeat:
            found += piece.stretches
        else:
            found[-1].positions.extend(piece.stretches[0].positions)
    return found


def _with_series(
    graph: Graph, pieces: list[_Piece], period: int, needs_heavy: bool, tokens: dict[object, int]
) -> Iterator[_Piece]:
    """The pieces, with one in place of each series that repeats with this period."""
    codes, done = [piece.token for piece in pieces], 0
    for match in re.finditer(b"\1{%d,}" % period, bytes(map(eq, codes, codes[period:]))):
        start, end = max(done, match.start()), match.end() + period
        unit = codes[start : start + period]
        heavy = [index for index, piece in enumerate(pieces[start : start + period]) if piece.is_heavy]
        is_shortest = not any(unit == unit[shift:] + unit[:shift] for shift in range(1, period))
        count, spare = divmod(end - start, period)
        if count < 2 or not is_shortest or (needs_heavy and not heavy):
            continue
        start += heavy[0] if heavy and heavy[0] <= spare else 0
        units = [_joined(pieces[start + n * period : start + (n + 1) * period]) for n in range(count)]
        if is_worth_a_block(graph, units[0]):
            yield from pieces[done:start]
            done = start + count * period
            yield _Piece(tokens.setdefault(tuple(codes[start:done]), len(tokens)), units, bool(heavy))
    yield from pieces[done:]


def _joined(pieces: list[_Piece]) -> Stretch:
    return Stretch(list(chain.from_iterable(each.positions for piece in pieces for each in piece.stretches)), True)
