"""Ten times the nodes may cost at most twelve times the time and memory, on deep and on wide graphs."""

import gc
import json
import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path
from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage

from benchmarks.measure import report
from benchmarks.transformers import write_transformer

SIZES = (10_000, 100_000)
STEPS = ("loading", "slicing", "symbols", "outline", "layout")
REPEATS = 5

_RUN_STEPS = "import sys; from benchmarks.scaling import run_steps; run_steps(*sys.argv[1:])"


def _cpu() -> float:
    return sum(used.ru_utime + used.ru_stime for used in map(getrusage, (RUSAGE_SELF, RUSAGE_CHILDREN)))


def run_steps(path: str, cut: str, quantity: str) -> None:
    """Print each step's CPU seconds, or the peak MB that it allocates, in a process that has its imports behind it."""
    from graphtools import find_symbols, load, load_sample, slice_graph
    from graphtools.drawing import lay_out, make_diagram
    from graphtools.inspection.blocks import outline_data

    warm = load(Path(path).with_name("warm.onnx"))
    slice_graph(warm, warm.nodes[-5].name).to_json()  # ONNX builds its table of operators on first use
    lay_out(make_diagram(load_sample("residual_network")))
    gc.disable()  # as good as what the command line and the server do
    if quantity == "memory":
        tracemalloc.start()
    graphs, figures = [], []
    for step in (
        lambda: graphs.append(load(path)),
        lambda: slice_graph(graphs[0], cut).to_json(),
        lambda: find_symbols(graphs[0]).classes,
        lambda: outline_data(graphs[0]),
        lambda: lay_out(make_diagram(graphs[0])),
    ):
        tracemalloc.reset_peak()
        held, start = tracemalloc.get_traced_memory()[0], _cpu()
        step()
        figures.append((tracemalloc.get_traced_memory()[1] - held) / 1e6 if quantity == "memory" else _cpu() - start)
    print(json.dumps(figures))


def _figures(graphs: list[tuple[Path, str]], quantity: str) -> list[list[float]]:
    """Each graph's least figure for each step. The graphs take turns, so that a busy spell hits them alike."""
    commands = [[sys.executable, "-c", _RUN_STEPS, str(path), cut, quantity] for path, cut in graphs]
    rounds = [
        [json.loads(subprocess.check_output(command)) for command in commands]
        for _ in range(REPEATS if quantity == "time" else 1)
    ]
    return [[min(step) for step in zip(*runs, strict=True)] for runs in zip(*rounds, strict=True)]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_transformer(Path(folder, "warm.onnx"), 50)
        for shape in ("deep", "wide"):
            graphs = []
            for size in SIZES:
                path = Path(folder, f"{shape}{size}.onnx")
                ends = write_transformer(path, size, towers=1 if shape == "deep" else size // 40)
                graphs.append((path, ends[len(ends) // 2]))
            for quantity, unit in (("time", "s"), ("memory", "MB")):
                small, large = _figures(graphs, quantity)
                for step, ours, peer in zip(STEPS, large, small, strict=True):
                    report(f"{step} {quantity}, {shape}: 100,000 / 10,000 nodes", ours, peer, unit, 12)


if __name__ == "__main__":
    main()
