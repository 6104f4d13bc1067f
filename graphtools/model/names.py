"""Names that must not clash: finding those that do, and allocating new ones."""

from collections import Counter
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def repeated(items: Iterable[T]) -> list[T]:
    """Those that occur more than once.

    >>> repeated("abcba")
    ['a', 'b']
    """
    return [item for item, count in Counter(items).items() if count > 1]


class NameAllocator:
    """Hands out the name asked for, or that name with the first free numeric suffix.

    >>> names = NameAllocator(["a"])
    >>> names.take("a"), names.take("a"), names.take("b")
    ('a_1', 'a_2', 'b')
    """

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)
        self._last_suffix: dict[str, int] = {}

    def take(self, wanted: str) -> str:
        name = wanted
        while name in self._taken:
            self._last_suffix[wanted] = self._last_suffix.get(wanted, 0) + 1
            name = f"{wanted}_{self._last_suffix[wanted]}"
        self._taken.add(name)
        return name


def name_prefixes(name: str) -> list[str]:
    """The name scopes that enclose a name, outermost first.

    >>> name_prefixes("/encoder/layer.3/Add")
    ['/encoder', '/encoder/layer.3']
    """
    prefixes, end = [], name.find("/", 1)
    while end != -1:
        prefixes.append(name[:end])
        end = name.find("/", end + 1)
    return prefixes
