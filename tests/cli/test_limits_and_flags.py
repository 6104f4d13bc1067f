"""A small input asks for no huge work, and no value of a flag is dropped in silence."""

import json

import numpy
import onnx
import pytest

from graphtools import Descriptor, limits
from graphtools.builder import BuildError, build_from_tables
from graphtools.formats.opening.samples import SAMPLE_FOLDER

GE, ONNX = SAMPLE_FOLDER / "residual_network.json", SAMPLE_FOLDER / "text_classifier.onnxtxt"


def native(tmp_path, *nodes):
    (path := tmp_path / "g.json").write_text(json.dumps({"nodes": nodes}))
    return path


def reader_of(*ports):
    return {"name": "reader", "type": "Concat", "inputs": ports}


def test_unused_ports_are_counted_over_the_whole_file(cli, tmp_path):
    sources = [{"name": f"a{number}", "type": "Split"} for number in range(3)]
    inner = {"name": "call", "type": "Call", "subgraphs": [{"name": "body", "nodes": [reader_of("a0:1999999")]}]}
    for last in (reader_of("a0:1999999"), reader_of("a0:40000", "a1:40000", "a2:40000"), inner):
        path = native(tmp_path, *sources, last)
        assert (cli("info", path).code, cli("check", path).code) == (0, 0)
        for outcome in (cli("symbols", path), cli("convert", path, tmp_path / "ge.txt")):
            assert outcome.code == 2 and "100,000 unused ports" in outcome.err


