"""The faults that a comparison finds, each as a finished bisection, which gives it a cut and a reproducer."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from graphtools.bisection.against.parts import PartJudge, gives_non_finite
from graphtools.bisection.against.runs import Run, runs_of
from graphtools.bisection.probes import Probe
from graphtools.bisection.reproducer import Part, Reproducer, reproduce
from graphtools.bisection.search import Bisection, Judgement
from graphtools.comparing.blame import Blame
from graphtools.comparing.compare import investigate
from graphtools.comparing.inquiry import Inquiry
from graphtools.comparing.non_finite import Birth
from graphtools.comparing.report import ValueReport
from graphtools.comparing.setting import Terms
from graphtools.comparing.sides import Other
from graphtools.comparing.tolerance import Tolerance
from graphtools.errors import GraphToolsError
from graphtools.formats.plumbing.progress import Progress
from graphtools.model import Graph
from graphtools.model.arguments import checks_graphs
from graphtools.runtime import Runtime, Side
from graphtools.runtime.evaluation import Evaluation
from graphtools.runtime.values import Values
from graphtools.slicing.steps import steps


@dataclass(frozen=True, eq=False)
class Fault:
    """A search that ended on a culprit or a range of the model's nodes, and what the experiments showed."""

    search: Bisection
    blame: Blame
    _inquiry: Inquiry | None = field(repr=False)
    _samples: Sequence[Values] = field(repr=False)

    @property
    def detail(self) -> str:
        return ". ".join(filter(None, (self.blame.detail, self.blame.proof)))

    @property
    def culprit(self) -> str | None:
        """The search's, or more exactly the twin's own node or one in a subgraph. None for suspects or a group."""
        return self.blame.culprit if self.search.culprit else None

    def reproducer(self) -> Reproducer:
        inquiry, model = self._inquiry, self.search.graph
        if not inquiry:  # a device cannot be asked again
            return reproduce(self.search, None, self._samples[0])
        if not self.blame.anchors:  # the model's own NaN, which any sample may hold
            found = (reproduce(self.search, gives_non_finite, feeds) for feeds in self._samples)
            return max(found, key=lambda each: bool(each.reproduces))
        feeds, judge = self._samples[self.blame.sample], PartJudge(inquiry)
        made = reproduce(self.search, judge, feeds)
        if made.inputs is None or (inquiry.sweep.twin and inquiry.sweep.twin.is_runtime):
            return made
        chosen = frozenset(model.positions[name] for name in made.nodes)
        twin, inputs = judge.twin_of(Part(model, _last_step(model, self.blame), chosen, Evaluation(model, [feeds])))
        return replace(made, twin=twin, twin_inputs=inputs)


@dataclass(frozen=True, eq=False)
class FaultReport:
    """`searches` has one search for each fault, or if there is none, the one that found so."""

    searches: tuple[Bisection, ...]
    faults: tuple[Fault, ...]
    values: ValueReport
    tolerance: Tolerance
    is_made_up: bool
    """Whether the inputs were seeded."""
    trials: tuple[Run, ...] = ()

    @property
    def outcome(self) -> str:
        if not self.faults:
            return "passes" if self.values.is_good else "unknown"
        return "culprit" if self.faults[0].culprit else "range"

    @property
    def first_non_finite(self) -> Birth | None:
        return self.values.birth

    @property
    def notes(self) -> tuple[str, ...]:
        return self.values.notes

    @property
    def samples(self) -> int:
        return len(self.values.samples)

    def to_json(self) -> dict[str, Any]:
        """The first search's outcome, with the runs that all faults took."""
        strange = self.first_non_finite
        culprit = self.faults[0].culprit if self.faults else None
        return {
            **self.searches[0].to_json(),
            **self.values.verdict_json(),
            "culprit": culprit,
            "outcome": self.outcome,
            "summary": self.values.summary,
            "trials": [trial._asdict() for trial in self.trials],
            "faults": [
                {"culprit": fault.culprit, "suspects": list(fault.search.suspects), "detail": fault.detail}
                for fault in self.faults
            ],
            "first_non_finite": strange and {"node": strange.node, "tensor": strange.tensor, "detail": str(strange)},
            "samples": self.samples,
            **asdict(self.tolerance),
            "made_up_inputs": self.is_made_up,
            "differences": self.values.differences,
        }


@checks_graphs
def bisect_against(
    model: Graph | Side,
    twin: Other | None = None,
    *,
    inputs: Sequence[Mapping[str, Any]] = (),
    samples: int = 3,
    seed: int = 0,
    sizes: Mapping[str, int] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    sqnr: float | None = None,
    faults: int = 1,
    masked: bool = False,
    on_trial: Callable[[Bisection], None] | None = None,
    on_outputs: Callable[[str], None] | None = None,
    progress: Progress | None = None,
) -> FaultReport:
    """Find the node at which a twin or another runtime goes wrong, by default onnxruntime's optimiser.

    It takes the inputs and tolerances that `compare_values` does. Up to `faults` faults are found, each with those
    before it mended. With `masked`, a fault counts even if it does not reach the outputs.

    >>> from graphtools import load_sample
    >>> bisect_against(load_sample("text_classifier")).searches[0].outcome
    'passes'
    """
    if faults < 1:
        raise GraphToolsError("the number of faults must be at least 1.")
    graph, other = Side.of(model).graph, twin or Runtime.named("optimized")
    terms = Terms(inputs, samples, seed, sizes, rtol, atol, sqnr)
    report, blames, inquiry = investigate(
        model, other, terms, faults=faults, masked=masked, on_outputs=on_outputs, progress=progress
    )
    found = tuple(Fault(_search_for(graph, b, on_trial), b, inquiry, report.samples) for b in blames if b.nodes)
    searches: Sequence[Bisection] = [fault.search for fault in found]
    if not searches:
        whole = Bisection(graph, on_passing=report.summary)
        searches = [whole.answer("good" if report.is_good else "skip", report.finding)]
    is_made_up, trials = bool(inquiry and inquiry.setting.is_made_up), tuple(runs_of(graph, report, inquiry))
    return FaultReport(tuple(searches), found, report, Tolerance.given(rtol, atol), is_made_up, trials)


def _last_step(model: Graph, blame: Blame) -> int:
    return max(steps(model).joins_at[model.positions[name]] for name in blame.nodes)


def _search_for(model: Graph, blame: Blame, on_trial: Callable[[Bisection], None] | None) -> Bisection:
    """The experiments are done, so no probe has to run: it is bad if it holds the nodes that they found."""
    last = _last_step(model, blame)

    def judge(probe: Probe) -> Judgement:
        if probe.step < last:
            return Judgement("good", "not run: it ends before the fault")
        return Judgement("bad", f"not run: it holds the fault. {blame.proof or blame.detail}")

    search = Bisection(model).run(judge, on_trial)
    return replace(search, unseen=tuple(name for name in blame.nodes if name not in search.suspects))
