"""Files that a release wrote open whole. `version_1` is from d91ec9c, with the session's path made relative."""

import json
from pathlib import Path

import pytest

from graphtools import DType, load, verify_structure
from graphtools.session import load_session
from tests.released.surface import key_paths

FOLDER = Path(__file__).with_name("version_1")
GRAPH = FOLDER / "graph.json"


def document(path):
    return json.loads(path.read_text())


def test_native_graph():
    graph = load(GRAPH)
    weight, scale = graph.node("w").attrs, graph.node("scale")
    assert (weight["value"].to_numpy().tolist(), weight["kind"], weight["raw"]) == (
        [1.5, -2],
        DType("float32"),
        b"\0\xff",
    )
    assert (dict(scale.attrs), str(scale.outputs[0])) == ({"alpha": 0.5, "axes": [0, 1]}, "float32[N, 2]")
    assert str(graph.node("shift")) == "shift = Add(call:0, w:0, ^x)"
    assert [node.name for node in graph.node("call").subgraphs[0].nodes] == ["in", "relu", "back"]


def test_session():
    session = load_session(FOLDER / "session.json")
    fitted, warnings = session.fit(session.open_source())
    answers = [(answer.after, answer.verdict) for answer in fitted.answers]
    assert (answers, warnings) == ([("out", "bad"), ("scale", "good"), ("call", "good"), ("shift", "bad")], [])


def test_halves_still_stitch_by_their_mapping():
    halves = [load(FOLDER / "halves" / f"{half}.json") for half in ("sliced", "remaining")]
    assert verify_structure(load(GRAPH), *halves, document(FOLDER / "halves" / "io_mapping.json")) == []


@pytest.mark.parametrize(
    ("file", "words", "same"),
    [
        (
            "halves/io_mapping.json",
            ["slice", "--cut", "scale"],
            ["sliced_nodes", "remaining_nodes", "copied", "control"],
        ),
        ("pieces/chain.json", ["chain", "--cut", "scale", "--cut", "call"], ["pieces"]),
        ("culprit/bisection.json", ["bisect", "--check", "sh -c '! grep -q shift \"$0\"' {}"], ["culprit", "trials"]),
    ],
)
def test_the_same_command_writes_what_the_release_did(cli, tmp_path, file, words, same):
    assert cli(words[0], GRAPH, *words[1:], "--out", tmp_path).code == 0
    old, new = document(FOLDER / file), document(tmp_path / Path(file).name)
    assert key_paths(old) <= key_paths(new)
    for piece in new.get("pieces", ()):
        del piece["peak_bytes"]
    assert {key: new[key] for key in same} == {key: old[key] for key in same}
