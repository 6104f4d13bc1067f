"""No command replaces a file of another kind, and exit 0 means that something was judged and is good."""

import shutil

import numpy
import onnx
import pytest
from onnx import parser

from graphtools import load_sample, save
from graphtools.formats.opening.samples import SAMPLE_FOLDER
from graphtools.session import Session, save_session

MODEL, NETWORK = SAMPLE_FOLDER / "text_classifier.onnxtxt", SAMPLE_FOLDER / "residual_network.json"
REGION = ("extract", MODEL, "--node", "activate", "--out")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(load_sample("text_classifier"), "other.onnx")
    shutil.copy("other.onnx", "model.npz")
    save_session(Session(sample="residual_network"), "session.json")
    for name, text in {"notes.txt": "to do", "package.json": '{"a": 1}', "table.csv": "a,b", "empty.txt": ""}.items():
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.mark.parametrize(
    "words",
    [
        (*REGION, "new.onnx", "--save-inputs", "other.onnx"),
        (*REGION, "new.onnx", "--save-inputs", "model.npz"),
        (*REGION, "new.onnx", "--save-inputs", "table.csv"),
        (*REGION, "session.json"),
        (*REGION, "package.json"),
        ("convert", NETWORK, "notes.txt"),
        ("verify", MODEL, "--cut", "activate", "--save-boundary", "other.onnx"),
    ],
)
def test_a_file_of_another_kind_stays(cli, folder, words):
    before = {file: file.read_bytes() for file in folder.iterdir()}
    outcome = cli(*words)
    assert (outcome.code, f"{words[-1]} is there already" in outcome.err) == (2, True)
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


def test_a_file_of_the_same_kind_or_an_empty_one_is_replaced(cli, folder):
    for _ in range(2):
        assert cli(*REGION, "other.onnx", "--save-inputs", "values").code == 0
        assert cli("convert", NETWORK, "empty.txt").code == 0


def test_verify_with_nothing_to_compare(cli, tmp_path):
    (file := tmp_path / "nan.onnxtxt").write_text(
        """<ir_version: 8, opset_import: ["": 17]>
        g (float[2] x) => (float[2] y) { zero = Sub(x, x)  y = Div(zero, zero) }"""
    )
    outcome = cli("verify", file, "--cut", "zero")
    assert (outcome.code, "inconclusive" in outcome.out) == (1, True)


def test_diff_without_the_weights(cli, tmp_path):
    model = parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]> g (float[512] x) => (float[512] y) { y = Add(x, w) }'
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(numpy.ones(512, "float32"), "w"))
    onnx.save(model, file := tmp_path / "m.onnx", save_as_external_data=True, location="m.data")
    assert cli("diff", file, file).code == 0
    (tmp_path / "m.data").unlink()
    outcome = cli("diff", file, file)
    assert (outcome.code, "'w' were not compared" in outcome.err) == (1, True)


def test_history_of_one_stage(cli, tmp_path):
    shutil.copy(NETWORK, tmp_path / "a.json")
    (tmp_path / "b.json").write_text(NETWORK.read_text()[:2000])
    outcome = cli("history", tmp_path)
    assert (outcome.code, "nothing was compared" in outcome.err) == (1, True)


def test_a_profile_that_matches_nothing(cli, tmp_path):
    (file := tmp_path / "op_summary.csv").write_text("Op Name,OP Type,Task Duration(us)\nelsewhere,Add,3\n")
    assert cli("profile", NETWORK, "--from", file).code == 1
