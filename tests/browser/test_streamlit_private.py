"""These fail when Streamlit's DOM or server no longer has what `streamlit_private` rests on."""

import re
from pathlib import Path

import pytest
import streamlit
from playwright.sync_api import expect

from graphtools.ui.streamlit_private import STYLESHEET
from tests.browser.driver import Canvas, open_tab, settle
from tests.browser.test_slicer import select_row, write_chain

FRONT_END = Path(streamlit.__file__).with_name("static")


@pytest.mark.own_tab
def test_every_rule_of_the_stylesheet_finds_its_element(page, server, tmp_path):
    rules = re.sub(r"(?s)/\*.*?\*/|@media[^{]*\{", "", STYLESHEET.read_text())
    selectors = {selector.strip() for selector in re.findall(r"([^{}]+)\{", rules)}
    # Some elements are there for a moment only, so every change of the page is looked at.
    page.add_init_script(f"""new MutationObserver(() => {{
        const found = {sorted(selectors)}.filter((selector) => document.querySelector(selector));
        found.forEach((selector) => (sessionStorage[selector] = "found"));
    }}).observe(document, {{ childList: true, subtree: true, attributes: true }})""")
    page.goto(f"{server}/?view=Verify")
    Canvas(page).wait()
    settle(page)
    open_tab(page, "Halves")
    open_tab(page, "Symbols")
    select_row(page, 0)
    open_tab(page, "IO mapping")
    page.locator(".st-key-cut_names input").click()
    expect(page.get_by_role("option").first).to_be_visible()
    page.keyboard.press("Escape")
    with page.expect_download():
        page.get_by_role("button", name="Download both halves").click()
    page.goto(f"{server}/?sample=residual_network&exact=1&layout=below")
    expect(page.locator(".st-key-notice")).to_be_visible()
    settle(page)
    page.get_by_role("link", name="Dataflow").click()
    expect(page.get_by_text("Mean wait")).to_be_visible()
    settle(page)
    page.get_by_role("link", name="Compare").click()
    expect(page.locator(".facts")).to_be_visible()
    large = write_chain(tmp_path / "large.json", *(f"encoder/layer.{n}/attention/output/dense" for n in range(1001)))
    page.goto(f"{server}/?path={large}")
    page.get_by_label("Find a node to cut after").fill("layer.99")
    expect(page.locator(".st-key-node_matches button p").first).to_be_visible()
    missing = selectors - set(page.evaluate("Object.keys(sessionStorage)"))
    # Only a slow download shows its spinner, so that is looked for in Streamlit's code instead.
    # A long run's progress is looked at in test_measure.py, and Stop in test_running.py.
    assert not [each for each in missing if not re.search("stSpinner|st-key-(jobs|waiting|stop_making)", each)]
    assert any("stSpinner" in path.read_text("utf-8") for path in FRONT_END.rglob("*.js"))


def test_a_download_is_not_compressed_and_leaves_its_popover_open(page, server):
    page.goto(server)
    Canvas(page).wait()
    page.evaluate("""() => {
        const click = HTMLAnchorElement.prototype.click;
        HTMLAnchorElement.prototype.click = function () {
            const request = new XMLHttpRequest();
            request.open("GET", this.href, false);
            request.send();
            window.served = [request.status, request.getResponseHeader("content-encoding")];
            click.call(this);
        };
    }""")
    page.get_by_role("button", name="More downloads").click()
    with page.expect_download():
        page.get_by_role("button", name="graph.svg").click()
    assert page.evaluate("window.served") == [200, None]
    settle(page)
    expect(page.get_by_role("button", name="graph.svg")).to_be_visible()


def test_a_key_pressed_in_a_table_does_not_reach_the_canvas(page, server):
    page.goto(f"{server}/?view=IO+mapping")
    canvas = Canvas(page)
    canvas.find("head/pool")
    select_row(page, 0)
    settle(page)
    page.keyboard.press("x")
    settle(page)
    assert not canvas.peek("head/pool")["isCut"]
    page.evaluate("document.activeElement.blur()")
    page.keyboard.press("x")
    canvas.wait("head/pool", "it.isCut")
