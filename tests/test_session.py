import json
import shutil
import zipfile
from pathlib import Path

import pytest

from graphtools import FormatError, load, load_sample
from graphtools.bisection import Bisection, Trial
from graphtools.model import scopes
from graphtools.session import ScopeWork, Session, load_session, save_session, source_hash

# Frozen: every later release must go on reading this file.
VERSION_1 = Path(__file__).with_name("session_v1.json")
GRAPH = """{"nodes": [{"name": "x", "type": "Data"}, {"name": "a", "type": "Relu", "inputs": ["x"]},
{"name": "b", "type": "Neg", "inputs": ["a"]}, {"name": "out", "type": "NetOutput", "inputs": ["b"]}]}"""


def beside_its_source(folder, graph=GRAPH):
    with zipfile.ZipFile(folder / "run.zip", "w") as archive:
        archive.writestr("chain.json", graph)
        archive.writestr("other.json", GRAPH.replace("Neg", "Abs"))
    return load_session(shutil.copy(VERSION_1, folder))


def test_version_1_reopens(tmp_path):
    session = beside_its_source(tmp_path)
    graph = session.open_source()
    assert session.fit(graph) == (session, [])
    assert (session.cut, session.exact, session.stage) == (("x", "a"), True, "merge")
    assert Bisection(graph, session.answers).culprit == "b"


def test_version_1_is_what_is_written(tmp_path):
    written, frozen = json.loads(beside_its_source(tmp_path).to_text()), json.loads(VERSION_1.read_text())
    frozen["source"]["path"] = str(tmp_path / "run.zip")
    assert written == frozen


def test_a_changed_source_warns_and_keeps_what_still_fits(tmp_path):
    session = beside_its_source(tmp_path, GRAPH.replace('"a"', '"renamed"'))
    fitted, warnings = session.fit(session.open_source())
    assert "source has changed" in warnings[0]
    assert all("'a'" in warning for warning in warnings[1:])
    assert (fitted.cut, [answer.after for answer in fitted.answers]) == (("x",), ["out", None, "b"])


def test_a_sample_and_its_subgraph(tmp_path):
    graph = load_sample("control_flow")
    inner = scopes(graph)[1]
    name = inner.graph.nodes[0].name
    session = Session(sample="control_flow", sha256=source_hash(graph), cut=(name,), subgraph=inner.label)
    save_session(session, tmp_path / "s.json")
    assert load_session(tmp_path / "s.json").fit(session.open_source()) == (session, [])
    fitted, warnings = session.fit(load_sample("residual_network"))
    assert (fitted.subgraph, fitted.cut, len(warnings)) == (None, (), 2)


def test_a_relative_source_is_found_from_anywhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("图.json").write_text(GRAPH)
    session = Session(Path("图.json"), answers=(Trial("out", "bad", 'a "quote"\n'),))
    save_session(session, "elsewhere/s.json")
    reopened = load_session("elsewhere/s.json")
    assert Path(json.loads(Path("elsewhere/s.json").read_text())["source"]["path"]).is_absolute()
    assert (reopened.answers, len(reopened.open_source().nodes)) == (session.answers, 4)
    with pytest.raises(FormatError, match="would be lost"):
        save_session(session, "图.json")
    assert len(load("图.json").nodes) == 4


def test_a_folder_with_its_session_can_be_sent_on(tmp_path):
    (source := tmp_path / "mine" / "models" / "g.json").parent.mkdir(parents=True)
    source.write_text(GRAPH)
    inner = ScopeWork("body", "", ("a",), True, (Trial(None, "good"),), {"chain_parts": 4})
    save_session(Session(source, cut=("b",), scopes=(inner,)), tmp_path / "mine" / "s.json")
    theirs = (tmp_path / "mine").rename(tmp_path / "theirs")
    assert load_session(theirs / "s.json") == Session(theirs / "models" / "g.json", cut=("b",), scopes=(inner,))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_on_windows(tmp_path, encoding):
    (tmp_path / "s.txt").write_text(VERSION_1.read_text(), encoding=encoding, newline="\r\n")
    assert load_session(tmp_path / "s.txt") == beside_its_source(tmp_path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "graphtools"}, "not a session file"),
        ({"version": 3, "new": 1}, "version 3.*Upgrade"),
        ({"scopes": [{"cut": "a"}]}, "'cut' of scope 1 must be a list"),
        ({"scopes": [{"answers": [{"verdict": "fine"}]}]}, "'verdict' of answer 1 of scope 1"),
        ({"cuts": []}, "Did you mean 'cut'"),
        ({"cut": "a"}, "'cut' must be a list"),
        ({"cut": [1]}, "must be a string"),
        ({"stage": "last"}, "'stage' must be one of"),
        ({"source": {}}, "either a 'path' or a 'sample'"),
        ({"source": None}, "'source' must be an object"),
        ({"answers": [{"after": "a", "verdict": "fine"}]}, "'verdict' of answer 1"),
    ],
)
def test_a_broken_file_is_refused_by_its_place(tmp_path, change, message):
    (tmp_path / "s.json").write_text(json.dumps(json.loads(VERSION_1.read_text()) | change))
    with pytest.raises(FormatError, match=f"s.json: .*{message}"):
        load_session(tmp_path / "s.json")
