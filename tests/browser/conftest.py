import os
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.driver import CHROMIUM_FLAGS, PATIENCE_MS, serving

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip)("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*CHROMIUM_FLAGS, "--process-per-site"])


@pytest.fixture(scope="session")
def server(browser):
    """The app's URL. Pages other than the slicer are at /build, /op_mapping and /dataflow."""
    with serving() as (url, _):
        yield url


@pytest.fixture(scope="session")
def context(browser, server):
    """All tests share it, for its caches. Its idle first tab keeps the process that compiled the page."""
    context = browser.new_context(viewport={"width": 1280, "height": 800}, reduced_motion="reduce")
    context.set_default_timeout(PATIENCE_MS)
    context.new_page().goto(f"{server}/_stcore/health")
    return context


@pytest.fixture
def page(context):
    """A blank tab with nothing stored. The test fails on a script error, a crash or a request off loopback."""
    idle, page, addresses, errors = context.pages[0], context.new_page(), [], []

    def note(request):
        addresses.append(request.url)

    context.on("request", note)
    page.on("websocket", note)
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    crashes = page.get_by_text("graphtools failed here").all_text_contents()
    crashes += page.get_by_test_id("stException").all_text_contents()
    for tab in context.pages[1:]:
        tab.close()
    context.remove_listener("request", note)
    context.clear_cookies()
    idle.evaluate("localStorage.clear()")
    assert not errors
    assert not crashes
    assert {urlsplit(url.removeprefix("blob:")).hostname for url in addresses} <= {"127.0.0.1", None}
