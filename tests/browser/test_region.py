import zipfile

import numpy
from playwright.sync_api import expect

from graphtools import load
from tests.browser.driver import Canvas, download, settle, table_rows
from tests.onnx_models import assert_valid, run


def press(page, name):
    page.get_by_role("button", name=name).first.click()
    settle(page)


def unzipped(page, name, folder):
    return zipfile.ZipFile(download(page, "Download region")).extract(name, folder)


def test_picked_nodes_come_out_as_a_model_that_runs(page, server, tmp_path):
    page.goto(f"{server}/?sample=text_classifier")
    Canvas(page).find("widen")
    press(page, "Extract a region")
    Canvas(page).find("activate")
    press(page, "Add selected")
    page.reload()
    settle(page)
    assert [row[0] for row in table_rows(page.get_by_test_id("stDataFrame"))] == ["input", "output"]
    assert_valid(model := unzipped(page, "region.onnx", tmp_path))
    assert {"widen", "activate"} <= set(load(model).positions)
    ((_, value),) = run(model, numpy.load(download(page, "Its inputs")))
    assert value.shape == (2, 7, 8)
    press(page, "Back to the cut")
    expect(page.get_by_role("tab", name="Halves")).to_be_visible()


def test_a_name_scope_is_picked_and_an_empty_region_is_refused(page, server, tmp_path):
    page.goto(f"{server}/?sample=residual_network")
    Canvas(page).find("block1/add")
    press(page, "Extract a region")
    page.get_by_text("Name scope", exact=True).first.click()
    settle(page)
    page.get_by_role("combobox", name="Name scope").click()
    page.get_by_role("option", name="block1", exact=True).click()
    settle(page)
    assert load(unzipped(page, "region.json", tmp_path)).nodes[-1].inputs[0].node == "block1/add"
    page.get_by_text("Between", exact=True).click()
    settle(page)
    for side in ("starts", "ends"):
        page.locator(f".st-key-region_{side}_add button").click()
        settle(page)
    expect(page.get_by_text("both a start and an end")).to_be_visible()
