"""The numeric check: run a model, run its pieces one after another, and compare."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from graphtools.errors import GraphToolsError, listing
from graphtools.model import Graph, ops
from graphtools.runtime.compare import Difference, TensorSummary, compare_values, summarise_value
from graphtools.runtime.feeds import feeds_to_try, fit_feeds
from graphtools.runtime.runner import CannotRun, Runner, Values

_FLOAT16_TOLERANCE = 0.01
_FLOAT16_NOTE = (
    "A float16 tensor crosses. onnxruntime computes in float32 between float16 operators, and a cut makes it round,"
    f" so outputs may differ by {_FLOAT16_TOLERANCE:.0%} of their largest value."
)


@dataclass(frozen=True)
class Run:
    """One set of inputs. `crossing` holds the values at each cut, which are the next piece's inputs."""

    inputs: Mapping[str, tuple[int, ...]]
    outputs: tuple[Difference, ...]
    boundary: tuple[TensorSummary, ...]
    crossing: tuple[Values, ...] = field(repr=False)


@dataclass(frozen=True)
class NumericReport:
    """`equal` is bit for bit, and `close` is within the tolerance. `reason` explains any other verdict."""

    verdict: Literal["equal", "close", "mismatch", "cannot run"]
    runs: tuple[Run, ...] = ()
    reason: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return self.verdict in ("equal", "close")

    @property
    def max_abs_diff(self) -> float | None:
        """None if nothing was compared."""
        return max((output.max_abs_diff for run in self.runs for output in run.outputs), default=None)

    def to_json(self) -> dict[str, Any]:
        """What `graphtools verify --json` prints as `numeric`. An infinity is the string "inf" or "-inf"."""
        runs = [
            {
                "inputs": run.inputs,
                "outputs": [_finite(asdict(output)) for output in run.outputs],
                "boundary": [_finite(asdict(tensor)) for tensor in run.boundary],
            }
            for run in self.runs
        ]
        summary = {"verdict": self.verdict, "max_abs_diff": self.max_abs_diff, "reason": self.reason}
        return {**_finite(summary), "notes": list(self.notes), "runs": runs}


def _finite(members: dict[str, Any]) -> dict[str, Any]:
    return {key: str(value) if value in (math.inf, -math.inf) else value for key, value in members.items()}


def verify_numeric(
    original: Graph,
    pieces: Sequence[Graph | None],
    *,
    feeds: Mapping[str, Any] | None = None,
    sizes: Mapping[str, int] | None = None,
    seed: int = 0,
    tolerance: float | None = None,
) -> NumericReport:
    """Check that consecutive pieces give the original's outputs, each fed only what the one before gave.

    Without `feeds`, seeded inputs are run at two sizes; `sizes` fixes symbolic dimensions. `tolerance` is a share
    of each output's largest magnitude; by default outputs must be bit-equal, unless a float16 tensor crosses.
    A piece that is None, like the remaining half of a cut that takes everything, is skipped.

    >>> from graphtools import load_sample, slice_graph
    >>> from graphtools.runtime import probe_boundary
    >>> cut = probe_boundary(slice_graph(load_sample("text_classifier"), "hidden"))
    >>> verify_numeric(cut.graph, [cut.sliced, cut.remaining]).verdict
    'equal'
    """
    if feeds is not None and sizes:
        raise GraphToolsError("the inputs given have their own sizes. Give inputs or set dimensions, not both.")
    if tolerance is not None and not tolerance >= 0:
        raise GraphToolsError(f"the tolerance is a share of 0 or more, not {tolerance}.")
    trials = feeds_to_try(original, seed=seed, sizes=sizes) if feeds is None else [fit_feeds(original, feeds)]
    try:
        with Runner(original) as runner:
            names, references = [each.name for each in runner.outputs], first_runs(runner, trials, 2)
    except CannotRun as error:
        return NumericReport("cannot run", reason=str(error))
    if not names:
        return NumericReport("cannot run", reason="the model has no outputs to compare.")

    stages = [[inputs] for inputs, _ in references]
    given: list[str] = []
    for number, piece in enumerate(filter(None, pieces)):
        if piece.nodes[-1].type == ops.NET_OUTPUT and not piece.nodes[-1].inputs:
            # Only constants lie before this cut. onnxruntime refuses a model without outputs.
            stages, given = [[*values, {}] for values in stages], []
            continue
        try:
            with Runner(piece) as runner:
                given = [each.name for each in runner.outputs]
                for values in stages:
                    values.append(runner.run(values[-1]))
        except CannotRun as error:
            return NumericReport("mismatch", reason=f"the model runs, but piece {number} of it does not: {error}")
    if given != names:
        return NumericReport("mismatch", reason=f"the last piece gives {listing(given)}, not {listing(names)}.")

    runs = tuple(_run(values, expected) for values, (_, expected) in zip(stages, references, strict=True))
    notes = ["The model ran on only one set of seeded inputs."] if feeds is None and len(runs) < 2 else []
    expected = (summarise_value(*output) for _, outputs in references for output in outputs.items())
    if void := dict.fromkeys(each.name for each in expected if each.nan_count and each.minimum is None):
        notes.append(f"The model itself gives only NaN for {listing(void)}, which proves little. Try other inputs.")
    return _judged(runs, tolerance, notes)


def first_runs(runner: Runner, trials: Iterable[Values], most: int) -> list[tuple[Values, Values]]:
    """The inputs and outputs of the first trials that run. If none does, the first one's error is raised."""
    runs, errors = [], []
    for feeds in trials:
        try:
            runs.append((feeds, runner.run(feeds)))
        except CannotRun as error:
            errors.append(error)
        if len(runs) == most:
            break
    if not runs:
        raise CannotRun(f"{errors[0]} Other inputs or dimensions may suit the model better.")
    return runs


def _run(values: list[Values], expected: Values) -> Run:
    inputs, *crossing, outputs = values
    boundary = {name: value for each in crossing for name, value in each.items()}
    return Run(
        inputs={name: summarise_value(name, value).shape for name, value in inputs.items()},
        outputs=tuple(compare_values(name, value, outputs[name]) for name, value in expected.items()),
        boundary=tuple(summarise_value(name, value) for name, value in boundary.items()),
        crossing=tuple(crossing),
    )


def _judged(runs: tuple[Run, ...], tolerance: float | None, notes: list[str]) -> NumericReport:
    differing = [output for run in runs for output in run.outputs if not output.is_bit_equal]
    if not differing:
        return NumericReport("equal", runs, notes=tuple(notes))
    if tolerance is None and any(tensor.dtype == "float16" for tensor in runs[0].boundary):
        tolerance, notes = _FLOAT16_TOLERANCE, [*notes, _FLOAT16_NOTE]
    beyond = [each.name for each in differing if not tolerance or each.max_abs_diff > tolerance * each.scale]
    reason = f"the pieces give other values for {listing(dict.fromkeys(beyond))}." if beyond else None
    return NumericReport("mismatch" if beyond else "close", runs, reason, tuple(notes))
