import json

import numpy
import onnx
import pytest

from graphtools import load, save
from tests.corpus import CORPUS, needs_corpus
from tests.onnx_models import assert_same_outputs, assert_valid, export, names

FOLDER = CORPUS / "onnx"
CASES = json.loads((FOLDER / "cases.json").read_text()) if FOLDER.is_dir() else []
every_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
pytestmark = needs_corpus


def runnable_original(case, tmp_path):
    """onnxruntime refuses repeated node names, so the reference has none."""
    model = onnx.load(FOLDER / case["file"])
    for node in model.graph.node:
        node.ClearField("name")
    onnx.save(model, tmp_path / "reference.onnx")
    return tmp_path / "reference.onnx"


@every_case
def test_the_halves_are_valid_and_bit_equal(case, tmp_path):
    halves = export(FOLDER / case["file"], case["cut"], tmp_path)
    assert_same_outputs(runnable_original(case, tmp_path), halves, dict(numpy.load(FOLDER / case["feeds"])))
    sliced, remaining = (onnx.load(half).graph for half in halves)
    weights = names(remaining.initializer)
    assert [name for name in names(remaining.input) if name not in weights] == names(sliced.output)
    if case["file"] != "unknown_rank.onnx":
        assert_valid(*halves)


@every_case
def test_verify_agrees(case, cli):
    outcome = cli("verify", FOLDER / case["file"], "--cut", *case["cut"], "--inputs", FOLDER / case["feeds"], "--json")
    assert (outcome.code, outcome.json["structural"], outcome.json["numeric"]["max_abs_diff"]) == (0, True, 0)


@every_case
def test_a_model_survives_the_native_format(case, tmp_path):
    save(load(FOLDER / case["file"]), tmp_path / "native.json")
    save(load(tmp_path / "native.json"), tmp_path / "back.onnx")
    feeds = dict(numpy.load(FOLDER / case["feeds"]))
    assert_same_outputs(runnable_original(case, tmp_path), [tmp_path / "back.onnx"], feeds)
