"""Each control keeps its value through a change of tab or page and a reload, and a change can be undone."""

import json
import re
import zipfile

from playwright.sync_api import expect

from graphtools import list_samples, save
from tests.browser.driver import Canvas, open_tab, opened, serving, settle, table_rows, upload
from tests.browser.test_build import add_row, findings, type_cell
from tests.browser.test_dataflow import enter, figure, give
from tests.browser.test_slicer import write_chain
from tests.dataflow.pipelines import count, data, flow, pipeline
from tests.onnx_models import saved, two_layers


def press(page, name, role="button"):
    page.get_by_role(role, name=re.compile(f"(^| ){re.escape(name)}$")).first.click()
    settle(page)


def away_and_back(page, own):
    """Yields after a visit to another page, and after a reload there and one here."""
    other = "Build" if own != "Build" else "Dataflow"
    for reloads in (False, True):
        for name in (other, own):
            press(page, name, "link")
            if reloads:
                page.reload()
                page.get_by_role("button", name="Undo").first.wait_for()
                settle(page)
        yield


def put(page, key, file):
    page.locator(f".st-key-{key} input[type=file]").set_input_files(file)
    settle(page)


def give_twin(page, file):
    page.locator(".st-key-run_twin_upload button").first.click()
    put(page, "run_twin", file)
    page.keyboard.press("Escape")


def type_in(field, text):
    field.fill(text)
    field.press("Enter")
    settle(field.page)


def test_the_slicers_views(page, server, tmp_path):
    model = saved(two_layers(), tmp_path)
    opened(page, f"{server}/?path={model}&cut=first&view=Verify")
    open_tab(page, "Symbols")
    type_in(page.get_by_placeholder("Paste a symbol"), "0x1")
    open_tab(page, "Chain")
    press(page, "At shape breaks", "radio")
    open_tab(page, "Bisect")
    press(page, "Against the other side", "radio")
    give_twin(page, model)
    press(page, "Inputs: made up")
    enter(page, "Samples to compare on", 2)
    page.keyboard.press("Escape")
    press(page, "Find the fault")
    open_tab(page, "Verify")
    press(page, "Verify")
    open_tab(page, "Bisect")
    for _ in away_and_back(page, "Slicer"):
        expect(page.get_by_text("samples 2")).to_be_visible()
        open_tab(page, "Verify")
        expect(page.get_by_text("Outputs are equal")).to_be_visible()
        open_tab(page, "Symbols")
        expect(page.get_by_placeholder("Paste a symbol")).to_have_value("0x1")
        open_tab(page, "Chain")
        expect(page.get_by_role("radio", name="At shape breaks")).to_be_checked()
        open_tab(page, "Bisect")
    page.get_by_text("Against model.onnx").click()
    give_twin(page, list_samples()["text_classifier"].path)
    expect(page.get_by_text("samples 2")).to_have_count(0)
    press(page, "Undo")
    expect(page.get_by_text("samples 2")).to_be_visible()


def test_answers_outlast_other_dumps_start_over_and_the_server(page, tmp_path):
    (run := tmp_path / "run").mkdir()
    write_chain(run / "0.json", *"abcdef"), write_chain(run / "1.json", *"abc")
    with serving(desks=tmp_path / "state") as (url, _):
        opened(page, f"{url}/?path={run}&view=Bisect")
        for name in ("Bad", "Next", "Previous", "Start over", "Undo"):
            press(page, name)
        expect(page.get_by_text("Download probe 2")).to_be_visible()
        press(page, "Session")
        press(page, "Save beside the graph")
        address = page.url.removeprefix(url)
        page.goto("about:blank")
    with serving(desks=tmp_path / "state") as (url, _):
        opened(page, url + address)
        expect(page.get_by_text("Download probe 2")).to_be_visible()
        opened(page, url)
        press(page, "Path", "radio")
        type_in(page.get_by_placeholder("File or folder"), str(tmp_path / "run.session.json"))
        expect(page.get_by_text("Answers in the Bisect tab: 1")).to_be_visible()
        page.goto("about:blank")


def test_a_path_is_read_again_an_exact_name_is_one_node_and_an_archive_joins_a_graph(page, server, tmp_path):
    (file := tmp_path / "g.json").write_text('{"nodes": [')
    canvas = opened(page, f"{server}/?view=Chain")
    press(page, "Path", "radio")
    type_in(field := page.get_by_placeholder("File or folder"), str(file))
    expect(page.get_by_role("alert").first).to_contain_text("g.json")
    for names in (["x", "y"], ["x", "n11", "n1", "n12", "y"]):
        write_chain(file, *names)
        field.press("Enter")
        canvas.wait(None, f"it.nodes === {len(names)}")
        settle(page)
    write_chain(file, "x", "n11", "n1", "n12", "n13", "y")
    press(page, "At nodes", "radio")
    expect(page.get_by_text("has changed since it was read")).to_be_visible()
    press(page, "Read it again")
    canvas.wait(None, "it.nodes === 6")
    expect(page.get_by_text("has changed since it was read")).to_have_count(0)
    type_in(page.get_by_role("combobox", name="A piece ends after"), "n1")
    expect(page.locator(".st-key-chain_pieces").get_by_text(re.compile("after '"))).to_have_text(
        [re.compile("'n1' ?$")]
    )
    with zipfile.ZipFile(tmp_path / "more.zip", "w") as archive:
        archive.write(write_chain(tmp_path / "inner.json", *"abc"), "inner.json")
    (tmp_path / "notes.md").write_text("To do")
    upload(page, file, tmp_path / "more.zip", tmp_path / "notes.md")
    expect(page.get_by_text("not used: 'notes.md'")).to_be_visible()
    press(page, "Next")
    canvas.wait(None, "it.nodes === 3")


