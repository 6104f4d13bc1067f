"""What `compare` finds: a verdict, the node to blame, and figures for every tensor."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from graphtools.comparing.blame import Blame
from graphtools.comparing.figures import Gap
from graphtools.comparing.non_finite import Birth
from graphtools.comparing.outputs import OutputFigures
from graphtools.errors import listing
from graphtools.runtime.ranges import Range
from graphtools.runtime.values import Values

if TYPE_CHECKING:
    from graphtools.comparing.costs import Cost

COLUMNS = ("node", "type", "tensor", "min", "max", "nans", "infs", "cosine", "sqnr_db", "max_abs_diff", "local_sqnr_db")
_ALONE = 7


class TensorFigures(NamedTuple):
    """One tensor of the model. `gap` is to the other side; `local` is that with its node fed the model's values."""

    node: str
    type: str
    tensor: str
    range: Range
    gap: Gap | None = None
    local: Gap | None = None
    is_ranked: bool = True
    """False for a clipped mask, and for a difference that nothing after it feels."""

    def cells(self) -> tuple[Any, ...]:
        """In the order of `COLUMNS`."""
        gap, local, own = self.gap or Gap(), self.local or Gap(), self.range
        ranges = own.min, own.max, own.nans, own.infs
        return self.node, self.type, self.tensor, *ranges, *gap.to_json().values(), local.sqnr_db


