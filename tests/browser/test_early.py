"""The command's file is drawn before Streamlit's page is there, and that page takes the picture over."""

import sys

import pytest
from playwright.sync_api import expect

from tests.browser.driver import Canvas, serving, settle
from tests.browser.test_slicer import write_chain


def serving_file(path):
    return serving((sys.executable, "-m", "graphtools", "ui", path, "--no-browser", "--port"))


@pytest.mark.own_tab
def test_the_picture_comes_first_stays_in_place_and_keeps_the_cut_made_on_it(page, tmp_path):
    held, canvas = [], Canvas(page)
    page.route("**/static/js/index.*.js", lambda route: held.append(route), times=1)
    with serving_file(write_chain(tmp_path / "chain.json", "x", "</script><b>a", "z")) as (url, _):
        page.goto(url, wait_until="commit")
        before = page.locator("#first-picture .frame").bounding_box()
        canvas.click("</script><b>a", 2)
        held[0].continue_()
        canvas.wait("</script><b>a", "it.isCut")
        Canvas(page, "remaining").wait("Data_0")
        expect(page.locator("#first-picture")).to_have_count(0)
        after = canvas.element.locator(".frame").bounding_box()
        assert all(abs(before[side] - after[side]) < 2 for side in before)
        settle(page)
        page.reload()
        assert canvas.wait("</script><b>a")["isCut"]


def test_a_file_that_does_not_open_gets_the_pages_own_message(page, tmp_path):
    (tmp_path / "typo.json").write_text('{"nodes": [{"name": "x", "type": "Data", "inptus": []}]}')
    with serving_file(tmp_path / "typo.json") as (url, _):
        page.goto(url)
        expect(page.get_by_role("alert").first).to_contain_text("Did you mean 'inputs'")
        expect(page.locator("#first-picture")).to_have_count(0)


@pytest.mark.own_tab
def test_the_picture_goes_with_a_click_on_another_page_before_the_guards_have_loaded(page, tmp_path):
    page.route("**/static/js/index.*.js", lambda route: None, times=1)
    with serving_file(write_chain(tmp_path / "chain.json", "x", "a", "z")) as (url, _):
        page.goto(url, wait_until="commit")
        Canvas(page).wait("a")
        page.evaluate("""() => document.body.insertAdjacentHTML("afterbegin",
            '<a href="./" onclick="return false">Slicer</a> <a href="compare" onclick="return false">Compare</a>')""")
        page.get_by_role("link", name="Slicer").click()
        expect(page.locator("#first-picture")).to_have_count(1)
        page.get_by_role("link", name="Compare").click()
        expect(page.locator("#first-picture")).to_have_count(0)
