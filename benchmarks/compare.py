"""`compare` on MiniLM and its int8 twin, against running each once in onnxruntime; and its growth with readers."""

import sys
import tempfile
from contextlib import chdir
from statistics import median

import numpy
import onnx
from onnx import helper

from benchmarks.measure import GRAPHTOOLS, measure, report
from benchmarks.models import model_path

ROUNDS = 7
SHAPES = ((2, 16), (8, 128))
RUN_EACH = """
import sys, numpy, onnxruntime
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
for path in sys.argv[1:]:
    onnxruntime.InferenceSession(path, options).run(None, dict(numpy.load("inputs.npz")))
"""


def token_inputs(shape: tuple[int, int]) -> None:
    ids = numpy.random.default_rng(0).integers(1000, 30000, shape)
    numpy.savez("inputs.npz", input_ids=ids, attention_mask=numpy.ones_like(ids), token_type_ids=numpy.zeros_like(ids))


def fan(readers: int) -> onnx.ModelProto:
    """One tensor that so many nodes read, and the sum of what they give."""
    nodes = [helper.make_node("Relu", ["x"], ["hub"], "hub")]
    nodes += (helper.make_node("Neg", ["hub"], [f"r{number}"], f"r{number}") for number in range(readers))
    nodes.append(helper.make_node("Sum", [f"r{number}" for number in range(readers)], ["y"], "y"))
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [4]) for name in "xy")
    graph = helper.make_graph(nodes, "fan", [x], [y])
    return helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 18)])


def main() -> None:
    model, twin = model_path("minilm"), model_path("minilm-quantised")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for shape in SHAPES:
            token_inputs(shape)
            floor = sys.executable, "-c", RUN_EACH, model, twin
            own = *GRAPHTOOLS, "compare", model, "--against", twin, "--inputs", "inputs.npz", "--json"
            # They take turns, so that a busy spell hits them alike.
            rounds = [(measure(*own).wall, measure(*floor).wall) for _ in range(ROUNDS)]
            report(f"inputs {list(shape)}: wall time", *map(median, zip(*rounds, strict=True)), "s", 6)
        numpy.savez("inputs.npz", x=numpy.ones(4, "float32"))
        commands = {
            "verify": (*GRAPHTOOLS, "verify", "fan.onnx", "--cut", "hub", "--inputs", "inputs.npz"),
            "compare": (*GRAPHTOOLS, "compare", "fan.onnx", "--against", "fan.onnx", "--inputs", "inputs.npz"),
            "onnxruntime alone": (sys.executable, "-c", RUN_EACH, "fan.onnx"),
        }
        seconds = {name: [] for name in commands}
        for readers in (2000, 20000):
            onnx.save(fan(readers), "fan.onnx")
            for name, command in commands.items():
                seconds[name].append(measure(*command).cpu)
        for name, (few, many) in seconds.items():
            report(
                f"{name}: CPU for 20,000 readers / 2,000", many, few, "s", 12 if name in ("verify", "compare") else None
            )


if __name__ == "__main__":
    main()
