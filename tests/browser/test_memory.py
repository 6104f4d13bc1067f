from urllib.parse import quote

from playwright.sync_api import expect

from graphtools import save
from tests.browser.driver import Canvas, open_tab, settle
from tests.memory.test_plan import planned


def test_a_block_of_the_map_selects_its_tensor_and_its_symbol(page, server, tmp_path):
    rows = ("x", "Data", [], 0, 0, {}), ("a", "Relu", "x", 512, 0, {}), ("b", "Relu", "a", 1024, 0, {})
    save(planned(*rows, ("c", "Relu", "b", 0, 0, {})), path := tmp_path / "plan.txt")
    page.goto(f"{server}/?path={quote(str(path))}&view=Memory")
    Canvas(page).wait()
    expect(page.get_by_text("'x:0' and 'c:0' share the addresses 0 to 512")).to_be_visible()
    picture = page.locator(".st-key-memory_address").locator("canvas, svg.marks")
    box = picture.bounding_box()
    picture.click(position={"x": box["width"] * 0.55, "y": box["height"] * 0.45})
    told = "512 bytes at offset 512, live from a (place 1) to b (place 2)"
    expect(page.get_by_text(told)).to_be_visible()
    settle(page)
    open_tab(page, "Symbols")
    expect(page.get_by_text(f"{told}.")).to_be_visible()
