import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_table_of_layers_is_the_one_that_lint_enforces():
    enforced = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"][0]["layers"]
    section = (ROOT / "docs" / "architecture.md").read_text().split("\n## ")[1]
    rows = [re.findall(r"`(\w+)`", cell) for cell in re.findall(r"^\| (`[^|]*)\|", section, re.MULTILINE)]
    assert rows == [layer.split(" | ") for layer in enforced if layer != "__main__"]
