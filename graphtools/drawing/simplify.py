"""Leave dot only the edges that shape the picture. The others are shown as markers."""

from collections import Counter

from graphtools.drawing.diagram import CONTROL, HIDDEN, Diagram

_MOST_CHIPS = 24
_MOST_READERS = 6
_MOST_NEIGHBOURS = 16

Pair = tuple[int, int]


def fold_constants(diagram: Diagram) -> dict[int, list[int]]:
    """The constants shown as rows inside each item, each in the first of its consumers that has room."""
    chips: dict[int, list[int]] = {}
    folded = set()
    for source, target, *_ in diagram.wires:
        is_free = HIDDEN not in (source, target) and source not in folded and diagram.items[source].is_foldable
        if is_free and len(chips.setdefault(target, [])) < _MOST_CHIPS:
            chips[target].append(source)
            folded.add(source)
    return chips


def control_pairs(diagram: Diagram) -> set[Pair]:
    """The pairs of items that nothing but control edges join."""
    control = {wire[:2] for wire in diagram.wires if wire.port == CONTROL}
    return control and control - {wire[:2] for wire in diagram.wires if wire.port != CONTROL}


def routed_pairs(diagram: Diagram, folded: set[int]) -> list[Pair]:
    """The pairs of items to join by a line. Of a widely shared tensor, only the first reader is."""
    wires = [wire for wire in diagram.wires if HIDDEN not in wire[:2] and wire[0] != wire[1] and wire[0] not in folded]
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