def test_dataflow(page, server, tmp_path):
    save(pipeline(data("x"), flow("n", "x", on=[count(2)])), tmp_path / "own.json")
    (tmp_path / "t.csv").write_text("input,time_ms\n" + "".join(f"x,{time}\n" for time in range(12)))
    page.goto(f"{server}/dataflow")
    give(page, "flow_source", "flow_graph", tmp_path / "own.json")
    enter(page, "Messages", 10)
    expect(figure(page, "Deliveries")).to_have_text("5")
    give(page, "flow_trace_source", "flow_trace", tmp_path / "t.csv")
    enter(page, "Batch size", 3)
    open_tab(page, "Trace")
    for _ in away_and_back(page, "Dataflow"):
        expect(figure(page, "Deliveries")).to_have_text("4")
        expect(page.get_by_role("spinbutton", name="Batch size")).to_have_value("3")
        expect(page.get_by_role("tab", name="Trace")).to_have_attribute("aria-selected", "true")
    for button, deliveries in (("Reset settings", "6"), ("Undo", "4")):
        press(page, button)
        expect(figure(page, "Deliveries")).to_have_text(deliveries)
    press(page, "Remove")
    expect(page.get_by_test_id("stMetric")).to_have_count(0)


def test_operator_mapping(page, server, tmp_path):
    page.goto(f"{server}/op_mapping")
    press(page, "Upload", "radio")
    expect(page.get_by_text("Every node converts")).to_have_count(0)
    put(page, "opmap_graph", write_chain(tmp_path / "own.json", *"xyz"))
    (tmp_path / "mine.json").write_text(json.dumps({"IR2TF": [{"srcOpType": "A", "dstOpType": "B"}]}))
    put(page, "opmap_library", tmp_path / "mine.json")
    press(page, ".pbtxt", "radio")
    open_tab(page, "Library")
    for _ in away_and_back(page, "Operator mapping"):
        for text in ("3 GE nodes become", "1 operators to TensorFlow"):
            expect(page.get_by_text(text)).to_be_visible()
        expect(page.get_by_role("radio", name=".pbtxt")).to_be_checked()


def test_build_and_the_tensor_ids(page, server):
    opened(page, f"{server}/?sample=atb_decoder&cut=attention&view=Tensor+ids")
    assert table_rows(page.get_by_test_id("stDataFrame"))[0][:3] == ["0", "tokens", "input"]
    press(page, "Build", "link")
    add_row(page, "inputs", 3, "extra")
    type_cell(page, "inputs", 3, 0, "spare")
    for _ in away_and_back(page, "Build"):
        expect(findings(page)).to_contain_text("never read: 'spare'")
    page.get_by_role("combobox", name="Start from").click()
    press(page, "Two operations", "option")
    page.get_by_test_id("stPopoverButton").filter(has_text="Open").click()
    put(page, "build_file", list_samples()["residual_network"].path)
    expect(page.get_by_text("neither an ATB dump")).to_be_visible()
    put(page, "build_file", list_samples()["atb_decoder"].path)
    page.keyboard.press("Escape")
    Canvas(page, "build").wait("attention")
    page.get_by_role("combobox", name="Level of").click()
    press(page, "attention", "option")
    Canvas(page, "build").wait("split")
    for _ in range(3):
        press(page, "Undo")
    assert table_rows(page.locator(".st-key-table_inputs"))[3][1] == "spare"
    press(page, "Slicer", "link")
    Canvas(page).wait("attention", "it.isCut")


def test_the_optimisers_result_is_not_a_missing_twins(page, server, tmp_path):
    opened(page, f"{server}/?path={saved(two_layers(), tmp_path)}&view=Bisect")
    press(page, "Against the other side", "radio")
    press(page, "A runtime", "radio")
    press(page, "Find the fault")
    expect(page.get_by_text("Compared with optimized")).to_be_visible()
    page.get_by_text("Against optimized").click()
    press(page, "A twin", "radio")
    expect(page.get_by_text("Compared with")).to_have_count(0)


def test_compare_takes_an_archive_beside_a_graph(page, server, tmp_path):
    with zipfile.ZipFile(tmp_path / "more.zip", "w") as archive:
        archive.write(write_chain(tmp_path / "inner.json", *"abc"), "inner.json")
    page.goto(f"{server}/compare")
    page.locator(".st-key-compare_run_source").get_by_text("Upload").click()
    put(page, "compare_run_files", [write_chain(tmp_path / "g.json", *"ab"), tmp_path / "more.zip"])
    for _ in range(2):
        Canvas(page, "after").wait(None, "it.nodes === 3")
        page.reload()
