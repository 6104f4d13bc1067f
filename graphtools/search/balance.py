"""Where to cut so that the pieces hold equal weights."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, takewhile

from graphtools.search.holding import Holding, node_steps
from graphtools.search.profile import crossing_profile
from graphtools.search.sizes import Sizes

_SLACK = 0.05
"""The share by which a piece may be off, to reach a cheaper boundary or to leave the others more even."""


def balanced_pieces(sizes: Sizes, parts: int, weights: Sequence[int], *, copied: bool = False) -> list[int]:
    """A piece number per node. The heaviest piece is within `_SLACK` of the lightest that the order allows.

    If the weights are `copied`, a constant's counts in every piece that reads it.
    """
    graph, profile = sizes.graph, crossing_profile(sizes.graph, sizes)
    held = Holding(graph, weights, copied=copied) if any(weights) else Holding(graph, [1] * len(weights), copied=False)
    end = held.end
    backwards = list(held.added(range(end - 1, -1, -1)))
    after, largest_after = (list(accumulate(backwards, how))[::-1] for how in (None, max))
    least = bisect_left(range(after[0] + 1), True, key=lambda most: _earliest(held, most, parts)[-1] == 0)
    heaviest = least + int(least * _SLACK)
    earliest = _earliest(held, heaviest, parts)

    places = [0]
    for left in range(parts - 1, 0, -1):
        start = places[-1]
        loads = [0, *takewhile(heaviest.__ge__, accumulate(held.added(range(start, end - left))))]
        squares = {
            place: loads[place - start] ** 2 + _least_squares(after[place], largest_after[place], left)
            for place in range(max(start + 1, earliest[left]), start + len(loads))
        }
        best = min(squares, key=squares.__getitem__)
        share = min(loads[best - start], after[best] / left)
        tolerated, even_place = squares[best] + 2 * (_SLACK * share) ** 2, start + (end - start) / (left + 1)
        choices = (
            (profile.unknown[place - 1], profile.bytes[place - 1], square, abs(place - even_place), place)
            for place, square in squares.items()
            if square <= tolerated
        )
        places.append(min(choices)[-1])
    return [bisect_right(places, step) - 1 for step in node_steps(graph)]


def _earliest(held: Holding, most: int, parts: int) -> list[int]:
    """For 0 to `parts` pieces of at most this weight, the earliest place from which they reach the end."""
    places = [held.end]
    for _ in range(parts):
        places.append(held.earliest(places[-1], most))
    return places


def _least_squares(total: int, largest: int, parts: int) -> float:
    """The least that the squared weights of pieces can sum to, when one weight cannot be divided."""
    if parts > 1 and largest * parts > total:
        return largest**2 + (total - largest) ** 2 / (parts - 1)
    return total**2 / parts
