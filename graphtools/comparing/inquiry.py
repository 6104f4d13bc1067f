"""One comparison from start to end. `compare`, `bisect --against` and `repair` all rest on it.

The outputs of an ordinary run give the verdict. Then every tensor is measured, and experiments give the blame.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cached_property

from graphtools.comparing.blame import Blame, FaultFinder
from graphtools.comparing.branches import entering, subgraph_pairs
from graphtools.comparing.experiments import Experiments
from graphtools.comparing.near_ties import forgiving_near_ties
from graphtools.comparing.non_finite import NonFinite
from graphtools.comparing.pairing import graph_outputs
from graphtools.comparing.passes import mending_passes
from graphtools.comparing.rounding import MARGIN
from graphtools.comparing.setting import Outcome, Setting, Terms, failed, run_all
from graphtools.comparing.sweep import Sweep
from graphtools.errors import GraphToolsError, StorageError
from graphtools.formats.plumbing.progress import Progress
from graphtools.model import Port
from graphtools.model.ports import tensor_name
from graphtools.runtime import CannotRun, Side
from graphtools.slicing import cut_target


class Inquiry:
    """`as_run` is the other side's ordinary run, and `rounded` one with every float16 tensor really rounded."""

    def __init__(self, setting: Setting, progress: Progress | None = None) -> None:
        self.setting, self._progress = setting, progress
        self.notes: list[str] = []
        self.as_run: Outcome | None = None
        self.rounded: Outcome | None = None
        if twin := setting.twin:
            if progress:
                progress(0, "Running the other side")
            self.as_run = self._whole_run(twin.side.part(twin.given), is_first=True)
            # onnxruntime keeps float32 between float16 operators, which hides an overflow that a device would have.
            has_half = any(each.precision.name == "float16" for each in self.as_run.outputs)
            if has_half and twin.side.runtime.is_onnxruntime and not twin.is_runtime:
                rounded = self._whole_run(twin.side.part(twin.given).rounded())
                self.rounded = None if rounded.failure else rounded

    def _whole_run(self, side: Side, *, is_first: bool = False) -> Outcome:
        twin = self.setting.twin
        assert twin
        try:
            results, runner = run_all(side, twin.feeds(self.setting.samples))
        except CannotRun as error:
            return failed(error)
        if is_first:
            self.setting, self.notes = self.setting.in_precision(runner.precision), list(runner.notes)
        names = {tensor_name(twin.model, port): twin.output_name(port) for port in graph_outputs(twin.model)}
        outcome = self.setting.judge([{own: each[theirs] for own, theirs in names.items()} for each in results])
        return forgiving_near_ties(self.setting, side, outcome)

    @property
    def is_rounded_worse(self) -> bool:
        """Whether really rounding its tensors does the twin a harm that its ordinary run hides."""
        if not (self.rounded and self.as_run) or self.setting.is_broken(self.as_run):
            return False
        pairs = zip(self.as_run.outputs, self.rounded.outputs, strict=True)
        is_far_worse = any(b.relative > max(MARGIN * a.relative, b.precision.plain_rounding) for a, b in pairs)
        return is_far_worse or self.setting.is_broken(self.rounded)

    @property
    def deciding(self) -> Outcome | None:
        return self.rounded if self.is_rounded_worse else self.as_run

    @cached_property
    def sweep(self) -> Sweep:
        is_endless = bool(self.as_run and self.as_run.is_timed_out)
        setting, twin = self.setting, self.setting.twin
        if twin and self.rounded:  # so that a tensor's readers get what the table shows of it
            setting = replace(setting, twin=replace(twin, side=twin.side.rounded()))
        # Compiling a runtime's nodes one by one is slow, and its fusions would not show. Only a close call is worth it.
        outcome = self.as_run or Outcome()
        is_close = any(each.mismatch for each in outcome.outputs) and not setting.is_broken(outcome)
        is_settled = bool(twin and twin.is_runtime) and not is_close
        return Sweep(setting, self._progress, runs_twin=not is_endless, all_locals=not is_settled)

    @cached_property
    def non_finite(self) -> NonFinite:
        return NonFinite(self.setting.model.graph, self.sweep.rows, self.setting.samples)

    @cached_property
    def experiments(self) -> Experiments:
        assert self.setting.twin
        side = self.setting.twin.side
        return Experiments(self.setting, self.sweep, side.rounded() if self.is_rounded_worse else side, self._progress)

    def faults(
        self, most: int = 1, *, masked: bool = False, mended: Collection[Port] = ()
    ) -> tuple[list[Blame], Outcome | None]:
        """The first faults, and the outputs once they are mended, if there proved to be no more."""
        if not self.deciding:
            return [], None
        finder, found = FaultFinder(self.setting, self.sweep, self.experiments, self.deciding), list[Blame]()
        if mended:
            finder.mend(mended)
        while blame := finder.next(masked=masked):
            found.append(self._within_subgraph(blame))
            if len(found) == most or not blame.anchors:
                return found, None
            finder.mend(blame.anchors)
        return found, finder.whole

    def _within_subgraph(self, blame: Blame) -> Blame:
        """For an If or a Loop, go on inside it, with what it is really given."""
        setting, twin = self.setting, self.sweep.twin
        if not (twin and blame.culprit in twin.model.positions and blame.culprit):
            return blame
        for own, theirs in subgraph_pairs(twin, blame.culprit, blame.twin_nodes):
            if not (inputs := list(entering(twin.model, own, setting.samples))):
                continue
            model = cut_target(twin.model, own)
            other = twin.side.part(model if twin.is_runtime else cut_target(twin.given, theirs))
            tolerance = vars(setting.tolerance) if setting.has_own_tolerance else {}
            try:
                inner = Setting.of(setting.model.part(model), other, Terms(inputs))
                inner = replace(
                    inner, tolerance=setting.tolerance, has_own_tolerance=bool(tolerance), sqnr=setting.sqnr
                )
                found, _ = Inquiry(inner, self._progress).faults()
            except StorageError:
                raise
            except GraphToolsError:  # the two subgraphs take other inputs, or do not run by themselves
                continue
            if found and (inside := found[0]).culprit and inside.proof:
                proof = f"{blame.proof} Within {own.label!r}: {inside.proof[0].lower()}{inside.proof[1:]}"
                label = inside.subgraph or own.label
                return replace(blame, culprit=inside.culprit, proof=proof, detail=inside.detail, subgraph=label)
        return blame

    def passes(self) -> list[str] | None:
        """Against the optimiser, the passes whose disabling mends the result."""
        twin, whole = self.setting.twin, self.as_run
        if not (twin and whole and twin.is_runtime and twin.side.runtime.name == "optimized"):
            return None
        return mending_passes(twin.side, self._is_mended(whole))

    def _is_mended(self, whole: Outcome) -> Callable[[Side], bool]:
        setting = self.setting

        def is_mended(side: Side) -> bool:
            if self._progress:
                self._progress(0.9, "Disabling passes")
            outcome = setting.try_out(side)
            is_close = not any(o.mismatch and o.relative > o.precision.plain_rounding / 4 for o in outcome.outputs)
            return not setting.is_broken(outcome) and (setting.is_broken(whole) or is_close)

        return is_mended
