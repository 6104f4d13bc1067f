"""A click at 100,000 nodes against one at 500: until the graph is recoloured and the new IO mapping is shown."""

import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import Page

from benchmarks.browser import chromium
from benchmarks.measure import report
from benchmarks.transformers import write_transformer
from tests.browser.driver import Canvas, open_tab, serving, settle

CLICKS = 9

_SHOWN = """name => window.graphtoolsCanvas('graph', name)?.isCut
    && document.querySelector('[data-testid=stDataFrame] tbody')?.textContent.includes(name + '_output')"""


def time_clicks(page: Page, url: str, model: Path, layer_ends: list[str]) -> list[float]:
    """Each click moves the cut further down the graph. The first also works out the graph's symbols."""
    page.goto(f"{url}/?{urlencode({'path': model})}")
    canvas, seconds = Canvas(page), []
    canvas.wait(None, "it.nodes > 400")
    open_tab(page, "IO mapping")
    step = len(layer_ends) // (CLICKS + 1)
    for name in layer_ends[step::step][:CLICKS]:
        canvas.find(name)
        start = time.perf_counter()
        canvas.click(name, 2)
        page.wait_for_function(_SHOWN, arg=name, polling=10)
        seconds.append(time.perf_counter() - start)
        settle(page)
    return seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, serving(stderr=subprocess.DEVNULL) as (url, _), chromium() as context:
        models = {size: Path(folder, f"transformer{size}.onnx") for size in (500, 100_000)}
        small, large = (
            time_clicks(context.new_page(), url, model, write_transformer(model, size))
            for size, model in models.items()
        )
    report("click, median: 100,000 / 500 nodes", statistics.median(large), statistics.median(small), "s", 3)
    report("first click on a graph: 100,000 / 500 nodes", large[0], small[0], "s", 3)


if __name__ == "__main__":
    main()
