"""One repair from start to end: the search, and the proof on the written file."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from graphtools.comparing.branches import differing_subgraphs, idle_branches
from graphtools.comparing.inquiry import Inquiry
from graphtools.comparing.setting import Outcome, Setting, Terms
from graphtools.errors import GraphToolsError, did_you_mean
from graphtools.formats import load, save
from graphtools.formats.onnx.checking import checker_complaint
from graphtools.formats.plumbing.progress import Progress
from graphtools.model import Graph
from graphtools.model.arguments import checks_graphs
from graphtools.repairing.groups import like_groups
from graphtools.repairing.mixes import AS_IT_IS, Mixes, Restored
from graphtools.repairing.report import Judgement, Point, Repair
from graphtools.repairing.search import Search
from graphtools.repairing.tidying import without_idle_casts

_MARGIN_DB = 0.5
"""The search aims this far above the target, since what it prunes to the limit does a little worse on other inputs."""
_FURTHER_DB = (3, 6, 9, 12)
_MOST_FAULTS = 20


@checks_graphs
class Repairer:
    """Holds a pair while sets of nodes are searched for and tried. A third of the samples is kept from the search.

    It takes the inputs that `compare_values` does. Without `sqnr`, the target is that the twin is no longer broken.
    """

    def __init__(
        self,
        model: Graph,
        twin: Graph,
        *,
        sqnr: float | None = None,
        inputs: Sequence[Mapping[str, Any]] = (),
        samples: int = 6,
        seed: int = 0,
        sizes: Mapping[str, int] | None = None,
        progress: Progress | None = None,
    ) -> None:
        if twin is model:
            raise GraphToolsError("the twin is the model itself, so there is nothing to restore.")
        whole = Setting.of(model, twin, Terms(inputs, samples, seed, sizes, sqnr=sqnr))
        # The search must see what is wrong, so the sample on which the twin does worst comes first.
        numbers = list(range(len(whole.samples)))
        if len(numbers) > 1:
            numbers.insert(0, numbers.pop(min(numbers, key=lambda number: _quality(whole.on([number]), progress))))
        kept = numbers[2::3] or numbers[1:]
        self._held_out = whole.on(kept) if kept else None
        self._progress = progress
        self._inquiry = Inquiry(whole.on([number for number in numbers if number not in kept]), self._tell)
        self._mixes, self._sqnr, self._is_finished = Mixes(self._inquiry), sqnr, False
        self._mixes.runs += (len(self._mixes.ways) - 1) * len(numbers) if kept else 0  # those that ranked the samples
        self._mixes.progress = self._tell
        self._search = Search(self._mixes, None if sqnr is None else sqnr + _MARGIN_DB + self._harder_by())

    def _tell(self, share: float, doing: str) -> None:
        """The listener is that of the latest call. An earlier one may have stopped its work for good."""
        if self._progress:
            self._progress(share, doing)

    def _harder_by(self) -> float:
        """How many dB worse the twin does on the samples that are kept back. That is all the search learns of them."""
        if not self._held_out:
            return 0
        way = self._mixes.ways[0]
        seen, self._twin_held_out = self._mixes.outcome((), way), self._mixes.run((), way, self._held_out)
        gap = seen.db - self._twin_held_out.db
        return min(max(gap, 0), 3) if math.isfinite(gap) else 0

    def search(self, progress: Progress | None = None) -> None:
        """If it is stopped, `best` and `curve` have what it had found by then."""
        mixes, search, setting = self._mixes, self._search, self._inquiry.setting
        self._progress = progress
        is_enough = self._sqnr is not None and all(not setting.is_broken(mixes.outcome((), way)) for way in mixes.ways)
        if is_enough and self._held_out:
            is_enough = not self._held_out.is_broken(self._twin_held_out)
        unseen = self._holding_idle_differences()
        if unseen or not is_enough:
            search.run(unseen)
        if self._sqnr is None:
            faults = self._inquiry.faults(_MOST_FAULTS, mended=search.best)[0]
            mixes.runs += self._inquiry.experiments.runs
            if found := frozenset(anchor for fault in faults for anchor in fault.anchors):
                search.gains |= dict.fromkeys(found, math.inf)
                search.run(search.best | found)
        self._is_finished = True
        if not search.best and self._sqnr is None:
            self.explore(progress)

    def _holding_idle_differences(self) -> Restored:
        """The nodes with a branch that differs and never ran. No sample can clear them, so they are restored."""
        twin, setting = self._mixes.twin, self._mixes.setting
        differing = differing_subgraphs(twin, any(row.precision.is_narrow for row in self._mixes.sweep.rows.values()))
        idle = idle_branches(twin.model, self._mixes.sweep, setting.samples, differing)
        owners = {each.owner for scope in idle if scope.label in differing for each in scope.lineage}
        return frozenset(port for port in self._mixes.units if not owners.isdisjoint(twin.working_nodes(port)))

    def explore(self, progress: Progress | None = None) -> None:
        """Add to `curve` what each further few dB would cost."""
        self._progress = progress
        self._search.explore(_FURTHER_DB)

    @property
    def best(self) -> list[str]:
        """The names of the nodes to restore."""
        return self._mixes.names(self._search.best)

    @property
    def candidates(self) -> list[str]:
        """The names of all nodes that differ in the twin."""
        return self._mixes.names(set(self._mixes.units))

    def restored_with(self, name: str) -> list[str]:
        """This node and those that the twin computes as one with it. Empty if it is the same in the twin."""
        mixes = self._mixes
        return mixes.names({p for p in mixes.units if any(n.name == name for n in mixes.twin.working_nodes(p))})

    @property
    def curve(self) -> list[Point]:
        """The twin, and the sets tried so far that no smaller one beats, by size. Each has the worst of its runs."""
        mixes, worst, unequal = self._mixes, dict[Restored, float](), set[Restored]()
        for (restored, _), outcome in list(mixes.judged.items()):
            db = outcome.db if self._search.is_sound(outcome) else min(outcome.db, 0)
            worst[restored] = min(db, worst.get(restored, math.inf))
            if outcome.only_labels_differ:
                unequal.add(restored)
        sizes = {restored: mixes.weight_bytes(restored)[0] for restored in worst}
        points: list[Point] = []
        for restored in sorted(worst, key=lambda each: (bool(each), sizes[each], len(each))):
            if not points or worst[restored] > points[-1].sqnr_db or restored == self._search.best:
                db = math.nan if worst[restored] == math.inf and restored in unequal else worst[restored]
                points.append(Point(tuple(mixes.names(restored)), db, sizes[restored]))
        return points

    def prove(self, names: Iterable[str], out: str | os.PathLike[str], progress: Progress | None = None) -> Repair:
        """Write the twin with these nodes restored, load that file, and judge it in every way."""
        mixes, restored, model = self._mixes, self._units_of(list(names)), self._mixes.twin.model
        self._progress, mixes.stage = progress, (0.95, "Judging the written file")
        mixed = mixes.graph(restored)
        save(without_idle_casts(mixed, model.positions) if restored else mixed, out)
        written = load(out)
        parts = [(False, mixes.setting), *([(True, self._held_out)] if self._held_out else [])]
        judgements = tuple(
            Judgement(way, is_held_out, outcome, not setting.is_broken(outcome) and not _has_doubt(outcome))
            for is_held_out, setting in parts
            for way in mixes.ways
            for outcome in [mixes.run_graph(written, way, setting)]
        )
        mixes.judged |= {(restored, each.way): each.outcome for each in judgements if not each.is_held_out}
        before = [mixes.judged[key] for way in mixes.ways if (key := (Restored(), way)) in mixes.judged]
        (size, low), (twin_size, twin_low) = mixes.weight_bytes(restored), mixes.weight_bytes(())
        gains = self._search.gains if restored == self._search.best else {}
        complaint = checker_complaint(Path(out))
        return Repair(
            Path(out),
            tuple(mixes.names(restored)),
            tuple(like_groups(mixes, restored, gains)),
            self._sqnr,
            min(before, key=lambda outcome: outcome.db),
            judgements,
            low / twin_low if twin_low else 0.0,
            (twin_size, size, mixes.weight_bytes(set(mixes.units))[0]),
            mixes.runs,
            tuple(self.curve),
            complaint,
            tuple(self._notes(restored)),
            self._faults_left(restored) if all(each.is_met for each in judgements) else (),
            self._is_finished and not self._search.best,
        )

    def _faults_left(self, restored: Restored) -> tuple[str, ...]:
        """With no target, a fault that `compare` would blame is still one if the outputs are not plainly wrecked."""
        if self._sqnr is not None or (self._is_finished and restored == self._search.best):
            return ()
        faults = self._inquiry.faults(1, mended=restored)[0]
        return tuple(name for fault in faults for name in fault.nodes)

    def _units_of(self, names: list[str]) -> Restored:
        mixes, model = self._mixes, self._mixes.twin.model
        if names == self.best:  # two segments may share a node
            return self._search.best
        for name in names:
            if name not in model.positions:
                raise GraphToolsError(f"the model has no node {name!r}.{did_you_mean(name, model.positions)}")
        wanted = set(names)
        return frozenset(p for p in mixes.units if any(node.name in wanted for node in mixes.twin.working_nodes(p)))

    def _notes(self, restored: Restored) -> Iterable[str]:
        mixes = self._mixes
        if not self._is_finished:
            yield "The search was stopped, so this is the best that it had found by then."
        if mixes.setting.is_made_up:
            yield "The inputs were made up, so the repair may not carry over to real ones."
        elif not self._held_out:
            yield "There was one sample, and none to keep back, so the repair may not carry over to others."
        if restored and len(restored) == len(mixes.units):
            yield "All that differs was restored, so this is the model itself."
        elif restored and self._sqnr is not None and self._search.is_sound(mixes.outcome((), mixes.ways[0])):
            yield "Any twin yields such a set for a high enough target. It is no proof of a fault."
        if any(mixes.twin.model.node(name).extras.get("onnx.name") == "" for name in mixes.names(restored)):
            yield "Some restored nodes have no name in the model, so no other tool will know them from a list."
        if restored and mixes.outcome((), AS_IT_IS).failure:
            yield "The twin itself does not run."


def _quality(setting: Setting, progress: Progress | None) -> tuple[bool, float]:
    outcome = Inquiry(setting, progress).deciding or Outcome()
    return not setting.with_target(-math.inf).is_broken(outcome), outcome.db


def _has_doubt(outcome: Outcome) -> bool:
    return any(each.doubt for each in outcome.outputs)


@checks_graphs
def repair(
    model: Graph, twin: Graph, out: str | os.PathLike[str], *, progress: Progress | None = None, **setting: Any
) -> Repair:
    """Find the nodes to restore, write that mixed model to `out`, and judge the file. `Repairer` has the settings.

    On Ctrl-C the search ends, and the best so far is written.

    >>> import tempfile
    >>> from graphtools import load_sample
    >>> from graphtools.repairing import in_float16
    >>> model = load_sample("rms_norm")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     repair(model, in_float16(model), f"{folder}/mixed.onnx").met
    True
    """
    repairer = Repairer(model, twin, progress=progress, **setting)
    try:
        repairer.search(progress)
    except KeyboardInterrupt:
        if not repairer.best:
            raise
    return repairer.prove(repairer.best, out, progress)
