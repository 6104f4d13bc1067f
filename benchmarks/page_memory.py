"""The server's memory over 200 cuts in 20 uploaded files: the last quarter against the second."""

import subprocess
import tempfile
from pathlib import Path

import numpy
import onnx
import psutil

from benchmarks.browser import chromium
from benchmarks.measure import report
from benchmarks.transformers import write_transformer
from tests.browser.driver import Canvas, serving, upload

FILES, CUTS_PER_FILE, NODES = 20, 10, 3000
WEIGHT_BYTES = 10**7


def add_weight(path: Path, seed: int) -> None:
    """Enough that a server which kept its uploads in memory would show it."""
    model = onnx.load(path)
    values = numpy.random.default_rng(seed).random(WEIGHT_BYTES // 8)
    model.graph.initializer.append(onnx.numpy_helper.from_array(values, "ballast"))
    onnx.save(model, path)


def main() -> None:
    megabytes = []
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(stderr=subprocess.DEVNULL) as (url, server),
        chromium() as context,
    ):
        page = context.new_page()
        page.goto(url)
        canvas = Canvas(page)
        for number in range(FILES):
            model = Path(folder, f"model{number}.onnx")
            layer_ends = write_transformer(model, NODES + number)
            add_weight(model, number)
            upload(page, model)
            page.get_by_test_id("stMain").get_by_text(model.name).wait_for()
            canvas.wait(layer_ends[-1])
            for name in layer_ends[number + 1 :: 12][:CUTS_PER_FILE]:
                canvas.find(name)
                page.get_by_role("button", name="Cut only here").or_(
                    page.get_by_role("button", name="Add to cut")
                ).first.click()
                canvas.wait(name, "it.isCut")
            megabytes.append(psutil.Process(server.pid).memory_info().rss / 1e6)
    print("MB after each file:", " ".join(f"{each:.0f}" for each in megabytes))
    # The allocator's spare memory comes and goes. A leak would lift the lowest figure too.
    report("lowest: files 16-20 / files 6-10", min(megabytes[15:]), min(megabytes[5:10]), "MB", 1.05)
    report("highest: files 16-20 / files 6-10", max(megabytes[15:]), max(megabytes[5:10]), "MB", 1.1)


if __name__ == "__main__":
    main()
