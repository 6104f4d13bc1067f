"""Pair what is left by what surrounds it: fused, split, folded and retyped operations.

Two sets of unpaired nodes stand for each other if they are fed from the same place and their results go to the same
place, or bear the same tensor name.
"""

from collections import defaultdict

from networkx.utils import UnionFind

from graphtools.matching.flat import CONSTANT, Flat, Output
from graphtools.matching.pairing import FREE, A, B, Pairing, lone_pairs

_LONGEST_TAIL = 8


def pair_by_surroundings(pairing: Pairing) -> None:
    _join_cones(pairing, _read_alike(pairing) | _named_alike(pairing))
    _join_cones(pairing, _read_alike(pairing) | _unread(pairing))
    for side in (A, B):
        _absorb(pairing, side)
    _fold(pairing)


def _is_loose(pairing: Pairing, side: int, number: int) -> bool:
    return number >= 0 and pairing.partners[side][number] == FREE and pairing.sides[side].is_operation(number)


def _loose(pairing: Pairing, side: int) -> list[int]:
    return list(filter(pairing.sides[side].is_operation, pairing.free(side)))


def _read_alike(pairing: Pairing) -> dict[tuple[Output, Output], bool]:
    """Unpaired outputs that one input of a pair reads. The value says whether only a name speaks for them."""
    a_side, b_side = pairing.sides
    ends = (end for a, b in pairing.reading_free() for end in zip(a_side.sources[a], b_side.sources[b], strict=False))
    return {(x, y): False for x, y in ends if _is_loose(pairing, A, x[0]) and _is_loose(pairing, B, y[0])}


def _named_alike(pairing: Pairing) -> dict[tuple[Output, Output], bool]:
    named: list[dict[str, Output]] = [{}, {}]
    for side, nodes in enumerate(pairing.sides):
        for number in pairing.free(side):
            for port in range(len(nodes.nodes[number].outputs)):
                source = nodes.carried.get(number, (number, port))
                if _is_loose(pairing, side, source[0]) and (name := nodes.tensor_name((number, port))):
                    named[side][name] = source
    seen = _read_alike(pairing)
    return {end: end not in seen for end in ((x, named[B][name]) for name, x in named[A].items() if name in named[B])}


def _unread(pairing: Pairing) -> dict[tuple[Output, Output], bool]:
    """Unpaired nodes whose results nothing reads, and which alone are fed from their place."""

    def feeders(side: int, number: int) -> frozenset[Output] | None:
        return frozenset(pairing.upstream(side, (number, 0))) or None

    a, b = ([n for n in _loose(pairing, side) if not pairing.sides[side].readers[n]] for side in (A, B))
    return {((x, 0), (y, 0)): False for x, y in lone_pairs(a, b, feeders)}


def _join_cones(pairing: Pairing, ends: dict[tuple[Output, Output], bool]) -> None:
    """Join the unpaired nodes above each end, as far as the next end or a paired node."""
    tips = {(side, end[side][0]) for end in ends for side in (A, B)}
    ties: UnionFind[tuple[int, int]] = UnionFind()
    queue, seen = sorted(tips), set(tips)
    for (a, _), (b, _) in ends:
        ties.union((A, a), (B, b))
    for side, number in queue:
        for producer, _ in pairing.sides[side].sources[number]:
            if _is_loose(pairing, side, producer) and (side, producer) not in tips:
                ties.union((side, number), (side, producer))
                if (side, producer) not in seen:
                    seen.add((side, producer))
                    queue.append((side, producer))
    members: defaultdict[object, list[list[int]]] = defaultdict(lambda: [[], []])
    for side, number in sorted(seen):
        members[ties[side, number]][side].append(number)
    read_alike = {ties[A, a] for ((a, _), _), is_only_named in ends.items() if not is_only_named}

    def feeders(side: int, group: object) -> set[tuple[int, int] | int]:
        nodes = pairing.sides[side]
        producers = {producer for number in members[group][side] for producer, _ in nodes.sources[number]}
        computed = (producer for producer in producers if producer >= 0 and nodes.kinds[producer] != CONSTANT)
        return {ties[side, each] if (side, each) in seen else pairing.place(side, each) for each in computed} - {group}

    fed = {group: (feeders(A, group), feeders(B, group)) for group in members}
    for group, (own, theirs) in fed.items():
        if own == theirs or (group in read_alike and own & theirs):
            pairing.join(members[group][A], members[group][B], "surroundings" if group in read_alike else "tensor name")
    pairing.ends.update((x, y) for x, y in ends if pairing.place(A, x[0]) == pairing.place(B, y[0]) != FREE)


def _absorb(pairing: Pairing, side: int) -> None:
    """Unpaired nodes after a pair belong to it, if the partner took over their constants, or their result's name.

    The name alone proves nothing: to drop a node from an ONNX model, one gives its name to the node before. So the
    partner must have changed as well.
    """
    nodes, others = pairing.sides[side], pairing.sides[1 - side]
    for last in reversed(_loose(pairing, side)):
        if not _is_loose(pairing, side, last):
            continue
        tail = [last]
        while len(tail) < _LONGEST_TAIL and (before := _sole_feeder(nodes, tail[-1])) is not None:
            tail.append(before)
            if not _is_loose(pairing, side, before):
                break
        head = tail[-1]
        if (partner := pairing.partners[side][head]) < 0 or not nodes.is_operation(head):
            continue
        name = nodes.tensor_name((last, 0))
        has_constants = any(len(nodes.inputs[number]) > 1 for number in tail[:-1])
        has_gained = has_constants and len(others.inputs[partner]) > len(nodes.inputs[head])
        is_renamed = name and name == others.tensor_name((partner, 0))
        if has_gained or (is_renamed and _with_constants(nodes, head) != _with_constants(others, partner)):
            a, b = (tail[::-1], [partner])[:: 1 if side == A else -1]
            pairing.unpair(a[0])
            pairing.join(a, b, "surroundings" if has_gained else "tensor name")
            pairing.ends[a[-1], 0] = b[-1], 0


def _with_constants(nodes: Flat, number: int) -> list[int]:
    constants = (each for each, _ in nodes.sources[number] if each >= 0 and nodes.kinds[each] == CONSTANT)
    return [nodes.labels[each] for each in (number, *constants)]


def _sole_feeder(nodes: Flat, number: int) -> int | None:
    """The one computed input of a node, if nothing else reads it."""
    computed = [producer for producer, _ in nodes.inputs[number] if producer >= 0 and nodes.kinds[producer] != CONSTANT]
    return computed[0] if len(computed) == 1 and len(nodes.readers[computed[0]]) == 1 else None


def _fold(pairing: Pairing) -> None:
    """Operations that only served to compute an input that is now a constant."""
    a_side, b_side = pairing.sides
    folded: set[int] = set()
    for a, b in pairing.reading_free():
        for (tip, _), (constant, _) in zip(a_side.inputs[a], b_side.inputs[b], strict=False):
            if _is_loose(pairing, A, tip) and constant >= 0 and b_side.kinds[constant] == CONSTANT:
                if pairing.partners[B][constant] != FREE:
                    continue
                folded.update(cone := [tip])
                for number in cone:
                    for before, _ in a_side.inputs[number]:
                        is_free = before >= 0 and pairing.partners[A][before] == FREE and a_side.inputs[before]
                        if is_free and before not in folded and folded.issuperset(a_side.readers[before]):
                            folded.add(before)
                            cone.append(before)
                pairing.join(sorted(cone), [constant], "folded")
