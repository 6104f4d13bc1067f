"""`compare` on MiniLM and its quantised twin, against `polygraphy run` with every output marked.

Polygraphy compares two models in two runs: one saves its outputs, and the other loads them. Needs polygraphy.
"""

import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy
from polygraphy.json import save_json

from benchmarks.measure import GRAPHTOOLS, measure, report
from benchmarks.models import model_path

SHAPES = ((2, 16), (2, 128), (8, 128))


def main() -> None:
    model, twin = model_path("minilm"), model_path("minilm-quantised")
    polygraphy = Path(sys.executable).with_name("polygraphy")
    marked = ("--onnxrt", "--onnx-outputs", "mark", "all", "--load-inputs", "inputs.json")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for shape in SHAPES:
            ids = numpy.random.default_rng(0).integers(1000, 30000, shape)
            inputs = {"input_ids": ids, "attention_mask": numpy.ones_like(ids), "token_type_ids": numpy.zeros_like(ids)}
            numpy.savez("inputs.npz", **inputs)
            save_json([inputs], "inputs.json")
            saving = measure(polygraphy, "run", model, *marked, "--save-outputs", "outputs.json")
            loading = measure(polygraphy, "run", twin, *marked, "--load-outputs", "outputs.json", exits=(0, 1))
            own = measure(*GRAPHTOOLS, "compare", model, "--against", twin, "--inputs", "inputs.npz", "--json")
            report(f"inputs {list(shape)}: wall time", own.wall, saving.wall + loading.wall, "s", 0.5)
            report("  peak memory", own.peak_mb, max(saving.peak_mb, loading.peak_mb), "MB", 0.5)


if __name__ == "__main__":
    main()
