"""Pair the nodes that compute nothing, carriers and constants, by the operations that they serve."""

from collections.abc import Callable, Iterator

from graphtools.matching.flat import CONSTANT, Flat, Output
from graphtools.matching.pairing import FREE, A, B, Pairing, Reason, lone_pairs
from graphtools.vocabulary.carriers import BLOCKED_LAYOUTS, CARRIERS, DEQUANTISE, QUANTISE

_MOST_IN_A_ROW = 8


def pair_passive(pairing: Pairing) -> None:
    _pair_retyped_carriers(pairing)
    pair_carriers(pairing)
    _pair_constants(pairing)
    _adopt(pairing)


def pair_carriers(pairing: Pairing) -> None:
    """By name, then by the input that they feed, then by what they carry, and of several in a row by their order."""

    def pair_lone(reason: Reason, key: Callable[[Flat, int], tuple[Output, object]]) -> bool:
        def placed(side: int, number: int) -> object:
            nodes = pairing.sides[side]
            (source, port), mark = key(nodes, number)
            place = pairing.place(side, source)
            return None if place == FREE and not mark else (place, port, mark, nodes.labels[number])

        a, b = ([n for n in pairing.sides[side].carried if pairing.partners[side][n] == FREE] for side in (A, B))
        found = lone_pairs(a, b, placed)
        for x, y in found:
            pairing.pair(x, y, reason)
        return bool(found)

    pair_lone("name", lambda nodes, number: (nodes.carried[number], nodes.nodes[number].name))
    a_side, b_side = pairing.sides
    for a, b in pairing.reading_free():
        for own, theirs in zip(a_side.inputs[a], b_side.inputs[b], strict=False):
            for a_facts, b_facts in ((a_side.labels, b_side.labels), (a_side.kinds, b_side.kinds)):
                for x in _carriers_before(a_side, own[0]):
                    alike = (y for y in _carriers_before(b_side, theirs[0]) if a_facts[x] == b_facts[y])
                    y = next((y for y in alike if pairing.are_free(x, y)), FREE)
                    if y != FREE and pairing.same_source(a_side.carried[x], b_side.carried[y]):
                        pairing.pair(x, y, "surroundings")
    pair_lone("surroundings", lambda nodes, number: (nodes.carried[number], None))
    for _ in range(_MOST_IN_A_ROW):
        if not pair_lone("surroundings", lambda nodes, number: (nodes.inputs[number][0], None)):
            break


def _carriers_before(nodes: Flat, number: int) -> Iterator[int]:
    for _ in range(_MOST_IN_A_ROW):
        if number not in nodes.carried:
            return
        yield number
        number = nodes.inputs[number][0][0]


def _pair_retyped_carriers(pairing: Pairing) -> None:
    """A node that became a carrier, or was one, sits between the same pairs as before, perhaps with fewer inputs."""
    a_side, b_side = pairing.sides
    for a, b in pairing.reading_free():
        for (x, _), (y, _) in zip(a_side.inputs[a], b_side.inputs[b], strict=False):
            if min(x, y) < 0 or not pairing.are_free(x, y) or not a_side.inputs[x] or not b_side.inputs[y]:
                continue
            own, theirs = (
                [pairing.place(s, each) for each, _ in pairing.sides[s].inputs[n]] for s, n in enumerate((x, y))
            )
            kinds = {a_side.kinds[x], b_side.kinds[y]}
            # A change of layout or precision was inserted, and is not what an operation became.
            is_inserted = kinds & (BLOCKED_LAYOUTS | QUANTISE | DEQUANTISE) and not kinds <= CARRIERS
            fewer, more = sorted((own, theirs), key=len)
            is_alike = own == theirs or ("Identity" in kinds and len(fewer) == 1 and fewer[0] in more)
            if is_alike and fewer[0] != FREE and not is_inserted:
                pairing.pair(x, y, "surroundings")


def _pair_constants(pairing: Pairing) -> None:
    """Those at one input of a pair, such as a weight and its quantised form, or a carrier's scale."""
    a_side, b_side = pairing.sides
    for a, b in pairing.reading_free():
        for (x, _), (y, _) in zip(a_side.sources[a], b_side.sources[b], strict=False):
            if min(x, y) >= 0 and pairing.are_free(x, y) and a_side.kinds[x] == CONSTANT == b_side.kinds[y]:
                pairing.pair(x, y, "surroundings")


def _adopt(pairing: Pairing) -> None:
    """An unpaired carrier inside a group, or a constant that only one group reads, is part of it."""
    for side, nodes in enumerate(pairing.sides):
        leaders, free = pairing.leaders[side], pairing.free(side)
        for number in filter(nodes.carried.__contains__, free):
            around = {leaders.get(each) for each in (nodes.inputs[number][0][0], *nodes.readers[number])}
            if len(around) == 1 and (leader := around.pop()) is not None:
                pairing.adopt(side, number, leader)
        for number in free:
            around = {leaders.get(reader) for reader in nodes.readers[number]}
            if nodes.kinds[number] == CONSTANT and len(around) == 1 and (leader := around.pop()) is not None:
                pairing.adopt(side, number, leader)
