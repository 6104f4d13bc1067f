"""A matching while it is being made."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from copy import copy
from typing import Literal, TypeAlias

from graphtools.matching.flat import Flat, Output, flat
from graphtools.model import Graph

Reason: TypeAlias = Literal["origins", "name", "position", "structure", "tensor name", "surroundings", "folded"]

FREE, GROUPED = -1, -2
A, B = 0, 1
_MOST_PASSED = 64


class Pairing:
    """`partners[side][node]` is the one node of the other side that it is paired with, or FREE, or GROUPED.

    Each list has a last item to spare, which is FREE, so that it can be asked about an unconnected input.
    """

    def __init__(self, a: Graph, b: Graph) -> None:
        self.sides: tuple[Flat, Flat] = flat(a), flat(b)
        self.partners = [[FREE] * (len(side.nodes) + 1) for side in self.sides]
        self.reasons: dict[int, Reason] = {}
        """By the first of a pair's or a group's nodes in A."""
        self.groups: dict[int, tuple[list[int], list[int]]] = {}
        """Likewise, the members of each group in A and in B."""
        self.leaders: tuple[dict[int, int], dict[int, int]] = {}, {}
        self.ends: dict[Output, Output] = {}
        """The outputs at which the two sides of a group were seen to meet."""

    def fork(self) -> Pairing:
        """A copy whose pairs can change apart from these. The groups stay shared."""
        other = copy(self)
        other.partners, other.reasons = [list(each) for each in self.partners], dict(self.reasons)
        return other

    def pair(self, a: int, b: int, reason: Reason) -> None:
        self.partners[A][a], self.partners[B][b], self.reasons[a] = b, a, reason

    def unpair(self, a: int) -> None:
        self.partners[B][self.partners[A][a]] = self.partners[A][a] = FREE
        del self.reasons[a]

    def join(self, a: Sequence[int], b: Sequence[int], reason: Reason) -> None:
        """Let these nodes of A stand for those of B."""
        if len(a) == len(b) == 1 and reason != "folded":
            self.pair(a[0], b[0], reason)
            return
        self.groups[a[0]], self.reasons[a[0]] = ([], []), reason
        for side, members in enumerate((a, b)):
            for member in members:
                self.adopt(side, member, a[0])

    def adopt(self, side: int, number: int, leader: int) -> None:
        """Add a node to the group that starts with the leader."""
        self.groups[leader][side].append(number)
        self.partners[side][number], self.leaders[side][number] = GROUPED, leader

    def free(self, side: int) -> list[int]:
        partners, found = self.partners[side], [-1]
        for _ in range(partners.count(FREE) - 1):  # few are, most of the time
            found.append(partners.index(FREE, found[-1] + 1))
        return found[1:]

    def is_loose(self, side: int, number: int) -> bool:
        """Whether this is an unpaired operation."""
        return number >= 0 and self.partners[side][number] == FREE and self.sides[side].is_operation(number)

    def loose(self, side: int) -> list[int]:
        return list(filter(self.sides[side].is_operation, self.free(side)))

    def are_free(self, a: int, b: int) -> bool:
        return self.partners[A][a] == FREE == self.partners[B][b]

    def pairs(self) -> Iterator[tuple[int, int]]:
        return ((a, b) for a, b in enumerate(self.partners[A]) if b >= 0)

    def reading_free(self) -> list[tuple[int, int]]:
        """The pairs whose node in A reads an unpaired node, directly or through carriers."""
        nodes, partners, queue = self.sides[A], self.partners[A], self.free(A)
        seen = set(queue)
        for number in queue:
            carriers = {reader for reader in nodes.readers[number] if reader in nodes.carried} - seen
            seen |= carriers
            queue += carriers
        readers = {reader for number in queue for reader in nodes.readers[number] if partners[reader] >= 0}
        return [(reader, partners[reader]) for reader in sorted(readers)]

    def place(self, side: int, number: int) -> int:
        """A number that nodes which stand for each other share, on both sides; FREE for an unpaired node."""
        partner = self.partners[side][number]
        if partner == GROUPED:
            return self.leaders[side][number]
        return partner if side == B or partner == FREE else number

    def upstream(self, side: int, output: Output) -> set[Output]:
        """The place and port of the nearest paired outputs, looking through unpaired nodes. A group has one port."""
        found, seen, queue = set(), {output}, [output]
        for number, port in queue:
            if (place := self.place(side, number)) != FREE:
                found.add((place, 0 if place in self.groups else port))
            elif number >= 0 and len(queue) < _MOST_PASSED:
                queue += (fresh := [each for each in self.sides[side].inputs[number] if each not in seen])
                seen.update(fresh)
        return found

    def same_source(self, a: Output, b: Output) -> bool:
        """Whether two inputs are fed from one place, whatever was inserted or removed on the way."""
        if self.partners[A][a[0]] == b[0] and a[1] == b[1]:
            return True
        if a[0] < 0 or b[0] < 0:
            return a[0] == b[0]
        return not self.upstream(A, a).isdisjoint(self.upstream(B, b))


def lone_pairs(a: Iterable[int], b: Iterable[int], key: Callable[[int, int], Hashable]) -> list[tuple[int, int]]:
    """The nodes whose `key(side, node)` occurs once on each side. A key of None pairs with nothing."""
    lone: list[dict[Hashable, int]] = [{}, {}]
    for side, numbers in enumerate((a, b)):
        seen = lone[side]
        for number in numbers:
            found = key(side, number)
            seen[found] = FREE if found in seen else number
    lone[A].pop(None, None)
    return [(own, other) for found, own in lone[A].items() if own >= 0 and (other := lone[B].get(found, FREE)) >= 0]
