"""What a comparison starts from: the two sides, the samples, the model's outputs, and what counts as agreeing."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy

from graphtools.comparing.outputs import ENOUGH_VALUES, OutputFigures, judge_output
from graphtools.comparing.pairing import graph_outputs, input_ports, pair_with_itself, pair_with_twin
from graphtools.comparing.precision import FULL, Precision, of_dtypes, reaching
from graphtools.comparing.quantised import grid_of
from graphtools.comparing.tolerance import Tolerance
from graphtools.comparing.twin import Twin
from graphtools.errors import GraphToolsError
from graphtools.model import Graph
from graphtools.model.ports import tensor_name
from graphtools.runtime import CannotRun, Runner, Runtime, Side, fit_feeds
from graphtools.runtime.dimensions import sizes_fixed_by
from graphtools.runtime.feeds import refuse_sizes
from graphtools.runtime.input_uses import masks
from graphtools.runtime.overlap import overlapped
from graphtools.runtime.samples import seeded_samples
from graphtools.runtime.values import Values
from graphtools.runtime.worker import TimedOut

NO_FIGURE = "A target in dB cannot judge indexes, flags or strings, and nothing else differs"


class Outcome(NamedTuple):
    """One run of a twin or a hybrid, judged by its outputs."""

    outputs: tuple[OutputFigures, ...] = ()
    failure: str | None = None
    """Why it did not run."""
    is_timed_out: bool = False
    near_ties: str | None = None
    """What showed that its outputs are only reshuffled, where they would else be damaged or in doubt."""

    @property
    def worst(self) -> OutputFigures | None:
        return max(self.outputs, key=lambda each: (bool(each.damage), each.relative), default=None)

    @property
    def db(self) -> float:
        """Of the worst output."""
        return -math.inf if self.failure else min((each.db for each in self.outputs), default=math.inf)

    @property
    def only_labels_differ(self) -> bool:
        """Indexes, flags and strings have no figure in dB, but where they differ the outputs are not equal either."""
        return self.db == math.inf and any(each.relative for each in self.outputs)

    @property
    def figure(self) -> float:
        """`db` as it is reported, or NaN where there is none."""
        return math.nan if self.only_labels_differ else self.db

    def __str__(self) -> str:
        return f"it cannot run: {self.failure:.300}".rstrip(".") if self.failure else f"the output {self.worst}"


class Terms(NamedTuple):
    """What the user asks of a comparison. Each of `inputs` is a sample; without any, `samples` seeded ones are made."""

    inputs: Sequence[Mapping[str, Any]] = ()
    samples: int = 3
    seed: int = 0
    sizes: Mapping[str, int] | None = None
    rtol: float | None = None
    atol: float | None = None
    sqnr: float | None = None


@dataclass(frozen=True, eq=False)
class Setting:
    model: Side
    twin: Twin | None
    samples: Sequence[Values]
    expected: Sequence[Values] = field(repr=False)
    """The model's outputs for each sample. Without a twin they are not computed."""
    tolerance: Tolerance
    has_own_tolerance: bool
    sqnr: float | None
    is_made_up: bool
    computes_in: Precision = FULL
    """What the other side's runtime makes of float32."""

    @classmethod
    def of(cls, model: Graph | Side, other: Graph | Side | Runtime | None, terms: Terms) -> Setting:
        """With another side, the model is run on the samples."""
        inputs, samples, seed, sizes, rtol, atol, sqnr = terms
        side = Side.of(model)
        require_runnable(graph := side.graph, "model")
        if samples < 1:
            raise GraphToolsError("the number of samples must be at least 1.")
        if sqnr is not None and not math.isfinite(sqnr):
            raise GraphToolsError(f"the target is a number of decibels, not {sqnr}.")
        if inputs:
            refuse_sizes(sizes)
        tolerance, fed = Tolerance.given(rtol, atol), [fit_feeds(graph, each) for each in inputs]
        expected: list[Values] = []
        if other is None:
            twin, fed = None, fed or seeded_samples(graph, samples, seed, {**(sizes or {})})
        elif fed:
            twin, (expected, _) = overlapped(partial(_twin_taking, fed, side, other), partial(run_all, side, fed))
        else:
            twin = twin_of(side, other)
            made = seeded_samples(graph, samples, seed, {**sizes_fixed_by(twin.given, graph), **(sizes or {})})
            twin.feeds(fed := [_within_range(twin, sample) for sample in made])
            expected = run_all(side, fed)[0]
        return cls(side, twin, fed, expected, tolerance, (rtol, atol) != (None, None), sqnr, not inputs)

    def on(self, numbers: Sequence[int]) -> Setting:
        """With these of the samples only."""
        return replace(self, samples=[self.samples[n] for n in numbers], expected=[self.expected[n] for n in numbers])

    def with_target(self, sqnr: float | None) -> Setting:
        return replace(self, sqnr=sqnr)

    def in_precision(self, dtype: str | None) -> Setting:
        return replace(self, computes_in=of_dtypes([dtype]))

    def judge(self, results: Sequence[Values]) -> Outcome:
        """`results` has, for each sample, the other side's outputs under the model's names."""
        model, twin = self.model.graph, self.twin
        assert twin
        kept = [_unpadded(model, sample) for sample in self.samples] if self.is_made_up else ()
        figures = {}
        for port in graph_outputs(model):
            name, theirs = tensor_name(model, port), twin.counterparts[port]
            precision = min(
                reaching(model)[model.positions[port.node]],
                reaching(twin.graph)[twin.graph.positions[theirs.node]],
                self.computes_in,
            )
            wanted, got = ([each[name] for each in runs] for runs in (self.expected, results))
            maker, real = model.node(port.node).type, kept if precision.is_narrow else ()
            figures[name] = judge_output(name, wanted, got, precision, self.tolerance, maker=maker, kept=real)
        return Outcome(tuple(figures.values()))

    def try_out(self, side: Side) -> Outcome:
        """Run a model that has the model's own inputs and outputs."""
        try:
            return self.judge(run_all(side, self.samples)[0])
        except CannotRun as error:
            return failed(error)

    def is_wrong(self, output: OutputFigures) -> bool:
        """By the user's target or tolerance if there is one. Else a narrow output is wrong only on plain evidence."""
        if output.damage:
            return True
        if self.sqnr is not None:
            is_short = output.db < self.sqnr
            return is_short or (self.has_own_tolerance and bool(output.mismatch))
        if self.has_own_tolerance or not output.mismatch:
            return bool(output.mismatch)
        # Float32 rounds too, and a deep model magnifies that in single values. Those are a fault if a node makes them.
        is_slight = (
            output.top1 in (None, 1) and output.gap.count >= ENOUGH_VALUES and output.relative <= self.tolerance.rtol
        )
        return not (output.precision.is_narrow or is_slight)

    def is_broken(self, outcome: Outcome) -> bool:
        return bool(outcome.failure) or any(map(self.is_wrong, outcome.outputs))


