"""Name the node to blame. Figures choose what to try, and only an experiment on the outputs convicts."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

from graphtools.comparing.culprits import culprit_in
from graphtools.comparing.experiments import Experiments, first_turn
from graphtools.comparing.outputs import OutputFigures
from graphtools.comparing.setting import Outcome, Setting
from graphtools.comparing.sweep import Sweep
from graphtools.errors import listing
from graphtools.model import Port
from graphtools.model.ports import tensor_name

_MOST_MISPAIRED = 4

Test = Callable[[Outcome], bool | None]
"""Whether a hybrid's outputs are wrong. None if it failed for a reason that says nothing."""


@dataclass(frozen=True)
class Blame:
    """What one search for a fault ended on."""

    nodes: tuple[str, ...]
    """The model's nodes in question, in running order."""
    culprit: str | None = None
    """The one to blame, if an experiment showed it. It may be the twin's own, or lie in a subgraph of `nodes`."""
    proof: str | None = None
    """The experiment that convicted `nodes`, even if it singled none of them out."""
    detail: str = ""
    """What was seen at the node itself."""
    anchors: tuple[Port, ...] = ()
    sample: int = 0
    twin_nodes: tuple[str, ...] = ()
    subgraph: str | None = None
    """The label of the subgraph that holds the culprit."""


