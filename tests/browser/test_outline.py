"""A model of more than a screenful opens on its outline, and is read and cut there."""

from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from playwright.sync_api import expect

from graphtools import load, save, slice_graph
from tests.browser.driver import Canvas, click_row, open_tab, settle, table_rows
from tests.onnx_models import saved
from tests.outline.models import transformer
from tests.outline.test_functions import MODEL
from tests.sketch import graph_of, op


def opened(page, server, path):
    page.goto(f"{server}/?{urlencode({'path': path})}")
    canvas = Canvas(page)
    canvas.wait(None, "it.isWhole")
    settle(page)
    return canvas


def press(canvas, block, part):
    canvas.page.mouse.click(**canvas.wait(block)[part])


@pytest.fixture
def model(tmp_path):
    return saved(transformer(layers=6, naming="metadata", odd=4), tmp_path)


def test_one_press_cuts_after_a_layer_and_the_picture_agrees_with_the_mapping(page, server, model):
    canvas = opened(page, server, model)
    assert canvas.wait(None, "it.showsAll")["scale"] > 0.7
    assert ["\N{EM SPACE}layer\xa0×\xa05", "320"] in [row[:2] for row in table_rows(page.get_by_test_id("stDataFrame"))]
    press(canvas, "encoder.layer.3", "scissors")
    canvas.wait("encoder.layer.3", "it.isCut && it.side === 'sliced'")
    links = slice_graph(load(model), "encoder.layer.3").links
    assert sorted(canvas.wait()["crossing"]) == sorted(str(link.source) for link in links)
    assert Canvas(page, "remaining").wait()["scale"] >= 0.75

    above, below = (canvas.wait(f"encoder.layer.{number}") for number in (3, 4))
    page.mouse.click(below["x"], (above["y"] + below["y"]) / 2)
    canvas.wait("encoder.layer.4", "it.isLit")
    Canvas(page, "sliced").wait("encoder.layer.3", "it.isLit")
    open_tab(page, "IO mapping")
    symbol = page.locator("tbody.selected").get_by_text("0x").inner_text()
    open_tab(page, "Symbols")
    expect(page.locator("tbody.selected")).to_contain_text(symbol)
    expect(page.locator(".st-key-views_beside ol")).to_be_in_viewport()


def test_a_copied_constant_is_not_painted_as_crossing(page, server, tmp_path):
    nodes = op("x", "Data"), op("w", "Const"), op("a", "Mul", "x", "w"), op("b", "Add", "a", "w")
    save(graph := graph_of(*nodes, op("out", "NetOutput", "b")), path := tmp_path / "shared.json")
    for stage, count in (("describe", 1), ("map", 2)):
        page.goto(f"{server}/?{urlencode({'path': path, 'cut': 'a', 'stage': stage})}")
        Canvas(page).wait("a", "it.isCut")
        assert len(Canvas(page).wait()["crossing"]) == count
    assert [str(link.source) for link in slice_graph(graph, "a").links] == ["a:0"]


def test_a_block_opens_and_shuts_where_it_stands(page, server, model):
    canvas = opened(page, server, model)
    top = canvas.wait("encoder.layer.2")["top"]
    canvas.click("encoder.layer.2", 2)
    assert canvas.wait("encoder.layer.2", "it.isOpen")["top"] == pytest.approx(top, abs=1)
    press(canvas, "encoder.layer.2", "handle")
    assert canvas.wait("encoder.layer.2", "it.block")["top"] == pytest.approx(top, abs=1)
    assert "cut=&" in page.url


def test_a_search_opens_the_way_to_folded_plumbing_which_can_be_cut_at(page, server, model):
    canvas, name = opened(page, server, model), "node_Shape_13"
    canvas.find(name)
    assert canvas.wait(name)["row"] == "shape [tokens, 8]"
    expect(canvas.inspector).to_contain_text("in encoder.layer.0.attention from src/net.py:14")
    page.keyboard.press("x")
    canvas.wait(name, "it.isCut")
    page.get_by_role("button", name="Plumbing", exact=True).click()
    canvas.wait(name, "!it.row && it.side === 'sliced'")
    assert f"{name}:0" in canvas.wait()["crossing"]


def test_escape_right_after_x_keeps_the_cut(page, server, model):
    canvas = opened(page, server, model)
    names = [node.name for node in load(model).nodes if node.type == "Softmax"]
    # Each pause lets Escape meet the run that X started at another point.
    for name, pause in zip(names, (0, 30, 60, 100, 200, 400), strict=True):
        canvas.find(name)
        page.keyboard.press("x")
        page.wait_for_timeout(pause)
        page.keyboard.press("Escape")
        canvas.wait(None, "!it.isBusy")
        settle(page)
        assert canvas.peek(name)["isCut"], pause
    assert parse_qs(urlsplit(page.url).query)["cut"] == names


def test_the_flat_view_is_remembered(page, server, model):
    canvas = opened(page, server, model)
    page.get_by_role("button", name="Flat", exact=True).click()
    canvas.wait("node_Softmax_11", "!it.block")
    settle(page)
    page.reload()
    canvas.wait("node_Softmax_11", "!it.block")


def test_a_row_lights_its_blocks_and_a_selected_block_is_extracted(page, server, model):
    canvas = opened(page, server, model)
    table = page.get_by_test_id("stDataFrame")
    click_row(table, [row[0].strip() for row in table_rows(table)].index("layer.4"))
    canvas.wait("encoder.layer.4", "it.isLit")
    canvas.click("encoder.layer.4")
    expect(canvas.inspector).to_contain_text("1 more Sigmoid, 1 fewer Relu than layer.0")
    page.get_by_role("button", name="Extract a region").click()
    expect(page.get_by_role("button", name="Download region")).to_be_visible()
    expect(page.get_by_test_id("stDataFrame")).to_contain_text("t89")


def test_a_call_opens_as_a_block_and_is_cut_inside(page, server, tmp_path):
    canvas = opened(page, server, saved(MODEL, tmp_path))
    canvas.click("second")
    page.get_by_role("button", name="Open the function").click()
    canvas.wait("second", "it.isOpen")
    canvas.toggle("second/leak")
    settle(page)
    page.reload()
    canvas.wait("second/leak", "it.isCut")
