"""Seeded cuts of real models must export valid halves and verify as bit-equal. Exits with 1 if one does not.

python -m benchmarks.onnx_cuts [MODEL ...] [--cuts N]
"""

import argparse
import random
import sys
import tempfile
import time

import onnx

from benchmarks.models import MODELS, model_path
from graphtools import Graph, load, save_slice, slice_graph
from graphtools.runtime import probe_boundary, verify_numeric


def problem(graph: Graph, node: str) -> str | None:
    """What is wrong with the cut after this node, judged by the files that it writes."""
    with tempfile.TemporaryDirectory() as folder:
        files = save_slice(probe_boundary(slice_graph(graph, node)), folder)
        halves = [file for file in files if file.suffix == ".onnx"]
        try:
            for half in halves:
                onnx.checker.check_model(half)
        except onnx.checker.ValidationError as error:
            return str(error)
        report = verify_numeric(graph, list(map(load, halves)))
    if report.verdict != "equal":
        return f"{report.verdict}: {report.reason}"
    return " ".join(report.notes) or None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(MODELS), metavar="MODEL", help=", ".join(MODELS))
    parser.add_argument("--cuts", type=int, default=20)
    arguments = parser.parse_args()
    failures = 0
    for name in arguments.models:
        graph, start = load(model_path(name)), time.perf_counter()
        nodes = [node.name for node in graph.nodes if node.inputs and node.type != "NetOutput"]
        equal = 0
        for node in random.Random(name).sample(nodes, arguments.cuts):
            if found := problem(graph, node):
                print(f"{name}, cut after {node}: {found}", flush=True)
            equal += not found
        verdict = "met" if equal == arguments.cuts else "MISSED"
        seconds = time.perf_counter() - start
        print(
            f"{name:<18} {equal} of {arguments.cuts} cuts valid and bit-equal in {seconds:.0f} s: {verdict}", flush=True
        )
        failures += arguments.cuts - equal
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
