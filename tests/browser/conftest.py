import os
import shlex
import shutil
import socket

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.driver import CHROMIUM_FLAGS, PATIENCE_MS, serving
from tests.browser.outside import Outside

expect.set_options(timeout=PATIENCE_MS)

# Most of a test's time is the browser's. So it gets no window, few processes and threads, and no optimiser.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser")
THRIFT_FLAGS = [
    "--in-process-gpu",
    "--enable-features=NetworkServiceInProcess2",
    "--js-flags=--no-opt --single-threaded --no-flush-bytecode --min-semi-space-size=64 --initial-old-space-size=500",
]
# A transparent page is laid out and takes clicks, and its canvases are drawn. A screenshot needs that rule taken out.
UNPAINTED = """document.adoptedStyleSheets = [new CSSStyleSheet()];
document.adoptedStyleSheets[0].replaceSync(
    "html { opacity: 0 } * { animation: none !important; transition: none !important }"
);"""
# A server that waits for a core sends a run in many small parts, and the browser draws the page again for each.
# Linux shares the cores between sessions first, and the browser has one of its own.
BEHIND = """#!/bin/sh
{{ echo 7 > /proc/self/autogroup; }} 2> /dev/null
exec nice -n 7 {} "$@"
"""


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    chromium = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not chromium:
        (pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip)("there is no chromium on PATH")
    if os.name == "posix":
        (launcher := tmp_path_factory.mktemp("browser") / "launch").write_text(BEHIND.format(shlex.quote(chromium)))
        launcher.chmod(0o700)
        chromium = launcher
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*CHROMIUM_FLAGS, *THRIFT_FLAGS])


@pytest.fixture(scope="session")
def desks(tmp_path_factory):
    """Where the shared server keeps the tabs' work."""
    return tmp_path_factory.mktemp("kept")


@pytest.fixture(scope="session")
def served(browser, desks):
    with serving(desks=desks) as url_and_process:
        yield url_and_process


@pytest.fixture(scope="session")
def server(served):
    """The app's URL. Pages other than the slicer are at /build, /op_mapping and /dataflow."""
    return served[0]


@pytest.fixture(scope="session")
def outside():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield Outside(listener)


@pytest.fixture(scope="session")
def new_context(browser, outside):
    def make(pixel_ratio):
        size = {"width": 1280, "height": 800}
        context = browser.new_context(viewport=size, device_scale_factor=pixel_ratio, proxy=outside.proxy)
        context.add_init_script(UNPAINTED)
        context.set_default_timeout(PATIENCE_MS)
        return context

    return make


@pytest.fixture(scope="session")
def context(new_context):
    return new_context(0.5)


@pytest.fixture
def page(context, outside, request):
    """A blank tab with nothing stored. The test fails on a script error, a crash or a request off loopback.

    Tests take turns in one tab, which loads the page twice as fast as a new one. What cannot be undone there, such as
    an init script, needs the mark `own_tab`.
    """
    page, errors = context.pages[0] if context.pages else context.new_page(), []

    def note(error):
        errors.append(error)

    page.on("pageerror", note)
    yield page
    page.remove_listener("pageerror", note)
    try:
        crashes = page.get_by_text("graphtools failed here").all_text_contents()
        crashes += page.get_by_test_id("stException").all_text_contents()
    finally:
        clear(page, is_kept=not request.node.get_closest_marker("own_tab"))
        sent_outside = outside.requests()
    assert not errors
    assert not crashes
    assert not sent_outside


def clear(page, is_kept):
    page.evaluate("location.protocol === 'http:' && [localStorage.clear(), sessionStorage.clear()]")
    page.goto("about:blank")
    page.emulate_media(color_scheme="light")
    page.context.clear_cookies()
    for tab in page.context.pages[int(is_kept) :]:
        tab.close()
