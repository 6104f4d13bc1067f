"""Plant 20 faults in MiniLM and bisect each; time two of them against `polygraphy debug reduce`.

Needs polygraphy and onnx_graphsurgeon.
"""

import json
import math
import random
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import numpy
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from polygraphy.json import save_json

from benchmarks.measure import GRAPHTOOLS, measure, report
from benchmarks.models import model_path

PLACES = ["main"] * 10 + ["weight"] * 3 + ["mask"] * 2 + ["shape"] * 5
RACED = 2

# The least that Polygraphy's check can do. Its own `polygraphy run` takes longer.
_CHECK = """
import sys, numpy, onnxruntime
golden = numpy.load("golden.npz")
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
session = onnxruntime.InferenceSession("polygraphy_debug.onnx", options)
values = session.run(None, {each.name: golden[each.name] for each in session.get_inputs()})
pairs = [(golden[each.name], value) for each, value in zip(session.get_outputs(), values) if each.name in golden]
print(file=open("probes.log", "a"))
sys.exit(not all(numpy.allclose(value, wanted, 1e-4, 1e-5) for wanted, value in pairs))
"""


def make_inputs() -> dict[str, numpy.ndarray]:
    mask = numpy.ones((2, 16), "int64")
    mask[1, 10:] = 0
    ids = numpy.random.default_rng(0).integers(1000, 30000, mask.shape)
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": numpy.zeros_like(mask)}


def run(model: onnx.ModelProto, inputs: dict, names: list[str] | None = None) -> dict[str, numpy.ndarray]:
    exposed = onnx.ModelProto()
    exposed.CopyFrom(model)
    if names:
        del exposed.graph.output[:]
        exposed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level, options.log_severity_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL, 4
    session = onnxruntime.InferenceSession(exposed.SerializeToString(), options)
    return dict(zip((each.name for each in session.get_outputs()), session.run(None, inputs), strict=True))


def nodes_by_place(model: onnx.ModelProto, golden: dict) -> dict[str, list[int]]:
    """The main path, the first readers of weights, and the side branches that carry the mask and the shapes."""
    places: dict[str, list[int]] = {place: [] for place in PLACES}
    carries = {"input_ids": "main", "token_type_ids": "main", "attention_mask": "mask"}
    unread = {weight.name for weight in model.graph.initializer if weight.data_type == onnx.TensorProto.FLOAT}
    for index, node in enumerate(model.graph.node):
        read = {carries.get(name) for name in node.input}
        place = "shape" if node.op_type == "Shape" else next((p for p in ("main", "mask", "shape") if p in read), None)
        if place and golden[node.output[0]].dtype != bool:
            carries[node.output[0]] = place
            places[place].append(index)
        if unread.intersection(node.input):
            unread -= set(node.input)
            places["weight"].append(index)
    return places


def plant(model: onnx.ModelProto, index: int, place: str, golden: dict) -> onnx.ModelProto:
    twin = onnx.ModelProto()
    twin.CopyFrom(model)
    node = twin.graph.node[index]
    if place == "weight":
        weight = next(each for each in twin.graph.initializer if each.name in node.input)
        weight.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weight) * numpy.float32(1.05), weight.name))
        return twin
    tensor, node.output[0] = node.output[0], "sound"
    value = golden[tensor]
    operator, operand = ("Add", 1) if value.dtype.kind == "i" else ("Mul", 0 if place == "mask" else 1.05)
    twin.graph.initializer.append(numpy_helper.from_array(numpy.array(operand, value.dtype), "error"))
    twin.graph.node.insert(index + 1, helper.make_node(operator, ["sound", "error"], [tensor], "fault"))
    return twin


def shows(twin: onnx.ModelProto, inputs: dict, golden: dict) -> bool:
    """Whether a user would notice: the outputs differ, or the twin does not run."""
    try:
        return any(not numpy.allclose(value, golden[name], 1e-3, 1e-3) for name, value in run(twin, inputs).items())
    except Exception:  # onnxruntime's errors share no base class
        return True


def race(ours: list, inputs: dict) -> None:
    save_json([inputs], "inputs.json")
    Path("check.py").write_text(_CHECK)
    Path("probes.log").write_text("")
    shapes = [f"{name}:{list(value.shape)}".replace(" ", "") for name, value in inputs.items()]
    reduce = [Path(sys.executable).with_name("polygraphy"), "debug", "reduce", "twin.onnx", "-o", "reduced.onnx"]
    reduce += ["--mode", "bisect", "--load-inputs", "inputs.json", "--model-input-shapes", *shapes]
    peer = measure(*reduce, "--check", sys.executable, "check.py")
    probes, left = len(Path("probes.log").read_text()), len(onnx.load("reduced.onnx").graph.node)
    own = measure(*ours, "--out", "found")
    report(f"  wall time; Polygraphy: {probes} probes, {left} nodes left", own.wall, peer.wall, "s", 0.2)
    report("  CPU time", own.cpu, peer.cpu, "s")


def main() -> None:
    path, inputs, chance = model_path("minilm"), make_inputs(), random.Random(0)
    model = onnx.load(path)
    golden = inputs | run(model, inputs, [name for node in model.graph.node for name in node.output])
    places, budget = nodes_by_place(model, golden), math.log2(len(model.graph.node)) + 2
    command = [*GRAPHTOOLS, "bisect", str(path), "--against", "twin.onnx", "--inputs", "inputs.npz", "--json"]
    exact, most = 0, 0
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        numpy.savez("inputs.npz", **inputs)
        numpy.savez("golden.npz", **golden)
        for number, place in enumerate(PLACES):
            while True:
                index = places[place].pop(chance.randrange(len(places[place])))
                if shows(twin := plant(model, index, place, golden), inputs, golden):
                    break
            onnx.save(twin, "twin.onnx")
            start = time.perf_counter()
            found = json.loads(subprocess.run(command, capture_output=True).stdout)
            name, probes = model.graph.node[index].name, len(found["trials"])
            exact, most = exact + (found["culprit"] == name), max(most, probes)
            verdict = "exact" if found["culprit"] == name else f"WRONG: {found['culprit']}"
            print(f"{place:<7}{name:<62}{probes:>3} probes {time.perf_counter() - start:5.1f} s  {verdict}", flush=True)
            if number < RACED:
                race(command, inputs)
    print(f"exact node: {exact} of {len(PLACES)}  target all: {'met' if exact == len(PLACES) else 'MISSED'}")
    report("most probes / (log2 N + 2)", most, budget, "", 1)


if __name__ == "__main__":
    main()
