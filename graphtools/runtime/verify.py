"""The numeric check: run a model, run its pieces one after another, and compare."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any, Literal

from graphtools.errors import GraphToolsError, listing
from graphtools.model import Graph
from graphtools.model.arguments import checks_graphs
from graphtools.runtime.compare import Difference, TensorSummary, summarise_value, value_difference
from graphtools.runtime.feeds import feeds_to_try, fit_feeds, refuse_sizes
from graphtools.runtime.inner import seeded_subgraph_feeds
from graphtools.runtime.runner import CannotRun, Runner
from graphtools.runtime.samples import first_runs
from graphtools.runtime.side import Side
from graphtools.runtime.values import Values
from graphtools.runtime.worker import TimedOut
from graphtools.slicing import Slice
from graphtools.vocabulary import ops

_FLOAT16_NOTE = (
    "The difference is float16 rounding alone: onnxruntime keeps float32 between float16 operators, but must round at"
    " a cut. When it is made to round after every operator, the model and its pieces are equal, bit for bit."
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
    """`equal` is bit for bit, and `close` is within the tolerance or float16 rounding. `reason` explains the rest."""

    verdict: Literal["equal", "close", "mismatch", "cannot run"]
    runs: tuple[Run, ...] = ()
    reason: str | None = None
    notes: tuple[str, ...] = ()
    blank_outputs: tuple[str, ...] = ()
    """Those for which the model itself gave nothing but NaN or no values, so that any pieces would agree."""

    @property
    def is_inconclusive(self) -> bool:
        """It passed, but for some output there was nothing to compare."""
        return self.passed and bool(self.blank_outputs)

    @property
    def passed(self) -> bool:
        return self.verdict in ("equal", "close")

    @property
    def max_abs_diff(self) -> float | None:
        """None if nothing was compared."""
        return max((output.max_abs_diff for run in self.runs for output in run.outputs), default=None)

    def difference_text(self, output: Difference) -> str:
        is_blank = output.is_bit_equal and output.name in self.blank_outputs
        return "nothing to compare" if is_blank else f"{output.max_abs_diff:.3g}"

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
        return {**_finite(summary), "notes": list(self.notes), "blank_outputs": list(self.blank_outputs), "runs": runs}


def _finite(members: dict[str, Any]) -> dict[str, Any]:
    return {key: str(value) if value in (math.inf, -math.inf) else value for key, value in members.items()}


@checks_graphs
def verify_numeric(
    original: Graph | Side,
    pieces: Sequence[Graph | None],
    *,
    feeds: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None,
    sizes: Mapping[str, int] | None = None,
    seed: int = 0,
    tolerance: float | None = None,
) -> NumericReport:
    """Check that consecutive pieces give the original's outputs, each fed only what the one before gave.

    `feeds` is one set of inputs, or a list of them, which must all run.
    Without `feeds`, seeded inputs are run at two sizes; `sizes` fixes symbolic dimensions. `tolerance` is a share
    of each output's largest magnitude; without one, only a difference shown to be float16 rounding passes.
    A piece that is None, like the remaining half of a cut that takes everything, is skipped.

    >>> from graphtools import load_sample, slice_graph
    >>> from graphtools.runtime import probe_boundary
    >>> cut = probe_boundary(slice_graph(load_sample("text_classifier"), "hidden"))
    >>> verify_numeric(cut.graph, [cut.sliced, cut.remaining]).verdict
    'equal'
    """
    side = Side.of(original)
    original = side.graph
    if feeds is not None:
        refuse_sizes(sizes)
    if tolerance is not None and not 0 <= tolerance < math.inf:
        raise GraphToolsError(f"the tolerance is a share of 0 or more, not {tolerance}.")
    given_sets = [fit_feeds(original, each) for each in ([feeds] if isinstance(feeds, Mapping) else feeds or ())]
    try:
        with Runner(side) as runner:
            names, runtime_notes = [each.name for each in runner.outputs], runner.notes
            references = _run_all(runner, given_sets) or first_runs(
                runner, feeds_to_try(original, seed=seed, sizes=sizes), 2
            )
    except CannotRun as error:
        return NumericReport("cannot run", reason=str(error))
    if not names:
        return NumericReport("cannot run", reason="the model has no outputs to compare.")

    parts = [piece for piece in pieces if piece]
    if maps := [name for piece in parts[1:] for name in _map_lists(piece)]:
        reason = f"{listing(maps)} is a sequence of maps, which onnxruntime does not take from Python. Cut before it."
        return NumericReport("cannot run", reason=reason)
    try:
        stages = _run_in_turn([side.part(each) for each in parts], [inputs for inputs, _ in references])
    except TimedOut as error:
        return NumericReport("cannot run", reason=str(error))
    except CannotRun as error:
        return NumericReport("mismatch", reason=f"the model runs, but {error}")
    if (given := list(stages[0][-1])) != list(dict.fromkeys(names)):
        return NumericReport("mismatch", reason=f"the last piece gives {listing(given)}, not {listing(names)}.")

    runs = tuple(_run(values, expected) for values, (_, expected) in zip(stages, references, strict=True))
    notes = ["The model ran on only one set of seeded inputs."] if feeds is None and len(runs) < 2 else []
    blank, weaknesses = _weak_outputs(names, [outputs for _, outputs in references])
    report = replace(_judged(runs, tolerance, runtime_notes + notes + weaknesses), blank_outputs=blank)
    if not report.passed and tolerance is None and not side.runtime.is_plain:
        reason = f"{report.reason} But {side.runtime} may fuse across the cut and so round otherwise: give a tolerance."
        return replace(report, reason=reason)
    if not report.passed and tolerance is None and _is_rounding(side, parts, [values[0] for values in stages]):
        return replace(report, verdict="close", reason=None, notes=(*report.notes, _FLOAT16_NOTE))
    return report


def _run_all(runner: Runner, samples: Sequence[Values]) -> list[tuple[Values, Values]]:
    runs = []
    for number, feeds in enumerate(samples, 1):
        try:
            runs += first_runs(runner, [feeds], 1)
        except CannotRun as error:
            raise CannotRun(f"on set {number} of the inputs: {error}" if len(samples) > 1 else str(error)) from error
    return runs


@checks_graphs
def verify_cut(
    cut: Slice,
    samples: Sequence[Mapping[str, Any]] = (),
    *,
    sizes: Mapping[str, int] | None = None,
    seed: int = 0,
    tolerance: float | None = None,
) -> NumericReport:
    """`verify_numeric` for the halves of a cut. A subgraph that does not run on made-up values gets the model's.

    >>> from graphtools import load_sample, slice_graph
    >>> verify_cut(slice_graph(load_sample("text_classifier"), "activate")).verdict
    'equal'
    """
    check = partial(verify_numeric, cut.graph, [cut.sliced, cut.remaining], sizes=sizes, seed=seed, tolerance=tolerance)
    report = check(feeds=list(samples) or None)
    if report.verdict == "cannot run" and cut.scope.parent and not samples and not sizes:
        followed = list(islice(seeded_subgraph_feeds(cut.root, cut.scope, seed), 2))
        return check(feeds=followed) if followed else report
    return report


def _weak_outputs(names: Sequence[str], results: Sequence[Values]) -> tuple[tuple[str, ...], list[str]]:
    """The outputs that held no value in any run, and notes on those that would agree whatever the pieces did."""
    summaries = [summarise_value(*output) for outputs in results for output in outputs.items()]
    filled = {each.name for each in summaries if each.nbytes}
    weak = {
        "only NaN": dict.fromkeys(each.name for each in summaries if _is_all_nan(each)),
        "no values": dict.fromkeys(name for name in names if name not in filled),
    }
    valued = {each.name for each in summaries if each.nbytes and not _is_all_nan(each)}
    return tuple(name for name in dict.fromkeys(names) if name not in valued), [
        f"The model itself gives {what} for {listing(outputs)}, which proves little. Try other inputs."
        for what, outputs in weak.items()
        if outputs
    ]


def _is_all_nan(tensor: TensorSummary) -> bool:
    return bool(tensor.nan_count) and not tensor.inf_count and tensor.minimum is None


def _map_lists(piece: Graph) -> list[str]:
    inputs = (node.output_desc(0) for node in piece.nodes if node.type == ops.DATA)
    return [each.name for each in inputs if "sequence(map" in (each.dtype or "")]


def _run_in_turn(pieces: Sequence[Side], samples: list[Values]) -> list[list[Values]]:
    """For each sample: its inputs, then each piece's outputs."""
    stages = [[inputs] for inputs in samples]
    for number, piece in enumerate(pieces):
        if (last := piece.graph.nodes[-1]).type == ops.NET_OUTPUT and not last.inputs:
            # Only constants lie before this cut. onnxruntime refuses a model without outputs.
            stages = [[*values, {}] for values in stages]
            continue
        try:
            with Runner(piece) as runner:
                for values in stages:
                    values.append(runner.run(values[-1]))
        except CannotRun as error:
            raise type(error)(f"piece {number} of it does not: {error}") from error
    return stages


