"""A change of colouring beside a double click on the same graph: until the canvas has Python's answer, and is painted.

python -m benchmarks.page_colour [NODES]
"""

import random
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import Page

from benchmarks.browser import chromium
from benchmarks.measure import report
from benchmarks.transformers import write_transformer
from graphtools import load
from graphtools.ui.state.colours import CHOICES, CUT, ERROR
from tests.browser.driver import Canvas, open_tab, serving, settle

ROUNDS, CLICKS = 3, 9

_WATCH = """(frame, type) => {
    window.timeTaken = new Promise((done) => frame.addEventListener(type, async ({ timeStamp }) => {
        do await new Promise(requestAnimationFrame); while (window.graphtoolsCanvas("graph")?.isBusy !== false);
        setTimeout(() => done(performance.now() - timeStamp));
    }, { once: true }));
}"""


def _timed(canvas: Canvas, event: str, act: Callable[[], object]) -> float:
    canvas.element.locator(".frame").evaluate(_WATCH, event)
    act()
    milliseconds: float = canvas.page.evaluate("window.timeTaken")
    settle(canvas.page)
    return milliseconds


def _write_tables(model: Path) -> tuple[Path, Path]:
    """A profile and a user's table, each with a seeded number for every node."""
    draw = random.Random(0)
    rows = "".join(f"{node.name},{draw.lognormvariate(3, 1.5):.2f}\n" for node in load(model).nodes)
    profile, own = model.with_name("op_summary.csv"), model.with_name("own.csv")
    profile.write_text(f"Op Name,Task Duration(us)\n{rows}")
    own.write_text(f"node,value\n{rows}")
    return profile, own


def _provide(page: Page, canvas: Canvas, profile: Path, own: Path) -> None:
    def enter(placeholder: str, path: Path) -> None:
        page.get_by_placeholder(placeholder).fill(str(path))
        page.keyboard.press("Enter")
        settle(page)

    select = canvas.element.get_by_label("Colour by")
    select.select_option("your CSV")
    enter("Its path", own)
    select.select_option("time")
    page.get_by_role("radio", name="From a profile").click()
    enter("Path of the file", profile)
    page.get_by_role("button", name="Read the profile").click()
    page.get_by_text("The slowest is").wait_for()
    select.select_option(CUT)
    settle(page)


def main() -> None:
    size = int(sys.argv[1]) if sys.argv[1:] else 100_000
    with tempfile.TemporaryDirectory() as folder, serving(stderr=subprocess.DEVNULL) as (url, _), chromium() as context:
        layer_ends = write_transformer(model := Path(folder, "transformer.onnx"), size)
        tables, page = _write_tables(model), context.new_page()
        page.goto(f"{url}/?{urlencode({'path': model})}")
        canvas = Canvas(page)
        canvas.wait(None, "it.nodes > 400 && it.isWhole")
        _provide(page, canvas, *tables)
        open_tab(page, "IO mapping")
        select = canvas.element.get_by_label("Colour by")
        step = len(layer_ends) // (CLICKS + 1)
        names, clicks = layer_ends[step::step][:CLICKS], []
        # An error is shaded as a time is, and would need the whole model run.
        changes: dict[str, list[float]] = {choice: [] for choice in (*CHOICES[1:], CUT) if choice != ERROR}
        for turn in range(ROUNDS):
            for name in names[turn * CLICKS // ROUNDS : (turn + 1) * CLICKS // ROUNDS]:
                canvas.find(name)
                clicks.append(_timed(canvas, "dblclick", partial(canvas.click, name, 2)))
            for choice, times in changes.items():
                times.append(_timed(canvas, "change", partial(select.select_option, choice)))
    click = statistics.median(clicks)
    for choice, times in changes.items():
        if choice not in ("time", "your CSV", CUT):  # those have been shown by now
            report(f"{size:,} nodes, first time by {choice} / click", times[0], click, "ms", 1)
    for choice, times in changes.items():
        report(f"{size:,} nodes, again by {choice} / click", statistics.median(times[1:]), click, "ms", 1)


if __name__ == "__main__":
    main()
