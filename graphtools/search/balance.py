"""Where to cut so that the pieces hold equal weights."""

from bisect import bisect_left, bisect_right
from itertools import accumulate

from graphtools.search.profile import crossing_profile
from graphtools.search.tensors import Sizes
from graphtools.search.walk import walk
from graphtools.weights import weight_bytes

_SLACK = 0.1
"""How far a piece may stray from an even share, as a part of that share, to reach a cheaper boundary."""


def balanced_pieces(sizes: Sizes, parts: int) -> list[int]:
    """A piece number per node. Along the walk, no other choice makes the heaviest piece lighter."""
    line, profile = walk(sizes.graph), crossing_profile(sizes.graph, sizes)
    weights = weight_bytes(sizes.graph)
    weights = weights if any(weights) else [1] * len(weights)
    before = [0, *accumulate(sum(weights[position] for position in block) for block in line.blocks)]
    # Place 0 is the start, then come the stops, then the end.
    totals = [0, *(before[stop] for stop in line.stops), before[-1]]
    end = len(totals) - 1
    heaviest = bisect_left(range(totals[end] + 1), True, key=lambda most: _earliest(totals, most, parts)[-1] == 0)
    earliest = _earliest(totals, heaviest, parts)

    places = [0]
    for left in range(parts - 1, 0, -1):
        start = places[-1]
        reach = bisect_right(totals, totals[start] + heaviest)
        allowed = range(max(start + 1, earliest[left]), min(reach, end - left + 1))
        share, even_place = (totals[end] - totals[start]) / (left + 1), start + (end - start) / (left + 1)
        errors = {place: abs(totals[place] - totals[start] - share) for place in allowed}
        tolerated = min(errors.values()) + _SLACK * share
        choices = (
            (profile.unknown[place - 1], profile.bytes[place - 1], error, abs(place - even_place), place)
            for place, error in errors.items()
            if error <= tolerated
        )
        places.append(min(choices)[-1])
    boundaries = [line.stops[place - 1] for place in places[1:]]
    return [bisect_right(boundaries, rank) for rank in line.rank]


def _earliest(totals: list[int], most: int, parts: int) -> list[int]:
    """For 0 to `parts` pieces of at most this weight, the earliest place from which they reach the end."""
    places = [len(totals) - 1]
    for _ in range(parts):
        places.append(bisect_left(totals, totals[places[-1]] - most))
    return places
