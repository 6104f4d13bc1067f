import os
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.driver import CHROMIUM_FLAGS, PATIENCE_MS, serving

expect.set_options(timeout=PATIENCE_MS)

# Most of a test's time is the browser's. So it gets no window, few pixels, no animations and no optimiser.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser")
SCRIPT_FLAGS = "--js-flags=--no-opt --no-flush-bytecode --min-semi-space-size=64 --initial-old-space-size=500"
NO_ANIMATIONS = """document.adoptedStyleSheets = [new CSSStyleSheet()];
document.adoptedStyleSheets[0].replaceSync("* { animation: none !important; transition: none !important }");"""


@pytest.fixture(scope="session")
def browser():
    chromium = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not chromium:
        (pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip)("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*CHROMIUM_FLAGS, SCRIPT_FLAGS])


@pytest.fixture(scope="session")
def server(browser):
    """The app's URL. Pages other than the slicer are at /build, /op_mapping and /dataflow."""
    with serving() as (url, _):
        yield url


@pytest.fixture(scope="session")
def new_context(browser):
    def make(pixel_ratio):
        context = browser.new_context(viewport={"width": 1280, "height": 800}, device_scale_factor=pixel_ratio)
        context.add_init_script(NO_ANIMATIONS)
        context.set_default_timeout(PATIENCE_MS)
        return context

    return make


@pytest.fixture(scope="session")
def context(new_context):
    return new_context(0.5)


@pytest.fixture
def page(context, request):
    """A blank tab with nothing stored. The test fails on a script error, a crash or a request off loopback.

    Tests take turns in one tab, which loads the page twice as fast as a new one. What cannot be undone there, such as
    an init script, needs the mark `own_tab`.
    """
    page, addresses, errors = context.pages[0] if context.pages else context.new_page(), [], []
    listeners = [
        (context, "request", lambda request: addresses.append(request.url)),
        (page, "websocket", lambda socket: addresses.append(socket.url)),
        (page, "pageerror", lambda error: errors.append(error)),
    ]
    for source, event, listener in listeners:
        source.on(event, listener)
    yield page
    for source, event, listener in listeners:
        source.remove_listener(event, listener)
    try:
        crashes = page.get_by_text("graphtools failed here").all_text_contents()
        crashes += page.get_by_test_id("stException").all_text_contents()
    finally:
        clear(page, is_kept=not request.node.get_closest_marker("own_tab"))
    assert not errors
    assert not crashes
    assert {urlsplit(url.removeprefix("blob:")).hostname for url in addresses} <= {"127.0.0.1", None}


def clear(page, is_kept):
    page.evaluate("location.protocol === 'http:' && [localStorage.clear(), sessionStorage.clear()]")
    page.goto("about:blank")
    page.emulate_media(color_scheme="light")
    page.context.clear_cookies()
    for tab in page.context.pages[int(is_kept) :]:
        tab.close()
