"""The two comparisons, each as a judge of probes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress

from graphtools.bisection.probes import Probe
from graphtools.bisection.reproducer import Part
from graphtools.bisection.search import Judgement
from graphtools.comparing.figures import Gap
from graphtools.comparing.setting import Setting
from graphtools.comparing.sweep import Sweep, Symptom
from graphtools.comparing.tolerance import non_finite
from graphtools.comparing.twin import graph_outputs
from graphtools.comparing.walk import Progress
from graphtools.model import Graph, Port
from graphtools.model.ports import tensor_name
from graphtools.runtime import CannotRun, Runner, Runtime, Side
from graphtools.runtime.evaluation import Evaluation
from graphtools.runtime.values import Values
from graphtools.slicing.node_sets import SOURCES, entering, needed, region_of
from graphtools.slicing.steps import steps

_AGREES = Judgement("good", "all values agree")


class Comparer(ABC):
    """Judges the probes after step `floor`, up to which every value is taken from the model."""

    def __init__(self, setting: Setting, floor: int, masked: bool, progress: Progress | None) -> None:
        self._model, self._samples, self._tolerance = setting.model, setting.samples, setting.tolerance
        self._floor, self.sweep = floor, Sweep(setting, floor, masked=masked, progress=progress)
        self._non_finite = self.sweep.non_finite
        self.output_error = self.sweep.output_error
        self.bad_sample = self._non_finite.sample if self._non_finite else 0
        """The sample on which the last bad probe failed."""

    def __call__(self, probe: Probe) -> Judgement:
        if not isinstance(probe, Part):
            return self._prefix(probe)
        is_sought = self._non_finite and self._non_finite.step == probe.step
        if is_sought and (kind := non_finite(list((probe.real(probe.outputs) or {}).values()))):
            return Judgement("bad", f"gives {kind}")
        return self._part(probe)

    @abstractmethod
    def _prefix(self, probe: Probe) -> Judgement: ...

    @abstractmethod
    def _part(self, part: Part) -> Judgement: ...

    def _by_step(self, probe: Probe, first: Symptom | None) -> Judgement | None:
        """Bad, if the probe holds it."""
        if first is None or first.step > probe.step:
            return None
        self.bad_sample = first.sample
        return Judgement("bad", str(first))


class TwinComparer(Comparer):
    """A probe is bad if any tensor in it differs. The sweep has seen them all, so no probe has to run again."""

    def __init__(self, setting: Setting, floor: int, masked: bool, progress: Progress | None) -> None:
        super().__init__(setting, floor, masked, progress)
        assert setting.twin
        self._twin = setting.twin

    def _prefix(self, probe: Probe) -> Judgement:
        agrees = "the outputs agree" if probe.is_whole else _AGREES.detail
        is_clean = not self.sweep.rounding and (probe.is_whole or self.sweep.first_difference is self.sweep.difference)
        return self._by_step(probe, self.sweep.fault) or Judgement(
            "good", agrees if is_clean else "no node is at fault"
        )

    def _part(self, part: Part) -> Judgement:
        expected = part.real(part.outputs)
        if expected is None:
            return Judgement("skip", "the model's values cannot be computed")
        theirs, _, pairs = self._twin_side(part)
        try:
            actual = theirs.compute(list(pairs.values()))
        except CannotRun as error:
            return Judgement("bad", f"the twin cannot run: {error}")
        for port, counterpart in pairs.items():
            name = tensor_name(self._model, port)
            if text := self._tolerance.mismatch(expected[name], actual[counterpart][0]):
                return Judgement("bad", f"{name!r} {text}")
        return _AGREES

    def twin_of(self, part: Part) -> tuple[Graph, Values]:
        """The twin's nodes that do the part's work, and their inputs."""
        theirs, members, pairs = self._twin_side(part)
        with suppress(CannotRun):
            theirs.compute(list(pairs.values()))
        region = region_of(theirs.graph, members, list(pairs.values()), theirs.describe)
        return region.build(), theirs.feeds(members)[0]

    def _twin_side(self, part: Part) -> tuple[Evaluation, set[int], dict[Port, Port]]:
        """The twin, given the model's values at the part's border; the nodes within it; and the paired outputs."""
        assert part.values and self.sweep.theirs
        model, twin, counterparts = self._model, self._twin, self._twin.counterparts
        pairs = {port: counterparts[port] for port in part.outputs if port in counterparts}
        outside = {
            theirs: port
            for port, theirs in counterparts.items()
            if model.positions[port.node] not in part.members and model.node(port.node).type not in SOURCES
        }
        members = needed(twin.graph, pairs.values(), outside)
        evaluation, border = Evaluation(twin.graph, twin.feeds(part.values.samples)), entering(twin.graph, members)
        values = part.values.compute([outside[port] for port in border])
        for port in border:
            evaluation.override(port, values[outside[port]], self.sweep.theirs.dtype(port))
        return evaluation, members, pairs


class OptimiserComparer(Comparer):
    """Each probe really runs, with only its frontier exposed: the optimiser does not fuse across an output."""

    def __init__(self, setting: Setting, floor: int, masked: bool, progress: Progress | None) -> None:
        super().__init__(setting, floor, masked, progress)
        self._values = Evaluation(setting.model, setting.samples)

    def _prefix(self, probe: Probe) -> Judgement:
        if said := self._by_step(probe, self._non_finite):
            return said
        if not self._floor:
            return self._both_ways(probe.graph, self._samples)
        rest = frozenset(p for group in steps(self._model).nodes[self._floor + 1 : probe.step + 1] for p in group)
        part = Part(self._model, probe.step, rest, self._values)
        outputs = {tensor_name(self._model, port) for port in graph_outputs(self._model)} if probe.is_whole else None
        return self._both_ways(part.graph, self._values.feeds(part.members), outputs)

    def _part(self, part: Part) -> Judgement:
        assert part.values
        return self._both_ways(part.graph, part.values.feeds(part.members))

    def _both_ways(self, graph: Graph, samples: Sequence[Values], only: set[str] | None = None) -> Judgement:
        try:
            with Runner(graph, keep_shapes=False) as runner:
                expected = [runner.run(feeds) for feeds in samples]
        except CannotRun as error:
            return Judgement("skip", f"cannot run: {error}")
        sample = 0
        try:
            with Runner(Side(graph, Runtime("optimized"))) as runner:
                for sample, feeds in enumerate(samples):
                    for name, value in runner.run(feeds).items():
                        text = self._tolerance.mismatch(expected[sample][name], value)
                        if graph is self._model:
                            self.output_error += Gap.between(expected[sample][name], value)
                        if text and (only is None or name in only):
                            self.bad_sample = sample
                            return Judgement("bad", f"{name!r} {text} (sample {sample + 1})")
        except CannotRun as error:
            self.bad_sample = sample
            return Judgement("bad", f"cannot run optimised: {error}")
        return _AGREES
