"""What running in a worker costs: scratch and memory with 2.4 GB of external weights, and time on MiniLM.

Memory is the peak of all processes together. Linux only.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, suppress
from pathlib import Path

import numpy
import onnx
import psutil
from onnx import helper

from benchmarks.compare import RUN_EACH, token_inputs
from benchmarks.measure import GRAPHTOOLS, measure, report
from benchmarks.models import model_path

LAYERS, WIDTH = 36, 4096


def write_model(stem: str, changed_layer: int | None = None) -> int:
    """A stack of products whose weights lie in one file. Gives their size."""
    nodes, weights, block = [], [], numpy.random.default_rng(0).standard_normal((WIDTH, WIDTH), "float32") / 64
    with Path(f"{stem}.data").open("wb") as file:
        for layer in range(LAYERS):
            weights.append(weight := onnx.TensorProto(name=f"w{layer}", data_type=1, dims=block.shape, data_location=1))
            for key, value in {"location": file.name, "offset": file.tell(), "length": block.nbytes}.items():
                weight.external_data.add(key=key, value=str(value))
            (block * (1.1 if layer == changed_layer else 1)).tofile(file)
            nodes.append(helper.make_node("MatMul", [f"t{layer}", weight.name], [f"t{layer + 1}"], f"n{layer}"))
    x, y = (helper.make_tensor_value_info(f"t{number}", 1, ["batch", WIDTH]) for number in (0, LAYERS))
    graph = helper.make_graph(nodes, "stack", [x], [y], weights)
    onnx.save(helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 18)]), f"{stem}.onnx")
    return LAYERS * block.nbytes


def watch(*words: str) -> tuple[int, int]:
    """The most bytes that lay in the temporary folder, and the most that were resident."""
    scratch = memory = 0
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"TMPDIR": folder}
        process = psutil.Popen(
            [*GRAPHTOOLS, *words], env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        while process.poll() is None:
            with suppress(psutil.Error, OSError):
                memory = max(memory, sum(each.memory_info().rss for each in (process, *process.children())))
                scratch = max(scratch, sum(each.stat().st_size for each in Path(folder).rglob("*")))
            time.sleep(0.01)
    if process.returncode != (words[0] == "compare"):
        raise RuntimeError(f"{words} failed")
    return scratch, memory


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        size = write_model("model")
        write_model("twin", changed_layer=20)
        for words in (
            ("verify", "model.onnx", "--cut", "n17"),
            ("compare", "model.onnx", "--against", "twin.onnx"),
            ("extract", "model.onnx", "--node", "n35", "--save-inputs", "x.npz", "--out", "part.onnx"),
        ):
            scratch, memory = watch(*words)
            report(f"{words[0]}: scratch / one model's weights", scratch / 1e6, size / 1e6, "MB", 0.01)
            report("  memory / the same", memory / 1e6, size / 1e6, "MB", 1.1)
        model = model_path("minilm")
        token_inputs((2, 12))
        floor = measure(sys.executable, "-c", RUN_EACH, model, model, repeats=5)
        own = measure(*GRAPHTOOLS, "verify", model, "--cut", "/encoder/layer.2/output/Add", repeats=5)
        report("verify on MiniLM / two runs in onnxruntime: wall time", own.wall, floor.wall, "s")


if __name__ == "__main__":
    main()
