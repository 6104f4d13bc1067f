"""What lies between a gesture and the page's state: text not yet sent, double clicks, keys, and the history."""

import json
import re

import pytest
from playwright.sync_api import expect

from graphtools import Port, list_samples, load, load_sample, save
from graphtools.dataflow import batched_inputs
from tests.browser import thrift
from tests.browser.driver import Canvas, download, holding_messages, open_tab, opened, settle
from tests.browser.test_build import EDITOR, build_page, click_row  # noqa: F401
from tests.browser.test_dataflow import enter
from tests.browser.test_kept import press, type_in
from tests.browser.test_slicer import write_chain


def test_undo_reaches_a_field_in_a_closed_popover(page, server):
    opened(page, f"{server}/?sample=text_classifier&view=Time")
    press(page, "Inputs: made up")
    field = page.get_by_role("spinbutton", name="Samples to compare on")
    usual = field.input_value()
    enter(page, "Samples to compare on", 7)
    page.keyboard.press("Escape")
    for button, samples in (("Undo", usual), ("Redo", "7")):
        press(page, button)
        press(page, "Below", "radio"), press(page, "Beside", "radio")
        press(page, "Inputs: made up")
        expect(field).to_have_value(samples)
        page.keyboard.press("Escape")


def test_builds_download_has_what_was_just_typed(build_page):  # noqa: F811
    page = build_page
    page.get_by_role("textbox", name="Graph name").fill("just_typed")
    assert json.loads(download(page, "Download graph").read_text())["name"] == "just_typed"
    settle(page)
    page.wait_for_timeout(700)  # or it is the same double click
    while not page.locator(EDITOR).count():
        click_row(page, "outputs", 1)
    page.locator(EDITOR).fill("also_typed")
    assert "also_typed" in download(page, "Download graph").read_text()


@pytest.mark.own_tab
def test_a_change_of_page_waits_for_typed_text_however_slow_the_server_is(page, server):
    held = holding_messages(page)
    page.goto(f"{server}/build")
    name = page.get_by_role("textbox", name="Graph name")
    name.wait_for()
    settle(page)
    held.append(None)
    name.fill("typed_last")
    page.get_by_role("link", name="Operator mapping").click()
    page.wait_for_timeout(2500)
    [(server_end, edit)], held[:] = held[1:], []  # the click has sent nothing yet
    server_end.send(edit)
    page.wait_for_url("**/op_mapping*")
    press(page, "Build", "link")
    expect(name).to_have_value("typed_last")


def test_dataflow_downloads_what_was_just_typed_and_keeps_its_baseline(page, server, tmp_path):
    save(load_sample("dataflow_pipeline"), file := tmp_path / "own.json")
    opened(page, f"{server}/?path={file}")
    press(page, "Dataflow", "link")
    size = page.get_by_role("spinbutton", name="Batch size")
    before = size.input_value()
    size.fill("7")
    download(page, "Download this graph").rename(tuned := tmp_path / "tuned.json")
    assert batched_inputs(load(tuned))[Port("detect", 0)].batch_size == 7
    press(page, "Send to slicer")
    Canvas(page).wait()
    press(page, "Dataflow", "link")
    press(page, "Reset settings")
    expect(size).to_have_value(before)


def test_cut_in_slicer_leaves_the_comparison(page, server, tmp_path):
    opened(page, f"{server}/?path={write_chain(tmp_path / 'a.json', *'xyz')}")
    press(page, "Compare", "link")
    press(page, "Two files", "radio")
    page.locator(".st-key-compare_a_source").get_by_text("Slicer").click()
    page.locator(".st-key-compare_b_source").get_by_text("Path").click()
    type_in(page.get_by_role("textbox", name="After: path"), str(write_chain(tmp_path / "b.json", *"xyzw")))
    Canvas(page, "after").click("w")
    settle(page)
    press(page, "Cut in Slicer")
    Canvas(page).wait("w", "it.isCut")
    settle(page)
    page.go_back()
    expect(page.get_by_text("From the Slicer: a.json")).to_be_visible()
    Canvas(page, "before").wait(None, "it.nodes === 3")


def test_a_double_click_answers_one_probe(page, server):
    opened(page, f"{server}/?view=Bisect")
    box = page.get_by_role("button", name="Bad").bounding_box()
    page.mouse.click(box["x"] + 20, box["y"] + 20)
    expect(page.get_by_text("Download probe 2")).to_be_visible()
    settle(page)
    page.get_by_role("button", name="Bad").hover()
    page.mouse.down(click_count=2), page.mouse.up(click_count=2)
    settle(page)
    expect(page.get_by_text("Download probe 2")).to_be_visible()
    press(page, "Bad")
    expect(page.get_by_text("Download probe 3")).to_be_visible()


def test_the_keys_undo_and_redo(page, server):
    canvas = opened(page, server)
    canvas.toggle("stem/relu")
    for keys, condition in (("Control+z", "!it.isCut"), ("Control+Shift+Z", "it.isCut")):
        settle(page)
        page.keyboard.press(keys)
        canvas.wait("stem/relu", condition)


def test_back_and_forward_take_one_gesture_each(page, server):
    canvas = opened(page, server)
    canvas.toggle("stem/relu")
    settle(page)
    open_tab(page, "Symbols")
    press(page, "Build", "link")
    press(page, "Slicer", "link")
    page.get_by_role("combobox", name="Sample").click()
    press(page, list_samples()["control_flow"].title, "option")
    canvas.wait("choose")

    def move(way, tab):
        way()
        settle(page)
        if tab:
            expect(page.get_by_role("tab", name=tab)).to_have_attribute("aria-selected", "true")

    move(page.go_back, "Symbols")
    canvas.wait("stem/relu", "it.isCut")
    move(page.go_back, None)
    expect(page).to_have_url(re.compile("/build"))
    move(page.go_back, "Symbols")
    move(page.go_back, "Halves")
    canvas.wait("stem/relu", "it.isCut")
    move(page.go_back, "Halves")
    canvas.wait("stem/relu", "!it.isCut")
    move(page.go_forward, "Halves")
    canvas.wait("stem/relu", "it.isCut")


def test_the_sidebar_finds_any_node_of_a_large_graph(page, server, tmp_path):
    canvas = opened(page, f"{server}/?path={write_chain(tmp_path / 'long.json', *(f'n{n}' for n in range(1200)))}")
    page.get_by_label("Find a node to cut after").press_sequentially("n1187")
    press(page, "n1187")
    canvas.wait("n1187", "it.isCut")
    page.get_by_label("Find a node to cut after").fill("absent")
    expect(page.get_by_text("No node here has that")).to_be_visible()
    press(page, "Undo")
    canvas.wait("n1187", "!it.isCut")


@pytest.mark.own_tab
def test_a_change_of_page_follows_typed_text_whose_run_was_never_seen_running(page, server):
    page.add_init_script(thrift.in_bursts(ms=1000))
    opened(page, f"{server}/?view=Symbols")
    page.get_by_placeholder("Paste a symbol").fill("0x1")
    page.get_by_role("link", name="Build").click()
    page.wait_for_url("**/build*")
    Canvas(page, "build").wait()
    page.get_by_role("link", name="Slicer").click()
    expect(page.get_by_placeholder("Paste a symbol")).to_have_value("0x1")
