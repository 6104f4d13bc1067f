"""What `diff` and `history` cost: by the size of the graphs, against loading them, and by the number of dumps."""

import random
import shutil
import sys
import tempfile
from pathlib import Path

import onnx

from benchmarks.measure import GRAPHTOOLS, measure, report
from benchmarks.transformers import write_transformer

_LOAD = "import gc, sys; gc.disable(); from graphtools import load; graphs = list(map(load, sys.argv[1:])); gc.freeze()"
# The command's own exit code says that the graphs differ.
_DIFF = "import sys; from graphtools.cli.main import main; sys.exit(main() > 1)"


def _write_edited(source: Path, target: Path, *, rename: bool) -> None:
    """One node in a thousand gets another type, and as many get a node put after them."""
    model, chance, nodes = onnx.load(source), random.Random(0), []
    for node in model.graph.node:
        nodes.append(node)
        if (dice := chance.random()) < 0.001:
            node.op_type = "Other"
        elif dice < 0.002:
            nodes.append(onnx.helper.make_node("Neg", [f"{node.name}/raw"], node.output[:], f"{node.name}/Neg"))
            node.output[0] = f"{node.name}/raw"
    del model.graph.node[:]
    model.graph.node.extend(nodes)
    if rename:
        names: dict[str, str] = {}
        graph = model.graph
        for each in (*graph.input, *graph.output, *graph.initializer, *graph.node):
            each.name = names.setdefault(each.name, f"t{len(names)}")
        for tensors in (tensors for node in graph.node for tensors in (node.input, node.output)):
            tensors[:] = [names.setdefault(name, f"t{len(names)}") for name in tensors]
    onnx.save(model, target)


def _diffs(folder: Path) -> None:
    for size in (10_000, 100_000):
        write_transformer(folder / f"{size}.onnx", size)
    for title, rename in (("edited", False), ("edited and renamed", True)):
        cpu = []
        for size in (10_000, 100_000):
            pair = folder / f"{size}.onnx", folder / "edited.onnx"
            _write_edited(*pair, rename=rename)
            cpu.append(measure(sys.executable, "-c", _DIFF, "diff", *pair, "--json", repeats=2).cpu)
        loading = measure(sys.executable, "-c", _LOAD, *pair, repeats=2).cpu
        report(f"diff, {title}: 100,000 / 10,000 nodes", cpu[1], cpu[0], "s", 12)
        report(f"diff, {title}: 100,000 nodes / loading both", cpu[1], loading, "s", 3)


def _runs_of_copies(folder: Path, nodes: int, counts: tuple[int, ...]) -> list[Path]:
    """For each count, a folder with that many copies of one dump."""
    model, dump = folder / f"stage{nodes}.onnx", folder / f"stage{nodes}.txt"
    write_transformer(model, nodes)
    measure(*GRAPHTOOLS, "convert", model, dump)
    runs = []
    for count in counts:
        (run := folder / f"run{nodes}x{count}").mkdir()
        for number in range(count):
            shutil.copy(dump, run / f"ge_proto_{number:05}_graph_0_Stage{number}.txt")
        runs.append(run)
    return runs


def _histories(folder: Path) -> None:
    peaks = [measure(*GRAPHTOOLS, "history", run).peak_mb for run in _runs_of_copies(folder, 2_000, (2, 100))]
    report("history's peak memory: 100 / 2 dumps", peaks[1], peaks[0], "MB", 1.2)


def _long_histories(folder: Path) -> None:
    """Small dumps, so that any cost that grows with the square of their number shows."""
    cpu = [measure(*GRAPHTOOLS, "history", run).cpu for run in _runs_of_copies(folder, 50, (50, 500))]
    report("history: 500 / 50 dumps", cpu[1], cpu[0], "s", 12)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        _diffs(Path(scratch))
        _histories(Path(scratch))
        _long_histories(Path(scratch))
