"""Leave dot only the edges that shape the picture. The others are shown as markers."""

from collections import Counter

from graphtools.drawing.diagram import CONTROL, HIDDEN, Diagram, Wire

_MOST_CHIPS = 24
_MOST_READERS = 6
_MOST_NEIGHBOURS = 16

Pair = tuple[int, int]


def fold_constants(diagram: Diagram) -> dict[int, list[int]]:
    """The rows of each item: each constant in the first of its consumers that has room, and last a mark."""
    chips: dict[int, list[int]] = {}
    folded = set()
    for source, target, *_ in _shaping(diagram):
        is_free = HIDDEN not in (source, target) and source not in folded and diagram.items[source].is_foldable
        if is_free and len(chips.setdefault(target, [])) < _MOST_CHIPS:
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
    pairs: dict[Pair, None] = {}
    for source, target, producer, port, _ in wires:
        if readers[producer, port]:
            pairs[source, target] = None
        if readers[producer, port] > _MOST_READERS:
            readers[producer, port] = 0
    fan_out, fan_in = Counter(source for source, _ in pairs), Counter(target for _, target in pairs)
    first_target = dict(reversed(pairs.keys()))
    last_source = {target: source for source, target in pairs}
    return [
        (source, target)
        for source, target in pairs
        if (fan_out[source] <= _MOST_NEIGHBOURS or first_target[source] == target)
        and (fan_in[target] <= _MOST_NEIGHBOURS or last_source[target] == source)
    ]
