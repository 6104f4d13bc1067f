"""The one family of exceptions that graphtools raises for bad input, and the wording they share."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import islice


class GraphToolsError(Exception):
    """Bad input or usage. The message is written for the user: place, cause and remedy.

    It is shown on the page too, so it names no flag. Where the remedy is an option, `option` says which,
    and the command line adds how to give it.
    """

    def __init__(self, *message: object, option: str | None = None) -> None:
        super().__init__(*message)
        self.option = option


class FormatError(GraphToolsError):
    """A file cannot be read, or a graph cannot be written in the format asked for."""


class LimitError(FormatError):
    """The input is past one of the stated limits."""


class StorageError(FormatError):
    """A disk is full or failing, or a file changed while it was read. This says nothing of the graph."""


class SliceError(GraphToolsError):
    """The cut asked for cannot be made."""


class SymbolError(GraphToolsError):
    """A rule refers to an index, a parent or a node that is not there."""


def listing(names: Iterable[str], most: int = 5) -> str:
    """Quote the first few names.

    >>> listing("abc", most=2)
    "'a', 'b' and 1 more"
    """
    remaining = iter(names)
    shown = ", ".join(map(repr, islice(remaining, most)))
    hidden = sum(1 for _ in remaining)
    return f"{shown} and {hidden} more" if hidden else shown


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def first_errors(messages: Sequence[str], most: int = 5) -> list[str]:
    """The first few messages, and a sentence that counts the rest.

    >>> first_errors(["A.", "B.", "C."], most=1)
    ['A.', 'There are 2 more errors.']
    """
    hidden = len(messages) - most
    return [*messages[:most], f"There are {hidden} more errors."] if hidden > 0 else list(messages)


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence offering the nearest known names, or nothing if none is near.

    >>> did_you_mean("inptus", ["inputs", "name"])
    " Did you mean 'inputs'?"
    """
    wanted = name.casefold()
    by_folded = {candidate.casefold(): candidate for candidate in known}
    triples = {wanted[start : start + 3] for start in range(min(len(wanted), 200))}
    # difflib is too slow for 100,000 names, so it sees only those that share the most with this one.
    likely = sorted(by_folded, key=lambda other: (-sum(part in other for part in triples), len(other)))[:200]
    nearest = (
        get_close_matches(wanted, likely, n=3, cutoff=0.8)
        or get_close_matches(wanted, likely, n=3, cutoff=0.5)
        or [other for other in likely if wanted in other][:3]
    )
    return f" Did you mean {' or '.join(repr(by_folded[near]) for near in nearest)}?" if nearest else ""
