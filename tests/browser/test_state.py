"""What the slicer keeps and what it forgets, as the user moves about."""

import json
import re
import shlex
import zipfile

import pytest
from playwright.sync_api import expect

from graphtools import list_samples
from tests.browser.driver import download, open_tab, opened, settle, upload
from tests.browser.test_slicer import select_row, write_chain
from tests.onnx_models import saved, two_layers


def test_a_row_lights_its_ports_until_a_click_or_key_picks_another_or_the_table_changes(page, server):
    canvas = opened(page, f"{server}/?view=IO+mapping")
    select_row(page, 1)
    canvas.wait("stem/relu", "it.isLit")
    assert canvas.peek("block1/add")["isLit"]
    assert not canvas.peek("block1/relu")["isLit"]
    select_row(page, 0)
    canvas.wait("block1/relu", "it.isLit")
    page.keyboard.press("ArrowDown")
    canvas.wait("stem/relu", "it.isLit")
    assert not canvas.peek("block1/relu")["isLit"]
    select_row(page, 0)
    canvas.wait("block1/relu", "it.isLit")
    canvas.toggle("head/pool")
    settle(page)
    assert not any(canvas.peek(name)["isLit"] for name in ("block1/relu", "head/pool", "head/dense"))


def test_the_view_and_layout_outlast_another_page_and_a_reload(page, server):
    canvas = opened(page, server)
    open_tab(page, "Symbols")
    page.get_by_role("radio", name="Below").click()
    settle(page)
    page.get_by_role("link", name="Build").click()
    expect(canvas.element).to_have_count(0)
    settle(page)
    for come_back in (page.get_by_role("link", name="Slicer").click, page.reload):
        come_back()
        expect(page.locator(".st-key-views_below").get_by_placeholder("Paste a symbol")).to_be_visible()
        settle(page)


def test_undo_restores_an_exact_cut(page, server):
    canvas = opened(page, f"{server}/?sample=residual_network&cut=image&exact=1")
    canvas.click("stem/relu")
    page.get_by_role("button", name="Cut only here").click()
    expect(page).not_to_have_url(re.compile("exact"))
    page.get_by_role("button", name="Undo").click()
    expect(page).to_have_url(re.compile("cut=image&exact=1"))


def test_a_look_into_a_subgraph_keeps_the_bisection(page, server):
    canvas = opened(page, f"{server}/?sample=control_flow&view=Bisect")
    page.get_by_role("button", name="Bad").click()
    expect(page.get_by_text("Download probe 2")).to_be_visible()
    canvas.find("repeat")
    page.get_by_role("button", name="Open loop_body").click()
    expect(page.get_by_text("Download probe 1")).to_be_visible()
    page.get_by_role("button", name="If and While subgraphs").click()
    expect(page.get_by_text("Download probe 2")).to_be_visible()


def test_earlier_uploads_hide_neither_a_bad_file_nor_an_archive(page, server, tmp_path):
    canvas = opened(page, server)
    upload(page, write_chain(tmp_path / "first.json", *"xyz"))
    canvas.wait(None, "it.nodes === 3")
    (tmp_path / "empty.onnx").touch()
    upload(page, tmp_path / "empty.onnx")
    expect(page.get_by_role("alert").first).to_contain_text("empty.onnx")
    canvas.toggle("y")
    expect(page.get_by_role("alert").filter(has_text="empty.onnx")).to_have_count(0)
    for names in ("abcd", "abcde"):
        with zipfile.ZipFile(tmp_path / f"{names}.zip", "w") as archive:
            archive.write(write_chain(tmp_path / "inner.json", *names), "inner.json")
        upload(page, tmp_path / f"{names}.zip")
        canvas.wait(None, f"it.nodes === {len(names)}")


def test_a_failed_download_says_why_and_works_once_the_weights_are_added(page, server, tmp_path):
    model = saved(two_layers(), tmp_path, save_as_external_data=True, location="weights.bin")
    canvas = opened(page, server)
    upload(page, model)
    canvas.toggle("first")
    settle(page)
    page.get_by_role("button", name="Download both halves").click()
    expect(page.get_by_role("alert").filter(has_text="Could not make halves.zip")).to_contain_text("weights.bin")
    short = tmp_path / "short" / "weights.bin"
    short.parent.mkdir()
    short.write_bytes(b"cut short")
    for weights in (short, tmp_path / "weights.bin"):
        upload(page, weights)
    assert "sliced.onnx" in zipfile.ZipFile(download(page, "Download both halves")).namelist()
    expect(page.get_by_text("Could not make")).to_have_count(0)


