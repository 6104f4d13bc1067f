"""What isal gains: the same commands on gzip files, with it and with Python's own gzip in its place."""

import gzip
import sys
import tempfile
from pathlib import Path

import numpy
from onnx import helper, numpy_helper

from benchmarks.measure import measure, report
from graphtools.limits import MAX_FILE_BYTES

PROGRAM = """
import gzip, sys
from graphtools.cli.main import main
from graphtools.formats.opening import archive
if sys.argv[1] == "gzip":
    archive.igzip = gzip
sys.exit(main(["info", sys.argv[2]]) != int(sys.argv[3]))
"""
REFUSED = 2


def model(megabytes: int) -> bytes:
    weights = numpy.random.default_rng(0).normal(size=megabytes * 250_000).astype("float32")
    graph = helper.make_graph([helper.make_node("Relu", ["w"], ["y"])], "g", [], [])
    graph.initializer.append(numpy_helper.from_array(weights, "w"))
    return helper.make_model(graph).SerializeToString()


def compare(what: str, file: Path, exit_code: int) -> None:
    ours, theirs = (measure(sys.executable, "-c", PROGRAM, name, file, exit_code) for name in ("isal", "gzip"))
    report(f"{what}, isal / gzip, CPU", ours.cpu, theirs.cpu, "s", at_most=1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        packed = Path(scratch, "packed.gz")
        packed.write_bytes(gzip.compress(model(200), 1))
        compare("info on a packed model of 200 MB", packed, 0)
        packed.write_bytes(gzip.compress(b"op { }\n" * 2**23) * (MAX_FILE_BYTES // (7 * 2**23) + 1))
        compare("refusing text that unpacks past 4 GiB", packed, REFUSED)
