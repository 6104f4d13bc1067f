"""What is true of each twin and fault, by plain onnxruntime and numpy. Nothing here uses graphtools."""

import json
import math
import random
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy
import onnx
import onnxruntime

from conformance.gauntlet.cache import Feeds, read_samples
from conformance.gauntlet.faults import FAULTS, WEIGHTED, Victim, saved_beside
from conformance.gauntlet.plan import OPENVINO

FAULT_SAMPLES = 2
"""A fault is judged on so many samples, and a twin's health on all."""
_HEALTHY_DB = {"float16": 30, "int8": 10, "float32": 60}
"""The least that a healthy twin keeps of each output."""
_HARMLESS_DB, _HARMFUL_DROP_DB = 40, 10
"""A fault is harmful if it brings an output below the first, and the second below what its twin kept."""
_TRIES = 3
_NO_NAMES_IN_COMMON = ("other-export", "all", OPENVINO)
_CONVERSIONS = ("QuantizeLinear", "DequantizeLinear", "Cast")


@dataclass(frozen=True)
class Case:
    """A twin, as its tool made it or with one fault. `sqnr_db` is that of its worst output."""

    model: str
    twin: str
    sqnr_db: float
    is_healthy: bool = False
    fault: str | None = None
    node: str | None = None
    """The twin's node that has the fault."""
    exact: list[str] = field(default_factory=list)
    """The names by which that very node goes, in the twin or in the model."""
    group: list[str] = field(default_factory=list)
    """The nodes, of both, that do the same piece of work as it."""

    @property
    def label(self) -> str:
        return f"{self.model}/{self.twin}" + (f"/{self.fault}" if self.fault else "")


def cases_of(folder: Path, twin: str, faults: int) -> list[Case]:
    """The twin itself, and then if it is healthy, up to so many harmful faults. They are worked out once."""
    kept = folder / f"{twin}.truth.json"
    if not kept.exists():
        found = [_as_made(folder, twin)]
        if found[0].is_healthy and twin not in _NO_NAMES_IN_COMMON:
            found += islice(_harmful_faults(folder, twin), faults)
        kept.write_text(json.dumps([asdict(each) for each in found], indent=1))
    return [Case(**each) for each in json.loads(kept.read_text())]


def _run(model: Path, samples: Sequence[Feeds]) -> list[list[Any]]:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(model, options)
    return [session.run(None, feeds) for feeds in samples]


def _run_in_openvino(model: Path, samples: Sequence[Feeds]) -> list[list[Any]]:
    sys.modules["openvino_telemetry"] = None  # or importing openvino would report that it was used
    import openvino

    compiled = openvino.Core().compile_model(model, "CPU")
    return [list(compiled(feeds).to_tuple()) for feeds in samples]


@lru_cache(maxsize=1)
def _expected(folder: Path) -> list[list[Any]]:
    return _run(folder / "model.onnx", read_samples(folder))


def _worst_sqnr(folder: Path, runs: Sequence[Sequence[Any]]) -> float:
    """Of the output that keeps least, over these first samples together."""
    figures, masks = [], [feeds.get("attention_mask") for feeds in read_samples(folder)]
    for wanted, got in zip(zip(*_expected(folder)[: len(runs)], strict=True), zip(*runs, strict=True), strict=True):
        if [each.shape for each in wanted] != [each.shape for each in got]:
            return -math.inf
        one, other = (numpy.concatenate(list(map(_unpadded, side, masks))) for side in (wanted, got))
        with numpy.errstate(all="ignore"):
            figures.append(10 * numpy.log10(numpy.sum(one**2) / numpy.sum((one - other) ** 2)))
    return float(min(-math.inf if math.isnan(each) else each for each in figures))


def _unpadded(output: Any, mask: Any) -> Any:
    """The values in one row, without those at padding, which nobody reads."""
    is_by_position = mask is not None and output.shape[: mask.ndim] == mask.shape
    return (output[mask == 1] if is_by_position else output).ravel().astype("float64")


def _as_made(folder: Path, twin: str) -> Case:
    samples, path = read_samples(folder), folder / f"{twin}.onnx"
    try:
        runs = _run_in_openvino(folder / "model.onnx", samples) if twin == OPENVINO else _run(path, samples)
    except Exception as error:  # the runtimes' errors share no base class
        print(f"{folder.name}/{twin} does not run: {error!s:.200}", file=sys.stderr)
        return Case(folder.name, twin, -math.inf)
    precision = "int8" if "int8" in twin or twin.startswith("q") else twin if twin == "float16" else "float32"
    sqnr = _worst_sqnr(folder, runs)
    is_healthy = sqnr >= _HEALTHY_DB[precision] and not (precision == "float16" and _overflows(path, samples[:1]))
    return Case(folder.name, twin, sqnr, is_healthy)


