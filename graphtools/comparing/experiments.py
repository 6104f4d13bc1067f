"""Run the model with some of its work done by the other side, and see what the outputs do."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import NamedTuple

from graphtools.comparing.hybrid import Hybrids
from graphtools.comparing.near_ties import without_reshuffling
from graphtools.comparing.pairing import graph_outputs
from graphtools.comparing.quantised import quantised_source
from graphtools.comparing.setting import Outcome, Setting, failed
from graphtools.comparing.sweep import Sweep
from graphtools.errors import FormatError, StorageError
from graphtools.formats.plumbing.progress import Progress
from graphtools.model import Port
from graphtools.model.ports import tensor_name
from graphtools.runtime import CannotRun, Runner, Side
from graphtools.runtime.evaluation import Evaluation
from graphtools.slicing.node_sets import SOURCES, entering, leaving, region_of, with_sources

_MOST_INCONCLUSIVE = 6


class Experiment(NamedTuple):
    """One run with the segments of `anchors` from the other side. `is_wrong` is None if it told nothing."""

    anchors: Collection[Port]
    outcome: Outcome
    is_wrong: bool | None


class Experiments:
    """`side` is how the other side runs. `runs` counts the hybrids that were tried."""

    def __init__(self, setting: Setting, sweep: Sweep, side: Side, progress: Progress | None = None) -> None:
        assert sweep.twin and sweep.theirs
        self._setting, self._twin, self._side, self._progress = setting, sweep.twin, side, progress
        self._hybrids = Hybrids(sweep.twin, sweep.own, sweep.theirs)
        self._known: dict[frozenset[Port], Experiment] = {}

    @property
    def runs(self) -> int:
        return len(self._known)

    @property
    def done(self) -> list[Experiment]:
        """In the order of their runs, each as it was last judged."""
        return list(self._known.values())

    @cached_property
    def steady(self) -> Outcome | None:
        """The whole other side without the reshuffling by near ties, which would drown any fault."""
        return without_reshuffling(self._setting, self._side)

    def judged(self, is_wrong: Callable[[Outcome], bool | None], anchors: Collection[Port]) -> Experiment:
        """As `taking`, judged by this test."""
        outcome, key = self.taking(anchors), frozenset(anchors)
        self._known[key] = Experiment(key, outcome, is_wrong(outcome))
        return self._known[key]

    def taking(self, anchors: Collection[Port]) -> Outcome:
        """With the segments of these anchors from the other side, and all else from the model."""
        if (key := frozenset(anchors)) not in self._known:
            if self._progress:
                self._progress(self.runs / (self.runs + 4), f"Experiment {self.runs + 1}")
            outcome = self._in_two_runtimes(key) if self._twin.is_runtime else self._as_hybrid(key)
            self._known[key] = Experiment(key, outcome, self._setting.is_broken(outcome))
        return self._known[key].outcome

    def _as_hybrid(self, anchors: frozenset[Port]) -> Outcome:
        try:
            return self._setting.try_out(self._side.part(self._hybrids.taking(anchors, saturate=True)))
        except StorageError:
            raise
        except FormatError as error:
            return Outcome(failure=str(error))

    def _in_two_runtimes(self, anchors: frozenset[Port]) -> Outcome:
        """The other runtime gets those nodes with only their frontier exposed, so that it fuses them as it would."""
        setting, model = self._setting, self._twin.model
        chosen = {position for anchor in anchors for position in self._twin.own_segment(anchor)}
        for port in entering(model, chosen):  # a quantised operator is fused only with the pair before it
            if source := quantised_source(model, port):
                chosen |= {model.positions[port.node], model.positions[source.node]}
        members = with_sources(model, {position for position in chosen if model.nodes[position].type not in SOURCES})
        before, after = Evaluation(setting.model, setting.samples), Evaluation(setting.model, setting.samples)
        frontier, outputs = leaving(model, members), graph_outputs(model)
        try:
            samples = before.feeds(members)
            part = region_of(model, members, frontier, before.at_border).build()
            with Runner(self._side.part(part), keep_shapes=False) as runner:
                runs = [runner.run(feeds) for feeds in samples] if frontier else []
            for port in frontier:
                after.override(port, [run[tensor_name(model, port)] for run in runs], None)
            values = after.compute(outputs)
        except CannotRun as error:
            return failed(error)
        return setting.judge([{tensor_name(model, p): values[p][n] for p in outputs} for n in range(len(samples))])


class Turn(NamedTuple):
    """Where the outputs turn wrong as more and more is taken from the other side."""

    anchors: Sequence[Port]
    """One, unless some hybrids could not be judged."""
    outcome: Outcome
    """With all up to the last of them."""


def first_turn(
    taking: Callable[[Sequence[Port]], Outcome],
    anchors: Sequence[Port],
    is_wrong: Callable[[Outcome], bool | None],
    whole: Outcome,
) -> Turn:
    """Bisect. With none of the anchors the outputs are right, and with all of them they are wrong, as in `whole`."""
    good, bad, skipped = 0, len(anchors), set[int]()
    while len(skipped) < _MOST_INCONCLUSIVE and (open_ := [n for n in range(good + 1, bad) if n not in skipped]):
        middle = open_[(len(open_) - 1) // 2]
        outcome = taking(anchors[:middle])
        if (verdict := is_wrong(outcome)) is None:
            skipped.add(middle)
        elif verdict:
            bad, whole = middle, outcome
        else:
            good = middle
    return Turn(anchors[good:bad], whole)
