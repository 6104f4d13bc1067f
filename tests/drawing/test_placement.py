"""When Graphviz fails, plain rows stand in, and the user is told."""

import sys

import pytest

from graphtools import load_sample
from graphtools.cli.main import main
from graphtools.drawing import lay_out, make_diagram, workers
from graphtools.formats.opening.samples import SAMPLE_FOLDER

GRAPH = load_sample("residual_network")


def test_a_layout_that_worked_has_no_warning():
    assert lay_out(make_diagram(GRAPH)).warnings == ()


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("_WORKER", (sys.executable, "-c", "import no_graphviz"), "No module named 'no_graphviz'"),
        ("_WORKER", (sys.executable, "-c", "raise SystemExit(3)"), "exit code 3"),
        ("_WORKER", (str(SAMPLE_FOLDER / "absent"),), "could not be started"),
        ("_SECONDS", 0, "did not finish"),
    ],
)
def test_the_warning_names_the_cause(monkeypatch, name, value, cause):
    monkeypatch.setattr(workers, name, value)
    (warning,) = lay_out(make_diagram(GRAPH)).warnings
    assert warning.startswith("The graph is drawn in plain rows")
    assert cause in warning


def test_the_command_and_its_picture_say_so(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(workers, "_WORKER", (sys.executable, "-c", "raise SystemExit(3)"))
    assert main(["convert", str(SAMPLE_FOLDER / "residual_network.json"), str(tmp_path / "g.svg")]) == 0
    assert "plain rows" in (tmp_path / "g.svg").read_text()
    assert "g.svg: The graph is drawn in plain rows" in capsys.readouterr().err
