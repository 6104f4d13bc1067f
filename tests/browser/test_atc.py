import json
import re
import zipfile

from playwright.sync_api import expect

from graphtools import load
from tests.browser.driver import Canvas, download, open_tab, settle
from tests.browser.test_region import press
from tests.formats.ge.files import DUMP, model, om, partitions
from tests.formats.onnx.test_checking import WARP, written


def test_each_kind_of_part_can_be_had_for_atc(page, server, tmp_path):
    def formats_in(button, name):
        press(page, button)
        expect(page.get_by_text("To compile")).to_be_visible()
        archive = zipfile.ZipFile(download(page, f"Download {name}"))
        page.keyboard.press("Escape")
        expect(page.get_by_text("To compile")).to_be_hidden()
        return [load(archive.extract(each, tmp_path)).format for each in archive.namelist() if ".json" not in each]

    page.goto(f"{server}/?sample=residual_network")
    Canvas(page).find("block1/add")
    assert formats_in("Halves for ATC", "halves_air.zip") == ["air"] * 2
    open_tab(page, "Bisect")
    page.get_by_text("Files for ATC").click()
    settle(page)
    assert load(download(page, "Download probe 1")).format == "air"
    open_tab(page, "Chain")
    assert formats_in(re.compile("^For ATC"), "pieces_air.zip") == ["air"] * 3
    press(page, "Extract a region")
    assert formats_in(re.compile("^For ATC"), "region_air.zip") == ["air"]
    press(page, "Single operators")
    assert [each["op"] for each in json.loads(download(page, "Download singleop.json").read_text())] == ["Add"]


def test_tensorflow_halves_are_graphdefs(page, server, tmp_path):
    page.goto(f"{server}/?sample=tensorflow_loop")
    Canvas(page).find("loop/value/exit")
    press(page, "Halves for ATC")
    expect(page.get_by_text("--framework=3").first).to_be_visible()
    archive = zipfile.ZipFile(download(page, "Download halves_pb.zip"))
    assert [load(archive.extract(f"{half}.pb", tmp_path)).format for half in ("sliced", "remaining")] == [
        "tf_graphdef"
    ] * 2


def test_a_stated_type_reaches_the_halves(page, server, tmp_path):
    page.goto(f"{server}/?path={written(tmp_path, WARP)}&cut=warp")
    Canvas(page).wait("warp")
    settle(page)
    press(page, "State types")
    field = page.get_by_label("A line of TENSOR=TYPE for each")
    field.fill("grid=float32[2]")
    field.press("Control+Enter")
    expect(page.get_by_text("No type is open here.")).to_be_visible()
    page.keyboard.press("Escape")
    archive = zipfile.ZipFile(download(page, "Download both halves"))
    assert str(load(archive.extract("remaining.onnx", tmp_path)).nodes[0].output_desc(0)) == "float32[2]"


def test_the_second_model_of_an_om_opens(page, server, tmp_path):
    second = model(DUMP.replace('"scale"', '"other"').replace('"scale:', '"other:').replace('name: "g"', 'name: "h"'))
    (tmp_path / "two.om").write_bytes(om(partitions(), partitions(second)))
    page.goto(f"{server}/?path={tmp_path / 'two.om'}&dump=1")
    Canvas(page).wait("other")
