"""Cut every model of ONNX's backend suite that onnxruntime runs, at every node. Exits with 1 if a cut fails.

The written halves are loaded and run one after the other on the case's own inputs, and must give the model's outputs.

python -m conformance.onnx_suite [PART_OF_A_NAME ...] [--sample N]
"""

import argparse
import random
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import numpy
import onnx
from onnx.backend.test.case.node import collect_testcases

from graphtools import GraphToolsError, load, save_slice, slice_graph
from graphtools.runtime import CannotRun, Runner, probe_boundary, verify_numeric


def plain(value):
    if isinstance(value, onnx.TensorProto):
        return onnx.numpy_helper.to_array(value)
    return list(map(plain, value)) if isinstance(value, list) else value if value is None else numpy.asarray(value)


def run(path, feeds):
    with Runner(load(path)) as runner:
        return runner.run(feeds)


def is_same(got, wanted):
    if isinstance(wanted, list):
        return len(got) == len(wanted) and all(map(is_same, got, wanted))
    if not isinstance(wanted, numpy.ndarray):
        return got == wanted
    is_equal = got.tolist() == wanted.tolist() if wanted.dtype == object else got.tobytes() == wanted.tobytes()
    return is_equal and (got.dtype, got.shape) == (wanted.dtype, wanted.shape)


def outcome(graph, node, feeds, expected, folder):
    """`equal`, `close` for float16 rounding, or what went wrong. The cut is made without the case's inputs."""
    try:
        files = save_slice(probe_boundary(slice_graph(graph, node)), folder)
        halves, values = [file for file in files if file.suffix == ".onnx"], feeds
        for half in halves:
            values = run(half, values)
        if list(values) == list(expected) and is_same(list(values.values()), list(expected.values())):
            return "equal"
        report = verify_numeric(graph, list(map(load, halves)), feeds=feeds)
    except GraphToolsError as error:
        return str(error)
    return "close" if report.verdict == "close" else f"the outputs differ: {report.reason}"


def outcomes(case, folder):
    """By node. Empty if onnxruntime does not run the model."""
    onnx.save(case.model, path := folder / "model.onnx")
    feeds = dict(zip((value.name for value in case.model.graph.input), map(plain, case.data_sets[0][0]), strict=True))
    try:
        expected = run(path, feeds)
    except CannotRun:
        return {}
    graph = load(path)
    nodes = [node.name for node in graph.nodes if node.type not in ("Data", "Const", "NetOutput")]
    return {node: outcome(graph, node, feeds, expected, folder / str(number)) for number, node in enumerate(nodes)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="PART_OF_A_NAME")
    parser.add_argument("--sample", type=int, metavar="N", help="take a seeded sample of this many cases")
    arguments = parser.parse_args()
    with warnings.catch_warnings(action="ignore"):
        cases = [case for case in collect_testcases(None) if any(part in case.name for part in arguments.names or [""])]
    cases.sort(key=lambda case: (len(case.model.graph.node), case.name))
    if arguments.sample:
        cases = random.Random(0).sample(cases, min(arguments.sample, len(cases)))
    counts = Counter()
    for case in cases:
        with tempfile.TemporaryDirectory() as folder:
            found = outcomes(case, Path(folder))
        counts["models"] += bool(found)
        for node, result in found.items():
            counts[result if result in ("equal", "close") else "failed"] += 1
            if result not in ("equal", "close"):
                print(f"{case.name}, cut after {node}: {result}", flush=True)
        if sys.stderr.isatty():
            print(f"{counts['models']:,} models", end="\r", file=sys.stderr)
    print(
        f"onnxruntime runs {counts['models']:,} of {len(cases):,} models. Of their cuts, {counts['equal']:,} are"
        f" bit-equal, {counts['close']:,} differ by float16 rounding, and {counts['failed']:,} fail."
    )
    return int(counts["failed"] > 0 or not counts["equal"])


if __name__ == "__main__":
    sys.exit(main())
