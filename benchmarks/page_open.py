"""Open to drawn, beside Netron or an empty page: wall time from going to the URL until the graph is painted.

Both servers are already running and have served the browser a page, but have not yet read the model.

python -m benchmarks.page_open [CASE ...]
"""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from playwright.sync_api import Error as BrowserError

from benchmarks.browser import chromium
from benchmarks.empty_page import PAINTED, time_empty_opening
from benchmarks.irregular import write_controlled, write_irregular
from benchmarks.measure import report
from benchmarks.models import model_path
from benchmarks.transformers import write_transformer
from tests.browser.driver import Canvas, serving, settle

NETRON_PATIENCE = 100

NETRON = (sys.executable, "-c", "import netron; netron.main()")
NETRON_DRAWN = 'document.querySelector("body.default .node")'


def watch_for(condition: str) -> str:
    """A script that logs "drawn" once the condition holds. Netron disables eval, which Playwright's waiting needs."""
    return f"""const watch = setInterval(() => {{
      if (!({condition})) return;
      clearInterval(watch);
      requestAnimationFrame(() => requestAnimationFrame(() => console.log("drawn")));
    }}, 20);"""


class Case(NamedTuple):
    """The first picture should take `at_most` this share of the peer's time."""

    write: Callable[[Path], object]
    at_most: float | None = 1
    is_beside_netron: bool = True
    ending: str = ".onnx"


def _copy(name: str, path: Path) -> None:
    shutil.copy(model_path(name), path)  # Netron does not follow the cache's links


CASES = {
    "minilm": Case(partial(_copy, "minilm"), 0.6),
    "kokoro": Case(partial(_copy, "kokoro")),
    "piper": Case(partial(_copy, "piper")),
    "layers-500": Case(partial(write_transformer, nodes=500)),
    "layers-2000": Case(partial(write_transformer, nodes=2_000)),
    "layers-10000": Case(partial(write_transformer, nodes=10_000), 0.05),
    "layers-100000": Case(partial(write_transformer, nodes=100_000)),
    "irregular-2000": Case(partial(write_irregular, nodes=2_000), 0.35),
    "irregular-100000": Case(partial(write_irregular, nodes=100_000), None, is_beside_netron=False),
    "control-2900": Case(partial(write_controlled, nodes=2_900), None, is_beside_netron=False, ending=".json"),
}


def time_ours(model: Path) -> tuple[float, float]:
    """The seconds until the part in view is painted, and until all of the graph is laid out."""
    with serving(stderr=subprocess.DEVNULL) as (url, _), chromium() as context:
        page = context.new_page()
        page.goto(url)
        Canvas(page).wait()
        settle(page)
        page.goto("about:blank")
        start = time.perf_counter()
        page.goto(f"{url}/?{urlencode({'path': model})}", wait_until="commit")
        Canvas(page).wait(None, "it.nodes > 400")
        page.evaluate(PAINTED)
        first = time.perf_counter() - start
        Canvas(page).wait(None, "it.isWhole !== false")
        return first, time.perf_counter() - start


def time_netron(model: Path) -> tuple[float, str]:
    """The seconds, and a note if they are only a lower bound."""
    command = (*NETRON, model, "--host", "127.0.0.1", "--port")
    with serving(command, stderr=subprocess.DEVNULL) as (url, _), chromium() as context:
        context.add_cookies([{"name": "consent", "value": "1", "url": url}])
        page = context.new_page()
        page.route("**/data/*", lambda route: route.abort())
        page.goto(url, wait_until="networkidle")
        page.goto("about:blank")
        page.unroute("**/data/*")
        page.add_init_script(watch_for(NETRON_DRAWN))
        served = []
        page.on("response", lambda response: "/data/" in response.url and served.append(response.status))
        start = time.perf_counter()
        try:
            with page.expect_console_message(lambda message: message.text == "drawn", timeout=NETRON_PATIENCE * 1000):
                page.goto(url, wait_until="commit")
        except BrowserError as error:
            if 200 not in served:
                raise RuntimeError(f"Netron never got {model}, so there is nothing to compare") from error
            return time.perf_counter() - start, " (crashed)" if "crash" in str(error) else " (stopped)"
        return time.perf_counter() - start, ""


def main() -> None:
    if unknown := set(sys.argv[1:]) - set(CASES):
        raise SystemExit(f"There is no case {', '.join(unknown)}. Choose from {', '.join(CASES)}.")
    for name in sys.argv[1:] or CASES:
        case = CASES[name]
        with tempfile.TemporaryDirectory() as folder:
            case.write(model := Path(folder, name + case.ending))
            first, whole = time_ours(model)
            peer, note = time_netron(model) if case.is_beside_netron else (time_empty_opening(), "")
        against = f"{'Netron' if case.is_beside_netron else 'an empty page'}{note}"
        report(f"{name}, first picture / {against}", first, peer, "s", case.at_most)
        report(f"{name}, all laid out / {against}", whole, peer, "s")


if __name__ == "__main__":
    main()
