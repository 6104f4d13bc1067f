"""One setup for every view, the verdict, a repair, and models that crash or never end."""

import re
import zipfile
from pathlib import Path

import numpy
import onnx
from playwright.sync_api import expect

from tests.browser.driver import download, open_tab, opened, settle
from tests.browser.test_kept import press
from tests.browser.test_measure import enter, write
from tests.corpus import CORPUS, needs_corpus
from tests.onnx_models import saved

# Inverse has no shape rule, so only a run tells the size and the type of what it gives.
ENDLESS = """g (float[n, n] x) => (float[n, n] y) {
    yes = Constant<value = bool {1}>()
    spun = Loop("", yes, x) <body = body (int64 i, bool go, float[n, n] v) => (bool on, float[n, n] w) {
        on = Identity(go)  w = Neg(v)
    }>
    a = com.microsoft.Inverse(spun)  b = NonZero(a)  c = Cast<to = 1>(b)  d = ReduceSum(c)  y = Add(a, d)
}"""
BRANCH = """g (float[64] x) => (float[64] y) {{
    yes = Constant<value = bool {{1}}>()
    a = If(yes) <then_branch = taken () => (float[64] t) {{ s = {}(x)  t = Neg(s) }},
                 else_branch = other () => (float[64] e) {{ e = Abs(x) }}>
    y = Exp(a)
}}"""


def see(page, text):
    expect(page.get_by_text(text).first).to_be_visible()


def test_inputs_and_a_twin_are_given_once(page, server, tmp_path):
    numpy.save(tmp_path / "mine.npy", numpy.ones(2000, "float32"))
    opened(page, f"{server}/?path={write(tmp_path / 'model.onnx')}&cut=a&view=Error")
    enter(page, "Path of an .onnx file", write(tmp_path / "twin.onnx", "Cos"))
    press(page, "Inputs: made up")
    enter(page, "Polygraphy", tmp_path / "mine.npy")
    page.keyboard.press("Escape")
    for view in ("Verify", "Find cut", "Chain", "Time", "Repair", "Bisect"):
        open_tab(page, view)
        if view == "Bisect":
            press(page, "Against the other side", "radio")
        expect(page.get_by_role("button", name="Inputs: mine.npy")).to_be_visible()
    press(page, "Find the fault")
    for text in ("Culprit: B", "With only this node from the twin", "Compared with twin.onnx: samples 1"):
        see(page, text)
    press(page, "Outputs")
    expect(page.get_by_role("dialog", name="Outputs")).to_contain_text("2.0")


def test_a_culprit_in_a_branch_leads_to_its_place_and_to_a_cut(page, server, tmp_path):
    (tmp_path / "twin").mkdir()
    canvas = opened(page, f"{server}/?path={saved(BRANCH.format('Sin'), tmp_path)}&view=Error")
    enter(page, "Path of an .onnx file", saved(BRANCH.format("Cos"), tmp_path / "twin"))
    press(page, "Compare")
    press(page, "Show it")
    expect(page).to_have_url(re.compile("graph=.*taken"))
    expect(canvas.inspector).to_contain_text("Sin")
    press(page, "Cut at the culprit")
    expect(canvas.inspector).to_contain_text("If")
    expect(page).to_have_url(re.compile("cut=[^&]"))


def test_from_a_broken_twin_to_a_repaired_model(page, server):
    canvas = opened(page, f"{server}/?sample=rms_norm&view=Error")
    press(page, "Compare")
    see(page, "Differs")
    press(page, "Repair")
    see(page, "nodes mends the twin")
    with zipfile.ZipFile(download(page, "Model and list")) as archive:
        names, model = archive.read("keep.txt").decode().split(), onnx.load_from_string(archive.read("mixed.onnx"))
    assert set(names) <= {node.name for node in model.graph.node}
    canvas.find(names[0])
    canvas.wait(names[1], "it.isLit")
    press(page, "Take it out")
    press(page, "Judge it")
    see(page, "The twin is not mended")
    press(page, "Restore it too")
    see(page, "nodes mends the twin")
    box = page.get_by_test_id("stVegaLiteChart").bounding_box()
    page.mouse.click(box["x"] + 70, box["y"] + box["height"] - 50, delay=50)
    canvas.wait(names[1], "!it.isLit")
    see(page, "With 0 nodes restored")


def test_with_no_twin_the_repair_is_to_float16(page, server):
    opened(page, f"{server}/?sample=text_classifier&view=Repair")
    press(page, "Repair to float16")
    see(page, "The twin is not broken")


def stop(page, key="jobs"):
    button = page.locator(f".st-key-{key}").get_by_role("button", name="Stop", exact=True)
    button.click()
    expect(button).to_have_count(0, timeout=10_000)


def test_an_endless_model_can_be_stopped_wherever_it_runs(page, served, tmp_path):
    url, process = served
    opened(page, f"{url}/?path={saved(ENDLESS, tmp_path)}&cut=a&view=IO+mapping")
    stop(page)  # the IO mapping sizes the tensors unasked
    for view, button in (("IO mapping", "Recover shapes"), ("Find cut", "Run it again"), ("Verify", "Verify")):
        open_tab(page, view)
        page.get_by_role("button", name=button).click()
        stop(page)
        see(page, "topped before the end")
    page.get_by_role("button", name="Download both halves").click()
    stop(page, "outbox")
    settle(page)
    press(page, "Inputs: made up")
    page.get_by_label("Time limit of a run").fill("8")
    page.keyboard.press("Enter")
    page.keyboard.press("Escape")
    open_tab(page, "Find cut")
    see(page, "time limit of 8 s")
    page.get_by_role("tab", name="Chain").click()
    page.get_by_role("radio", name="At nodes").click()
    stop(page, "waiting")
    see(page, "The model was stopped before the end")
    if (maps := Path(f"/proc/{process.pid}/maps")).exists():
        assert "onnxruntime" not in maps.read_text()


@needs_corpus
def test_a_crashing_model_leaves_the_page_alive(page, server):
    opened(page, f"{server}/?path={CORPUS / 'faults/running/intmin.onnx'}&cut=a&view=Verify")
    press(page, "Verify")
    see(page, "SIGFPE")
    open_tab(page, "IO mapping")
    see(page, "the cut")
