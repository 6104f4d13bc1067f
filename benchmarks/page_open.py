"""Open to drawn, beside Netron: wall time from going to the URL until the graph is painted.

Both servers are already running and have served the browser a page, but have not yet read the model.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import Error as BrowserError

from benchmarks.browser import chromium
from benchmarks.measure import report
from benchmarks.models import model_path
from benchmarks.transformers import write_transformer
from tests.browser.driver import Canvas, serving, settle

SIZES = (500, 2_000, 10_000, 100_000)
NETRON_PATIENCE = 100
_PAINTED = "() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"

# Netron disables eval, which Playwright's own ways of waiting need.
_NETRON_WATCH = """
const watch = setInterval(() => {
  if (!document.querySelector("body.default .node")) return;
  clearInterval(watch);
  requestAnimationFrame(() => requestAnimationFrame(() => console.log("drawn")));
}, 20);
"""


def time_ours(model: Path) -> float:
    with serving(stderr=subprocess.DEVNULL) as (url, _), chromium() as context:
        page = context.new_page()
        page.goto(url)
        Canvas(page).wait()
        settle(page)
        page.goto("about:blank")
        start = time.perf_counter()
        page.goto(f"{url}/?{urlencode({'path': model})}", wait_until="commit")
        Canvas(page).wait(None, "it.nodes > 400")
        page.evaluate(_PAINTED)
        return time.perf_counter() - start


def time_netron(model: Path) -> tuple[float, str]:
    """The seconds, and a note if they are only a lower bound."""
    command = (sys.executable, "-c", "import netron; netron.main()", model, "--host", "127.0.0.1", "--port")
    with serving(command, stderr=subprocess.DEVNULL) as (url, _), chromium() as context:
        context.add_cookies([{"name": "consent", "value": "1", "url": url}])
        page = context.new_page()
        page.route("**/data/*", lambda route: route.abort())
        page.goto(url, wait_until="networkidle")
        page.goto("about:blank")
        page.unroute("**/data/*")
        page.add_init_script(_NETRON_WATCH)
        served = []
        page.on("response", lambda response: "/data/" in response.url and served.append(response.status))
        start = time.perf_counter()
        try:
            with page.expect_console_message(lambda message: message.text == "drawn", timeout=NETRON_PATIENCE * 1000):
                page.goto(url, wait_until="commit")
        except BrowserError as error:
            if 200 not in served:
                raise RuntimeError(f"Netron never got {model}, so there is nothing to compare") from error
            return time.perf_counter() - start, " (Netron crashed)" if "crash" in str(error) else " (Netron stopped)"
        return time.perf_counter() - start, ""


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        # Copies, since Netron does not follow the cache's links.
        models = {name: shutil.copy(model_path(name), Path(folder, f"{name}.onnx")) for name in ("kokoro", "piper")}
        for size in SIZES:
            models[f"{size:,} nodes"] = Path(folder, f"transformer{size}.onnx")
            write_transformer(models[f"{size:,} nodes"], size)
        for name, model in models.items():
            ours, (netron, note) = time_ours(model), time_netron(model)
            report(f"open to drawn, {name}{note}", ours, netron, "s", 0.05 if name == "10,000 nodes" else 1)


if __name__ == "__main__":
    main()