def test_ports_in_use_are_not_counted(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNUSED_PORTS", 10)
    path = native(tmp_path, {"name": "a", "type": "Split"}, reader_of(*(f"a:{number}" for number in range(500))))
    assert cli("symbols", path).code == 0


@pytest.mark.parametrize(
    "text",
    [
        '{"opName": "g", "inTensorNum": 1, "outTensorNum": 1, "internalTensorNum": 1999000,'
        ' "nodes": [{"opType": "Relu", "inTensorIds": [0], "outTensorIds": [1]}]}',
        'node { name: "a" op: "Unpack" attr { key: "num" value { i: 1999999 } } }',
        "".join(f'node {{ name: "a{n}" op: "Unpack" attr {{ key: "num" value {{ i: 60000 }} }} }}' for n in range(99)),
    ],
    ids=["atb", "tensorflow", "tensorflow in all"],
)
def test_a_count_cannot_stand_for_millions_of_ports(cli, tmp_path, text):
    (tmp_path / "g").write_text(text)
    assert "100,000 unused ports" in cli("info", tmp_path / "g").err


@pytest.mark.parametrize(
    "words", ["slice --cut b", "verify --cut b", "check", "suggest --by bytes", "chain --parts 2", "convert out.svg"]
)
@pytest.mark.parametrize("rank", [40, 1000])
def test_a_shape_past_all_counting_gets_an_answer(cli, tmp_path, monkeypatch, words, rank):
    monkeypatch.chdir(tmp_path)
    outputs = [{"dtype": "float32", "shape": [10**9] * rank}]
    line = [{"name": b, "type": "Relu", "inputs": [a], "outputs": outputs} for a, b in ("ab", "bc", "cd")]
    path = native(tmp_path, {"name": "a", "type": "Data", "outputs": outputs}, *line)
    signature = f"g (float[{', '.join(['1000000000'] * rank)}] a) => (d) {{b = Relu(a) c = Relu(b) d = Relu(c)}}"
    model = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": 17]> {signature}')
    for node in model.graph.node:
        node.name = node.output[0]
    onnx.save(model, "g.onnx")
    command, *flags = words.split()
    assert cli(command, path, *flags).code == 0
    # The output has no type, for which onnx.checker refuses the model.
    assert cli(command, "g.onnx", *flags).code == (command in ("verify", "check"))


def test_a_dimension_has_a_limit(cli):
    assert "past the limit" in cli("verify", ONNX, "--cut", "hidden", "--dim", f"batch={2**63}").err


def test_views_cannot_square_a_dimension_without_end():
    views = [{"view": f"v{number + 1}", "source": f"v{number}", "shape": "d0*d0, -1"} for number in range(40)]
    tables = {
        "inputs": [{"name": "v0", "shape": "2, n"}],
        "outputs": [{"name": "y"}],
        "reshapes": views,
        "operations": [{"type": "Relu", "inputs": "v40", "outputs": "y"}],
    }
    with pytest.raises(BuildError, match="past the limit"):
        build_from_tables("g", tables)


def test_an_empty_tensor_has_a_size_whatever_its_other_dimensions():
    assert Descriptor(shape=(10**9,) * 1000).elements is None
    assert Descriptor(shape=(*(10**9,) * 1000, 0)).elements == 0


def test_samples_are_limited_in_number_and_in_size(cli):
    assert "limit of 1,000 seeded samples" in cli("bisect", ONNX, "--against", "optimized", "--samples", 10**9).err
    large = cli("bisect", ONNX, "--against", "optimized", "--samples", 1000, "--dim", "tokens=1000000")
    assert "limit of 536,870,912 seeded elements" in large.err


def test_a_huge_session_file_is_not_read(cli, tmp_path):
    with (session := tmp_path / "session.json").open("wb") as file:
        file.truncate(limits.MAX_SESSION_BYTES + 1)
    assert "64 MiB a session file" in cli("bisect", GE, "--check", "true {}", "--session", session).err


def test_a_repeated_flag_keeps_working_with_a_warning(cli):
    outcome = cli("chain", GE, "--parts", 2, "--parts", 3, "--json")
    assert len(outcome.json["pieces"]) == 3
    assert outcome.err == "warning: --parts takes one value, so 3 is used and 2 is not.\n"
    assert not cli("chain", GE, "--parts", 2, "--parts", 2).err
    sized = cli("verify", ONNX, "--cut", "hidden", "--dim", "batch=2", "--dim", "tokens=3", "--dim", "batch=4")
    assert sized.err == "warning: --dim sets 'batch' twice, so 4 is used and 2 is not.\n"


def test_verify_runs_every_set_of_inputs(cli, tmp_path):
    flags = []
    for length in (1, 2, 3):
        numpy.savez(tmp_path / f"{length}.npz", ids=numpy.ones((1, length), "int64"))
        flags += ["--inputs", tmp_path / f"{length}.npz"]
    numeric = cli("verify", ONNX, "--cut", "hidden", *flags, "--json").json["numeric"]
    assert [run["inputs"]["ids"] for run in numeric["runs"]] == [[1, 1], [1, 2], [1, 3]]

    numpy.savez(tmp_path / "2.npz", ids=numpy.full((1, 2), 10**6))
    failed = cli("verify", ONNX, "--cut", "hidden", *flags)
    assert failed.code == 1 and "on set 2 of the inputs" in failed.out


def test_info_lists_the_tensor_ids_of_an_atb_dump(cli, tmp_path):
    nodes = [
        {"opName": "norm", "opType": "RmsNorm", "inTensorIds": [0], "outTensorIds": [2]},
        {"opName": "add", "opType": "Add", "inTensorIds": [0, 2], "outTensorIds": [1]},
    ]
    dump = {"opName": "layer", "inTensorNum": 1, "outTensorNum": 1, "internalTensorNum": 1, "nodes": nodes}
    (path := tmp_path / "layer.json").write_text(json.dumps(dump))
    rows = [(r["id"], r["kind"], r["written_by"], r["read_by"]) for r in cli("info", path, "--json").json["tensors"]]
    assert rows == [(0, "input", [], ["norm", "add"]), (1, "output", ["add"], []), (2, "internal", ["norm"], ["add"])]
    assert cli("info", path).out.splitlines()[-1].split() == [
        "layer",
        "2",
        "internal_2",
        "internal",
        "-",
        "norm",
        "add",
    ]
    assert "tensors" not in cli("info", GE, "--json").json
