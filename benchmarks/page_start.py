"""From typing the command to the first picture of MiniLM, beside Netron: wall time, with nothing running but a browser.

Each server is started on the file. The browser, which has nothing cached, goes to it as soon as its port answers.

python -m benchmarks.page_start [ROUNDS]
"""

import shutil
import subprocess
import sys
import tempfile
import time
from itertools import starmap
from pathlib import Path
from statistics import median

from benchmarks.browser import chromium
from benchmarks.measure import GRAPHTOOLS, report
from benchmarks.models import model_path
from benchmarks.page_open import NETRON, NETRON_DRAWN, watch_for
from tests.browser.driver import serving

ROUNDS = 5
_PICTURE = 'window.graphtoolsCanvas?.("graph")?.nodes > 400'
_PAGE = f'{_PICTURE} && document.querySelector(".st-key-canvas_graph") && !document.getElementById("first-picture")'


def time_start(command: tuple[object, ...], is_drawn: str) -> float:
    """`command` ends with its port flag, and `is_drawn` is a condition in JavaScript."""
    with chromium() as context:
        context.add_cookies([{"name": "consent", "value": "1", "domain": "127.0.0.1", "path": "/"}])
        page = context.new_page()
        page.add_init_script(watch_for(is_drawn))
        start = time.perf_counter()
        with serving(command, stderr=subprocess.DEVNULL) as (url, _):
            with page.expect_console_message(lambda message: message.text == "drawn"):
                page.goto(url, wait_until="commit")
            return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        model = shutil.copy(model_path("minilm"), Path(folder, "minilm.onnx"))
        ours = *GRAPHTOOLS, "ui", model, "--no-browser", "--port"
        starts = (ours, _PICTURE), (ours, _PAGE), ((*NETRON, model, "--host", "127.0.0.1", "--port"), NETRON_DRAWN)
        # They take turns, so that a busy spell hits them alike.
        rounds = [list(starmap(time_start, starts)) for _ in range(int(sys.argv[1]) if sys.argv[1:] else ROUNDS)]
    picture, page, netron = map(median, zip(*rounds, strict=True))
    report("minilm, command to first picture / Netron", picture, netron, "s", 1)
    report("minilm, command to the page around it / Netron", page, netron, "s", None)


if __name__ == "__main__":
    main()
