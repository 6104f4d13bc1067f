"""Where to cut so that the pieces hold equal weights."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise

from graphtools.search.profile import crossing_profile
from graphtools.search.sizes import Sizes
from graphtools.search.walk import walk

_SLACK = 0.05
"""The share by which a piece may be off, to reach a cheaper boundary or to leave the others more even."""


def balanced_pieces(sizes: Sizes, parts: int, weights: Sequence[int]) -> list[int]:
    """A piece number per node. The heaviest piece is within `_SLACK` of the lightest that the walk allows."""
    line, profile = walk(sizes.graph), crossing_profile(sizes.graph, sizes)
    weights = weights if any(weights) else [1] * len(weights)
    before = [0, *accumulate(sum(weights[position] for position in block) for block in line.blocks)]
    # Place 0 is the start, then come the stops, then the end.
    totals = [0, *(before[stop] for stop in line.stops), before[-1]]
    end = len(totals) - 1
    least = bisect_left(range(totals[end] + 1), True, key=lambda most: _earliest(totals, most, parts)[-1] == 0)
    heaviest = least + int(least * _SLACK)
    earliest = _earliest(totals, heaviest, parts)
    steps = [after - start for start, after in pairwise(totals)]
    largest_after = list(accumulate(reversed(steps), max))[::-1]

    places = [0]
    for left in range(parts - 1, 0, -1):
        start = places[-1]
        reach = bisect_right(totals, totals[start] + heaviest)
        squares = {
            place: (totals[place] - totals[start]) ** 2
            + _least_squares(totals[end] - totals[place], largest_after[place], left)
            for place in range(max(start + 1, earliest[left]), min(reach, end - left + 1))
        }
        best = min(squares, key=squares.__getitem__)
        share = min(totals[best] - totals[start], (totals[end] - totals[best]) / left)
        tolerated, even_place = squares[best] + 2 * (_SLACK * share) ** 2, start + (end - start) / (left + 1)
        choices = (
            (profile.unknown[place - 1], profile.bytes[place - 1], square, abs(place - even_place), place)
            for place, square in squares.items()
            if square <= tolerated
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


def _least_squares(total: int, largest: int, parts: int) -> float:
    """The least that the squared weights of pieces can sum to, when one weight cannot be divided."""
    if parts > 1 and largest * parts > total:
        return largest**2 + (total - largest) ** 2 / (parts - 1)
    return total**2 / parts
