"""Pair what is left by what surrounds it: fused, split, folded and retyped operations.

Two sets of unpaired nodes stand for each other if they are fed from the same place and their results go to the same
place, or bear the same tensor name.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from graphtools.matching.absorbing import absorb_heads, absorb_tails, join_reordered
from graphtools.matching.flat import CONSTANT, Output
from graphtools.matching.landmarks import landmark_inputs
from graphtools.matching.pairing import FREE, A, B, Pairing, lone_pairs
from graphtools.matching.ties import Ties


def pair_by_surroundings(pairing: Pairing) -> None:
    join_reordered(pairing)
    landmarks = list(landmark_inputs(pairing))
    absorb_tails(pairing, {*_reads(pairing), *landmarks})
    ends = _named_alike(pairing) | _read_alike(pairing, landmarks)
    ends |= _first_results(pairing, ends)
    _join_cones(pairing, ends, takes_shared=False)
    _join_cones(pairing, {end: is_named for end, is_named in ends.items() if _are_loose(pairing, end)})
    _join_cones(pairing, _read_alike(pairing) | _unread(pairing))
    absorb_tails(pairing)
    absorb_heads(pairing)
    _fold(pairing)


def _reads(pairing: Pairing) -> Iterator[tuple[Output, Output]]:
    """What each input of a pair reads in A and in B, for the pairs that read something unpaired."""
    a_side, b_side = pairing.sides
    return (end for a, b in pairing.reading_free() for end in zip(a_side.sources[a], b_side.sources[b], strict=False))


def _are_loose(pairing: Pairing, end: tuple[Output, Output]) -> bool:
    return pairing.is_loose(A, end[A][0]) and pairing.is_loose(B, end[B][0])


def _read_alike(pairing: Pairing, more: Iterable[tuple[Output, Output]] = ()) -> dict[tuple[Output, Output], bool]:
    """Unpaired outputs that one input of a pair reads. The value says whether only a name speaks for them."""
    return {end: False for end in (*_reads(pairing), *more) if _are_loose(pairing, end)}


def _named_alike(pairing: Pairing) -> dict[tuple[Output, Output], bool]:
    named: list[dict[str, Output]] = [{}, {}]
    for side, nodes in enumerate(pairing.sides):
        for number in pairing.free(side):
            for port in range(len(nodes.nodes[number].outputs)):
                source = nodes.carried.get(number, (number, port))
                if pairing.is_loose(side, source[0]) and (name := nodes.tensor_name((number, port))):
                    named[side][name] = source
    return {(x, named[B][name]): True for name, x in named[A].items() if name in named[B]}


def _first_results(pairing: Pairing, ends: Iterable[tuple[Output, Output]]) -> dict[tuple[Output, Output], bool]:
    """A fused node of B may be known only by a side result, as SkipLayerNormalization is by its sum.

    Its first result is then that of the last node whose weights it took over.
    """
    (a_side, b_side), known, found = pairing.sides, {theirs for _, theirs in ends}, {}
    for b in sorted({b for b, _ in known if (b, 0) not in known}):
        constants = (each for each, _ in b_side.sources[b] if each >= 0 and b_side.kinds[each] == CONSTANT)
        readers = (a_side.readers[own] for each in constants if (own := pairing.partners[B][each]) >= 0)
        if last := max((each[0] for each in readers if len(each) == 1 and pairing.is_loose(A, each[0])), default=None):
            found[(last, 0), (b, 0)] = True
    return found


def _unread(pairing: Pairing) -> dict[tuple[Output, Output], bool]:
    """Unpaired nodes whose results nothing reads, and which alone are fed from their place."""

    def feeders(side: int, number: int) -> frozenset[Output] | None:
        return frozenset(pairing.upstream(side, (number, 0))) or None

    a, b = ([n for n in pairing.loose(side) if not pairing.sides[side].readers[n]] for side in (A, B))
    return {((x, 0), (y, 0)): False for x, y in lone_pairs(a, b, feeders)}


def _join_cones(pairing: Pairing, ends: dict[tuple[Output, Output], bool], *, takes_shared: bool = True) -> None:
    """Join the unpaired nodes above each end, as far as the next end or a paired node.

    Without `takes_shared`, a node that serves several ends is left out, so that one mask does not join all its layers.
    """
    tips = {(side, end[side][0]) for end in ends for side in (A, B)}
    ties = Ties[tuple[int, int]]()
    queue, seen = sorted(tips), set(tips)
    for (a, _), (b, _) in ends:
        ties.union((A, a), (B, b))
    shared = set() if takes_shared else _shared(pairing, {tip: ties[tip] for tip in queue})
    for side, number in queue:
        for producer, _ in pairing.sides[side].sources[number]:
            if pairing.is_loose(side, producer) and (side, producer) not in tips and (side, producer) not in shared:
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
        is_fed_alike = own == theirs or (group in read_alike and own & theirs)
        if is_fed_alike and (takes_shared or FREE not in own | theirs or (own & theirs) - {FREE}):
            pairing.join(members[group][A], members[group][B], "surroundings" if group in read_alike else "tensor name")
    pairing.ends.update((x, y) for x, y in ends if pairing.place(A, x[0]) == pairing.place(B, y[0]) != FREE)


def _shared(pairing: Pairing, cones: dict[tuple[int, int], object]) -> set[tuple[int, int]]:
    """The unpaired nodes that lie above the tips of more than one cone. `cones` gives each tip's."""
    above, shared, queue = dict(cones), set(), list(cones)
    for side, number in queue:
        for producer, _ in pairing.sides[side].sources[number]:
            if not pairing.is_loose(side, producer) or (node := (side, producer)) in cones or node in shared:
                continue
            if (side, number) in shared or above.get(node, above[side, number]) != above[side, number]:
                shared.add(node)
            elif node in above:
                continue
            above[node] = above[side, number]
            queue.append(node)
    return shared


def _fold(pairing: Pairing) -> None:
    """Operations that only served to compute an input that is now a constant."""
    a_side, b_side = pairing.sides
    folded: set[int] = set()
    for a, b in pairing.reading_free():
        for (tip, _), (constant, _) in zip(a_side.inputs[a], b_side.inputs[b], strict=False):
            if pairing.is_loose(A, tip) and constant >= 0 and b_side.kinds[constant] == CONSTANT:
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
