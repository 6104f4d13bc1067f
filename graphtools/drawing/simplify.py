"""Leave dot only the edges that shape the picture. The others are shown as markers."""

from collections import Counter

from graphtools.drawing.diagram import CONTROL, HIDDEN, Diagram, Wire
from graphtools.drawing.gathering import MOST_ROWS
from graphtools.outline.flow import post_order
from graphtools.vocabulary import ops

_MOST_READERS = 6
_MOST_NEIGHBOURS = 16
_MOST_BLOCKS = 3
"""Lines to or from more, as of a mask or a cache, would pull a stack of layers into a staircase."""

Pair = tuple[int, int]


def fold_constants(diagram: Diagram) -> dict[int, list[int]]:
    """The rows of each item: each constant in the first of its consumers that has room, and last a mark."""
    chips: dict[int, list[int]] = {}
    folded = set()
    for source, target, *_ in _shaping(diagram):
        is_free = HIDDEN not in (source, target) and source not in folded and diagram.items[source].is_foldable
        if is_free and len(chips.setdefault(target, [])) < MOST_ROWS:
            chips[target].append(source)
            folded.add(source)
    for mark, host in diagram.marks.items():
        chips.setdefault(host, []).append(mark)
    return chips


def _shaping(diagram: Diagram) -> list[Wire]:
    return [wire for wire in diagram.wires if wire[:4] not in diagram.quiet] if diagram.quiet else diagram.wires


def control_pairs(diagram: Diagram) -> set[Pair]:
    """The pairs of items that nothing but control edges join."""
    control = {wire[:2] for wire in diagram.wires if wire.port == CONTROL}
    return control and control - {wire[:2] for wire in diagram.wires if wire.port != CONTROL}


def routed_pairs(diagram: Diagram, folded: set[int]) -> list[Pair]:
    """The pairs of items to join by a line. Of a widely shared tensor, only the first reader is."""
    wires = [w for w in _shaping(diagram) if HIDDEN not in w[:2] and w[0] != w[1] and w[0] not in folded]
    readers = Counter((wire.producer, wire.port) for wire in wires)
    by_series = Counter((wire[2:4], block.stem) for wire in wires if (block := diagram.items[wire.target].block))
    for (output, _), count in by_series.items():
        if count > _MOST_BLOCKS:
            readers[output] = _MOST_READERS + 1
    pairs: dict[Pair, None] = {}
    for source, target, producer, port, _ in wires:
        if readers[producer, port]:
            pairs[source, target] = None
        if readers[producer, port] > _MOST_READERS:
            readers[producer, port] = 0
    pairs = _without_far_blocks(diagram, _without_side_outputs(diagram, pairs))
    fan_out, fan_in = Counter(source for source, _ in pairs), Counter(target for _, target in pairs)
    first_target = dict(reversed(pairs.keys()))
    last_source = {target: source for source, target in pairs}
    return [
        (source, target)
        for source, target in pairs
        if (fan_out[source] <= _MOST_NEIGHBOURS or first_target[source] == target)
        and (fan_in[target] <= _MOST_NEIGHBOURS or last_source[target] == source)
    ]


def _without_side_outputs(diagram: Diagram, pairs: dict[Pair, None]) -> dict[Pair, None]:
    """Where many blocks give outputs of the graph on their way, only their main results keep a line."""
    items = diagram.items
    outputs = [pair for pair in pairs if items[pair[0]].block and items[pair[1]].title == ops.NET_OUTPUT]
    if len(outputs) <= _MOST_BLOCKS:
        return pairs
    targets = Counter(source for source, _ in pairs)
    side = {pair for pair in outputs if targets[pair[0]] > 1}
    return {pair: None for pair in pairs if pair not in side}


def _without_far_blocks(diagram: Diagram, pairs: dict[Pair, None]) -> dict[Pair, None]:
    """A block that is joined to many, as the gradients are, keeps only the lines that hold the picture together."""
    items = diagram.items
    between = [pair for pair in pairs if items[pair[0]].block and items[pair[1]].block]
    fan_out, fan_in = Counter(source for source, _ in between), Counter(target for _, target in between)
    crowded = [pair for pair in between if max(fan_out[pair[0]], fan_in[pair[1]]) > _MOST_BLOCKS]
    if not crowded:
        return pairs
    sources: dict[int, list[int]] = {item: [] for pair in pairs for item in pair}
    for source, target in pairs:
        sources[target].append(source)
    place = {item: number for number, item in enumerate(post_order(sources, sources))}
    nearest_last = sorted(pairs, key=lambda pair: abs(place[pair[1]] - place[pair[0]]), reverse=True)
    holding = {*{pair[0]: pair for pair in nearest_last}.values(), *{pair[1]: pair for pair in nearest_last}.values()}
    far = set(crowded) - holding
    return {pair: None for pair in pairs if pair not in far}
