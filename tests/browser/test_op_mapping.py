import json

import pytest
from playwright.sync_api import expect

from graphtools import load
from tests.browser.driver import Canvas, download, open_tab, settle, table_rows


@pytest.fixture
def mapping_page(page, server):
    page.goto(f"{server}/op_mapping")
    page.get_by_text("Every node converts").wait_for()
    settle(page)
    return page


def choose_sample(page, title):
    page.get_by_test_id("stSidebar").get_by_role("combobox").click()
    page.get_by_role("option", name=title).click()
    settle(page)


def give(page, key, path, content):
    path.write_text(json.dumps(content))
    page.locator(f".st-key-{key} input[type=file]").set_input_files(path)
    settle(page)


def test_it_opens_on_a_sample_and_explains_each_attribute(mapping_page):
    page, detail = mapping_page, mapping_page.locator(".st-key-opmap_node")
    expect(detail.get_by_role("row").filter(has_text="groups")).to_contain_text("attrsBlacklist")
    expect(page.get_by_text("Click a row to see what that node becomes.")).to_be_visible()
    page.get_by_label("Filter nodes").fill("leaky")
    page.keyboard.press("Enter")
    row = detail.get_by_role("row").filter(has_text="negative_slope")
    expect(row.get_by_role("cell")).to_have_text(
        ["negative_slope 0.1", "renamed", "alpha 0.1", "attrsMapDesc[1]: copy"]
    )
    graph = load(download(page, "Download the GraphDef"))
    assert (graph.format, graph.node("softmax").type) == ("tf_graphdef", "Softmax")


def test_it_lists_what_the_library_lacks_and_takes_the_users_own(mapping_page, tmp_path):
    page = mapping_page
    library = {"IR2TF": [{"srcOpType": "Conv2D", "dstOpType": "Conv2D", "attrsBlackList": "groups"}]}
    give(page, "opmap_library", tmp_path / "mine.json", library)
    open_tab(page, "Not in the library (7)")
    assert table_rows(page.locator(".st-key-opmap_lacking"))[0] == ["Relu", "1", "relu1"]
    open_tab(page, "Library")
    expect(page.get_by_text("key 'attrsBlackList' is ignored")).to_be_visible()


def test_bad_input_gets_a_message_and_names_stay_text(mapping_page, tmp_path):
    page = mapping_page
    page.locator(".st-key-opmap_source").get_by_text("Upload").click()
    nodes = [{"name": "x", "type": "Data"}, {"name": "**<b>a</b>**", "type": "Muls", "inputs": ["x"]}]
    give(page, "opmap_graph", tmp_path / "g.json", {"nodes": nodes})
    expect(page.get_by_text("Muls '**<b>a</b>**': attribute 'value' is missing. To go on").first).to_be_visible()
    expect(page.get_by_role("button", name="Download the GraphDef").first).to_be_disabled()
    expect(page.get_by_role("button", name="Open this graph in the slicer")).to_be_visible()
    give(page, "opmap_library", tmp_path / "bad.json", {"IR2TF": [{"srcOpType": "A"}]})
    expect(page.get_by_test_id("stAlertContentError")).to_contain_text("bad.json: IR2TF[0] (A): dstOpType is empty")


def test_the_half_before_a_node_that_does_not_convert_is_mapped(mapping_page, tmp_path):
    page = mapping_page
    page.locator(".st-key-opmap_source").get_by_text("Upload").click()
    nodes = [{"name": "x", "type": "Data", "outputs": [{"dtype": "float32"}]}]
    steps = (("first", "Relu", "x"), ("fails", "Muls", "first"), ("after", "Relu", "fails"), ("aside", "Relu", "x"))
    nodes += [{"name": name, "type": kind, "inputs": [read]} for name, kind, read in steps]
    give(page, "opmap_graph", tmp_path / "g.json", {"nodes": nodes})
    page.get_by_role("button", name="Map the sliced half").click()
    expect(page.get_by_text("Only the sliced half")).to_be_visible()
    settle(page)
    names = load(download(page, "Download the GraphDef")).positions.keys()
    assert names & {"first", "fails", "after", "aside"} == {"first", "aside"}


def test_a_graphdef_goes_to_ge_and_on_to_the_slicer(mapping_page):
    page = mapping_page
    choose_sample(page, "TensorFlow 1 loop")
    assert load(download(page, "Download the GE graph")).node("loop/i/add").type == "Add"
    page.get_by_role("button", name="Send to slicer").click()
    assert Canvas(page).wait("loop/value/exit")