def failed(error: CannotRun) -> Outcome:
    return Outcome(failure=str(error), is_timed_out=isinstance(error, TimedOut))


def run_all(side: Side, samples: Sequence[Values]) -> tuple[list[Values], Runner]:
    """The outputs for each sample, and the closed runner, which still has its notes."""
    with Runner(side) as runner:
        return [runner.run(feeds) for feeds in samples], runner


def require_runnable(graph: Graph, role: str) -> None:
    if not graph.traits.can_run:
        raise GraphToolsError(f"only ONNX models can be run and compared, and the {role} is {graph.format}.")


def twin_of(model: Side, other: Graph | Side | Runtime) -> Twin:
    """The other side, with its tensors paired to the model's."""
    graph = model.graph
    side = Side(graph, other) if isinstance(other, Runtime) else other if isinstance(other, Side) else model.part(other)
    require_runnable(side.graph, "twin")
    if not graph_outputs(graph):
        raise GraphToolsError("the model has no outputs to compare.")
    if side.graph is graph:
        seen, pairs = pair_with_itself(graph)
    else:
        seen, pairs = pair_with_twin(graph, side.graph)
    return Twin(graph, side.part(seen), side.graph, pairs)


def _twin_taking(samples: Sequence[Values], model: Side, other: Graph | Side | Runtime) -> Twin:
    """Raises if the twin does not take these samples."""
    (twin := twin_of(model, other)).feeds(samples)
    return twin


def _within_range(twin: Twin, sample: Values) -> Values:
    """Made-up values must fit the range that the twin was calibrated for."""
    inputs = (port for port in input_ports(twin.model) if port in twin.counterparts)
    grids = {tensor_name(twin.model, port): grid_of(twin.graph, twin.counterparts[port]) for port in inputs}
    return {name: value.clip(*grid[:2]) if (grid := grids.get(name)) else value for name, value in sample.items()}


def _unpadded(model: Graph, sample: Values) -> Any:
    """Which positions of each sequence count, if a mask says that some do not."""
    found = (numpy.asarray(sample[name]) == counts for name, counts in masks(model).items() if name in sample)
    return next((kept for kept in found if kept.ndim == 2 and not kept.all()), None)
