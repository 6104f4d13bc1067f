"""The floor under the page's times: a Streamlit page that has nothing but a button and a count of its presses."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.browser import chromium
from tests.browser.driver import serving

PAINTED = "() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"

_SCRIPT = """import streamlit as st

st.session_state["presses"] = st.session_state.get("presses", 0) + st.button("Press")
st.text(f"Presses: {st.session_state['presses']}")
"""
_OPTIONS = ("--server.headless=true", "--server.address=127.0.0.1", "--browser.gatherUsageStats=false", "--server.port")
_SHOWN = (
    "async text => { do await new Promise(requestAnimationFrame); while (!document.body?.textContent.includes(text)); }"
)
_WATCH = """text => {
    window.timeTaken = new Promise((done) => document.addEventListener("click", async ({ timeStamp }) => {
        do await new Promise(requestAnimationFrame); while (!document.body.textContent.includes(text));
        setTimeout(() => done(performance.now() - timeStamp));
    }, { once: true, capture: true }));
}"""


@contextmanager
def _visited() -> Iterator[Page]:
    with tempfile.TemporaryDirectory() as folder:
        (script := Path(folder, "empty.py")).write_text(_SCRIPT)
        command = (sys.executable, "-m", "streamlit", "run", script, *_OPTIONS)
        with serving(command, stderr=subprocess.DEVNULL, cwd=folder) as (url, _), chromium() as context:
            page = context.new_page()
            page.goto(url)
            page.get_by_text("Presses: 0").wait_for()
            yield page


def time_empty_opening() -> float:
    """The seconds from going to the URL until the page is painted, on a second visit."""
    with _visited() as page:
        url = page.url
        page.goto("about:blank")
        start = time.perf_counter()
        page.goto(url, wait_until="commit")
        page.evaluate(_SHOWN, "Presses: 0")
        page.evaluate(PAINTED)
        return time.perf_counter() - start


def time_empty_clicks(count: int) -> list[float]:
    """For each press of the button, the milliseconds from the event until the server's answer is painted."""
    times = []
    with _visited() as page:
        for press in range(1, count + 1):
            page.evaluate(_WATCH, f"Presses: {press}")
            page.get_by_role("button", name="Press").click()
            times.append(page.evaluate("window.timeTaken"))
    return times