def _is_rounding(original: Side, pieces: Sequence[Graph], samples: list[Values]) -> bool:
    """Whether all is bit-equal once every float16 tensor is rounded, as those at a cut are."""
    if all(each.dtype != "float16" for node in original.graph.nodes for each in node.outputs):
        return False
    rounded = original.rounded()
    try:
        whole, parted = _run_in_turn([rounded], samples), _run_in_turn(list(map(rounded.part, pieces)), samples)
    except CannotRun:
        return False
    pairs = zip(whole, parted, strict=True)
    return all(output.is_bit_equal for expected, values in pairs for output in _run(values, expected[-1]).outputs)


def _run(values: list[Values], expected: Values) -> Run:
    inputs, *crossing, outputs = values
    boundary = {name: value for each in crossing for name, value in each.items()}
    return Run(
        inputs={name: summarise_value(name, value).shape for name, value in inputs.items()},
        outputs=tuple(value_difference(name, value, outputs[name]) for name, value in expected.items()),
        boundary=tuple(summarise_value(name, value) for name, value in boundary.items()),
        crossing=tuple(crossing),
    )


def _judged(runs: tuple[Run, ...], tolerance: float | None, notes: list[str]) -> NumericReport:
    differing = [output for run in runs for output in run.outputs if not output.is_bit_equal]
    if not differing:
        return NumericReport("equal", runs, notes=tuple(notes))
    beyond = [each.name for each in differing if not tolerance or each.max_abs_diff > tolerance * each.scale]
    reason = f"the pieces give other values for {listing(dict.fromkeys(beyond))}." if beyond else None
    return NumericReport("mismatch" if beyond else "close", runs, reason, tuple(notes))
