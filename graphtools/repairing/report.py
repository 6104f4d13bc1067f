"""What a repair found, and how its written file was judged."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from graphtools.comparing.figures import IDENTICAL_DB
from graphtools.comparing.setting import NO_FIGURE, Outcome
from graphtools.errors import GraphToolsError, counted, listing
from graphtools.repairing.groups import LikeNodes


class Point(NamedTuple):
    """A set of restored nodes, the SQNR of the worst output, and the size of the weights."""

    restored: tuple[str, ...]
    sqnr_db: float
    weight_bytes: int


class Judgement(NamedTuple):
    """One run of the written file."""

    way: str
    is_held_out: bool
    outcome: Outcome
    is_met: bool

    @property
    def samples(self) -> str:
        return "kept back" if self.is_held_out else "the search's"


@dataclass(frozen=True)
class Repair:
    """`restored` has names in the model. `before` is the twin's worst run."""

    path: Path
    restored: tuple[str, ...]
    groups: tuple[LikeNodes, ...]
    target_db: float | None
    before: Outcome
    judgements: tuple[Judgement, ...]
    low_weight_share: float
    """Of the twin's weights of under 32 bits, the share that are still so."""
    weight_bytes: tuple[int, int, int]
    """Of the twin, the written file and the model."""
    runs: int
    curve: tuple[Point, ...]
    complaint: str | None
    """What `onnx.checker` has against the file."""
    notes: tuple[str, ...]
    unmended: tuple[str, ...] = ()
    """Nodes at which a set that is not the search's own leaves a fault."""
    was_sound: bool = False
    """Whether the search found nothing to restore."""

    @property
    def met(self) -> bool:
        """Whether the file met the target in every way and on all samples."""
        is_open = self.complaint or self.unmended or self._lacks_a_figure
        return all(each.is_met for each in self.judgements) and not is_open

    @property
    def _lacks_a_figure(self) -> bool:
        return self.target_db is not None and any(each.outcome.only_labels_differ for each in self.judgements)

    @property
    def worst(self) -> Judgement:
        return min(self.judgements, key=lambda each: (each.is_met, each.outcome.db))

    @property
    def summary(self) -> str:
        worst, goal = self.worst, "" if self.target_db is None else f" of {self.target_db:g} dB"
        where = f"{worst.way}, on {'samples that were kept back' if worst.is_held_out else 'the samples searched'}"
        if self.complaint:
            return f"onnx.checker refuses the written file: {self.complaint}"
        if self.unmended:
            left = f"a fault is left at {listing(self.unmended)}"
            return f"The twin is not mended: {left}. At worst, {where}, {worst.outcome}."
        if self._lacks_a_figure and worst.is_met:
            seen = _least([each.outcome for each in self.judgements])
            return f"{NO_FIGURE}: {seen}."
        if not self.met:
            best = f"With {counted(len(self.restored), 'node')} restored, {where}, {worst.outcome}"
            remedy = (
                " More samples, or a higher target, would make the search restore more." if worst.is_held_out else ""
            )
            return f"The target{goal} is not met. {best}.{remedy}"
        if not self.restored:
            state = "is not broken" if self.target_db is None else f"already meets the target{goal}"
            return f"The twin {state}, so nothing was restored. At worst, {where}, {worst.outcome}."
        done = "leaves the twin sound" if self.was_sound else "mends the twin"
        done = done if self.target_db is None else f"meets the target{goal}"
        low = f" {self.low_weight_share:.0%} of the narrow weights stay narrow." if self.low_weight_share else ""
        return (
            f"Restoring {counted(len(self.restored), 'node')} {done}. Before, {self.before}."
            f" Now at worst, {where}, {worst.outcome}.{low}"
        )

    @property
    def name_list(self) -> str:
        """The names, one a line, for onnxruntime's `nodes_to_exclude` and ATC's `--keep_dtype`."""
        if broken := [name for name in self.restored if name.splitlines() != [name]]:
            raise GraphToolsError(f"the name {broken[0]!r} holds a line break, so it cannot stand in a list of lines.")
        return "".join(f"{name}\n" for name in self.restored)

    def to_json(self) -> dict[str, Any]:
        """What `graphtools repair --json` prints."""
        return {
            "summary": self.summary,
            "restored": list(self.restored),
            "met": self.met,
            "target_db": self.target_db,
            "before_db": plain_db(self.before.figure),
            "after_db": plain_db(_least([each.outcome for each in self.judgements]).figure),
            "low_weight_share": self.low_weight_share,
            "weight_bytes": dict(zip(("twin", "repaired", "model"), self.weight_bytes, strict=True)),
            "runs": self.runs,
            "groups": [each.to_json() for each in self.groups],
            "judged": [
                {
                    "way": each.way,
                    "held_out": each.is_held_out,
                    "sqnr_db": plain_db(each.outcome.figure),
                    "met": each.is_met,
                }
                for each in self.judgements
            ],
            "curve": [{**each._asdict(), "sqnr_db": plain_db(each.sqnr_db)} for each in self.curve],
            "notes": list(self.notes),
        }


def _least(outcomes: list[Outcome]) -> Outcome:
    return min(outcomes, key=lambda each: (each.db, not each.only_labels_differ))


def plain_db(db: float) -> float | None:
    """As JSON can hold it: 300 for equal values, and None for those that cannot be subtracted."""
    return None if db == -math.inf or math.isnan(db) else min(db, IDENTICAL_DB)
