"""Find which unpaired convolutions and matrix products do the same work, so that a long stretch can be split at them.

A quantiser or an optimiser may replace every node of a model. Those two kinds survive it, one for one, under other
type names.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping

from graphtools.matching.content import Weight
from graphtools.matching.flat import Flat, Output
from graphtools.matching.pairing import FREE, A, B, Pairing
from graphtools.vocabulary import ops

_FAMILIES = dict.fromkeys(("Conv", "FusedConv", "NhwcConv", "NhwcFusedConv", "QLinearConv", "ConvInteger"), "Conv")
_FAMILIES |= {"MatMul": "MatMul", "QLinearMatMul": "MatMul", "Gemm": "Gemm", "QGemm": "Gemm"}
_MOST_PASSED = 64


def landmark_inputs(pairing: Pairing) -> Iterator[tuple[Output, Output]]:
    """For each two landmarks that do the same work, the outputs that they take their data from."""
    a_side, b_side = pairing.sides
    for b, a in _landmarks(pairing).items():
        own, theirs = a_side.sources[a][0], b_side.sources[b][0]
        if a_side.kinds[own[0]] == "Pad" != b_side.kinds[theirs[0]] and a_side.sources[own[0]]:  # it was folded in
            own = a_side.sources[own[0]][0]
        yield own, theirs


def _landmarks(pairing: Pairing) -> dict[int, int]:
    """A's node for each of B's: of those fed from the same place, the one most like it, if one is."""
    a_side, b_side = pairing.sides
    own, theirs = (
        [n for n in pairing.free(side) if nodes.kinds[n] in _FAMILIES and nodes.sources[n]]
        for side, nodes in enumerate(pairing.sides)
    )
    fed: defaultdict[tuple[int, str], dict[int, int]] = defaultdict(dict)
    itself = {a: a for a in own}
    for a in own if theirs else ():
        for place, steps in _places_above(pairing, A, a, itself):
            fed[place, _FAMILIES[a_side.kinds[a]]][a] = steps
    found: dict[int, int] = {}
    taken = set()
    for b in theirs:
        name, size, ranks = b_side.nodes[b].name, _weight_size(b_side, b), dict[int, tuple[bool, bool, int]]()
        for place, their_steps in _places_above(pairing, B, b, found):
            rivals = fed.get((place, _FAMILIES[b_side.kinds[b]]), {})
            for a, steps in rivals.items() if len(rivals) <= _MOST_PASSED else ():
                is_namesake = name.startswith(f"{a_side.nodes[a].name}_")
                if a not in taken:
                    ranks.setdefault(a, (_weight_size(a_side, a) != size, not is_namesake, steps + their_steps))
        best = sorted(ranks, key=ranks.__getitem__)[:2]
        if best and (len(best) == 1 or ranks[best[0]] < ranks[best[1]]):
            found[b] = best[0]
            taken.add(best[0])
    return found


def _places_above(pairing: Pairing, side: int, number: int, known: Mapping[int, int]) -> Iterator[tuple[int, int]]:
    """The pairs and `known` landmarks that a node's data comes from, nearest first, each with the steps to it."""
    nodes = pairing.sides[side]
    queue = [nodes.sources[number][0][0]]
    steps = {queue[0]: 0}
    for each in queue:
        if each < 0 or not (nodes.sources[each] or nodes.kinds[each] in ops.GRAPH_INPUTS):
            continue
        if (place := known.get(each, pairing.place(side, each))) != FREE:
            yield place, steps[each]
        elif nodes.kinds[each] not in _FAMILIES and len(queue) < _MOST_PASSED:
            queue += (
                fresh := [producer for producer, _ in nodes.sources[each][:_MOST_PASSED] if producer not in steps]
            )
            steps |= dict.fromkeys(fresh, steps[each] + 1)


def _weight_size(nodes: Flat, number: int) -> int:
    values = (nodes.attrs[producer].get("value") for producer, _ in nodes.sources[number] if producer >= 0)
    shapes = (value.shape or () for value in values if isinstance(value, Weight))
    return max((math.prod(dim for dim in shape if isinstance(dim, int)) for shape in shapes), default=0)
