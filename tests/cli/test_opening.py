"""`info` and `convert`, and the FILE argument that every command shares."""

import threading
from types import SimpleNamespace

import pytest

from graphtools import load
from graphtools.cli import source
from graphtools.formats.ge.schema import ModelDef
from tests.formats.ge.files import DUMP, model, saved

AIR = model().SerializeToString()


def test_info(cli, tmp_path):
    outcome = cli("info", saved(tmp_path, AIR), "--json")
    op_types = dict.fromkeys(("Data", "Const", "Mul", "Add", "NetOutput"), 1)
    counts = {"graphs": 1, "nodes": 5, "data_edges": 5, "control_edges": 1}
    assert outcome.json == {"format": "air", "name": "g", **counts, "op_types": op_types}
    assert "control edges  1\n" in cli("info", tmp_path / "graph").out


def test_warnings_go_to_standard_error(cli, tmp_path):
    outcome = cli("info", saved(tmp_path, DUMP + "colour: 1\n"), "--json")
    assert (outcome.code, outcome.json["nodes"]) == (0, 5)
    assert "warning: " in outcome.err and "ModelDef.colour" in outcome.err


def test_a_folder_is_listed_and_a_dump_chosen(cli, tmp_path):
    saved(tmp_path, AIR, "ge_proto_00002_Build.txt")
    saved(tmp_path, "", "ge_proto_00001_Begin.txt")
    assert [dump["stage"] for dump in cli("info", tmp_path, "--list", "--json").json["dumps"]] == ["Begin", "Build"]
    assert cli("info", tmp_path, "--list").out.splitlines()[1].split() == ["1", "Begin", "ge_proto_00001_Begin.txt"]
    assert cli("slice", tmp_path, "--dump", 2, "--cut", "scale", "--json").json["copied"] == ["w"]
    unchosen = cli("info", tmp_path)
    assert (unchosen.code, unchosen.out) == (2, "") and "--dump" in unchosen.err


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_long_read_shows_progress(is_terminal, cli, tmp_path, monkeypatch):
    written, drawn = [], threading.Event()

    def slow_load(path, member, progress):
        progress(0.5, "Parsing")
        drawn.wait(30)
        return load(path)

    monkeypatch.setattr(source, "load", slow_load)
    monkeypatch.setattr(source, "_PAUSES", {is_terminal: (0.01, 0.01)})
    stderr = SimpleNamespace(isatty=lambda: is_terminal, write=written.append, flush=drawn.set)
    monkeypatch.setattr(source, "sys", SimpleNamespace(stderr=stderr))
    assert cli("info", saved(tmp_path, AIR), "--json").json["nodes"] == 5
    assert written[0].strip() == "[##########..........]  50% Parsing"
    assert written[-1].endswith(" \r" if is_terminal else "\n")


def test_convert_goes_by_the_ending_in_any_case(cli, tmp_path):
    steps = [saved(tmp_path, AIR), tmp_path / "a.JSON", tmp_path / "new" / "b.txt", tmp_path / "c.air"]
    for number in range(3):
        assert cli("convert", steps[number], steps[number + 1]).code == 0
    assert ModelDef.FromString(steps[-1].read_bytes()) == model()


@pytest.mark.parametrize(("out", "cause"), [("out.om", "does not name a format"), ("out.txt", "node 'x'")])
def test_a_failed_conversion_leaves_what_was_there(out, cause, cli, tmp_path):
    graph = saved(tmp_path, '{"nodes": [{"name": "x", "type": "Data", "attrs": {"mixed": [1, "a"]}}]}')
    target = saved(tmp_path, "precious", out)
    outcome = cli("convert", graph, target)
    assert outcome.code == 2 and cause in outcome.err
    assert target.read_text() == "precious" and sorted(tmp_path.iterdir()) == [graph, target]
