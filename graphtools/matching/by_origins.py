"""Pair the nodes that GE says come from the same originals."""

from collections import defaultdict

from graphtools.matching.flat import CONSTANT
from graphtools.matching.pairing import A, B, Pairing, lone_pairs
from graphtools.matching.ties import Ties
from graphtools.model.origins import expanded_from, origins
from graphtools.model.values import NO_ATTRS


def pair_by_origins(pairing: Pairing) -> None:
    recorded = [_recorded(pairing, side) for side in (A, B)]
    if not any(recorded):
        return

    def identity(side: int, number: int) -> tuple[str, frozenset[str]]:
        return pairing.sides[side].nodes[number].name, recorded[side][number]

    # Several nodes may come from one original, and stay as they are from one dump to the next.
    for a, b in lone_pairs(recorded[A], recorded[B], identity):
        pairing.pair(a, b, "origins")
    for a_nodes, b_nodes in _sharing_originals(pairing, recorded):
        a_sets, b_sets = ([recorded[s].get(n) for n in nodes] for s, nodes in enumerate((a_nodes, b_nodes)))
        is_only_renamed = len(a_nodes) == len(b_nodes) > 1 and len({*a_sets, *b_sets}) == 1
        if a_nodes and b_nodes and not is_only_renamed:
            pairing.join(a_nodes, b_nodes, "origins")


def _recorded(pairing: Pairing, side: int) -> dict[int, frozenset[str]]:
    """The origins of the nodes that have any. Constants are left out, as several fused nodes may name one."""
    own, other = pairing.sides[side], pairing.sides[1 - side].root.positions
    recorded = {}
    for number, node in enumerate(own.nodes):
        if (names := origins(node) if node.attrs is not NO_ATTRS else None) is None and node.name.startswith(
            "PartitionedCall_"
        ):
            names = (node.name,) if node.name not in other and expanded_from(node.name, other) else None
        if names and own.kinds[number] != CONSTANT:
            recorded[number] = frozenset(names)
    return recorded


def _sharing_originals(pairing: Pairing, recorded: list[dict[int, frozenset[str]]]) -> list[list[list[int]]]:
    """The unpaired nodes, in groups that are tied together by the names of originals."""
    constants = {n.name for s in pairing.sides for n, kind in zip(s.nodes, s.kinds, strict=True) if kind == CONSTANT}
    ties = Ties[tuple[int, int] | str]()
    named: set[str] = set()
    free = [pairing.free(A), pairing.free(B)]
    for side in (A, B):
        other = pairing.sides[1 - side].root.positions
        for number in filter(recorded[side].__contains__, free[side]):
            names = {expanded_from(name, other) or name for name in recorded[side][number]} - constants
            ties.union((side, number), *names)
            named |= names
    for side in (A, B):
        itself = (n for n in free[side] if pairing.sides[side].nodes[n].name in named)
        for number in itself:
            if origins(pairing.sides[side].nodes[number]) != ():
                ties.union((side, number), pairing.sides[side].nodes[number].name)
    groups: defaultdict[object, list[list[int]]] = defaultdict(lambda: [[], []])
    for side, number in sorted(each for each in ties if isinstance(each, tuple)):
        groups[ties[side, number]][side].append(number)
    return list(groups.values())
