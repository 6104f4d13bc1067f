"""The slicer page, driven as a user drives it."""

import csv
import io
import json
import shlex
import zipfile
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from graphtools import list_samples, load, verify_structure
from graphtools.navigation.names import node_named
from tests.browser.driver import Canvas, click_row, download, open_tab, opened, settle, table_rows, upload
from tests.corpus import CORPUS, needs_corpus


@pytest.fixture
def canvas(page, server):
    return opened(page, server)


def first_table(page):
    return page.get_by_test_id("stDataFrame").first


def select_row(page, row):
    click_row(first_table(page), row)


def write_chain(path, *names):
    nodes = [{"name": names[0], "type": "Data"}]
    nodes += [{"name": name, "type": "Relu", "inputs": [f"{names[n]}:0"]} for n, name in enumerate(names[1:])]
    path.write_text(json.dumps({"nodes": nodes}))
    return path


def test_first_screen_shows_a_cut_sample_with_both_halves(page, canvas):
    assert canvas.wait("block1/conv1")["isCut"]
    assert canvas.peek("stem/relu")["side"] == "sliced"
    assert canvas.peek("block1/add")["side"] == "remaining"
    for half, name in (("sliced", "Node_Output"), ("remaining", "Data_0")):
        node = Canvas(page, half).wait(name, "it.isOnScreen")
        assert node["mark"] == "inserted"
        assert node["y"] < page.viewport_size["height"]
    expect(page.get_by_text("Deploy")).to_have_count(0)


@needs_corpus
def test_a_real_dump_is_uploaded_cut_downloaded_and_opened_again(page, canvas, tmp_path):
    dump, name = CORPUS / "ascend" / "oam_ge_proto_00000062_Build.txt", "pool1"
    upload(page, dump)
    canvas.wait(None, "it.nodes === 170")
    canvas.find(name)
    canvas.toggle(name)
    assert Canvas(page, "sliced").wait(name)["side"] == "sliced"
    assert Canvas(page, "remaining").wait("Data_0")["mark"] == "inserted"

    open_tab(page, "IO mapping")
    (link,) = table_rows(first_table(page))
    assert link[:5] == ["0", "0", "pool1:0", "float16", "[1, 4, 56, 56, 16]"]
    open_tab(page, "Symbols")
    (symbol,) = table_rows(first_table(page))
    assert symbol[1:3] == ["pool1:0", "3"]

    zipfile.ZipFile(download(page, "Download both halves")).extractall(tmp_path)
    mapping = json.loads((tmp_path / "io_mapping.json").read_text())
    assert mapping["links"][0]["symbol"] == symbol[0]
    assert not verify_structure(load(dump), load(tmp_path / "sliced.txt"), load(tmp_path / "remaining.txt"), mapping)
    for half in ("sliced", "remaining"):
        upload(page, tmp_path / f"{half}.txt")
        canvas.wait(None, f"it.nodes === {len(mapping[f'{half}_nodes'])}")


def test_every_sample_opens_at_its_preset_cut(page, canvas):
    for sample in list_samples().values():
        if sample.name != "residual_network":
            page.locator(".st-key-sample input").fill(sample.title)
            page.get_by_role("option", name=sample.title, exact=True).click()
        expect(page.get_by_test_id("stMain").get_by_text(sample.title, exact=True)).to_be_visible()
        canvas.wait(node_named(load(sample.path), sample.cut[0]), "it.isCut")
        Canvas(page, "remaining").wait("Data_0")
        settle(page)


def test_a_click_inspects_and_a_peer_is_a_link(page, canvas):
    canvas.click("block1/add")
    inspector = canvas.inspector
    expect(inspector).to_contain_text("float32[1, 16, 32, 32] NCHW")
    expect(inspector).to_contain_text("0x8000000000000003")
    assert not canvas.peek("block1/add")["isCut"]
    inspector.get_by_role("button", name="stem/relu:0").click()
    canvas.wait("stem/relu", "it.isSelected")
    inspector.get_by_role("button", name="Cut only here").click()
    canvas.wait("block1/conv1", "it.side === 'remaining'")


def test_keyboard_searches_toggles_undoes_and_fits(page, canvas):
    fitted = canvas.wait()["scale"]
    page.keyboard.press("/")
    page.keyboard.type("reducemean")
    page.keyboard.press("Enter")
    canvas.wait("head/pool", "it.isSelected")
    page.keyboard.press("x")
    canvas.wait("block1/add", "it.side === 'sliced'")
    page.keyboard.press("z")
    canvas.wait("block1/add", "it.side === 'remaining'")
    page.keyboard.press("Escape")
    expect(canvas.inspector).to_be_hidden()
    page.keyboard.press("+")
    canvas.wait(None, f"it.scale > {fitted * 1.3}")
    page.keyboard.press("f")
    canvas.wait(None, f"Math.abs(it.scale - {fitted}) < 0.01")


def test_symbols_explain_a_pasted_code_across_subgraphs(page, server):
    opened(page, f"{server}/?sample=control_flow&view=Symbols")
    box = page.get_by_placeholder("Paste a symbol")
    box.fill("0x8000000000000002")
    box.press("Enter")
    expect(page.get_by_text("value out 0 (in then_branch)").or_(page.get_by_text("data edge")).first).to_be_visible()
    Canvas(page).wait("squared", "it.isLit")
    box.fill("0xnonsense")
    box.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("is not a symbol")


def test_a_subgraph_opens_is_cut_and_leaves_the_outer_cut_alone(page, server):
    page.goto(f"{server}/?sample=control_flow")
    canvas = Canvas(page)
    canvas.click("repeat")
    page.get_by_role("button", name="Open loop_body").click()
    canvas.toggle("doubled")
    Canvas(page, "remaining").wait("next_step")
    settle(page)
    page.reload()
    canvas.wait("doubled", "it.isCut")
    page.get_by_role("button", name="If and While subgraphs").click()
    canvas.wait("choose", "it.isCut")


