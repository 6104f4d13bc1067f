"""Pair nodes by name, and drop those pairs again wherever structure alone explains the graphs with fewer edits.

Exporters number their nodes, so one insertion can hand every later name to the next node along. Such names still
agree with each other, and only counting the edits shows them to be wrong.
"""

from collections import defaultdict

from graphtools.matching.neighbours import neighbours
from graphtools.matching.pairing import FREE, A, B, Pairing, lone_pairs
from graphtools.matching.ties import Ties
from graphtools.vocabulary import ops


def pair_by_names(pairing: Pairing) -> bool:
    """Pair namesakes of one kind, and others whose neighbours are namesakes too. Says if any name mattered."""
    a_side, b_side = sides = pairing.sides
    free = [[n for n in pairing.free(side) if n not in sides[side].carried] for side in (A, B)]
    found = lone_pairs(free[A], free[B], lambda side, number: sides[side].nodes[number].name)
    if len(a_side.first) > 1:  # a name may stand in several subgraphs
        found += lone_pairs(free[A], free[B], lambda side, number: sides[side].ref(number))

    def around(side: int, number: int) -> list[tuple[int, str]]:
        return sorted((key, sides[side].nodes[other].name) for key, other in neighbours(sides[side].root).of(number))

    for a, b in found:
        if pairing.are_free(a, b) and (a_side.kinds[a] == b_side.kinds[b] or around(A, a) == around(B, b)):
            pairing.pair(a, b, "name")
    return any(a_side.kinds[a] != ops.NET_OUTPUT for a, _ in found)


def is_flawless(pairing: Pairing) -> bool:
    """Whether it leaves no edit at all to explain."""
    return not any(_edits(pairing, side, n) for side in (A, B) for n in range(len(pairing.sides[side].nodes)))


def keep_the_better(named: Pairing, unnamed: Pairing) -> None:
    """Where the two differ, change the first to the second if that needs fewer edits, one stretch at a time."""
    for a_nodes, b_nodes in _disputes(named, unnamed):
        if _edits_around(unnamed, a_nodes, b_nodes) < _edits_around(named, a_nodes, b_nodes):
            for a in a_nodes:
                if named.partners[A][a] >= 0:
                    named.unpair(a)
            for a in a_nodes:
                if (b := unnamed.partners[A][a]) >= 0:
                    named.pair(a, b, unnamed.reasons[a])


def _disputes(one: Pairing, other: Pairing) -> list[list[list[int]]]:
    """The nodes that they pair differently, in stretches that can be settled apart."""
    disputed = dict.fromkeys(
        (side, number)
        for side in (A, B)
        for number, (first, second) in enumerate(zip(one.partners[side], other.partners[side], strict=True))
        if first != second
    )
    ties = Ties[tuple[int, int]]()
    for side, number in disputed:
        partners = ((1 - side, each.partners[side][number]) for each in (one, other))
        beside = ((side, near) for _, near in neighbours(one.sides[side].root).of(number))
        ties.union((side, number), *filter(disputed.__contains__, (*partners, *beside)))
    stretches: defaultdict[object, list[list[int]]] = defaultdict(lambda: [[], []])
    for side, number in disputed:
        stretches[ties[side, number]][side].append(number)
    return list(stretches.values())


def _edits_around(pairing: Pairing, *disputed: list[int]) -> int:
    total = 0
    for side, numbers in enumerate(disputed):
        edges = neighbours(pairing.sides[side].root)
        touched = {*numbers, *(near for number in numbers for key, near in edges.of(number) if key < 0)}
        total += sum(_edits(pairing, side, number) for number in touched)
    return total


def _edits(pairing: Pairing, side: int, number: int) -> int:
    """In halves, since both nodes of a pair are asked."""
    own, other, partners = pairing.sides[side], pairing.sides[1 - side], pairing.partners[side]
    partner = partners[number]
    if partner < 0:
        return 2 * (partner == FREE and number not in own.carried)
    edits = int(own.labels[number] != other.labels[partner])
    theirs = other.sources[partner]
    if [(partners[producer], port) for producer, port in own.sources[number]] != theirs:
        ends = zip(*(own.sources[number], theirs)[:: -1 if side == B else 1], strict=False)
        edits += abs(len(theirs) - len(own.sources[number])) + sum(not pairing.same_source(*pair) for pair in ends)
    if number in own.controls:
        edits += len({partners[each] for each in own.controls[number]}.difference(other.controls.get(partner, ())))
    return edits
