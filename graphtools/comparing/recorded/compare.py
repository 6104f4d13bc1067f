"""Run the model beside a recorded run, and name the first node whose inputs agree and whose output does not."""

import os
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from graphtools.comparing.blame import Blame
from graphtools.comparing.figures import Gap, Range
from graphtools.comparing.non_finite import Birth
from graphtools.comparing.pairing import graph_outputs, input_ports, looking_back
from graphtools.comparing.recorded.judging import LEAST_COSINE, MOST_RELATIVE, judged
from graphtools.comparing.recorded.pairing import Pair, Unpaired
from graphtools.comparing.recorded.run import RecordedRun
from graphtools.comparing.report import TensorFigures, ValueReport
from graphtools.comparing.setting import require_runnable
from graphtools.comparing.tensor_walk import TensorWalk
from graphtools.comparing.tolerance import Tolerance
from graphtools.errors import GraphToolsError, listing
from graphtools.formats.plumbing.progress import Progress
from graphtools.model import Graph, Port, topology
from graphtools.model.arguments import checks_graphs
from graphtools.model.ports import tensor_name
from graphtools.slicing.node_sets import in_order

_MOST_FUSED = 4
_SUDDEN, _NOTICEABLE = 10, 5e-3


class _Verdict(NamedTuple):
    pair: Pair
    gap: Gap
    fault: str | None


@checks_graphs
def compare_recorded(
    model: Graph,
    folder: str | os.PathLike[str],
    *,
    compiled: Graph | None = None,
    inputs: Mapping[str, Any] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    sqnr: float | None = None,
    progress: Progress | None = None,
) -> ValueReport:
    """Compare an ONNX model with a device's dump, or with .npy files named by tensor.

    `compiled` is the graph that the device ran. The model runs on `inputs`, or on those that the folder holds.
    If nothing pairs, that is an error.

    >>> import numpy, tempfile
    >>> from graphtools import load_sample
    >>> from graphtools.runtime import make_feeds
    >>> model = load_sample("text_classifier")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     numpy.save(f"{folder}/probabilities.npy", numpy.zeros((2, 3)))
    ...     compare_recorded(model, folder, inputs=make_feeds(model)).first_divergence is not None
    True
    """
    require_runnable(model, "model")
    tolerance = None if rtol is None and atol is None else Tolerance(rtol or 0, atol or 0)
    run = RecordedRun(model, folder, compiled)
    feeds, judge = run.feeds(inputs), _Judge(model, run, tolerance)
    for port in input_ports(model):
        judge.look(port, feeds.get(name := tensor_name(model, port)))
        first = next(iter(judge.verdicts.get(port, ())), None)
        if first and first.fault and "saturated" not in first.fault:
            raise GraphToolsError(
                f"{folder} records a run on other inputs: in {first.pair.recording.label}, {name!r} {first.fault}."
            )
    ranges = {}
    for seen in TensorWalk(model, None, [feeds], progress=progress):
        ranges[seen.port] = Range.of(seen.expected)
        judge.look(seen.port, seen.expected[0])
    verdicts = {port: found for port, found in judge.verdicts.items() if found}
    run.require_any([port for port in verdicts if port in ranges])
    gaps = {port: found[0].gap for port, found in verdicts.items()}
    tensors = tuple(
        TensorFigures(port.node, model.node(port.node).type, tensor_name(model, port), own, gaps.get(port))
        for port, own in ranges.items()
    )
    outputs = [gaps[port] for port in graph_outputs(model) if port in gaps]
    blamed = next(((port, each) for port, found in verdicts.items() for each in found if each.fault), None)
    detail, unseen = _blame(model, *blamed, verdicts) if blamed else ("", ())
    is_whole = len(outputs) == len(graph_outputs(model))
    return ValueReport(
        tensors,
        "differs" if blamed else "agrees" if is_whole else "unjudged",
        blamed and Blame((*unseen, blamed[0].node), blamed[0].node, detail=detail),
        next((Birth(each.node, each.tensor, "holds NaN") for each in tensors if each.range.nans), None),
        output_error=sum(outputs, Gap()) if outputs else None,
        finding=f"{len(verdicts):,} recorded tensors were compared",
        notes=(*run.notes, *judge.notes, *([] if blamed else _caveats(model, gaps, tolerance))),
        left_out=tuple(run.left_out),
        device_node=blamed and blamed[1].pair.node,
        samples=[feeds],
    )


