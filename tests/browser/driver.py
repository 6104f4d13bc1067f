"""Serve the app on loopback and drive it in Chromium. The browser tests and benchmarks share this."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

from graphtools.ui.state.tabs import TAB_OF

# Chromium's own address bar is a web page, which takes a second to load for each window.
UNWANTED_FEATURES = "WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,PreloadTopChromeWebUI,PaintHolding"
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    f"--disable-features={UNWANTED_FEATURES}",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
PATIENCE_MS = int(os.environ.get("PATIENCE_MS", "60000"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(command=(sys.executable, "-m", "graphtools", "ui", "--no-browser", "--port"), desks=None, **popen):
    """Run a server whose command ends with its port flag. Yields its URL and its process."""
    port, state = free_port(), tempfile.TemporaryDirectory()
    popen["env"] = {
        **popen.get("env", os.environ),
        "GRAPHTOOLS_STATE": str(desks or state.name),
    }  # never the user's own
    process = subprocess.Popen([*map(str, command), str(port)], stdout=subprocess.DEVNULL, **popen)
    try:
        for _ in range(6000):
            assert process.poll() is None, "the server stopped"
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.02)
        yield f"http://127.0.0.1:{port}", process
    finally:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()
        state.cleanup()


class Canvas:
    """One graph canvas, by its key: "graph", "sliced" and "remaining" on the slicer page."""

    def __init__(self, page, key="graph"):
        self.page, self.key = page, key
        self.element = page.locator(f".st-key-canvas_{key}")
        self.inspector = self.element.get_by_label("Inspector", exact=True)

    def wait(self, name=None, condition="true"):
        """A node's state (or without a name the canvas's), once a JavaScript condition on `it` holds.

        A cut that the canvas only foresees does not count.
        """
        condition = f"!it.isForeseen && ({condition})"
        script = f"([key, name]) => {{ const it = window.graphtoolsCanvas?.(key, name ?? undefined); return it && ({condition}) && it; }}"  # noqa: E501
        return self.page.wait_for_function(script, arg=[self.key, name], polling=20).json_value()

    def peek(self, name):
        return self.page.evaluate("([key, name]) => window.graphtoolsCanvas(key, name)", [self.key, name])

    def click(self, name, count=1):
        node = self.wait(name, "it.isOnScreen && !it.isRough")
        self.page.mouse.click(node["x"], node["y"], click_count=count)

    def toggle(self, name):
        """Double-click a node, and wait until the cut has changed."""
        was_cut = self.wait(name)["isCut"]
        self.click(name, 2)
        self.wait(name, "!it.isCut" if was_cut else "it.isCut")

    def find(self, name):
        """Bring a node on screen and select it, through the search box."""
        box = self.element.get_by_label("Search nodes", exact=True)
        box.fill(name)
        box.press("Enter")
        self.wait(name, "it.isSelected && it.isOnScreen")
        self.inspector.locator("header").get_by_text(name, exact=True).wait_for()
        settle(self.page)


def settle(page):
    """Wait until the page's script has finished and stays finished."""
    page.wait_for_function(
        """() => {
            const isIdle = document.querySelector('[data-test-script-state=notRunning]')
                && !document.querySelector('[data-stale=true], [data-testid=stSkeleton]');
            window.idleFor = isIdle ? (window.idleFor ?? 0) + 1 : 0;
            return window.idleFor > 6 && !(window.idleFor = 0);
        }""",
        polling=50,
    )


def opened(page, address):
    """The slicer's canvas, once the page at this address has settled."""
    page.goto(address)
    (canvas := Canvas(page)).wait()
    settle(page)
    return canvas


def holding_messages(page):
    """A list. While it is not empty, what the browser sends goes into it, each with the server's end."""
    held = []

    def relay(browser_end):
        server_end = browser_end.connect_to_server()
        browser_end.on_message(lambda sent: held.append((server_end, sent)) if held else server_end.send(sent))

    page.route_web_socket("**/stream", relay)
    return held


def open_tab(page, name):
    """On the Slicer, a view may lie in a tab of another name."""
    if TAB_OF.get(name, name) != name:
        open_tab(page, TAB_OF[name])
    page.get_by_role("tab", name=name, exact=True).click()
    settle(page)


def upload(page, *files):
    """Give the slicer some files."""
    sidebar = page.get_by_test_id("stSidebar")
    sidebar.get_by_text("Upload", exact=True).first.click()
    page.locator(".st-key-uploads input[type=file]").set_input_files(list(map(str, files)))
    settle(page)


def download(page, label):
    """Press a download button, and return the file's path."""
    with page.expect_download() as started:
        page.get_by_role("button", name=label).click()
    return started.value.path()


def table_rows(table):
    """The cells of a table, as far as it has drawn them. Those under a row follow those in it."""
    table.locator("tbody tr").first.wait_for(state="attached")
    return table.evaluate(
        """(table) => [...table.querySelectorAll("tbody tr:not(.below)")].map((row) => [
            ...row.querySelectorAll("td"), ...row.parentElement.querySelectorAll(".below p > :last-child"),
        ].map((cell) => cell.textContent))"""
    )


def click_row(table, row):
    table.locator("tbody").nth(row).click()
    settle(table.page)
