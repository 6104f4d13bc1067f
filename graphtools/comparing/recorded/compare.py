"""Run the model beside a recorded run. The recorded outputs give the verdict, and local errors the blame."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from graphtools.comparing.figures import Gap
from graphtools.comparing.non_finite import NonFinite
from graphtools.comparing.outputs import judge_output
from graphtools.comparing.pairing import graph_outputs, input_ports
from graphtools.comparing.precision import HALVES
from graphtools.comparing.recorded.blame import DeviceErrors, last_recorded
from graphtools.comparing.recorded.judging import LEAST_COSINE, MOST_RELATIVE, Verdict, fault_in, judged, recorded_value
from graphtools.comparing.recorded.pairing import Pair, Unpaired
from graphtools.comparing.recorded.run import RecordedRun
from graphtools.comparing.report import TensorFigures, ValueReport
from graphtools.comparing.setting import require_runnable
from graphtools.comparing.sweep import Row
from graphtools.comparing.tensor_walk import TensorWalk
from graphtools.comparing.tolerance import Tolerance
from graphtools.errors import GraphToolsError, listing
from graphtools.formats.plumbing.progress import Progress
from graphtools.model import Graph, Port, topology
from graphtools.model.arguments import checks_graphs
from graphtools.model.ports import tensor_name
from graphtools.runtime.ranges import Range

_MOST_FUSED = 4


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
    run, rule = RecordedRun(model, folder, compiled), partial(fault_in, tolerance, sqnr)
    feeds, judge = run.feeds(inputs), _Judge(model, run, rule)
    for port in input_ports(model):
        judge.look(port, feeds.get(name := tensor_name(model, port)))
        first = next(iter(judge.verdicts.get(port, ())), None)
        if (
            first
            and not first.is_saturated
            and (other := fault_in(None, None, feeds[name], recorded_value(first.pair, first.shape)))
        ):
            raise GraphToolsError(
                f"{folder} records a run on other inputs: in {first.pair.recording.label}, {name!r} {other}."
            )
    rows, walk, outputs, figures = {}, TensorWalk(model, None, [feeds], progress=progress), graph_outputs(model), []
    for seen in walk:
        rows[seen.port] = Row(Range.of(seen.expected))
        judge.look(seen.port, seen.expected[0])
        if seen.port in outputs and (found := judge.verdicts[seen.port]):
            got, name = recorded_value(found[-1].pair, found[-1].shape), tensor_name(model, seen.port)
            figures.append(judge_output(name, seen.expected, [got], HALVES["float16"], Tolerance.given(None, None)))
    verdicts = {port: found for port, found in judge.verdicts.items() if found}
    run.require_any([port for port in verdicts if port in rows])

    errors, ends = DeviceErrors(walk.own, verdicts), last_recorded(model, list(verdicts), outputs)
    last = [(port, verdicts[port][-1]) for port in ends]
    stuck = [(port, each) for port, found in verdicts.items() for each in found if each.is_saturated]
    wrong = [f"{tensor_name(model, port)!r} {each.fault}" for port, each in (*last, *stuck) if each.fault]
    wrong += [str(each) for each in figures if each.damage and sqnr is None and not tolerance]
    blamed = errors.blame(ends, partial(_fault_or_damage, rule)) if wrong else None
    doubts = [f"The output {each.name!r} cannot be judged: {each.doubt}." for each in figures if each.doubt]
    if lacking := [tensor_name(model, port) for port in outputs if port not in verdicts]:
        doubts.append(f"The output {listing(lacking)} was not compared, so it may still be wrong.")
    local = {jump.port: jump.local for jump in errors.jumps if not jump.is_conversion}
    gaps = {port: found[0].gap for port, found in verdicts.items()}
    agreeing = f"the output {max(figures, key=lambda each: each.relative)}" if figures else "no output was recorded"
    return ValueReport(
        tuple(
            TensorFigures(p.node, model.node(p.node).type, tensor_name(model, p), row.range, gaps.get(p), local.get(p))
            for p, row in rows.items()
        ),
        "differs" if wrong else "unjudged" if doubts else "agrees",
        blamed[0] if blamed else None,
        NonFinite(model, rows, [feeds]).first,
        tuple(replace(each, mismatch=None) for each in figures),
        sum((each.gap for each in figures), Gap()) if figures else None,
        wrong[0] if wrong else agreeing,
        () if wrong else tuple(doubts),
        (*run.notes, *judge.notes, *([] if wrong or tolerance or sqnr is not None else _caveats(errors))),
        left_out=tuple(run.left_out),
        device_node=blamed[1].node if blamed else None,
        samples=[feeds],
    )


def _fault_or_damage(rule: Callable[[Any, Any], str | None], expected: Any, actual: Any) -> str | None:
    return rule(expected, actual) or judge_output("", [expected], [actual], HALVES["float16"], Tolerance()).damage


def _caveats(errors: DeviceErrors) -> Iterator[str]:
    yield f"An output agrees at a cosine above {LEAST_COSINE} and a relative distance below {MOST_RELATIVE}."
    largest = max(errors.jumps, key=lambda jump: jump.relative, default=None)
    if largest and largest.relative > HALVES["float16"].plain_rounding:
        yield f"Within that, the distance leaps to {largest.relative:.3g} at {largest.port.node!r}."


class _Judge:
    """A fused node may keep its first member's name and record nothing. Its output then agrees with a later tensor."""

    def __init__(self, model: Graph, run: RecordedRun, rule: Callable[[Any, Any], str | None]) -> None:
        self._model, self._run, self._rule = model, run, rule
        self.verdicts: dict[Port, list[Verdict]] = {}
        self._doubted: defaultdict[Port, list[Pair]] = defaultdict(list)
        self.notes: list[str] = []

    def look(self, port: Port, expected: Any) -> None:
        if port in self.verdicts:
            return
        found = self.verdicts[port] = []
        for pair in self._doubted.pop(port, ()):
            earlier = self.verdicts[pair.port]
            with suppress(Unpaired):
                verdict = judged(pair, expected, self._rule)
                if not verdict.fault and any(each.pair is pair for each in earlier):
                    earlier[:] = (each for each in earlier if each.pair is not pair)
                    found.append(verdict)
                    self.notes.append(f"The device's {pair.node!r} was taken to do the work up to {port.node!r} too.")
        for pair in self._run.pairs.get(port, ()):
            try:
                found.append(verdict := judged(pair, expected, self._rule))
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
