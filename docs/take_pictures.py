"""Take the README's pictures from the real page: `make pictures`."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.browser import chromium
from benchmarks.models import model_path
from tests.browser.driver import Canvas, open_tab, serving, settle, upload


def cut(page: Page, _: Path) -> None:
    Canvas(page).wait("block1/conv1", "it.isCut")
    Canvas(page, "remaining").wait("Data_0")


def changes(page: Page, _: Path) -> None:
    page.get_by_role("link", name="Compare").click()
    Canvas(page, "before").wait("bn1", "it.isOnScreen")


def error(page: Page, models: Path) -> None:
    _open_minilm(page, models, "Error")
    page.get_by_placeholder("Path of an .onnx file").fill("minilm-quantised.onnx")
    page.keyboard.press("Enter")
    settle(page)
    page.get_by_role("button", name="Compare").click()
    _show(page, "/encoder/layer.3/intermediate/dense/MatMul")


def time(page: Page, models: Path) -> None:
    _open_minilm(page, models, "Time")
    page.get_by_role("button", name="Time it").click()
    _show(page, "/encoder/layer.1/intermediate/dense/MatMul")


def _open_minilm(page: Page, models: Path, view: str) -> None:
    upload(page, models / "minilm.onnx")
    Canvas(page).wait("input_ids")
    open_tab(page, view)


def _show(page: Page, node: str) -> None:
    canvas = Canvas(page)
    canvas.wait(node, "it.value")
    settle(page)
    canvas.find(node)
    canvas.inspector.get_by_text("×", exact=True).click()
    settle(page)
    page.locator(".fitted-table .rows").first.evaluate("rows => rows.scrollTo(0, 0)")  # it followed the selection


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, serving(cwd=scratch) as (url, _), chromium() as browser:
        for model in ("minilm", "minilm-quantised"):
            shutil.copy(model_path(model), Path(scratch, f"{model}.onnx"))
        for scene in (cut, changes, error, time):
            (page := browser.new_page()).goto(url)
            settle(page)
            scene(page, Path(scratch))
            page.mouse.move(640, 0)
            settle(page)
            page.screenshot(path=Path(__file__).parent / "pictures" / f"{scene.__name__}.png")
            page.close()
