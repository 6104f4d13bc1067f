import json
import re

import pytest
from playwright.sync_api import expect

from graphtools import save
from graphtools.dataflow import read_trace
from tests.browser.driver import Canvas, download, open_tab, settle, table_rows
from tests.dataflow.pipelines import count, data, flow, pipeline


@pytest.fixture
def dataflow(page, server):
    page.goto(f"{server}/dataflow")
    expect(figure(page, "Padding share")).to_have_text("36%")
    settle(page)
    return page


def figure(page, label):
    return page.get_by_test_id("stMetric").filter(has_text=label).get_by_test_id("stMetricValue")


def enter(page, label, value):
    field = page.get_by_role("spinbutton", name=label)
    field.fill(str(value))
    field.press("Enter")
    settle(page)


def marks(page, kind):
    return page.locator(f".st-key-flow_timeline [aria-label*='kind: {kind}']")


def give(page, source_key, upload_key, file):
    page.locator(f"[class*=st-key-{source_key}]").get_by_text("Upload").click()
    page.locator(f".st-key-{upload_key} input[type=file]").set_input_files(file)
    settle(page)


def test_batch_size_changes_the_timeline_the_waits_and_the_padding(dataflow):
    page, canvas = dataflow, Canvas(dataflow, "dataflow")
    expect(marks(page, "padding")).to_have_count(5)
    expect(figure(page, "Mean wait")).to_have_text("240 ms")
    for scope, label in (("At detect:0", "Mean wait"), ("In the whole pipeline", "Dropped")):
        expect(page.get_by_test_id("stColumn").filter(has_text=scope).last).to_contain_text(label)

    enter(page, "Batch size", 1)
    expect(figure(page, "Padding share")).to_have_text("0%")
    expect(figure(page, "Mean wait")).to_have_text("44 ms")
    expect(marks(page, "padding")).to_have_count(0)
    expect(marks(page, "batch")).to_have_count(2 * 18)
    canvas.wait("detect", "it.badge === 'batch 1'")

    page.get_by_text("Expand batch nodes").click()
    canvas.wait("detect__BuiltIn_CountBatch_0", "it.badge === 'batch 1'")
    settle(page)
    saved = json.loads(download(page, "Download this graph").read_text())
    detect = next(node for node in saved["nodes"] if node["name"] == "detect")
    assert detect["input_descs"][0]["attrs"]["_count_batch_batch_size"] == 1

    page.get_by_role("button", name="Reset settings").click()
    expect(figure(page, "Padding share")).to_have_text("36%")


def test_broken_twin_shows_its_findings_and_runs_once_mended(dataflow):
    page = dataflow
    page.get_by_role("combobox", name="Sample pipeline").click()
    page.get_by_role("option", name="mistakes").click()
    expect(page.get_by_text("slides by 6")).to_be_visible()
    settle(page)
    enter(page, "Stride", 0)
    expect(page.get_by_text("slides by 6")).to_have_count(0)
    expect(page.get_by_text("To change the alignment, choose the input fuse:0.")).to_be_visible()
    Canvas(page, "dataflow").click("fuse")
    page.get_by_role("spinbutton", name="Alignment cache").wait_for()
    enter(page, "Align timeout, ms", 100)
    expect(marks(page, "error").first).to_be_attached()


def test_own_graph_and_a_spreadsheet_trace(dataflow, tmp_path):
    page, name = dataflow, '<b>"x"] *y*'
    save(pipeline(data(name), flow("n", name, on=[count(2)])), tmp_path / "own.json")
    give(page, "flow_source", "flow_graph", tmp_path / "own.json")
    expect(figure(page, "Deliveries")).to_have_text("30")
    expect(page.locator(".st-key-flow_timeline text").get_by_text(name, exact=True)).to_be_visible()

    (tmp_path / "t.csv").write_text(
        "\ufeffInput;Time_ms\r\n" + "".join(f"{name};{t}\r\n" for t in ("0,5", 3, 9)), "utf-8"
    )
    give(page, "flow_trace_source", "flow_trace", tmp_path / "t.csv")
    expect(figure(page, "Longest wait")).to_have_text("2.5 ms")
    open_tab(page, "Undelivered")
    assert table_rows(page.get_by_test_id("stDataFrame"))[0][:5] == ["waiting", "n", "0", "9", "2"]
    open_tab(page, "Trace")
    again = read_trace(download(page, re.compile("(?<!as )CSV")))
    assert [message[:2] for message in again.messages] == [(name, 0.5), (name, 3), (name, 9)]

    page.get_by_role("button", name="Send to slicer").click()
    Canvas(page).wait("n")
