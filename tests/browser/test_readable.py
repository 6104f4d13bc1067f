"""The page at 1280 by 800, with names as long as real ones."""

import json
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from graphtools import load
from graphtools.ui.state.tabs import TAB_OF
from tests.browser.driver import Canvas, click_row, open_tab, settle, table_rows
from tests.corpus import CORPUS, needs_corpus
from tests.onnx_models import parse, saved

_HIDDEN_CELLS = """() => [...document.querySelectorAll("[data-testid=stDataFrame]")].flatMap((table) => {
    const edge = Math.min(table.getBoundingClientRect().right, innerWidth) + 1;
    if (table.querySelector("canvas")) return ["a table that draws itself"];
    const cells = [...table.querySelectorAll("th, td")];
    const hidden = (cell) => cell.getBoundingClientRect().right > edge || cell.scrollWidth > cell.clientWidth + 1;
    return cells.filter(hidden).map((cell) => cell.textContent);
})"""


def name(layer):
    return f"/text_model/encoder/layers.{layer}/self_attention/output/dense/MatMul_quantised"


@pytest.fixture
def layers(tmp_path):
    """The address of 150 layers, which the last reads all of."""
    described = [{"dtype": "float16", "shape": ["batch_size", "sequence_length", 384]}]
    nodes = [{"name": name(0), "type": "Data", "outputs": described}]
    nodes += [
        {"name": name(n), "type": "MatMul", "inputs": [f"{name(n - 1)}:0"], "outputs": described} for n in range(1, 150)
    ]
    nodes.append({"name": name(150), "type": "Concat", "inputs": [f"{name(n)}:0" for n in range(150)]})
    (tmp_path / "layers.json").write_text(json.dumps({"nodes": nodes}))
    return {"path": tmp_path / "layers.json", "cut": name(120)}


def assert_every_view_fits(page, server, address, views):
    page.goto(f"{server}/?{urlencode(address | {'view': 'IO mapping'})}")
    Canvas(page).wait()
    tables, seen = page.get_by_test_id("stDataFrame").filter(visible=True), set()
    for view in views:
        open_tab(page, view)
        if view == "Checks":
            page.get_by_role("radio", name="Nodes", exact=True).click()
            settle(page)
        if tables.count():
            click_row(tables.first, 0)
            seen.add(view)
        assert not page.evaluate(_HIDDEN_CELLS), view
    assert seen >= {"IO mapping", "Symbols", "Checks"}


def test_no_table_of_any_view_scrolls_sideways(page, server, layers):
    assert_every_view_fits(page, server, layers, sorted(TAB_OF.keys() - {"Tensor ids", "Halves"}))


@needs_corpus
def test_nor_with_the_fused_names_of_a_compiled_resnet(page, server):
    path = CORPUS / "ascend" / "atc_tf_resnet50_quantized.json"
    longest = max((node.name for node in load(path).nodes), key=len)
    assert_every_view_fits(page, server, {"path": path, "cut": longest}, ["IO mapping", "Symbols", "Checks"])


def test_a_long_table_fills_its_panel_and_is_paged_sorted_and_searched(page, server, layers):
    page.goto(f"{server}/?{urlencode(layers | {'view': 'IO mapping'})}")
    canvas, table = Canvas(page), page.get_by_test_id("stDataFrame")
    expect(table).to_contain_text("1 to 100 of 121")
    settle(page)
    expect(table.get_by_role("button", name="consumers")).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("button", name="CSV")).to_be_in_viewport(ratio=1)
    box = table.bounding_box()
    assert box["y"] + box["height"] > 680
    assert table_rows(table)[0][2] == name(0).replace("/text_model/encoder", "…") + ":0"

    table.get_by_role("button", name="Later rows").click()
    expect(table).to_contain_text("101 to 121 of 121")
    full = table_rows(table)[1][2].replace("…", "/text_model/encoder")
    click_row(table, 1)
    canvas.wait(full.removesuffix(":0"), "it.isLit")
    assert table_rows(table)[1][2] == full

    table.get_by_label("Find in table").fill("LAYERS.11")
    expect(table).to_contain_text("11 of 121 rows")
    found = [int(row[0]) for row in table_rows(table)]
    for arrow in "↑↓":
        table.get_by_role("button", name="out").click()
        expect(table).to_contain_text(arrow)
    page.reload()
    assert [int(row[0]) for row in table_rows(table)] == sorted(found, reverse=True)


def test_the_node_list_shows_names_to_their_end(page, server, layers):
    page.goto(f"{server}/?{urlencode(layers)}")
    Canvas(page).wait()
    settle(page)
    page.locator(".st-key-cut_names input").fill("layers.14")
    text = page.get_by_role("option").first.locator("div")
    expect(text).to_be_in_viewport(ratio=1)
    assert text.evaluate("(it) => it.scrollWidth <= it.clientWidth && it.scrollHeight <= it.clientHeight + 1")


def test_the_cut_near_the_middle_is_on_screen(page, server, layers):
    page.goto(f"{server}/?{urlencode(layers | {'view': 'Find cut'})}")
    first = page.locator(".st-key-suggestion_0")
    expect(first).to_contain_text("The cheapest cut near the middle.")
    expect(first.get_by_role("button", name="Cut here")).to_be_in_viewport(ratio=1)


def test_empty_outputs_are_not_called_equal(page, server, tmp_path):
    model = parse("g (float[n, 4] x) => (int64[2, ?] y) { b = IsNaN(x)  a = NonZero(b)  y = Neg(a) }")
    page.goto(f"{server}/?{urlencode({'path': saved(model, tmp_path), 'cut': 'a', 'view': 'Verify'})}")
    page.get_by_role("button", name="Verify").click()
    expect(page.get_by_text("there was nothing to compare in 'y'")).to_be_visible()
    expect(page.get_by_text("Outputs are equal")).to_have_count(0)
    open_tab(page, "Chain")
    page.get_by_role("button", name="Verify the chain").click()
    expect(page.get_by_test_id("stAlertContentWarning").filter(has_text="inconclusive")).to_be_visible()