def _overflows(twin: Path, samples: Sequence[Feeds]) -> bool:
    """onnxruntime keeps float32 between float16 operators, so an overflow shows only in tensors that are outputs."""
    victim = Victim(twin)
    graph = victim.model.graph
    inner = victim.computed - {each.name for each in (*graph.input, *graph.output)} - {""}
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in sorted(inner))
    with saved_beside(victim, twin) as exposed:
        values = (value for run in _run(exposed, samples) for value in run if isinstance(value, numpy.ndarray))
        return any(value.dtype == "float16" and numpy.isposinf(value).any() for value in values)


def _harmful_faults(folder: Path, twin: str) -> Iterator[Case]:
    """One of each kind that the twin can have, in a seeded order."""
    path, samples = folder / f"{twin}.onnx", read_samples(folder)[:FAULT_SAMPLES]
    harmful = min(_HARMLESS_DB, _worst_sqnr(folder, _run(path, samples)) - _HARMFUL_DROP_DB)
    chance = random.Random(f"{folder.name}/{twin}")
    for kind in chance.sample(list(FAULTS), len(FAULTS)):
        for node, victim in islice(_planted(path, kind, chance), _TRIES):
            with saved_beside(victim, path) as faulty:
                try:
                    sqnr = _worst_sqnr(folder, _run(faulty, samples))
                except Exception:  # a twin that does not run needs no compare
                    continue
            exact, group = _right_names(folder, victim, node)
            if sqnr < harmful and _is_one_piece_of_work(victim, node, group):
                yield Case(folder.name, twin, sqnr, False, kind, node, exact, group)
                break


def _is_one_piece_of_work(twin: Victim, name: str, group: Sequence[str]) -> bool:
    """Where a tool renamed many tensors, a group spans several layers, and a wrong node would pass for a right one."""
    weighted = [node for node in twin.model.graph.node if node.name in group and node.op_type in WEIGHTED]
    return len(weighted) < 2 or twin.node(name).op_type in _CONVERSIONS


def _with_plain_names(twin: Victim, model: Victim) -> Victim:
    """The quantiser's `T_quantized` stands for the model's `T`, or for the result of a Relu that it folded in."""
    names = {name: name.removesuffix("_quantized") for name in twin.computed}
    relus = {node.input[0]: node.output[0] for node in model.model.graph.node if node.op_type == "Relu"}
    folded = {tensor: result for tensor, result in relus.items() if result not in names.values()}
    names = {name: folded.get(plain, plain) for name, plain in names.items() if plain not in twin.computed}
    for node in twin.model.graph.node:
        node.input[:], node.output[:] = ([names.get(each, each) for each in side] for side in (node.input, node.output))
    twin.computed |= set(names.values())
    return twin


def _planted(twin: Path, kind: str, chance: random.Random) -> Iterator[tuple[str, Victim]]:
    victim = Victim(twin)
    names = victim.candidates()
    for name in chance.sample(names, len(names)):
        if FAULTS[kind](victim, victim.node(name)):
            yield name, victim
            victim = Victim(twin)


def _right_names(folder: Path, victim: Victim, name: str) -> tuple[list[str], list[str]]:
    """A piece of work lies between tensors that bear the same name in the model and in the twin."""
    model = Victim(folder / "model.onnx")
    twin, node = _with_plain_names(victim, model), victim.node(name)
    shared = model.computed & twin.computed
    ends, queue = set(), list(node.output)
    for tensor in queue:
        if tensor in shared:
            ends.add(tensor)
        else:
            after = (each for reader in twin.model.graph.node if tensor in reader.input for each in reader.output)
            queue += [each for each in dict.fromkeys(after) if each not in queue]
    if node.op_type in _CONVERSIONS:  # it belongs as much to the node before it
        ends |= _above(twin, node.input, shared, is_start_kept=True)[1]
    group = _above(model, ends, shared)[0] | _above(twin, ends, shared)[0]
    own = [node, *(each for each in twin.model.graph.node if each.name == f"{name}_Relu")]
    results = {tensor for each in own for tensor in each.output}
    namesakes = [each for each in model.model.graph.node if results.intersection(each.output)]
    return sorted({each.name or each.output[0] for each in (*own, *namesakes)}), sorted(group)


def _above(
    side: Victim, starts: Iterable[str], shared: set[str], *, is_start_kept: bool = False
) -> tuple[set[str], set[str]]:
    """The nodes and constants that make these tensors out of shared ones, and those shared ones."""
    makers = {tensor: node for node in side.model.graph.node for tensor in node.output}
    queue, names, reached = list(starts), set(), set()
    passed = set() if is_start_kept else set(queue)
    for tensor in queue:
        if tensor in shared and tensor not in passed:
            reached.add(tensor)
        elif (node := makers.get(tensor)) is None:
            names.add(tensor)
        elif node.op_type not in ("Shape", "Size"):
            names.add(node.name or tensor)
            queue += [each for each in dict.fromkeys(node.input) if each and each not in queue]
    return names, reached
