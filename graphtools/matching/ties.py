"""Sets that merge as their members are tied together. networkx has this too, but importing it outlasts most matches."""

from collections.abc import Hashable, Iterator
from typing import Generic, TypeVar

T = TypeVar("T", bound=Hashable)


class Ties(Generic[T]):
    """Indexing gives the member that stands for an item's set. An item that was never tied is a set of its own.

    >>> ties = Ties[str]()
    >>> ties.union("a", "b")
    >>> ties["a"] == ties["b"] != ties["c"]
    True
    """

    def __init__(self) -> None:
        self._parents: dict[T, T] = {}

    def __getitem__(self, item: T) -> T:
        parents = self._parents
        while (parent := parents.get(item, item)) != item:
            parents[item] = parents.get(parent, parent)  # which halves the way for the next look-up
            item = parents[item]
        return item

    def __iter__(self) -> Iterator[T]:
        """The items that were tied."""
        return iter(self._parents)

    def union(self, first: T, *others: T) -> None:
        root = self[first]
        self._parents[root] = root
        for other in others:
            self._parents[self[other]] = root