def test_a_damaged_first_dump_hides_no_other_and_a_session_finds_its_own(page, server, tmp_path):
    files = [tmp_path / "ge_proto_00000_Begin.txt", *(write_chain(tmp_path / f"{n}.json", *n) for n in ("ab", "xyz"))]
    files[0].write_text('graph { op { name: "cut sh')
    canvas = opened(page, server)
    upload(page, *files)
    canvas.wait(None, "it.nodes === 2")
    expect(page.get_by_role("alert").first).to_contain_text(files[0].name)
    page.get_by_role("button", name="Next").click()
    canvas.wait(None, "it.nodes === 3")
    page.get_by_role("button", name="Session").click()
    session = download(page, "Save session")
    page.keyboard.press("Escape")
    upload(page, *files)
    canvas.wait(None, "it.nodes === 2")
    page.get_by_role("button", name="Session", exact=False).first.click()
    page.locator(".st-key-session_file input[type=file]").set_input_files(session)
    canvas.wait(None, "it.nodes === 3")


@pytest.mark.own_tab
def test_a_slow_browser_gets_its_download_once_whatever_other_sessions_do(page, server):
    opened(page, server)
    files = []
    page.on("download", lambda file: files.append(file))
    page.evaluate("""() => {
        const click = HTMLAnchorElement.prototype.click;
        HTMLAnchorElement.prototype.click = function () {
            HTMLAnchorElement.prototype.click = click;
            window.follow = () => this.click();
        };
    }""")
    page.get_by_role("button", name="Download both halves").click()
    page.wait_for_function("() => Boolean(window.follow)")
    other = page.context.new_page()
    opened(other, server)
    for tab in ("IO mapping", "Symbols", "Checks"):
        open_tab(other, tab)
    with page.expect_download() as started:
        page.evaluate("() => window.follow()")
    assert "io_mapping.json" in zipfile.ZipFile(started.value.path()).namelist()
    open_tab(page, "IO mapping")
    download(page, re.compile("(?<!as )CSV"))
    assert [file.suggested_filename for file in files] == ["halves.zip", "io_mapping.csv"]


def test_the_command_repeats_a_cut_in_a_subgraph_of_one_dump(page, server, cli, tmp_path):
    cli("convert", write_chain(tmp_path / "other.json", *"xy"), tmp_path / "run" / "ge_proto_00000_Begin.txt")
    cli("convert", list_samples()["control_flow"].path, tmp_path / "run" / "ge_proto_00001_Build.txt")
    query = f"path={tmp_path / 'run'}&dump=ge_proto_00001_Build.txt&graph=loop_body&subcut=doubled&stage=merge"
    opened(page, f"{server}/?{query}")
    shown = json.loads(zipfile.ZipFile(download(page, "Download both halves")).read("io_mapping.json"))
    page.get_by_role("button", name="More downloads").click()
    command = shlex.split(page.get_by_test_id("stCode").inner_text())
    cli(*command[1:-1], tmp_path / "halves")
    assert "doubled" in shown["sliced_nodes"]
    assert json.loads((tmp_path / "halves" / "io_mapping.json").read_text()) == shown


def test_a_message_leaves_the_canvas_on_screen_and_a_refusal_shows_beside_another_error(page, server):
    canvas = opened(page, f"{server}/?sample=residual_network&exact=1")
    box = canvas.element.bounding_box()
    assert box["y"] + box["height"] <= page.viewport_size["height"]
    page.get_by_text("Path", exact=True).first.click()
    page.get_by_placeholder("File or folder").fill("no_such_file.onnx")
    page.keyboard.press("Enter")
    for cause in ("no_such_file.onnx", "leaves out 'image'"):
        expect(page.get_by_role("alert").filter(has_text=cause)).to_be_visible()
