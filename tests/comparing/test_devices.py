"""Dumps and profiles that were misread, from the corpus."""

import pytest

from tests.corpus import CORPUS, needs_corpus

pytestmark = needs_corpus
DEVICES = CORPUS / "faults/devices"


@pytest.mark.parametrize(
    ("words", "verdict", "culprit"),
    [
        ("origin.onnx --against origin_dump --inputs origin.npz", "agrees", None),
        ("gap.onnx --against gap_dump --inputs gap.npz --compiled gap_compiled.txt", "agrees", None),
        ("chain.onnx --against mbatch_dump --inputs chain.npz", "agrees", None),
        ("chain.onnx --against mbatch_dump --inputs chain.npz --compiled mbatch_compiled.txt", "agrees", None),
        ("chain.onnx --against msnpy_dump --inputs chain.npz", "agrees", None),
        ("unnamed.onnx --against unnamed_dump --inputs unnamed.npz", "agrees", None),
        ("../twins/relu_qdq.onnx --against dump_lsb --inputs ../twins/relu.npz", "agrees", None),
        ("../twins/relu_qdq.onnx --against dump_lsb --inputs ../twins/relu.npz --atol 1", "agrees", None),
        ("drift.onnx --against dump_drift --inputs drift.npz", "differs", "n_t2"),
        ("mask.onnx --against dump_mask --inputs mask.npz", "differs", "n_s"),
        ("plain.onnx --against d_shape", "differs", "b"),
        ("plain.onnx --against d_trunc", "unjudged", None),
    ],
)
def test_a_dump(cli, monkeypatch, words, verdict, culprit):
    monkeypatch.chdir(DEVICES)
    done, bisected = (cli(command, *words.split(), "--json") for command in ("compare", "bisect"))
    assert (done.json["verdict"], done.json["first_divergence"], bisected.json["culprit"]) == (
        verdict,
        culprit,
        culprit,
    )
    assert done.code == (verdict != "agrees")
    for row in (each for each in done.json["tensors"] if each["node"] == culprit and "misfit" not in each):
        assert (row["sqnr_db"] < 40, row["local_sqnr_db"] < 40) == (True, True)


@pytest.mark.parametrize(
    ("model", "profile", "first_type", "unmatched"),
    [
        ("chain", "mbatch_op_summary", "MatMul", []),
        ("unnamed", "unnamed_op_summary", "MatMul", []),
        ("silu", "op_summary_silu", "Conv+Sigmoid+Mul", [["trans_Cast_0"]]),
    ],
)
def test_a_profile(cli, model, profile, first_type, unmatched):
    done = cli("profile", DEVICES / f"{model}.onnx", "--from", DEVICES / f"{profile}.csv", "--json")
    assert (done.code, [row["names"] for row in done.json["unmatched"]]) == (0, unmatched)
    assert done.json["nodes"][0]["type"] == first_type


def test_a_total_row_is_passed_over(cli, tmp_path):
    (file := tmp_path / "op_summary.csv").write_text("Op Name,Task Duration(us)\nfc,5\nact,7\nTotal,12\n")
    found = cli("profile", DEVICES / "chain.onnx", "--from", file, "--json").json
    assert (found["unmatched"], found["total_us"]) == ([], 12)