def test_a_small_graphs_blocks_are_shut_cut_after_and_opened(page, canvas):
    page.get_by_role("button", name="Outline", exact=True).click()
    canvas.wait(None, "it.items === 5")
    canvas.click("block1")
    page.get_by_role("button", name="Cut after this block").click()
    canvas.wait("block1", "it.side === 'sliced'")
    settle(page)
    assert "cut=block1%2Fadd" in page.url
    canvas.click("head", 2)
    canvas.wait("head", "it.isOpen")


def test_tracing_and_neighbourhood(page, server):
    page.goto(f"{server}/?sample=transformer_block")
    canvas = Canvas(page)
    canvas.wait()
    canvas.find("attention/masked")
    page.get_by_role("button", name="Ancestors").click()
    canvas.wait("mask", "it.isLit")
    assert not canvas.peek("mlp/up")["isLit"]
    page.get_by_role("button", name="Descendants").click()
    canvas.wait("mlp/up", "it.isLit")
    page.get_by_role("button", name="Neighbourhood").click()
    canvas.wait(None, "it.items < it.nodes")
    assert canvas.peek("mlp/up") is None
    canvas.find("mlp/up")
    assert canvas.peek("mask") is None


def test_errors_are_plain_and_keep_the_cut(page, canvas, tmp_path):
    canvas.toggle("head/pool")
    (tmp_path / "typo.json").write_text('{"nodes": [{"name": "x", "type": "Data", "inptus": []}]}')
    upload(page, tmp_path / "typo.json")
    alert = page.get_by_role("alert").first
    expect(alert).to_contain_text("Did you mean 'inputs'")
    assert alert.inner_text().splitlines()[-1].startswith("typo.json: ")
    assert canvas.peek("head/pool")["isCut"]


def test_a_refused_exact_cut_says_why(page, canvas):
    page.get_by_text("Exactly these nodes").click()
    expect(page.get_by_role("alert").first).to_contain_text("leaves out 'image'")
    assert canvas.peek("block1/conv1")["isCut"]


def test_a_broken_graph_opens_and_its_findings_are_listed(page, canvas, tmp_path):
    nodes = [{"name": "a", "type": "Relu", "inputs": ["b", "gone"]}, {"name": "b", "type": "Relu", "inputs": ["a"]}]
    (tmp_path / "broken.json").write_text(json.dumps({"nodes": [*nodes, {"name": "a", "type": "Neg"}]}))
    upload(page, tmp_path / "broken.json")
    canvas.wait(None, "it.nodes === 3")
    open_tab(page, "Checks")
    assert {row[1] for row in table_rows(first_table(page))} == {"dangling-input", "cycle", "repeated-name"}


def test_a_reload_keeps_an_upload_and_its_cut_and_another_session_sees_neither(
    page, canvas, server, new_context, tmp_path
):
    upload(page, write_chain(tmp_path / "mine.json", "x", "a&b=c", "z"))
    canvas.toggle("a&b=c")
    settle(page)
    with new_context() as context:
        (other := context.new_page()).goto(server)
        Canvas(other).toggle("head/pool")
        assert Canvas(other).peek("a&b=c") is None
        assert "mine.json" not in other.content()
    page.reload()
    assert canvas.wait("a&b=c")["isCut"]
    assert canvas.wait()["nodes"] == 3


def test_stepping_through_a_folder_keeps_the_cut_where_its_nodes_exist(page, canvas, cli, tmp_path):
    for number, (stage, names) in enumerate({"PreRunBegin": "xabz", "Fused": "xz", "Build": "xaz"}.items()):
        native = write_chain(tmp_path / "graph.json", *names)
        cli("convert", native, tmp_path / "run" / f"ge_proto_{number:05}_{stage}.txt")
    page.get_by_text("Path", exact=True).first.click()
    page.get_by_placeholder("File or folder").fill(str(tmp_path / "run"))
    page.keyboard.press("Enter")
    canvas.toggle("a")
    page.get_by_role("button", name="Next", exact=True).click()
    expect(page.get_by_text("Not in this graph: 'a'")).to_be_visible()
    page.get_by_role("button", name="Next", exact=True).click()
    canvas.wait(None, "it.nodes === 3")
    assert canvas.peek("a")["isCut"]


def test_awkward_names_stay_text_in_the_page_and_every_download(page, canvas, cli, tmp_path, monkeypatch):
    name = "-=<img src=x onerror=alert(1)> ![a](b) $(c) 'd' :smile: **e**"
    upload(page, write_chain(tmp_path / "odd.json", "x", name, "z"))
    canvas.toggle(name)
    expect(canvas.inspector).to_contain_text(name)
    page.get_by_text("1 warning").click()
    expect(page.get_by_text("The rank of")).to_be_visible()
    assert name in page.get_by_text("The rank of").inner_text().replace("\u2060", "")
    expect(page.locator("img[src=x], img[src=b]")).to_have_count(0)

    page.get_by_role("button", name="More downloads").click()
    (row,) = csv.DictReader(io.StringIO(download(page, "io_mapping.csv").read_text()))
    assert row["tensor"] == f"'{name}:0"
    assert name in "".join(ElementTree.parse(download(page, "graph.svg")).getroot().itertext())
    assert download(page, "remaining.dot").read_text().startswith("digraph")
    command = shlex.split(page.get_by_test_id("stCode").inner_text())
    monkeypatch.chdir(tmp_path)
    assert cli(*command[1:], "--json").json["sliced_nodes"] == ["x", name, "Node_Output"]
