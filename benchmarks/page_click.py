"""A double click, beside a button on an empty page: until the cut is painted, and until its IO mapping is shown.

python -m benchmarks.page_click [NODES ...]
"""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from benchmarks.browser import chromium
from benchmarks.empty_page import time_empty_clicks
from benchmarks.measure import report
from benchmarks.transformers import write_transformer
from tests.browser.driver import Canvas, open_tab, serving, settle

CLICKS = 9
SIZES = (500, 100_000)
_FRAME_MS = 1000 / 60

# A message that is posted in a frame's callback arrives once that frame is painted.
_WATCH = """name => {
    const frame = () => new Promise((done) => requestAnimationFrame(done));
    const painted = () => new Promise((done) => {
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = () => done(performance.now());
        port2.postMessage(null);
    });
    const until = async (isShown) => {
        do await frame(); while (!isShown());
        return painted();
    };
    const isCut = () => window.graphtoolsCanvas("graph", name)?.isCut;
    const tables = () => [...document.querySelectorAll(".fitted-table")];
    const isListed = () => tables().some((table) => table.textContent.includes(`${name}_output`));
    window.clickTimes = new Promise((done) => document.addEventListener("dblclick", async ({ timeStamp }) => {
        const cut = await until(isCut);
        done([cut - timeStamp, (await until(isListed)) - timeStamp]);
    }, { once: true, capture: true }));
}"""


class Click(NamedTuple):
    """Milliseconds from the event."""

    painted: float
    whole: float


def time_clicks(model: Path, layer_ends: list[str]) -> list[Click]:
    """Each click moves the cut further down the graph. The first also works out the graph's symbols."""
    with serving(stderr=subprocess.DEVNULL) as (url, _), chromium() as context:
        page = context.new_page()
        page.goto(f"{url}/?{urlencode({'path': model})}")
        canvas, clicks = Canvas(page), []
        canvas.wait(None, "it.nodes > 400 && it.isWhole !== false")
        open_tab(page, "IO mapping")
        step = len(layer_ends) // (CLICKS + 1)
        for name in layer_ends[step::step][:CLICKS]:
            canvas.find(name)
            page.evaluate(_WATCH, name)
            canvas.click(name, 2)
            clicks.append(Click(*page.evaluate("window.clickTimes")))
            settle(page)
    return clicks


def main() -> None:
    for size in [int(each) for each in sys.argv[1:]] or SIZES:
        with tempfile.TemporaryDirectory() as folder:
            layer_ends = write_transformer(model := Path(folder, "transformer.onnx"), size)
            clicks = time_clicks(model, layer_ends)
        usual = Click(*map(statistics.median, zip(*clicks, strict=True)))
        floor = statistics.median(time_empty_clicks(CLICKS))
        what = f"{size:,} nodes"
        report(f"{what}, cut painted / two frames", usual.painted, 2 * _FRAME_MS, "ms", 1 if size == 500 else None)
        report(f"{what}, whole click / an empty page's", usual.whole, floor, "ms")
        report(f"{what}, first whole click / an empty page's", clicks[0].whole, floor, "ms")


if __name__ == "__main__":
    main()