class FaultFinder:
    """Finds one fault after another, each with those before it mended."""

    def __init__(self, setting: Setting, sweep: Sweep, experiments: Experiments, whole: Outcome) -> None:
        assert sweep.twin
        self._setting, self._sweep, self._twin, self._experiments = setting, sweep, sweep.twin, experiments
        self._rows, self._can_fail, self.whole = sweep.rows, bool(whole.failure), whole
        self._open = [port for port in sweep.twin.anchors if not sweep.rows[port].is_copy]
        """The anchors whose segments differ and have not been mended."""

    def next(self, *, masked: bool = False) -> Blame | None:
        """None if the outputs are right, or are off only by rounding."""
        odd = [port for port in self._open if self._rows[port].is_unexplained]
        if masked and odd and (local := self._rows[odd[0]].local):
            return self._convicted(odd[0], self.whole, "Fed the model's values, the result of", f"{local}.")
        if self._setting.is_broken(self.whole):
            # A fault need not wreck the outputs by itself to be the one that does so amid the twin's rounding.
            tests = (self._is_broken, *([self._harm_test()] if odd and self._goes_by_evidence else []))
            found = (self._among(odd, test) for test in tests)
            return next(filter(None, found), None) or self._search(self._open, self._is_broken, self.whole)
        if odd and self._goes_by_evidence and (test := self._harm_test())(self.whole):
            return self._among(odd, test)
        return None

    def mend(self, anchors: Collection[Port]) -> None:
        if self._twin.is_runtime:  # its nodes run as one region, which can have no hole
            self._open = self._open[max(map(self._open.index, anchors)) + 1 :]
        else:
            self._open = [port for port in self._open if port not in anchors]
        self.whole = self._experiments.taking(self._open)

    @property
    def _goes_by_evidence(self) -> bool:
        return self._setting.sqnr is None and not self._setting.has_own_tolerance

    def _is_broken(self, outcome: Outcome) -> bool | None:
        return None if outcome.failure and not self._can_fail else self._setting.is_broken(outcome)

    def _harm_test(self) -> Test:
        """For segments that do something else than round: whether that shows in the outputs, beside the rounding."""
        whole = {each.name: each.relative for each in self.whole.outputs}
        for each in steady.outputs if (steady := self._experiments.steady) and whole else ():
            whole[each.name] = min(whole[each.name], each.relative)
        is_harmed = partial(_is_harmed, whole)
        return lambda outcome: None if outcome.failure else any(map(is_harmed, outcome.outputs))

    def _among(self, anchors: Sequence[Port], test: Test) -> Blame | None:
        left = list(anchors)
        for _ in range(_MOST_MISPAIRED):
            if not left or not (together := self._experiments.judged(test, left)).is_wrong:
                break
            found = self._search(left, test, together.outcome)
            if not (found.proof and self._is_mispaired(found.anchors[0])):
                return found
            left.remove(found.anchors[0])
        return None

    def _is_mispaired(self, anchor: Port) -> bool:
        """Amid rounding, the values alone may not expose a wrong pair. But restoring a real fault does no harm."""
        if self._twin.is_runtime or not any(each.precision.is_narrow for each in self.whole.outputs):
            return False
        restored = self._experiments.taking([port for port in self._open if port != anchor])
        return not restored.failure and 0 < self.whole.db > restored.db + 1

    def _search(self, anchors: Sequence[Port], test: Test, together: Outcome) -> Blame:
        judged = partial(self._experiments.judged, test)
        turn = first_turn(lambda taken: judged(taken).outcome, anchors, test, together)
        if len(turn.anchors) != 1:
            return self._suspected(turn.anchors, "no hybrid of the two sides could be judged in between")
        [anchor], is_runtime, shown = turn.anchors, self._twin.is_runtime, turn.outcome
        whence = f"in {self._twin.side.runtime}" if is_runtime else "from the twin"
        if (alone := judged([anchor])).is_wrong:
            return self._convicted(anchor, alone.outcome, "With only", f"{whence}, {alone.outcome}.")
        if is_runtime:
            before = "With all before, the outputs are right."
            return self._convicted(anchor, shown, "With all up to", f"{whence}, {shown}. {before}")
        if (rest := judged([port for port in self._open if port != anchor])).is_wrong is False:
            return self._convicted(anchor, shown, "With only", f"restored from the model, {rest.outcome}.")
        why = (
            "the outputs turn wrong once the twin does all up to there, but neither taking nor restoring it alone tells"
        )
        return self._suspected([anchor], why)

    def _suspected(self, anchors: Sequence[Port], why: str) -> Blame:
        names = dict.fromkeys(node.name for anchor in anchors for node in self._twin.working_nodes(anchor))
        worst = self.whole.worst
        return Blame(tuple(names), detail=why, anchors=tuple(anchors), sample=worst.sample if worst else 0)

    def _convicted(self, anchor: Port, shown: Outcome, opening: str, ending: str) -> Blame:
        """The proof speaks of the nodes between its `opening` and its `ending`."""
        twin = self._twin
        names = tuple(node.name for node in twin.working_nodes(anchor))
        theirs = [twin.graph.nodes[position].name for position in twin.their_segment(anchor)]
        culprit, of_the_twin = culprit_in(self._setting, self._sweep, anchor, shown)
        nodes = "this node" if len(names) == 1 and not of_the_twin else "these nodes"
        given = tuple(name for name in theirs if name in twin.given.positions)
        proof, sample = f"{opening} {nodes} {ending}", shown.worst.sample if shown.worst else 0
        seen = "" if culprit and of_the_twin else self._seen_at(anchor)
        return Blame(names, culprit, proof, "; ".join(filter(None, (of_the_twin, seen))), (anchor,), sample, given)

    def _seen_at(self, anchor: Port) -> str:
        twin, row, setting = self._twin, self._rows[anchor], self._setting
        parts = []
        if self._sweep.stop and self._sweep.stop[0].node == anchor.node and not twin.is_runtime:
            parts.append("the twin stops there")
        elif row.local and row.local.relative:
            parts.append(f"fed the model's values, {tensor_name(twin.model, anchor)!r} {row.local}")
        pairs = (pair for node in twin.working_nodes(anchor) for pair in twin.weight_pairs(node.name))
        if not row.precision.is_narrow and (
            changed := [n for n, a, b in pairs if setting.tolerance.weights_differ(a, b)]
        ):
            parts.append(f"the twin has other values in the weight {listing(changed)}")
        return "; ".join(parts)


def _is_harmed(whole: dict[str, float], output: OutputFigures) -> bool:
    """By more than a few steps of the output's precision, or else by as much as all the rest of the twin does."""
    if output.damage or not (output.mismatch and output.precision.is_narrow):
        return bool(output.damage or output.mismatch)
    worst = math.inf if output.worst_slice_db is None else output.worst_slice_db
    # Small values, such as scores beside boxes, count for nothing in the whole.
    if not output.has_mask and 10 ** (-worst / 20) > 8 * output.precision.plain_rounding:
        return True
    half_the_noise = whole.get(output.name, 0) / 2**0.5
    return output.relative > min(output.precision.plain_rounding, half_the_noise)
