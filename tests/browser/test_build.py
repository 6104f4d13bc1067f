import re

import pytest
from playwright.sync_api import expect

from graphtools import Port, load
from tests.browser.driver import Canvas, download, settle, table_rows

HEADER_HEIGHT, ROW_HEIGHT, MARKER_WIDTH = 31, 28, 32 + 36
EDITOR = "#portal textarea"


@pytest.fixture
def build_page(page, server):
    page.goto(f"{server}/build")
    Canvas(page, "build").wait("x")
    settle(page)
    return page


def click_row(page, table, row):
    grid = page.locator(f".st-key-table_{table} canvas").first
    grid.scroll_into_view_if_needed()
    box = grid.bounding_box()
    page.mouse.click(box["x"] + MARKER_WIDTH + 20, box["y"] + HEADER_HEIGHT + ROW_HEIGHT * (row + 0.5), delay=100)
    settle(page)


def type_cell(page, table, row, column, text):
    def cell(number):  # the grid's first columns hold the row markers and numbers
        return page.locator(f".st-key-table_{table}").get_by_test_id(f"glide-cell-{number + 2}-{row}")

    # On a busy machine the grid can miss the click that gives it the focus.
    for _ in range(4):
        if cell(0).get_attribute("aria-selected") != "true":
            click_row(page, table, row)
    for reached in range(1, column + 1):
        page.keyboard.press("ArrowRight")
        expect(cell(reached)).to_have_attribute("aria-selected", "true")
    if not page.locator(EDITOR).count():
        page.keyboard.press("Enter")
    enter(page, text)


def add_row(page, table, row, text):
    click_row(page, table, row)
    enter(page, text)


def enter(page, text):
    page.locator(EDITOR).fill(text)
    page.locator(EDITOR).press("Enter")
    page.locator(EDITOR).wait_for(state="detached")
    settle(page)


def findings(page):
    return page.locator(".st-key-build_findings")


def id_rows(page):
    return table_rows(page.locator(".st-key-table_ids"))


def test_the_page_starts_on_an_example_and_follows_edits(build_page):
    page = build_page
    assert id_rows(page)[3] == ["2", "cache", "input", "float16[2, 32, 64]", "store", "old_peak, store, attend"]
    assert id_rows(page)[1][:4] == ["0", "rows", "view", "float16[16, 64]"]
    expect(findings(page)).to_contain_text("'store' writes 'cache' in place")

    type_cell(page, "operations", 3, 2, "haeds, cache")
    expect(findings(page)).to_contain_text("Did you mean 'heads'?")
    Canvas(page, "build").wait("attend", "it.badge === 'error'")

    type_cell(page, "reshapes", 0, 2, "**__import__('os')**")
    expect(findings(page)).to_contain_text("Reshapes, row 1: \"**__import__('os')**\" is not a dimension")
    expect(page.get_by_role("button", name="Send to slicer")).to_be_disabled()

    page.get_by_role("combobox", name="Start from").click()
    page.get_by_role("option", name="Two operations").click()
    Canvas(page, "build").wait("Softmax_1")
    expect(findings(page)).to_contain_text("No findings")

    page.get_by_role("combobox", name="Start from").click()
    page.get_by_role("option", name="Empty tables").click()
    Canvas(page, "build").wait(condition="it.nodes === 1")
    settle(page)
    add_row(page, "outputs", 0, "y")
    expect(findings(page)).to_contain_text("Output 'y' is never written")


def test_an_edited_graph_is_downloaded_sent_and_still_there_afterwards(build_page):
    page = build_page
    type_cell(page, "reshapes", 1, 2, "0, 8, -1")
    add_row(page, "inputs", 3, "extra")
    expect(findings(page)).to_contain_text("never read: 'extra'")
    attend = load(download(page, "Download graph")).node("attend")
    assert (attend.inputs, attend.input_desc(0).shape) == ((Port("project"), Port("store")), (16, 8, 8))

    page.get_by_role("button", name="Send to slicer").click()
    slicer = Canvas(page)
    slicer.toggle("store")
    slicer.wait("old_peak", "it.side === 'sliced'")

    page.get_by_role("link", name=re.compile("Build$")).click()
    Canvas(page, "build").wait("x")
    settle(page)
    assert [row[1] for row in table_rows(page.locator(".st-key-table_inputs"))][:4] == ["x", "w", "cache", "extra"]
    expect(findings(page)).to_contain_text("never read: 'extra'")


def test_rows_are_numbered_anew_after_a_deletion_and_a_long_name_loses_no_edit(build_page):
    page, inputs = build_page, build_page.locator(".st-key-table_inputs")
    box = inputs.locator("canvas").first.bounding_box()
    page.mouse.click(box["x"] + 16, box["y"] + HEADER_HEIGHT + ROW_HEIGHT / 2, delay=100)
    inputs.get_by_role("button", name="Delete row").click()
    expect(findings(page)).to_contain_text("'x'")
    settle(page)
    assert [row[:2] for row in table_rows(inputs)[:2]] == [["1", "w"], ["2", "cache"]]
    type_cell(page, "operations", 0, 2, "rows, a_name_as_long_as_a_real_one")
    expect(findings(page)).to_contain_text("a_name_as_long_as_a_real_one")
    operations = page.locator(".st-key-table_operations")
    assert operations.bounding_box()["width"] > 1000
    assert table_rows(operations)[0][3] == "rows, a_name_as_long_as_a_real_one"