class _Judge:
    """A fused node may keep its first member's name and record nothing. Its output then agrees with a later tensor."""

    def __init__(self, model: Graph, run: RecordedRun, tolerance: Tolerance | None) -> None:
        self._model, self._run, self._tolerance = model, run, tolerance
        self.verdicts: dict[Port, list[_Verdict]] = {}
        self._doubted: defaultdict[Port, list[Pair]] = defaultdict(list)
        self.notes: list[str] = []

    def look(self, port: Port, expected: Any) -> None:
        if port in self.verdicts:
            return
        found = self.verdicts[port] = []
        for pair in self._doubted.pop(port, ()):
            earlier = self.verdicts[pair.port]
            with suppress(Unpaired):
                verdict = _Verdict(pair, *judged(pair, expected, self._tolerance))
                if not verdict.fault and any(each.pair is pair for each in earlier):
                    earlier[:] = (each for each in earlier if each.pair is not pair)
                    found.append(verdict)
                    self.notes.append(f"The device's {pair.node!r} was taken to do the work up to {port.node!r} too.")
        for pair in self._run.pairs.get(port, ()):
            try:
                found.append(verdict := _Verdict(pair, *judged(pair, expected, self._tolerance)))
            except Unpaired as why:
                self._run.left_out.append((pair.recording.label, str(why)))
                continue
            for later in (
                self._unrecorded_after(port) if verdict.fault and pair.node and not pair.recording.origin else ()
            ):
                self._doubted[later].append(pair)

    def _unrecorded_after(self, port: Port) -> list[Port]:
        model, position, later = self._model, self._model.positions[port.node], list[Port]()
        while len(later) < _MOST_FUSED and len(readers := set(topology(model).consumers[position])) == 1:
            following = Port(model.nodes[position := readers.pop()].name)
            if any(not pair.recording.is_input for pair in self._run.pairs.get(following, ())):
                break
            later.append(following)
        return later


def _blame(
    model: Graph, port: Port, verdict: _Verdict, verdicts: dict[Port, list[_Verdict]]
) -> tuple[str, tuple[str, ...]]:
    """What was seen, and the nodes before it that may be at fault as well."""
    pair, text = verdict.pair, f"{tensor_name(model, port)!r} {verdict.fault}"
    if verdicts[port][0] is not verdict:
        how = "reads" if pair.recording.is_input else "converts"
        return f"it is right when it is made, but as the device's {pair.node!r} {how} it, {text}", ()
    unseen, seen = looking_back(model, port.node, verdicts)
    if pair.node and pair.node != port.node and not pair.recording.is_input:
        text = f"from the device's {pair.node!r}, {text}"
    inherited = max((verdicts[each][0].gap.relative for each in seen), default=0)
    if 2 * inherited > verdict.gap.relative:
        text += f". Its inputs were already off by {inherited:.3g}, so the error may just have built up"
    return text, tuple(model.nodes[position].name for position in in_order(model, unseen))


def _caveats(model: Graph, gaps: dict[Port, Gap], tolerance: Tolerance | None) -> list[str]:
    """What a comparison that blames nothing may have missed."""
    notes = []
    if lacking := [tensor_name(model, port) for port in graph_outputs(model) if port not in gaps]:
        notes.append(f"The output {listing(lacking)} was not compared, so it may still be wrong.")
    if not tolerance:
        notes.append(f"A tensor agrees at a cosine above {LEAST_COSINE} and a relative distance below {MOST_RELATIVE}.")
        for port, gap in ((port, gap) for port, gap in gaps.items() if gap.relative > _NOTICEABLE):
            if gap.relative > _SUDDEN * max(
                (gaps[p].relative for p in looking_back(model, port.node, gaps)[1]), default=0
            ):
                return [*notes, f"Within that, the distance leaps to {gap.relative:.3g} at {port.node!r}."]
    return notes
