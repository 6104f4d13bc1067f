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
from polygraphy.json import save_json

from benchmarks.faults import ADDED_NODE, make_inputs, nodes_by_place, plant, run, shows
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
            is_exact = (found["culprit"], found["suspects"]) == (name if place == "weight" else ADDED_NODE, [name])
            exact, most = exact + is_exact, max(most, probes)
            verdict = "exact" if is_exact else f"WRONG: {found['culprit']} among {found['suspects']}"
            print(f"{place:<7}{name:<62}{probes:>3} probes {time.perf_counter() - start:5.1f} s  {verdict}", flush=True)
            if number < RACED:
                race(command, inputs)
    print(f"exact node: {exact} of {len(PLACES)}  target all: {'met' if exact == len(PLACES) else 'MISSED'}")
    report("most probes / (log2 N + 2)", most, budget, "", 1)


if __name__ == "__main__":
    main()
