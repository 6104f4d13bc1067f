"""Split a picture into pieces that dot lays out quickly. Its time grows far faster than a graph's size."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from graphtools.drawing.simplify import Pair
from graphtools.outline.flow import post_order

# Longer runs leave fewer edges to markers; shorter ones are quicker, and more often equal to each other.
_RUN_LENGTHS, _SHORT_RUN_LENGTHS, _SHORT_RUNS_FROM = range(100, 250), range(30, 80), 3000
_MOST_PASSING = 24
_MOST_RANKS_SPANNED = 1500
_MOST_PAIRS_PER_ITEM, _SPARE_PAIRS = 1.5, 30


@dataclass
class Chunk:
    """Items in order, their ranks, the pairs among them, and those from the chunk before and to the next."""

    items: list[int]
    ranks: dict[int, int] = field(default_factory=dict)
    inner: list[Pair] = field(default_factory=list)
    entering: list[Pair] = field(default_factory=list)
    leaving: list[Pair] = field(default_factory=list)


def split(items: Iterable[int], pairs: list[Pair], control: Container[Pair]) -> Iterator[list[Chunk]]:
    """Each connected part, as chunks from top to bottom. Of too many pairs, the `control` ones are the first to go."""
    sources: dict[int, list[int]] = {item: [] for item in items}
    targets: dict[int, list[int]] = {item: [] for item in sources}
    for source, target in pairs:
        sources[target].append(source)
        targets[source].append(target)
    seen: set[int] = set()
    for start in sources:
        if start in seen:
            continue
        part = [start]
        seen.add(start)
        for item in part:
            for other in (*sources[item], *targets[item]):
                if other not in seen:
                    seen.add(other)
                    part.append(other)
        yield _chunks(_order(sorted(part), sources, targets), sources, control)


def _order(part: list[int], sources: dict[int, list[int]], targets: dict[int, list[int]]) -> list[int]:
    """Depth-first post-order, deepest input first: it keeps a branch together and few tensors live."""
    depth = dict.fromkeys(part, 0)
    for item in post_order(part, sources):
        depth[item] = 1 + max(map(depth.__getitem__, own)) if (own := sources[item]) else 1
    for item in part:
        if len(own := sources[item]) > 1:
            own.sort(key=depth.__getitem__, reverse=True)
    return post_order(sorted(part, key=lambda item: (bool(targets[item]), -depth[item])), sources)


def _chunks(order: list[int], sources: dict[int, list[int]], control: Container[Pair]) -> list[Chunk]:
    chunks = [Chunk(run) for run in _runs(order, sources)]
    number_of = {item: number for number, chunk in enumerate(chunks) for item in chunk.items}
    for number, chunk in enumerate(chunks):
        for item in chunk.items:
            rank = 0
            for source in sources[item]:
                if number_of[source] == number:
                    chunk.inner.append((source, item))
                    rank = max(rank, chunk.ranks.get(source, -1) + 1)
                elif number_of[source] == number - 1 and len(chunk.entering) < _MOST_PASSING:
                    chunk.entering.append((source, item))
            chunk.ranks[item] = rank
        _thin(chunk, control)
        _drop_longest(chunk)
        if number:
            chunks[number - 1].leaving = chunk.entering
    return chunks


def _runs(order: list[int], sources: dict[int, list[int]]) -> Iterator[list[int]]:
    """Cut the order where the fewest edges are live."""
    lengths = _SHORT_RUN_LENGTHS if len(sources) > _SHORT_RUNS_FROM else _RUN_LENGTHS
    place = {item: index for index, item in enumerate(order)}
    change = [0] * (len(order) + 1)
    for item in order if len(order) > lengths.stop else ():
        for source in sources[item]:
            first, last = sorted((place[source], place[item]))
            change[first + 1] += 1
            change[last + 1] -= 1
    live = list(accumulate(change))
    start = 0
    while len(order) - start > lengths.stop:
        end = min(range(start + lengths.start, start + lengths.stop), key=live.__getitem__)
        yield order[start:end]
        start = end
    yield order[start:]


def _thin(chunk: Chunk, control: Container[Pair]) -> None:
    """dot's time soars with the edges per node. Each item keeps its line from the rank above, so that ranks hold."""
    most, ranks = int(_MOST_PAIRS_PER_ITEM * len(chunk.items)) + _SPARE_PAIRS, chunk.ranks
    if len(chunk.inner) > most:
        by_worth = sorted(chunk.inner, key=lambda pair: (pair in control, abs(ranks[pair[1]] - ranks[pair[0]])))
        holding = {pair[1]: pair for pair in reversed(by_worth) if ranks[pair[1]] == ranks[pair[0]] + 1}
        kept = set(list(dict.fromkeys([*holding.values(), *by_worth]))[:most])
        chunk.inner = [pair for pair in chunk.inner if pair in kept]


def _drop_longest(chunk: Chunk) -> None:
    """dot makes a hidden node for every rank that an edge spans, so long edges are what slow it down."""
    if len(chunk.inner) * max(chunk.ranks.values()) <= _MOST_RANKS_SPANNED:
        return
    # dot pulls a source down to its consumer, whatever its rank here.
    fed = {target for _, target in chunk.inner}
    spans = {pair: abs(chunk.ranks[pair[1]] - chunk.ranks[pair[0]]) for pair in chunk.inner}
    for pair in {pair[0]: pair for pair in reversed(chunk.inner) if pair[0] not in fed}.values():
        spans[pair] = 1
    if sum(spans.values()) <= _MOST_RANKS_SPANNED:
        return
    by_span = sorted(spans, key=spans.__getitem__)
    totals = accumulate(map(spans.__getitem__, by_span))
    kept = {pair for pair, total in zip(by_span, totals, strict=True) if total <= _MOST_RANKS_SPANNED}
    chunk.inner = [pair for pair in chunk.inner if pair in kept]
