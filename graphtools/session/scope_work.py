"""The work on one scope, and how a session's file holds it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from graphtools.bisection import VERDICTS, Trial
from graphtools.errors import FormatError, listing
from graphtools.formats.plumbing.json_shape import expect, expect_object

Choice = TypeVar("Choice", bound=str)

ANSWERED_ON = "answered_on"
"""Among a dump's choices, this says that its answers were given about an earlier file."""


@dataclass(frozen=True)
class ScopeWork:
    """What was done in the root or one subgraph.

    `dump` is None for what all dumps of a run share, such as the cut. Answers belong to one dump: to the member of
    that name, or to "" if the source is a single graph. `choices` are the settings of the page's views, as plain data.
    """

    subgraph: str | None = None
    dump: str | None = None
    cut: tuple[str, ...] = ()
    exact: bool = False
    answers: tuple[Trial, ...] = ()
    choices: Mapping[str, Any] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        answers = [answer._asdict() for answer in self.answers]
        held = {"cut": self.cut, "exact": self.exact, "answers": answers, "choices": dict(self.choices)}
        return {"subgraph": self.subgraph, "dump": self.dump} | {key: value for key, value in held.items() if value}


def read_scope_work(body: dict[str, Any], of: str = "") -> ScopeWork:
    """`of` ends each place that an error names, as in " of scope 2"."""

    def member(key: str, kind: type[Any], default: object) -> Any:
        return expect(body[key], kind, f"{key!r}{of}") if key in body else default

    return ScopeWork(
        subgraph=member("subgraph", str, None),
        dump=member("dump", str, None),
        cut=tuple(expect(name, str, f"a name in 'cut'{of}") for name in member("cut", list, ())),
        exact=member("exact", bool, False),
        answers=tuple(_answer(each, f"answer {n}{of}") for n, each in enumerate(member("answers", list, ()), 1)),
        choices=member("choices", dict, {}),
    )


def _answer(value: Any, place: str) -> Trial:
    answer = texts(value, Trial._fields, place)
    verdict = one_of(answer.get("verdict"), VERDICTS, f"'verdict' of {place}")
    return Trial(answer.get("after"), verdict, answer.get("detail", ""))


def texts(value: Any, keys: tuple[str, ...], place: str) -> dict[str, str]:
    return {key: expect(text, str, f"{key!r} of {place}") for key, text in expect_object(value, keys, place).items()}


def one_of(value: Any, choices: tuple[Choice, ...], place: str) -> Choice:
    if value not in choices:
        raise FormatError(f"{place} must be one of {listing(choices)}, not {value!r:.60}.")
    return choices[choices.index(value)]
