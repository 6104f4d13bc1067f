"""What the user has done in one scope of a graph."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

from graphtools.bisection import Trial

_MOST_UNDOS = 100
_CLOCK = count(1)


class _EarlierCut(NamedTuple):
    replaced_at: int
    names: tuple[str, ...]
    exact: bool


@dataclass
class Work:
    """A scope's cut, its earlier cuts, and the answers of its bisection.

    These name their nodes, so they mean the same in another dump of the run.

    >>> work = Work(("a",))
    >>> work.set_cut(["b", "c"], exact=True)
    >>> work.undo()
    >>> work.names, work.exact
    (('a',), False)
    """

    names: tuple[str, ...] = ()
    """The nodes chosen for the cut. Some may belong to another dump of the run."""
    exact: bool = False
    answers: tuple[Trial, ...] = ()
    notes: dict[str, Any] = field(default_factory=dict)
    """The choices and results of the views, each under a name of its own."""
    _earlier: list[_EarlierCut] = field(default_factory=list, repr=False)

    def set_cut(self, names: Iterable[str], *, exact: bool = False) -> None:
        chosen = tuple(dict.fromkeys(names))
        if (chosen, exact) != (self.names, self.exact):
            self._earlier = [*self._earlier[-_MOST_UNDOS:], _EarlierCut(next(_CLOCK), self.names, self.exact)]
        self.names, self.exact = chosen, exact

    def set_answers(self, answers: Iterable[Trial]) -> None:
        self.answers = tuple(answers)

    def undo(self) -> None:
        """Go back to the cut before this one, if there was one."""
        if self._earlier:
            _, self.names, self.exact = self._earlier.pop()

    @property
    def changed_at(self) -> int:
        """Higher for the work whose cut changed later, and 0 if there is nothing to undo."""
        return self._earlier[-1].replaced_at if self._earlier else 0
