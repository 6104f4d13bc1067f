"""What the user has done in one scope of a graph."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from graphtools.bisection import Trial
from graphtools.ui.state.notes import Notes

MOST_LISTED_NAMES = 200
"""Of a longer cut, the page does not spell out every name: a browser takes minutes to lay out thousands."""


@dataclass
class Work:
    """A scope's cut, the choices of its views, and the answers of its bisection. All of it is in the journal.

    >>> work = Work(preset=("a",))
    >>> work.set_cut(["b", "c"], exact=True)
    >>> work.notes.journal.undo().what, work.names, work.exact
    ('the change to the cut', ('a',), False)
    """

    notes: Notes = field(default_factory=Notes)
    """The cut, and the choices and results of the views. The dumps of a run share the choices."""
    dump_notes: Notes = field(default_factory=Notes)
    """What is true of this dump alone, such as the answers."""
    preset: tuple[str, ...] = ()
    version: object = None
    """Differs once the file has been rewritten."""

    @property
    def names(self) -> tuple[str, ...]:
        """The nodes chosen for the cut. Some may belong to another dump of the run."""
        return tuple(self.notes.get("cut", self.preset))

    @property
    def exact(self) -> bool:
        return bool(self.notes.get("exact"))

    def set_cut(self, names: Iterable[str], *, exact: bool = False) -> None:
        if ((chosen := tuple(dict.fromkeys(names))), exact) != (self.names, self.exact):
            with self.notes.step("the change to the cut"):
                self.notes.update(cut=chosen, exact=exact or None)

    @property
    def answers(self) -> tuple[Trial, ...]:
        return tuple(Trial(*answer) for answer in self.dump_notes.get("answers", ()))

    @property
    def are_answers_stale(self) -> bool:
        """Whether the file has been rewritten since the first answer."""
        return bool(self.answers) and self.dump_notes.get("answered_on") not in (None, self.version)

    def set_answers(self, answers: Iterable[Trial]) -> None:
        given = tuple(answers)
        with self.dump_notes.step("the change to the answers" if given else "Start over"):
            if not self.answers:
                self.dump_notes["answered_on"] = self.version if given else None
            self.dump_notes["answers"] = given or None
