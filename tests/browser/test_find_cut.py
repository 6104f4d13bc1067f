import json
import zipfile
from urllib.parse import parse_qs, quote, urlsplit

from playwright.sync_api import expect

from graphtools import save
from tests.browser.driver import Canvas, download, opened, settle
from tests.search.graphs import line_of, node
from tests.sketch import graph_of


def open_at(page, server, query, tab):
    opened(page, f"{server}/?{query}&view={quote(tab)}")


def cut_in_address(page):
    settle(page)
    return parse_qs(urlsplit(page.url).query).get("cut")


def choose(page, key, name):
    box = page.locator(f".st-key-{key} input")
    box.fill(name)
    page.get_by_role("option", name=name, exact=True).click()
    page.keyboard.press("Escape")
    settle(page)


def test_a_click_on_the_plot_cuts_there_and_a_suggestion_is_adopted(page, server, tmp_path):
    save(line_of([90, 80, 70, 5, 60, 50, 40]), tmp_path / "line.json")
    open_at(page, server, f"path={quote(str(tmp_path / 'line.json'))}", "Find cut")
    canvas, plot = Canvas(page), page.locator(".st-key-crossing_plot")
    plot.locator("canvas, svg.marks").wait_for()
    box = plot.bounding_box()
    for _ in range(2):  # the same place again, after the cut has moved
        page.mouse.click(box["x"] + box["width"] * 0.92, box["y"] + 40)
        canvas.wait("n5", "it.isCut")
        assert cut_in_address(page) == ["n5"]
        best = page.locator(".st-key-suggestion_0")
        expect(best).to_contain_text("5 B after 'n3'")
        best.get_by_role("button", name="Cut here").click()
        canvas.wait("n3", "it.isCut")
        assert cut_in_address(page) == ["n3"]

    choose(page, "find_before", "n3")
    expect(best).to_contain_text("70 B after 'n2'")
    choose(page, "find_after", "n4")
    expect(page.get_by_test_id("stAlert")).to_contain_text("'n4' depends on 'n3'")


def test_a_shape_break_names_its_cause_as_plain_text(page, server, tmp_path):
    name = "**w** <b>[x](y)</b> :red[z]"
    nodes = node("x", "Data"), node(name, "Where", "x", shape=(-1,)), node("a", "Relu", name, shape=(-1,))
    save(graph_of(*nodes, node("out", "NetOutput", "a")), tmp_path / "break.json")
    open_at(page, server, f"path={quote(str(tmp_path / 'break.json'))}", "Find cut")
    page.get_by_text("Shape breaks").click()
    first = page.locator(".st-key-suggestion_0")
    expect(first).to_contain_text(f"'{name}' (Where) has a shape that depends on the data.")
    first.get_by_role("button", name="Cut here").click()
    expect(first.get_by_role("button", name="Current cut")).to_be_disabled()
    assert cut_in_address(page) == [name]


def test_a_chain_is_verified_downloaded_and_a_boundary_adopted(page, server):
    open_at(page, server, "sample=text_classifier", "Chain")
    page.get_by_role("button", name="Verify the chain").click()
    expect(page.get_by_text("they give its outputs bit for bit")).to_be_visible()
    with zipfile.ZipFile(download(page, "Download the pieces")) as archive:
        assert archive.namelist() == ["chain.json", "piece_0.onnx", "piece_1.onnx", "piece_2.onnx"]
        boundary = json.loads(archive.read("chain.json"))["boundaries"][0]
    page.locator(".st-key-adopt_joint_0 button").click()
    expect(page.locator(".st-key-adopt_joint_0")).to_contain_text("Current cut")
    assert cut_in_address(page) == boundary["cut"]

    page.get_by_text("At nodes").click()
    expect(page.locator(".st-key-chain_pieces").get_by_text("piece_")).to_have_count(len(boundary["cut"]) + 1)


def test_the_estimates_follow_the_dimensions(page, server):
    open_at(page, server, "sample=transformer_block", "Find cut")
    best = page.locator(".st-key-suggestion_0")
    expect(best).to_contain_text("about 131.1 kB")
    page.get_by_role("button", name="Estimated at batch = 1").click()
    page.get_by_label("batch", exact=True).fill("10")
    page.keyboard.press("Enter")
    expect(best).to_contain_text("about 1.3 MB")
