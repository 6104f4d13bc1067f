"""Take the README's pictures from the real page: `make pictures`, or only those that are named."""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.browser import chromium
from benchmarks.models import model_path
from tests.browser.driver import Canvas, open_tab, serving, settle, upload


def cut(page: Page, models: Path) -> None:
    _open_minilm(page, models, "Halves")
    page.mouse.click(**Canvas(page).wait("/encoder/layer.3")["scissors"])
    for half in ("graph", "sliced", "remaining"):
        Canvas(page, half).wait(None, "it.isWhole")


def changes(page: Page, _: Path) -> None:
    page.get_by_role("link", name="Compare").click()
    Canvas(page, "before").wait("bn1", "it.isOnScreen")


def error(page: Page, models: Path) -> None:
    _open_minilm(page, models, "Error")
    page.get_by_placeholder("Path of an .onnx file").fill("minilm-quantised.onnx")
    page.keyboard.press("Enter")
    settle(page)
    page.get_by_role("button", name="Compare").click()
    _show(page, "/encoder/layer.3")


def repair(page: Page, _: Path) -> None:
    page.goto(f"{page.url.partition('?')[0]}?sample=rms_norm&cut=&view=Repair")
    page.get_by_role("button", name="Repair the twin").click()
    page.get_by_text("mends the twin").wait_for()
    Canvas(page).wait(None, "it.isWhole")


def time(page: Page, models: Path) -> None:
    _open_minilm(page, models, "Time")
    page.get_by_role("button", name="Time it").click()
    _show(page, "/encoder/layer.1")


def _open_minilm(page: Page, models: Path, view: str) -> None:
    upload(page, models / "minilm.onnx")
    Canvas(page).wait("input_ids")
    open_tab(page, view)


def _show(page: Page, block: str) -> None:
    canvas = Canvas(page)
    canvas.wait(block, "it.value")
    settle(page)
    page.mouse.click(**canvas.wait(block)["handle"])
    canvas.wait(block, "it.isOpen")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, serving(cwd=scratch) as (url, _), chromium() as browser:
        for model in ("minilm", "minilm-quantised"):
            shutil.copy(model_path(model), Path(scratch, f"{model}.onnx"))
        scenes = cut, changes, error, repair, time
        for scene in (each for each in scenes if each.__name__ in sys.argv or not sys.argv[1:]):
            (page := browser.new_page()).goto(url)
            settle(page)
            scene(page, Path(scratch))
            page.mouse.move(640, 0)
            settle(page)
            page.screenshot(path=Path(__file__).parent / "pictures" / f"{scene.__name__}.png")
            page.close()
