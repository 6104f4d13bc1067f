"""`repair` on real twins, judged by plain onnxruntime on samples that it was never given.

It needs the models of `make gauntlet`. NVIDIA's AutoCast runs beside it if `AUTOCAST_PYTHON` names a Python that has
nvidia-modelopt. Arguments: the models to try (default: all).
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy
import onnx
import onnxruntime

from benchmarks.measure import GRAPHTOOLS
from conformance.gauntlet.cache import CACHE, read_samples, sample_paths

GIVEN = 6
CASES = {
    # The twin, the target in dB or as a gain, and the most nodes, the least share of narrow weights and the most runs.
    "t5-encoder-torchscript": ("float16", "55", 49, 0.99, 150),
    "resnet50-torchscript": ("qdq", "+6", None, 0.90, 120),
    "minilm": ("published-int8", "+6", None, 0.75, 70),
}


def outputs(model: onnx.ModelProto, samples: list[dict]) -> numpy.ndarray:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level, options.log_severity_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL, 4
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return numpy.concatenate([session.run(None, feeds)[0].ravel() for feeds in samples]).astype("float64")


def rounded(model: onnx.ModelProto) -> onnx.ModelProto:
    """With each tensor behind two Identity nodes, which makes onnxruntime hold it in its own type."""
    copy, nodes = onnx.ModelProto.FromString(model.SerializeToString()), []
    for node in copy.graph.node:
        nodes.append(node)
        for number, name in enumerate(node.output if node.op_type != "Constant" else ()):
            node.output[number] = f"{name}.0"
            nodes += (
                onnx.helper.make_node("Identity", [a], [b])
                for a, b in ((f"{name}.0", f"{name}.1"), (f"{name}.1", name))
            )
    del copy.graph.node[:]
    copy.graph.node.extend(nodes)
    return copy


def sqnr(wanted: numpy.ndarray, path: Path, samples: list[dict], is_half: bool) -> list[float]:
    """As onnxruntime runs it, and for float16 also rounded."""
    model = onnx.load(path)
    results = (outputs(each, samples) for each in ([model, rounded(model)] if is_half else [model]))
    return [20 * numpy.log10(numpy.linalg.norm(wanted) / numpy.linalg.norm(wanted - each)) for each in results]


def autocast(folder: Path, out: Path, wanted: numpy.ndarray, samples: list[dict]) -> None:
    for flags in ([], ["--data_max", "65504"]):
        command = [os.environ["AUTOCAST_PYTHON"], "-m", "modelopt.onnx.autocast", "--onnx_path", folder / "model.onnx"]
        command += ["--output_path", out, "--calibration_data", sample_paths(folder)[0], "--keep_io_types", *flags]
        subprocess.run(command, check=True, capture_output=True)
        graph = onnx.load(out).graph
        sizes = {code: sum(numpy.prod(w.dims) for w in graph.initializer if w.data_type == code) for code in (1, 10)}
        wide = {each.name for each in (*graph.value_info, *graph.output) if each.type.tensor_type.elem_type == 1}
        count = sum(node.output[0] in wide and node.op_type not in ("Cast", "Constant") for node in graph.node)
        figures = " / ".join(f"{each:.1f}" for each in sqnr(wanted, out, samples, True))
        share = sizes[10] / sum(sizes.values())
        print(f"  AutoCast {' '.join(flags) or 'by default'}: {figures} dB, {count} nodes, {share:.1%} narrow")


def main() -> None:
    for name in sys.argv[1:] or CASES:
        twin, goal, most_nodes, least_share, most_runs = CASES[name]
        folder, is_half = CACHE / name, twin == "float16"
        if not (folder / f"{twin}.onnx").exists():
            print(f"{name}: left out. Run `make gauntlet` first.")
            continue
        unseen, model = read_samples(folder)[GIVEN:], onnx.load(folder / "model.onnx")
        wanted, given = outputs(model, unseen), read_samples(folder)[:GIVEN]
        before = sqnr(wanted, folder / f"{twin}.onnx", unseen, is_half)
        is_gain = goal.startswith("+")
        target = float(goal) + (sqnr(outputs(model, given), folder / f"{twin}.onnx", given, False)[0] if is_gain else 0)
        with tempfile.TemporaryDirectory() as scratch:
            command = [*GRAPHTOOLS, "repair", folder / "model.onnx", "--against", folder / f"{twin}.onnx", "--json"]
            command += [
                f"--sqnr={target}",
                f"--out={scratch}/out.onnx",
                *(f"--inputs={p}" for p in sample_paths(folder)[:GIVEN]),
            ]
            found = json.loads(subprocess.run(command, capture_output=True).stdout)
            after = sqnr(wanted, Path(scratch, "out.onnx"), unseen, is_half)
            checks = {
                "dB": min(after) >= float(goal) + (before[0] if is_gain else 0),
                "nodes": len(found["restored"]) <= (most_nodes or len(found["restored"])),
                "weights": found["low_weight_share"] >= least_share,
                "runs": found["runs"] <= most_runs,
            }
            figures = [" / ".join(f"{each:.1f}" for each in both) for both in (before, after)]
            print(
                f"{name}, {twin}, {goal} dB: from {figures[0]} to {figures[1]} dB, {len(found['restored'])} nodes,"
                f" {found['low_weight_share']:.1%} narrow, {found['runs']} runs, met: {found['met']}."
                f" Missed: {', '.join(key for key, is_met in checks.items() if not is_met) or 'nothing'}",
                *(f"  {group['title']}" for group in found["groups"]),
                sep="\n",
                flush=True,
            )
            if is_half and "AUTOCAST_PYTHON" in os.environ:
                autocast(folder, Path(scratch, "autocast.onnx"), wanted, unseen)


if __name__ == "__main__":
    main()
