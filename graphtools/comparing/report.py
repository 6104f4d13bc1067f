"""What `compare` finds: figures for every tensor, and where the values first go wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from graphtools.comparing.figures import Gap, Range
from graphtools.errors import listing
from graphtools.runtime.values import Values

COLUMNS = ("node", "type", "tensor", "min", "max", "nans", "cosine", "sqnr_db", "max_abs_diff", "local_sqnr_db")
_ALONE = 6


class TensorFigures(NamedTuple):
    """One tensor of the model. `gap` is to the other side; `local` is that with its node fed the model's values."""

    node: str
    type: str
    tensor: str
    range: Range
    gap: Gap | None = None
    local: Gap | None = None

    def cells(self) -> tuple[Any, ...]:
        """In the order of `COLUMNS`."""
        gap, local, own = self.gap or Gap(), self.local or Gap(), self.range
        return self.node, self.type, self.tensor, own.min, own.max, own.nans, *gap.to_json().values(), local.sqnr_db


@dataclass(frozen=True)
class ValueReport:
    """`tensors` are in running order. `first_divergence` is the node to blame, and `detail` what was seen there."""

    tensors: tuple[TensorFigures, ...]
    has_other_side: bool
    first_divergence: str | None = None
    detail: str = ""
    unseen: tuple[str, ...] = ()
    """Nodes just before it whose tensors the other side lacks. The fault may be theirs."""
    first_non_finite: str | None = None
    output_error: Gap | None = None
    notes: tuple[str, ...] = ()
    left_out: tuple[tuple[str, str], ...] = ()
    """What a folder holds that could not be read or paired, and why."""
    device_node: str | None = None
    """The device's own name for the node to blame, which may be a fused node or a conversion."""
    samples: Sequence[Values] = field(default=(), repr=False, compare=False)
    """The inputs on which the model ran."""
    unjudged: tuple[str, ...] = ()
    """Nodes that are far off in a quantised twin, whose calibration may or may not be the whole cause."""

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
        has_local = any(each.local for each in self.tensors)
        errors = ((gap.relative, each) for each in self.tensors if (gap := each.local if has_local else each.gap))
        return [each for error, each in sorted(errors, key=lambda pair: -pair[0]) if error]

    @property
    def summary(self) -> str:
        if self.first_divergence:
            others = f", or in {listing(self.unseen)} just before it, which could not be compared" * bool(self.unseen)
            return f"The values first go wrong at {self.first_divergence!r}{others}: {self.detail}."
        if not self.has_other_side:
            harmless = f"The first NaN or Inf is at {self.first_non_finite!r}, and it reaches no output."
            return harmless if self.first_non_finite else "No node makes a NaN or an Inf on these inputs."
        compared = f"{len(self.tensors) - len(self.unpaired):,} of {len(self.tensors):,} tensors were compared"
        output = f"; the output {self.output_error}" if self.output_error else ""
        doubt = f" But {listing(self.unjudged)} could not be judged: see the notes." if self.unjudged else ""
        return f"No node is to blame on these inputs: {compared}{output}.{doubt}"

    @property
    def columns(self) -> tuple[str, ...]:
        return COLUMNS if self.has_other_side else COLUMNS[:_ALONE]

    def rows(self) -> Iterator[tuple[Any, ...]]:
        return (each.cells()[: len(self.columns)] for each in self.tensors)

    def to_json(self) -> dict[str, Any]:
        """What `graphtools compare --json` prints."""
        return {
            "summary": self.summary,
            "first_divergence": self.first_divergence,
            "suspects": [*self.unseen, *filter(None, [self.first_divergence])],
            "first_non_finite": self.first_non_finite,
            "output_error": self.output_error and self.output_error.to_json(),
            "tensors": [
                dict(zip(self.columns, row, strict=True))
                | {"infs": each.range.infs}
                | ({"misfit": each.gap.misfit} if each.gap and each.gap.misfit else {})
                for each, row in zip(self.tensors, self.rows(), strict=True)
            ],
            "unpaired": self.unpaired + [label for label, _ in self.left_out],
            "left_out": [{"name": label, "reason": reason} for label, reason in self.left_out],
            "device_node": self.device_node,
            "overflow_float16": [each.tensor for each in self.overflowing],
            "notes": list(self.notes),
        }
