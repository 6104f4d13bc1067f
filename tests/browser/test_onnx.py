import zipfile

import numpy
from playwright.sync_api import expect

from tests.browser.driver import download, open_tab, opened, settle, table_rows, upload
from tests.onnx_models import assert_same_outputs, assert_valid, floats, saved, two_layers


def open_sample(page, server, view):
    opened(page, f"{server}/?sample=text_classifier&view={view}").wait("activate", "it.isCut")


def verify(page):
    page.get_by_role("button", name="Verify").click()
    settle(page)


def set_dimension(page, button, name, size):
    page.get_by_role("button", name=button).click()
    page.get_by_label(name, exact=True).fill(str(size))
    page.keyboard.press("Enter")
    settle(page)
    page.keyboard.press("Escape")


def test_one_setting_of_the_dimensions_serves_every_tab(page, server):
    open_sample(page, server, "IO+mapping")
    expect(page.get_by_text("cross the cut")).to_contain_text("× batch × tokens")
    expect(page.get_by_role("button", name="Recover shapes")).to_have_count(0)
    set_dimension(page, "Set dimensions", "tokens", 5)
    open_tab(page, "Find cut")
    set_dimension(page, "Estimated at batch = 1, tokens = 5", "batch", 3)
    for tab in ("Chain", "Verify", "IO mapping"):
        open_tab(page, tab)
        expect(page.get_by_role("button", name="batch = 3")).to_contain_text("tokens = 5")
    assert "480" in table_rows(page.get_by_test_id("stDataFrame").first)[0]  # float32[3, 5, 8]
    own = download(page, "CSV").read_text()
    page.get_by_role("button", name="More downloads").click()
    page.wait_for_timeout(700)  # or it is the same double click
    assert download(page, "io_mapping.csv").read_text() == own


def test_recovering_shapes_says_what_it_did(page, server, tmp_path):
    model = saved("g (float[n, n] x) => (float[n, n] y) { a = com.microsoft.Inverse(x)  y = Neg(a) }", tmp_path)
    opened(page, f"{server}/?path={model}&cut=a&view=IO+mapping")
    page.get_by_role("button", name="Recover shapes").click()
    expect(page.get_by_text("Recovered: a is float32[n, n]")).to_be_visible()


def test_the_sample_verifies_at_the_size_asked_for(page, server):
    open_sample(page, server, "Verify")
    expect(page.get_by_text("Structure holds.")).to_be_visible()
    set_dimension(page, "Inputs: made up", "tokens", 5)
    verify(page)
    expect(page.get_by_text("Outputs are equal")).to_be_visible()
    assert table_rows(page.get_by_test_id("stDataFrame").last)[0][-5:-3] == ["hidden", "float32[2, 5, 8]"]
    assert numpy.load(download(page, "Boundary tensors"))["hidden"].shape == (2, 5, 8)


def test_an_upload_with_external_weights_verifies_on_uploaded_inputs_and_downloads(page, server, tmp_path):
    model = saved(two_layers(), tmp_path, save_as_external_data=True, location="weights.bin")
    feeds = {"x": floats(3, 64)}
    numpy.savez(tmp_path / "inputs.npz", **feeds)
    canvas = opened(page, server)
    upload(page, model, tmp_path / "weights.bin")
    canvas.toggle("first")
    open_tab(page, "Verify")
    page.get_by_role("button", name="Inputs: made up").click()
    page.locator(".st-key-run_inputs input[type=file]").set_input_files(tmp_path / "inputs.npz")
    expect(page.get_by_text("on inputs.npz")).to_be_visible()
    page.keyboard.press("Escape")
    verify(page)
    expect(page.get_by_text("bit for bit, in 1 run.")).to_be_visible()
    zipfile.ZipFile(download(page, "Download both halves")).extractall(tmp_path)
    halves = [tmp_path / "sliced.onnx", tmp_path / "remaining.onnx"]
    assert_valid(*halves)
    assert_same_outputs(model, halves, feeds)


def test_an_unknown_operator_is_not_a_pass(page, server, tmp_path):
    model = saved("g (float[2] x) => (float[2] y) { a = Neg(x)  y = local.Missing(a) }", tmp_path)
    opened(page, f"{server}/?path={model}&cut=a&view=Verify")
    verify(page)
    expect(page.get_by_text("Cannot run")).to_be_visible()
    expect(page.get_by_text("Outputs are equal")).to_have_count(0)
