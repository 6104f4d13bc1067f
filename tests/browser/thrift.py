"""Most of a test's time is the browser's. These settings spare it work that no test looks at."""

import os
import shutil
import sys
from pathlib import Path

from tests.browser.driver import UNWANTED_FEATURES

LAUNCHER = Path(__file__).with_name("thrift.sh") if sys.platform == "linux" and shutil.which("stdbuf") else None

# Few processes and threads, no optimiser, and scripts that stay compiled from one load to the next.
FLAGS = [
    "--in-process-gpu",
    "--enable-features=NetworkServiceInProcess2",
    # Autofill asks Google about each form, which `Outside` would take for a request of the page.
    f"--disable-features={UNWANTED_FEATURES},RenderDocument,ScriptStreaming,AutofillServerCommunication",
    "--js-flags=--no-opt --single-threaded --no-flush-bytecode --min-semi-space-size=64 --initial-old-space-size=500",
]

# A transparent page is laid out and takes clicks, and its canvases are drawn. A screenshot needs that rule taken out.
_UNPAINTED = """document.adoptedStyleSheets = [new CSSStyleSheet()];
document.adoptedStyleSheets[0].replaceSync(
    "html { opacity: 0 } * { animation: none !important; transition: none !important }"
);"""


def in_bursts(ms):
    """Streamlit draws the page again for every few messages of a run. This script hands them over together."""
    return """{
        const add = WebSocket.prototype.addEventListener;
        WebSocket.prototype.addEventListener = function (type, listener, ...rest) {
            const held = [];
            const hold = (event) => held.push(event) === 1 && setTimeout(() => held.splice(0).forEach(listener), MS);
            add.call(this, type, type === "message" ? hold : listener, ...rest);
        };
    }""".replace("MS", str(ms))


# Bursts hide states that last less than 50 ms. So CI, which has a core for each worker, goes without them.
_ARE_CORES_SHORT = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1")) > (os.cpu_count() or 1)

INIT_SCRIPT = _UNPAINTED + (in_bursts(ms=50) if _ARE_CORES_SHORT else "")
