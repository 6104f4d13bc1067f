"""Reopening a session whose cut names half the nodes: ten times the nodes may cost at most twelve times the time."""

import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.browser import chromium
from benchmarks.measure import report
from benchmarks.transformers import write_transformer
from graphtools import load, slice_graph
from graphtools.session import Session, save_session
from tests.browser.driver import Canvas, serving, settle

SIZES = (10_000, 100_000)


def _session(folder: Path, size: int) -> Path:
    ends = write_transformer(model := folder / f"{size}.onnx", size)
    graph = load(model)
    sliced = slice_graph(graph, ends[len(ends) // 2]).sliced
    names = tuple(node.name for node in sliced.nodes if node.name in graph.positions and node.type != "NetOutput")
    save_session(Session(path=model, cut=names, exact=True), file := folder / f"{size}.json")
    return file


def _seconds(browser, session: Path) -> tuple[float, float]:
    """Until the page has settled, and the server's CPU time in that."""
    with serving((sys.executable, "-m", "graphtools", "ui", session, "--no-browser", "--port")) as (url, process):
        page, server = browser.new_page(), psutil.Process(process.pid)
        page.set_default_timeout(400_000)
        start, used = time.perf_counter(), sum(server.cpu_times()[:2])
        page.goto(url)
        Canvas(page).wait()
        settle(page)
        figures = time.perf_counter() - start, sum(server.cpu_times()[:2]) - used
        page.close()
        return figures


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        small, large = (_seconds(browser, _session(Path(folder), size)) for size in SIZES)
    for what, ours, peer in zip(("until settled", "the server's CPU"), large, small, strict=True):
        report(f"reopening, {what}: 100,000 / 10,000 nodes", ours, peer, "s", 12)


if __name__ == "__main__":
    main()
