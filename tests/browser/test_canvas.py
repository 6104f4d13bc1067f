"""The canvas by itself, on the page in canvas_page.py. Colours are read from its pixels."""

import math
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from graphtools.drawing import PALETTES, palette
from tests.browser.driver import Canvas, serving, settle

COMMAND = (
    *(sys.executable, "-m", "streamlit", "run", Path(__file__).with_name("canvas_page.py")),
    *("--server.address=127.0.0.1", "--browser.gatherUsageStats=false", "--server.headless=true", "--server.port"),
)
_COLOURS = """(canvas, area) => {
    const corner = canvas.getBoundingClientRect();
    const [x, y, width, height] = area ?? [corner.left, corner.top, canvas.width, canvas.height];
    const { data } = canvas.getContext("2d").getImageData(x - corner.left, y - corner.top, width, height);
    const counts = {};
    for (let i = 0; i < data.length; i += 4) {
        const colour = "#" + [...data.slice(i, i + 3)].map((n) => n.toString(16).padStart(2, "0")).join("");
        if (data[i + 3]) counts[colour] = (counts[colour] ?? 0) + 1;
    }
    return Object.keys(counts).sort((a, b) => counts[b] - counts[a]);
}"""


@pytest.fixture(scope="module")
def url(launch):
    with serving(COMMAND) as (url, _):
        yield url


@pytest.fixture(scope="module")
def shared_context(new_context):
    """These tests read pixels, so they need them all."""
    with new_context(1) as context:
        yield context


def opened(page, url, theme="light"):
    page.emulate_media(color_scheme=theme)
    page.goto(url)
    canvases = Canvas(page, "left"), Canvas(page, "right")
    for canvas in canvases:
        canvas.wait()
    return canvases


def press(page, label):
    page.get_by_test_id("stMain").locator("label").get_by_text(label, exact=True).click()
    settle(page)


def colours(canvas, name=None, part=".picture"):
    """The colours on a node, or on the whole of a part, commonest first."""
    area = None
    if name:
        node = canvas.wait(name, "it.isOnScreen")
        width, height = node["size"]
        area = [node["x"] - width / 2 - 2, node["y"] - height / 2 - 2, width + 4, height + 4]
    return canvas.element.locator(part).evaluate(_COLOURS, area)


def shows(painted, *wanted):
    """Whether each wanted colour is there, give or take the blending of edges."""
    channels = [bytes.fromhex(colour[1:]) for colour in painted]
    return all(any(math.dist(each, bytes.fromhex(colour[1:])) < 12 for each in channels) for colour in wanted)


@pytest.mark.parametrize(("theme", "strongest"), [("light", palette.RAMP[-1]), ("dark", palette.RAMP[0])])
def test_numbers_colour_the_nodes_and_leave_the_cut_visible(page, url, theme, strongest):
    left, right = opened(page, url, theme)
    own, legend = PALETTES[theme], left.element.get_by_label("Legend")
    assert colours(left, "block1/conv1")[0] == own["sliced"]
    expect(legend).to_be_hidden()
    press(page, "time")
    left.wait("block1/conv1", "it.value === '2,500,000 µs'")
    expect(legend).to_contain_text("Time (µs)")
    expect(legend).to_contain_text("∞NaNno value")
    painted = colours(left, "block1/conv1")
    assert painted[0] == strongest
    assert shows(painted, own["sliced"])
    # One node in 5,000 has the strongest colour.
    right.wait("n2", "it.value === 'NaN'")
    assert shows(colours(right, part=".minimap"), strongest, own["sliced"], own["crossing"])
    right.element.get_by_role("button", name="Fit").click()
    right.wait(None, "it.scale < 0.01")
    assert shows(colours(right), strongest, own["sliced"], own["crossing"])
    press(page, "cut")
    expect(legend).to_be_hidden()
    assert colours(left, "block1/conv1")[0] == own["sliced"]


def test_categories_on_nodes_and_on_collapsed_scopes(page, url):
    left, right = opened(page, url)
    press(page, "change")
    left.wait("block1/conv1", "it.value === 'changed'")
    assert colours(left, "block1/conv1")[0] == palette.CATEGORIES[2].fills["light"]
    for canvas in (left, right):
        expect(canvas.element.get_by_label("Legend")).to_have_text("Changeaddedremovedchangedfusedsame")
    assert right.peek("n999")["value"] is None
    assert colours(right, "n999")[0] == PALETTES["light"]["node"]
    press(page, "Collapsed")
    assert "changed" in left.wait("block1")["value"]
    press(page, "time")
    left.wait("block1", "it.value.startsWith('total 2,5')")


@pytest.mark.own_tab
def test_a_click_brings_partners_into_view_in_the_other_canvas_and_sends_no_values(page, url):
    received = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: received.append(frame)))
    left, right = opened(page, url)
    press(page, "time")
    right.wait("n1", "it.value")
    assert sum(frame.count(b"readingOf") for frame in received) == 2
    received.clear()
    left.click("block1/conv1")
    for partner in ("n3000", "n3020"):
        assert right.wait(partner, "it.isOnScreen && it.isLit")["value"]
    assert received
    assert not any(b"readingOf" in frame for frame in received)


def test_the_canvas_says_when_graphviz_failed(page, url):
    left, _ = opened(page, url)
    press(page, "No Graphviz")
    rows = Canvas(page, "rows")
    rows.wait("row2")
    expect(rows.element.get_by_role("status")).to_contain_text("Graphviz failed (<b>no dot</b>)")
    expect(left.element.get_by_role("status")).to_be_hidden()
