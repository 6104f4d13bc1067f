import re

from playwright.sync_api import expect

from graphtools import save
from tests.browser.driver import Canvas, download, settle
from tests.changes.test_history import stage
from tests.onnx_models import saved
from tests.outline.models import transformer
from tests.sketch import op


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()
    settle(page)


def give_path(page, name, path):
    page.locator(f".st-key-compare_{name}_source").get_by_text("Path").click()
    box = page.locator(f".st-key-compare_{name}_path input")
    box.fill(str(path))
    box.press("Enter")
    settle(page)


def test_a_node_is_followed_through_the_sample_run_kept_and_cut(page, server):
    page.goto(f"{server}/compare")
    before, after, facts = Canvas(page, "before"), Canvas(page, "after"), page.locator(".st-key-compare_facts")
    expect(facts).to_contain_text("ConvBatchnormFusionPass")
    press(page, "Next")
    after.wait("dense", "it.isLit && it.isOnScreen")
    assert "MatMulBiasAddFusionPass" in download(page, re.compile("^CSV")).read_text()
    press(page, "Previous")
    before.click("bn1")
    after.wait("conv1", "it.isLit")
    settle(page)
    page.get_by_text("Bookkeeping too").click()
    press(page, "Undo")
    assert before.peek("bn1")["isSelected"]  # and not conv1, by which the list names that change
    before.click("relu1")
    after.wait("relu1", "it.isLit")

    sort = page.get_by_role("combobox", name="Sort of change")
    expect(sort).to_have_value("3 changes, 7 the same")
    strip = page.locator(".st-key-compare_strip").bounding_box()
    page.mouse.click(strip["x"] + strip["width"] * 4.5 / 6, strip["y"] + 25)
    after.wait("conv1relu1", "it.isLit && it.isOnScreen")
    expect(sort).to_have_value("1 change, 13 the same")

    settle(page)
    page.reload()
    before.wait("relu1", "it.isSelected")
    after.click("conv1relu1")
    after.wait("conv1relu1", "it.isSelected")
    settle(page)
    page.get_by_role("button", name="Cut in Slicer").click()
    Canvas(page).wait("conv1relu1", "it.isCut")
    page.get_by_role("link", name="Compare").click()
    expect(facts).to_contain_text("TbeConvReluFusionPass")
    after.wait("conv1relu1", "it.isSelected")

    press(page, "Earlier")
    sort.click()
    page.get_by_role("option", name="4 added", exact=True).click()
    after.wait("trans_Cast_0", "it.isSelected")


def test_two_files_and_the_optimiser(page, server, tmp_path):
    text = "g (float[2, 2] x) => (float[2, 2] y) <float[2, 2] w = {1, 2, 3, 4}> { [mm] h = Gemm(x, w) y = Relu(h) }"
    a, b = saved(text, tmp_path, "a.onnx"), saved(text.replace("4}", "5}"), tmp_path, "b.onnx")
    page.goto(f"{server}/compare")
    press(page, "Two files", "radio")
    give_path(page, "a", a)
    give_path(page, "b", tmp_path / "absent.onnx")
    expect(page.get_by_test_id("stMain")).to_contain_text("cannot be read")
    give_path(page, "b", a)
    expect(page.get_by_test_id("stMain")).to_contain_text("The graphs are the same")
    give_path(page, "b", b)
    page.reload()
    expect(page.locator(".facts .differs")).to_contain_text("[[1.0, 2.0], [3.0, 5.0]]")

    press(page, "Optimiser", "radio")
    give_path(page, "model", a)
    expect(page.locator(".st-key-compare_facts")).to_contain_text("Gemm + Relu → FusedGemm")


def test_a_run_names_a_damaged_dump_and_offers_the_ids_inside_its_files(page, server, tmp_path):
    for number, (graph_id, kind) in enumerate([(3, "Exp"), (4, "Sin"), (3, "Log"), (4, "Cos")]):
        save(stage(op("<b>n", kind, "x"), _session_graph_id=f"0_{graph_id}"), tmp_path / f"ge_proto_{number}_Build.txt")
    (tmp_path / "ge_proto_4_Broken.txt").write_text("graph { op {")
    page.goto(f"{server}/compare")
    give_path(page, "run", tmp_path)
    expect(page.get_by_test_id("stSidebar")).to_contain_text("ge_proto_4_Broken.txt")
    expect(page.locator(".facts")).to_contain_text("<b>n")
    expect(page.locator(".facts .differs")).to_contain_text("ExpLog")
    page.get_by_role("combobox", name="Graph id").click()
    page.get_by_role("option", name="4", exact=True).click()
    expect(page.locator(".facts .differs")).to_contain_text("SinCos")


def test_the_outline_marks_the_block_that_changed_and_opens_on_both_sides(page, server, tmp_path):
    page.goto(f"{server}/compare")
    press(page, "Two files", "radio")
    give_path(page, "a", saved(transformer(layers=6), tmp_path, "a.onnx"))
    give_path(page, "b", saved(transformer(layers=6, odd=4), tmp_path, "b.onnx"))
    before, after = Canvas(page, "before"), Canvas(page, "after")
    assert after.wait("/encoder/layer.4", "it.value && it.isOnScreen")["block"]
    assert after.peek("/encoder/layer.3")["value"] is None
    after.click("/encoder/layer.4", 2)
    assert before.wait("/encoder/layer.4/mlp", "it.value")["block"]


def test_the_search_leads_to_a_node_of_another_stage(page, server):
    page.goto(f"{server}/compare")
    Canvas(page, "before").wait("bn1")
    search = Canvas(page, "after").element.get_by_label("Search nodes")
    search.fill("conv1relu1")
    search.press("Enter")
    Canvas(page, "after").wait("conv1relu1", "it.isSelected")
