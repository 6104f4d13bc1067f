"""The docs stay true: their commands run and print what is shown, and their links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[1]
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


def steps(page):
    """Each command of the page, with the lines that it is shown to print."""
    for language, block in re.findall(r"```(console|python)\n(.*?)```", page.read_text(), re.DOTALL):
        if language == "python":
            yield [sys.executable, "-c", block], []
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, *shown = step.splitlines()
            yield ["sh", "-c", command], shown


@pytest.mark.parametrize(
    "name", ["README.md", "docs/walkthrough-onnx.md", "docs/walkthrough-ascend.md", "docs/python.md", "docs/repair.md"]
)
def test_the_commands_print_what_the_page_shows(name, tmp_path):
    (tmp_path / "sample_graphs").symlink_to(CHECKOUT / "sample_graphs")
    environment = os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    listed = list(steps(CHECKOUT / name))
    assert listed
    for command, shown in listed:
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        is_verdict = re.match("graphtools (compare|diff) ", command[-1])
        assert done.returncode == (1 if is_verdict else 0), (command, done.stderr)
        printed = " ".join((done.stderr + done.stdout).split())
        for line in shown:
            assert " ".join(line.removesuffix("...").split()) in printed, command


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