@dataclass(frozen=True)
class ValueReport:
    """`tensors` are in running order. `verdict` is `agrees`, `differs` or `unjudged`, or None with no other side."""

    tensors: tuple[TensorFigures, ...]
    verdict: str | None
    blame: Blame | None = None
    birth: Birth | None = None
    """The first NaN or Inf, on either side."""
    outputs: tuple[OutputFigures, ...] = ()
    output_error: Gap | None = None
    finding: str = ""
    """What the outputs show, as a clause."""
    doubts: tuple[str, ...] = ()
    """What could not be judged."""
    notes: tuple[str, ...] = ()
    where: str = ""
    """The blamed node's module and line of Python."""
    passes: Sequence[str] | None = None
    """Against the optimiser: those whose disabling mends it."""
    rounded: tuple[OutputFigures, ...] = ()
    """For a float16 twin: the outputs with every tensor really rounded."""
    costs: tuple[Cost, ...] = ()
    differences: Mapping[str, list[str]] | None = None
    unexplained: tuple[str, ...] = ()
    """The nodes whose own error is more than rounding, whether the outputs feel that or not."""
    target_db: float | None = None
    runs: int = 0
    """How many experiments it took."""
    left_out: tuple[tuple[str, str], ...] = ()
    """What a folder holds that could not be read or paired, and why."""
    device_node: str | None = None
    """The device's own name for the node to blame, which may be a fused node or a conversion."""
    samples: Sequence[Values] = field(default=(), repr=False, compare=False)
    """The inputs on which the model ran."""

    @property
    def has_other_side(self) -> bool:
        return self.verdict is not None

    @property
    def is_good(self) -> bool:
        return self.verdict in (None, "agrees") and not self.blame

    @property
    def first_divergence(self) -> str | None:
        """The node to blame, if an experiment showed it."""
        return self.blame.culprit if self.blame else None

    @property
    def first_non_finite(self) -> str | None:
        return self.birth.node if self.birth else None

    @property
    def place(self) -> str | None:
        """The node of the model's top level at which to look or to cut: the culprit, or one that stands for it."""
        if self.blame and self.blame.nodes:
            return self.blame.culprit if self.blame.culprit in self.blame.nodes else self.blame.nodes[-1]
        return self.first_non_finite

    @property
    def unpaired(self) -> list[str]:
        return [each.tensor for each in self.tensors if each.gap is None] if self.has_other_side else []

    @property
    def overflowing(self) -> list[TensorFigures]:
        """The tensors that float16 could not hold."""
        return [each for each in self.tensors if each.range.overflows_float16]

    @property
    def worst(self) -> list[TensorFigures]:
        """The tensors that differ, worst first: by local error where that is known."""
        ranked = [each for each in self.tensors if each.is_ranked]
        has_local = any(each.local and each.local.relative for each in ranked)
        errors = ((gap.relative, each) for each in ranked if (gap := each.local if has_local else each.gap))
        return [each for error, each in sorted(errors, key=lambda pair: -pair[0]) if error]

    @property
    def summary(self) -> str:
        if not self.has_other_side and not self.blame:
            harmless = f"The first NaN or Inf is at {self.first_non_finite!r}, and it reaches no output."
            return harmless if self.birth else "No node makes a NaN or an Inf on these inputs."
        opening = {"agrees": "Agrees on these inputs", "differs": "Differs", "unjudged": "Unjudged"}
        if self.target_db is not None:
            opening["agrees"] = "Meets the target on these inputs"
        elif any(each.mismatch for each in self.outputs):
            opening["agrees"] = "No plain fault on these inputs, at a cost"
        parts = [f"{opening[self.verdict]}: {self.finding}." if self.verdict else "", self._blame_text()]
        if self.passes:
            parts.append(f"Disabling the optimiser's {listing(self.passes)} mends it.")
        if self.costs:
            costs = ", ".join(f"{' + '.join(map(repr, each.nodes[:3]))} {each.sqnr_db:z.1f} dB" for each in self.costs)
            parts.append(f"Of the likeliest causes, each alone leaves: {costs}.")
        return " ".join(filter(None, (*parts, *self.doubts)))

    def _blame_text(self) -> str:
        if not (blame := self.blame):
            if self.verdict != "differs" and self.unexplained:
                return f"Rounding does not explain the error of {listing(self.unexplained, 3)}."
            return "No single node is to blame." if self.verdict == "differs" else ""
        seen, proof = f": {blame.detail}" if blame.detail else "", blame.proof or ""
        if self.finding and not self.outputs:  # a runtime's error is long, and has just been quoted
            proof = proof.replace(self.finding, "it fails in the same way")
        if proof and not blame.culprit:
            return f"No single node can be named. The fault is at or beside {listing(blame.nodes)}{seen}. {proof}"
        if not blame.culprit:
            return f"No experiment convicts a node. The suspects are {listing(blame.nodes)}: {blame.detail}."
        is_plain = blame.culprit in blame.nodes
        others = [name for name in blame.nodes if name != blame.culprit]
        company = (
            f", with {listing(others)}" if others and is_plain else f", in {listing(others)}" if blame.subgraph else ""
        )
        where = f" ({self.where})" if self.where else ""
        return f"The fault is at {blame.culprit!r}{company}{where}{seen}. {proof}".strip()

    @property
    def columns(self) -> tuple[str, ...]:
        return COLUMNS if self.has_other_side else COLUMNS[:_ALONE]

    def rows(self) -> Iterator[tuple[Any, ...]]:
        return (each.cells()[: len(self.columns)] for each in self.tensors)

    def verdict_json(self) -> dict[str, Any]:
        """The part of the JSON that `bisect --against` has too."""
        blame = self.blame
        return {
            "verdict": self.verdict,
            "proof": blame and blame.proof,
            "outputs": [each.to_json() for each in self.outputs],
            "outputs_rounded": [each.to_json() for each in self.rounded],
            "output_error": self.output_error and self.output_error.to_json(),
            "unjudged": list(self.doubts),
            "passes": None if self.passes is None else list(self.passes),
            "experiments": self.runs,
            "notes": list(self.notes),
        }

    def to_json(self) -> dict[str, Any]:
        """What `graphtools compare --json` prints."""
        blame = self.blame or Blame(())
        group = dict.fromkeys([*blame.nodes, blame.culprit] if blame.culprit else [])
        return {
            "summary": self.summary,
            **self.verdict_json(),
            "first_divergence": blame.culprit,
            "culprit_nodes": list(group),
            "subgraph": blame.subgraph,
            "suspects": list(group or blame.nodes),
            "costs": [{"nodes": list(each.nodes), "sqnr_db": each.sqnr_db} for each in self.costs],
            "first_non_finite": self.first_non_finite,
            "tensors": [
                dict(zip(self.columns, row, strict=True))
                | ({"misfit": each.gap.misfit} if each.gap and each.gap.misfit else {})
                for each, row in zip(self.tensors, self.rows(), strict=True)
            ],
            "unpaired": self.unpaired + [label for label, _ in self.left_out],
            "left_out": [{"name": label, "reason": reason} for label, reason in self.left_out],
            "device_node": self.device_node,
            "overflow_float16": [each.tensor for each in self.overflowing],
        }
