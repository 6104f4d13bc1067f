"""Judge a part of the model on both sides, fed the model's real values. This is how a reproducer is confirmed."""

from contextlib import suppress
from typing import Any

from graphtools.bisection.probes import Probe
from graphtools.bisection.reproducer import Part
from graphtools.bisection.search import Judgement
from graphtools.comparing.inquiry import Inquiry
from graphtools.comparing.outputs import judge_output
from graphtools.comparing.precision import FULL
from graphtools.comparing.tolerance import non_finite
from graphtools.model import Graph, Port
from graphtools.model.ports import tensor_name
from graphtools.runtime import CannotRun, Runner
from graphtools.runtime.evaluation import Evaluation
from graphtools.runtime.values import Values
from graphtools.slicing.node_sets import SOURCES, entering, needed, region_of


def gives_non_finite(part: Probe) -> Judgement:
    assert isinstance(part, Part)
    kind = non_finite(list((part.real(part.outputs) or {}).values()))
    return Judgement("bad", f"gives {kind}") if kind else Judgement("good", "all values are finite")


class PartJudge:
    def __init__(self, inquiry: Inquiry) -> None:
        assert inquiry.sweep.twin and inquiry.sweep.theirs
        self._inquiry, self._twin, self._types = inquiry, inquiry.sweep.twin, inquiry.sweep.theirs

    def __call__(self, part: Probe) -> Judgement:
        assert isinstance(part, Part)
        if (expected := part.real(part.outputs)) is None:
            return Judgement("skip", "the model's values cannot be computed")
        try:
            actual = self._in_other_runtime(part) if self._twin.is_runtime else self._in_twin(part)
        except CannotRun as error:
            return Judgement("bad", f"the other side cannot run: {error}")
        setting, rows = self._inquiry.setting, self._inquiry.sweep.rows
        for port, value in actual.items():
            name, precision = tensor_name(part.source, port), rows[port].precision if port in rows else FULL
            found = judge_output(name, [expected[name]], [value], precision, setting.tolerance)
            if setting.is_wrong(found) or (found.mismatch and port in rows and rows[port].is_unexplained):
                return Judgement("bad", f"{name!r} {found.damage or found.mismatch or found.gap}")
        return Judgement("good", "all values agree")

    def _in_other_runtime(self, part: Part) -> dict[Port, Any]:
        assert part.values
        with Runner(self._twin.side.part(part.graph)) as runner:
            values = runner.run(part.values.feeds(part.members)[0])
        return {port: values[tensor_name(part.source, port)] for port in part.outputs}

    def _in_twin(self, part: Part) -> dict[Port, Any]:
        theirs, _, pairs = self._twin_side(part)
        values = theirs.compute(list(pairs.values()))
        return {port: values[counterpart][0] for port, counterpart in pairs.items()}

    def twin_of(self, part: Part) -> tuple[Graph, Values]:
        """The twin's nodes that do the part's work, and their inputs."""
        theirs, members, pairs = self._twin_side(part)
        with suppress(CannotRun):
            theirs.compute(list(pairs.values()))
        region = region_of(theirs.graph, members, list(pairs.values()), theirs.describe)
        return region.build(), theirs.feeds(members)[0]

    def _twin_side(self, part: Part) -> tuple[Evaluation, set[int], dict[Port, Port]]:
        """The twin, given the model's values at the part's border; the nodes within it; and the paired outputs."""
        assert part.values
        model, twin = part.source, self._twin
        pairs = {port: twin.counterparts[port] for port in part.outputs if port in twin.counterparts}
        outside = {
            theirs: port
            for port, theirs in twin.counterparts.items()
            if model.positions[port.node] not in part.members and model.node(port.node).type not in SOURCES
        }
        members = needed(twin.graph, pairs.values(), outside)
        side = twin.side.rounded() if self._inquiry.is_rounded_worse else twin.side
        evaluation, border = Evaluation(side, twin.feeds(part.values.samples)), entering(twin.graph, members)
        values = part.values.compute([outside[port] for port in border])
        for port in border:
            evaluation.override(port, values[outside[port]], self._types.dtype(port))
        return evaluation, members, pairs
