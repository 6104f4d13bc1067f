import os
import shutil
import socket
from functools import cache

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser import thrift
from tests.browser.driver import CHROMIUM_FLAGS, PATIENCE_MS, serving
from tests.browser.outside import Outside

expect.set_options(timeout=PATIENCE_MS)

BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser")


@pytest.fixture(scope="session")
def launch():
    """Gives a browser that tells Playwright of the page's requests, or a quicker one that does not."""
    chromium = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not chromium:
        (pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip)("there is no chromium on PATH")

    @cache
    def launched(watches_network):
        env = {**os.environ, "CHROMIUM": chromium, "WATCH_NETWORK": "yes" if watches_network else ""}
        return playwright.chromium.launch(
            executable_path=thrift.LAUNCHER or chromium, args=[*CHROMIUM_FLAGS, *thrift.FLAGS], env=env
        )

    with sync_playwright() as playwright:
        yield launched


@pytest.fixture(scope="session")
def desks(tmp_path_factory):
    """Where the shared server keeps the tabs' work."""
    return tmp_path_factory.mktemp("kept")


@pytest.fixture(scope="session")
def served(launch, desks):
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
def new_context(launch, outside):
    def make(pixel_ratio=0.5, watches_network=False):
        context = launch(watches_network).new_context(
            viewport={"width": 1280, "height": 800}, device_scale_factor=pixel_ratio, proxy=outside.proxy
        )
        context.add_init_script(thrift.INIT_SCRIPT)
        context.set_default_timeout(PATIENCE_MS)
        return context

    return make


@pytest.fixture(scope="session")
def shared_context(new_context):
    return new_context()


@pytest.fixture
def nothing_sent_outside(outside):
    yield
    assert not outside.requests()


@pytest.fixture
def tab(request, new_context):
    """Tests take turns in one tab, which loads the page twice as fast as a new one.

    To watch or route requests, or do what cannot be undone, such as add an init script, a test is marked `own_tab`.
    """
    if request.node.get_closest_marker("own_tab"):
        with new_context(watches_network=True) as context:
            yield context.new_page()
        return
    context = request.getfixturevalue("shared_context")
    yield (page := context.pages[0] if context.pages else context.new_page())
    page.evaluate("location.protocol === 'http:' && [localStorage.clear(), sessionStorage.clear()]")
    page.goto("about:blank")
    page.emulate_media(color_scheme="light")
    context.clear_cookies()
    for other in context.pages[1:]:
        other.close()


@pytest.fixture
def page(nothing_sent_outside, tab):
    """A blank tab with nothing stored. The test fails on a script error, a crash or a request off loopback."""
    errors = []

    def note(error):
        errors.append(error)

    tab.on("pageerror", note)
    yield tab
    tab.remove_listener("pageerror", note)
    crashes = tab.get_by_text("graphtools failed here").or_(tab.get_by_test_id("stException")).all_text_contents()
    assert not errors
    assert not crashes
