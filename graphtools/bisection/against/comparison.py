"""Bisect an ONNX model against a twin or against its own optimised run, for one fault or several."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from graphtools.bisection.against.judges import Comparer, OptimiserComparer, TwinComparer
from graphtools.bisection.reproducer import Part, Reproducer, reproduce
from graphtools.bisection.search import Bisection, Trial
from graphtools.comparing.figures import Gap
from graphtools.comparing.notes import caveats, differences_text, file_differences
from graphtools.comparing.setting import MADE_UP, Setting
from graphtools.comparing.sweep import Symptom
from graphtools.comparing.tolerance import Tolerance
from graphtools.comparing.twin import Twin
from graphtools.comparing.walk import Progress
from graphtools.errors import GraphToolsError, listing
from graphtools.model import Graph
from graphtools.model.arguments import checks_graphs
from graphtools.runtime.evaluation import Evaluation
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
    is_made_up: bool = False
    """Whether the inputs were seeded."""
    output_error: Gap | None = None
    differences: Mapping[str, list[str]] | None = None
    """After a pass: the `nodes` and `weights` that are not the same in the twin, and the nodes that it has `added`."""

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
            "made_up_inputs": self.is_made_up,
            "output_error": self.output_error and self.output_error.to_json(),
            "differences": self.differences,
        }


@checks_graphs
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
    progress: Progress | None = None,
) -> Comparison:
    """Find where a twin, or without one the optimised run, first departs from the model, or a NaN or Inf arises.

    Each of `inputs` is a sample; without any, `samples` seeded ones are made. Up to `faults` faults are found,
    each with those before it mended. With `masked`, a fault counts even if it does not reach the outputs.

    >>> from graphtools import load_sample
    >>> bisect_against(load_sample("text_classifier")).searches[0].outcome
    'passes'
    """
    if faults < 1:
        raise GraphToolsError("the number of faults must be at least 1.")
    setting = Setting.of(model, twin, inputs=inputs, samples=samples, seed=seed, sizes=sizes, rtol=rtol, atol=atol)
    pairing, tolerance = setting.twin, setting.tolerance

    searches, found, judges = [], [], []
    search, floor = Bisection(model), 0
    while True:
        judges.append(judge := (TwinComparer if pairing else OptimiserComparer)(setting, floor, masked, progress))
        searches.append(search := _with_unseen(search.run(judge, on_trial), judge, pairing))
        if search.has_fault:
            found.append(Fault(search, _detail(search, pairing, tolerance), setting.samples[judge.bad_sample], judge))
        if not search.has_fault or len(found) == faults:
            break
        floor = _last_step(search)
        search = Bisection(model, (Trial(search.suspects[-1], "good", "mended"),))

    notes, differences = caveats(setting, judge.sweep), None
    if search.outcome != "passes":
        notes = [note for note in notes if note != MADE_UP]
    elif found:
        notes.insert(0, "With the model's values in place of the faulty ones, the rest passes.")
    else:
        kind = "made-up" if setting.is_made_up else "given"
        searches[0] = replace(
            search, on_passing=f"No fault shows on the {kind} inputs: the output {judge.output_error}."
        )
        if pairing:
            notes.append(differences_text(differences := file_differences(setting)))
    sweep = judges[0].sweep
    return Comparison(
        tuple(searches),
        tuple(found),
        min(filter(None, (sweep.shared_non_finite, sweep.twin_non_finite)), default=None),
        tolerance,
        len(setting.samples),
        tuple(notes),
        setting.is_made_up,
        judges[0].output_error if not found or (pairing and not sweep.stop) else None,
        differences,
    )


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
