"""Only the command line speaks of its flags. Any other text may reach the page."""

import ast
import re
from pathlib import Path

import pytest

import graphtools
from graphtools.cli.main import COMMANDS
from graphtools.formats.opening.samples import SAMPLE_FOLDER
from tests.released.surface import flags

PACKAGE = Path(graphtools.__file__).parent
WRITES_COMMANDS = {"ui/state/saving.py"}  # a whole command to copy, which repeats the page's cut in a script


def texts(file):
    """Every string of a module but its docstrings."""
    nodes = list(ast.walk(ast.parse(file.read_text("utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    return [n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str) and n not in docstrings]


def test_no_text_outside_the_command_line_names_one_of_its_flags():
    ours = {flag for command in COMMANDS for flag in flags(command) if flag.startswith("--")}
    assert {"--dump", "--exact"} <= ours
    files = {file.relative_to(PACKAGE).as_posix(): file for file in PACKAGE.rglob("*.py")}
    named = [
        (name, text)
        for name, file in files.items()
        if not name.startswith("cli/") and name not in WRITES_COMMANDS
        for text in texts(file)
        if ours.intersection(re.findall(r"--[\w-]+", text))
    ]
    assert named == []


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        (["info", SAMPLE_FOLDER], "Choose one. Use --dump;"),
        (["diff", SAMPLE_FOLDER / "control_flow.json", SAMPLE_FOLDER], "--other-dump"),
        (["slice", SAMPLE_FOLDER / "control_flow.json", "--cut", "root"], "Name it with --graph."),
        (["slice", SAMPLE_FOLDER / "small_convnet.json", "--exact", "--cut", "image", "--cut", "relu1"], "out --exact"),
    ],
)
def test_the_command_line_adds_the_flag(cli, words, hint):
    done = cli(*words)
    assert done.code == 2
    assert hint in done.err
