"""Bisect an ONNX model against a twin or against its own optimised run, for one fault or several."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from graphtools.bisection.against.judges import Comparer, OptimiserComparer, TwinComparer
from graphtools.bisection.reproducer import Part, Reproducer, reproduce
from graphtools.bisection.search import Bisection, Trial
from graphtools.comparing.sweep import Symptom
from graphtools.comparing.tolerance import Tolerance, default_tolerance
from graphtools.comparing.twin import Twin
from graphtools.errors import GraphToolsError, listing
from graphtools.model import Graph
from graphtools.runtime import fit_feeds
from graphtools.runtime.evaluation import Evaluation, seeded_samples
from graphtools.runtime.feeds import refuse_sizes
from graphtools.runtime.values import Values
from graphtools.slicing.steps import steps


@dataclass(frozen=True, eq=False)
class Fault:
    """A search that ended on a culprit or a range, what was seen there, and the inputs that showed it."""

    search: Bisection
    detail: str
    feeds: Values = field(repr=False)
    _judge: Comparer = field(repr=False)

    def reproducer(self) -> Reproducer:
        found = reproduce(self.search, self._judge, self.feeds)
        if not isinstance(self._judge, TwinComparer) or found.inputs is None:
            return found
        model = self.search.graph
        chosen = frozenset(model.positions[name] for name in found.nodes)
        twin, inputs = self._judge.twin_of(
            Part(model, _last_step(self.search), chosen, Evaluation(model, [self.feeds]))
        )
        return replace(found, twin=twin, twin_inputs=inputs)


@dataclass(frozen=True, eq=False)
class Comparison:
    """`searches` has one search for each fault, and a last one that found no more, if it came to that."""

    searches: tuple[Bisection, ...]
    faults: tuple[Fault, ...]
    first_non_finite: Symptom | None
    tolerance: Tolerance
    samples: int
    notes: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        """The first search's outcome, with every probe of every search."""
        first, *later = (search.to_json() for search in self.searches)
        # Each later search starts from a stand-in answer, that the fault before it is mended.
        trials = first["trials"] + [trial for search in later for trial in search["trials"][1:]]
        strange = self.first_non_finite
        return {
            **first,
            "trials": trials,
            "faults": [
                {"culprit": fault.search.culprit, "suspects": list(fault.search.suspects), "detail": fault.detail}
                for fault in self.faults
            ],
            "first_non_finite": strange and {"node": strange.node, "tensor": strange.tensor, "detail": str(strange)},
            "samples": self.samples,
            **asdict(self.tolerance),
            "notes": list(self.notes),
        }


def bisect_against(
    model: Graph,
    twin: Graph | None = None,
    *,
    inputs: Sequence[Mapping[str, Any]] = (),
    samples: int = 3,
    seed: int = 0,
    sizes: Mapping[str, int] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    faults: int = 1,
    masked: bool = False,
    on_trial: Callable[[Bisection], None] | None = None,
) -> Comparison:
    """Find where a twin, or without one the optimised run, first departs from the model, or a NaN or Inf arises.

    Each of `inputs` is a sample; without any, `samples` seeded ones are made. Up to `faults` faults are found,
    each with those before it mended. With `masked`, a fault counts even if it does not reach the outputs.

    >>> from graphtools import load_sample
    >>> bisect_against(load_sample("text_classifier")).searches[0].outcome
    'passes'
    """
    for role, graph in (("model", model), ("twin", twin)):
        if graph and not graph.traits.can_run:
            raise GraphToolsError(f"only ONNX models can be run and compared, and the {role} is {graph.format}.")
    if min(samples, faults) < 1:
        raise GraphToolsError("the numbers of samples and of faults must be at least 1.")
    if inputs:
        refuse_sizes(sizes)
    usual = default_tolerance(model, twin)
    tolerance = Tolerance(usual.rtol if rtol is None else rtol, usual.atol if atol is None else atol)
    pairing = Twin(model, twin) if twin else None
    fed = [fit_feeds(model, each) for each in inputs] or seeded_samples(model, samples, seed, sizes)

    searches, found, judges = [], [], []
    search, floor = Bisection(model), 0
    while True:
        judges.append(
            TwinComparer(model, pairing, fed, tolerance, floor, masked)
            if pairing
            else OptimiserComparer(model, fed, tolerance, floor, masked)
        )
        searches.append(search := _with_unseen(search.run(judges[-1], on_trial), judges[-1], pairing))
        if search.has_fault:
            found.append(Fault(search, _detail(search, pairing, tolerance), fed[judges[-1].bad_sample], judges[-1]))
        if not search.has_fault or len(found) == faults:
            break
        floor = _last_step(search)
        search = Bisection(model, (Trial(search.suspects[-1], "good", "mended"),))

    strange = filter(None, (judges[0].sweep.shared_non_finite, judges[0].sweep.twin_non_finite))
    notes = _notes(searches, judges[-1].sweep.difference)
    if spoilt := judges[0].sweep.non_finite_inputs:
        notes += (f"The inputs given hold NaN or Inf in {listing(spoilt)}, which can hide a fault.",)
    return Comparison(tuple(searches), tuple(found), min(strange, default=None), tolerance, len(fed), notes)


def _last_step(search: Bisection) -> int:
    return steps(search.graph).joins_at[search.graph.positions[search.suspects[-1]]]


def _with_unseen(search: Bisection, judge: Comparer, twin: Twin | None) -> Bisection:
    difference = judge.sweep.difference
    if not (twin and search.culprit and difference and difference.step == _last_step(search)):
        return search
    unseen = sorted(twin.unseen_before(search.culprit), key=steps(search.graph).joins_at.__getitem__)
    return replace(search, unseen=tuple(search.graph.nodes[position].name for position in unseen))


def _detail(search: Bisection, twin: Twin | None, tolerance: Tolerance) -> str:
    seen = next(trial.detail for trial in reversed(search.trials) if trial.verdict == "bad")
    pairs = (pair for name in search.suspects for pair in twin.weight_pairs(name)) if twin else ()
    changed = [name for name, own, theirs in pairs if tolerance.weights_differ(own, theirs)]
    return f"{seen}; the twin has other values in the weight {listing(changed)}" if changed else seen


def _notes(searches: Sequence[Bisection], difference: Symptom | None) -> tuple[str, ...]:
    if searches[-1].outcome != "passes":
        return ()
    notes = ["With the model's values in place of the faulty ones, the rest passes."] if len(searches) > 1 else []
    if difference:
        notes.append(f"A difference at {difference.node!r} is masked before the outputs: {difference}.")
    return tuple(notes)
