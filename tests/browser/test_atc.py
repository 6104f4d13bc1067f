import json
import re
import zipfile

from playwright.sync_api import expect

from graphtools import load
from tests.browser.driver import Canvas, download, open_tab, settle
from tests.browser.test_region import press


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
