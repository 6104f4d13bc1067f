import json
import shutil
import zipfile

import onnx
from playwright.sync_api import expect

from graphtools import load, load_sample, save
from tests.bisection.models import network, planted, saved
from tests.browser.driver import Canvas, download, open_tab, opened, settle, upload
from tests.browser.test_kept import give_twin
from tests.sketch import chain


def press(page, label):
    page.get_by_role("button", name=label).filter(visible=True).first.click()
    settle(page)


def lit(page, graph):
    return {node.name for node in graph.nodes if (Canvas(page).peek(node.name) or {}).get("isLit")}


def reopen(page, file):
    press(page, "Session")
    page.locator(".st-key-session_file input[type=file]").set_input_files(file)
    settle(page)
    page.keyboard.press("Escape")


def saved_session(page, path):
    press(page, "Session")
    shutil.copy(download(page, "Save session"), path)
    page.keyboard.press("Escape")
    return path


def test_a_bisection_by_hand(page, server):
    graph, faulty = load_sample("transformer_block"), "attention/softmax"
    opened(page, f"{server}/?sample=transformer_block&view=Bisect")
    press(page, "Good")
    expect(page.get_by_text("The whole graph passes")).to_be_visible()
    press(page, "Undo answer")
    press(page, "Bad")
    press(page, "Skip")
    press(page, "Undo answer")

    suspects = [lit(page, graph)]
    while page.get_by_role("button", name="Download probe").count():
        probe = load(download(page, "Download probe"))
        press(page, "Bad" if faulty in probe.positions else "Good")
        suspects.append(lit(page, graph))
        assert faulty in suspects[-1]
        assert suspects[-1] <= suspects[-2]
    assert len(suspects) <= 6
    assert len(suspects[0]) > len(suspects[1]) > 1
    assert suspects[-1] == {faulty}
    expect(page.get_by_text(f"The first faulty node is '{faulty}'")).to_be_visible()
    with zipfile.ZipFile(download(page, "Reproducer")) as archive:
        assert [node["type"] for node in json.load(archive.open("reproducer.json"))["nodes"]][1] == "SoftmaxV2"
    press(page, "Cut at the culprit")
    Canvas(page).wait(faulty, "it.isCut")


def test_against_a_twin_and_the_optimiser(page, server, tmp_path):
    page.goto(server)
    upload(page, saved(network(), tmp_path / "model.onnx"))
    open_tab(page, "Bisect")
    page.get_by_text("Against the other side").click()
    page.get_by_text("A runtime", exact=True).click()
    settle(page)
    press(page, "Find the fault")
    expect(page.get_by_text("Agrees on these inputs")).to_be_visible()

    page.get_by_text("Against optimized").click()
    page.get_by_text("A twin", exact=True).click()
    twin = saved(planted(network(), "c"), tmp_path / "twin.onnx")
    give_twin(page, twin)
    press(page, "Find the fault")
    expect(page.get_by_text("The fault is at 'C'")).to_be_visible()
    with zipfile.ZipFile(download(page, "Reproducer")) as archive:
        assert [node.name for node in onnx.load_from_string(archive.read("reproducer.onnx")).graph.node] == ["C"]
        assert "reproducer_inputs.npz" in archive.namelist()
    press(page, "Cut at the culprit")
    Canvas(page).wait("C", "it.isCut && it.isLit")


def test_a_session_reopens_and_warns_of_a_changed_source(page, server, tmp_path):
    save(chain(8), file := tmp_path / "chain.json")
    opened(page, f"{server}/?path={file}&cut=n2&stage=merge&view=Bisect")
    press(page, "Bad")
    press(page, "Good")
    session = saved_session(page, tmp_path / "session.json")

    page.goto(server)
    reopen(page, session)
    Canvas(page).wait("n2", "it.isCut")
    open_tab(page, "Bisect")
    expect(page.get_by_role("button", name="Download probe 3")).to_be_visible()
    assert "stage=merge" in page.url
    assert not page.get_by_text("The source has changed").count()

    save(chain(9), file)
    reopen(page, session)
    expect(page.get_by_text("The source has changed")).to_be_in_viewport()
    reopen(page, file)
    expect(page.get_by_text("chain.json: this is not a session file")).to_be_visible()


def test_the_session_of_an_upload_asks_for_the_file(page, server, tmp_path):
    save(chain(8), file := tmp_path / "chain.json")
    page.goto(server)
    upload(page, file)
    Canvas(page).toggle("n3")
    settle(page)
    session = saved_session(page, tmp_path / "session.json")
    assert json.loads(session.read_text())["source"]["path"] == "chain.json"

    page.goto(server)
    reopen(page, session)
    expect(page.get_by_text("Open that graph first")).to_be_visible()
    upload(page, file)
    reopen(page, session)
    Canvas(page).wait("n3", "it.isCut")
