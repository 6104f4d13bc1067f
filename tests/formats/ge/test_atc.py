"""Files for ATC. What was written is read with protobuf alone, and held to what GE's loader needs."""

import json
import shlex
import sys
from dataclasses import replace
from math import prod

import pytest

from graphtools import Descriptor, DType, Tensor, list_samples, load, save
from graphtools.formats.ge.schema import ModelDef
from tests.corpus import CORPUS, needs_corpus
from tests.sketch import graph_of, op

PLAIN = Descriptor("", "float16", (1, 3, 8, 8), "NCHW")
TILED = Descriptor("", "float16", (1, 1, 8, 8, 16), "NC1HWC0", {"origin_format": "NCHW", "origin_shape": [1, 3, 8, 8]})
AXES = Descriptor("", "int32", (2,), "ND")
CONTROL_FLOW = list_samples()["control_flow"].path


def compiled(tiled=TILED, axes=b"\2\0\0\0\3\0\0\0", **marks):
    own = {"keep_dims": True, "to": DType("float32"), "scales": [0.5, 1.0], "unlisted": 1}
    own["_ir_attr_names"] = ["keep_dims", "to", "scales", "unset"]
    return graph_of(
        op("x", "Data", outputs=[PLAIN], input_descs=[PLAIN], index=0, _parent_node_index=0),
        op("tile", "TransData", "x", outputs=[tiled], input_descs=[PLAIN]),
        op("relu", "Relu", "tile", outputs=[tiled], input_descs=[tiled], **marks),
        op("axes", "Const", outputs=[AXES], value=Tensor.from_bytes(AXES, axes)),
        op("a/mean", "ReduceMean", "relu", None, "axes", outputs=[PLAIN], **own),
        op("out", "NetOutput", "a/mean"),
        attrs={"_graph_has_been_added": True},
    )


@pytest.fixture
def dump(tmp_path):
    def saved(graph=None):
        save(graph or compiled(), tmp_path / "dump.txt")
        return tmp_path / "dump.txt"

    return saved


def loadable(path):
    """The root's ops by name, once the file has passed the loader's demands."""
    graphs = ModelDef.FromString(path.read_bytes()).graph
    for graph in graphs:
        ops = {each.name: each for each in graph.op}
        assert "_graph_has_been_added" not in graph.attr
        assert all(entry.rpartition(":")[0] in ops for entry in (*graph.input, *graph.output))
        for each in graph.op:
            assert set(each.subgraph_name) - {""} <= {other.name for other in graphs}
            for number, (name, _, port) in enumerate(entry.rpartition(":") for entry in each.input):
                if name and port != "-1":
                    assert int(port) < len(ops[name].output_desc)
                    assert number < len(each.input_desc)
    for data in (each for each in graphs[0].op if each.type == "Data"):
        assert "_parent_node_index" not in data.attr
        assert "C0" not in data.input_desc[0].layout
    return {each.name: each for each in graphs[0].op}


def rules(done):
    return {each["rule"] for each in done.json["findings"] if each["severity"] == "error"}


def test_halves_are_mended_and_come_with_their_commands(cli, dump, tmp_path):
    out = tmp_path / "my halves"
    cli("slice", dump(), "--cut", "tile", "--out", out)
    done = cli("slice", dump(), "--cut", "tile", "--out", out, "--format", "air")
    assert sorted(file.name for file in out.iterdir()) == ["io_mapping.json", "remaining.air", "sliced.air"]
    loadable(out / "sliced.air")
    ops = loadable(out / "remaining.air")
    (data,) = (each for each in ops.values() if each.type == "Data")
    assert (list(data.input_desc[0].shape.dim), data.input_desc[0].layout) == ([1, 3, 8, 8], "NCHW")
    convert = ops[ops["relu"].input[0].removesuffix(":0")]
    assert (convert.type, convert.input, convert.output_desc[0].layout) == ("TransData", [f"{data.name}:0"], "NC1HWC0")
    words = shlex.split(done.out.splitlines()[-1])
    assert words[:3] == ["atc", "--framework=1", f"--model={out / 'remaining.air'}"]
    assert "--input_format=NCHW" in words
    assert all(text in done.err for text in ("_graph_has_been_added", "_parent_node_index", "device layout"))
    assert [each["file"] for each in json.loads((out / "io_mapping.json").read_text())["atc"]] == [
        "sliced.air",
        "remaining.air",
    ]
    assert cli("check", out / "remaining.air", "--for", "atc").code == 0


def test_check_names_what_convert_mends(cli, dump, tmp_path):
    assert cli("check", dump()).code == 0
    found = cli("check", dump(), "--for", "atc", "--json")
    assert found.code == 1
    assert rules(found) >= {"atc-added-mark", "atc-parent-index"}
    assert cli("convert", dump(), tmp_path / "whole.air", "--for", "atc").code == 0
    loadable(tmp_path / "whole.air")
    assert cli("check", tmp_path / "whole.air", "--for", "atc", "--json").json == {"findings": []}


@pytest.mark.parametrize(
    ("graph", "rule", "remedy"),
    [
        (compiled(axes=b""), "atc-empty-constant", "DUMP_GE_GRAPH=1"),
        (compiled(axes=b"123"), "atc-constant-size", "holds 3 bytes"),
        (compiled(replace(TILED, attrs={})), "atc-device-layout", "no origin shape"),
        (compiled(Descriptor()), "atc-unknown-input", "AfterInfershape"),
    ],
)
def test_what_cannot_be_mended_is_named(cli, dump, tmp_path, graph, rule, remedy):
    done = cli("slice", dump(graph), "--cut", "tile", "--out", tmp_path / "h", "--format", "air", "--json")
    assert remedy in done.err
    assert remedy in done.json["atc"][1]["errors"][0]
    assert rules(cli("check", tmp_path / "h/remaining.air", "--for", "atc", "--json")) == {rule}


def test_pieces_and_subgraphs_are_mended_too(cli, dump, tmp_path):
    done = cli("chain", dump(), "--cut", "tile", "--cut", "relu", "--out", tmp_path / "c", "--format", "air", "--json")
    assert len(done.json["atc"]) == 3
    assert all(loadable(tmp_path / f"c/piece_{number}.air") for number in range(3))
    for child in (child for node in load(CONTROL_FLOW).nodes for child in node.subgraphs):
        assert cli("extract", CONTROL_FLOW, "--graph", child.name, "--out", tmp_path / "sub.air").code == 0
        loadable(tmp_path / "sub.air")


def test_bisection_hands_air_files_to_the_judge(cli, dump, tmp_path):
    script = "import sys; f = sys.argv[1]; b = open(f, 'rb').read(); "
    script += "sys.exit(125 if not f.endswith('.air') or b'_been_added' in b else b'Relu' in b)"
    check = ("--check", shlex.join([sys.executable, "-c", script, "{}"]), "--format", "air", "--json")
    done = cli("bisect", dump(), *check, "--out", tmp_path / "b")
    assert (done.json["culprit"], done.json["reproducers"][0]["reproduces"]) == ("relu", True)
    assert "relu" in loadable(tmp_path / "b/reproducer.air")
    # Alone, this Relu takes an input that ATC would misread, so its failure would prove nothing.
    done = cli("bisect", dump(compiled(replace(TILED, attrs={}))), *check, "--out", tmp_path / "b")
    assert done.json["reproducers"][0]["trials"][0]["verdict"] == "skip"


def test_one_operator(cli, dump, tmp_path):
    done = cli("extract", dump(), "--node", "a/mean", "--singleop", "--out", tmp_path / "op.json")
    assert f"atc --singleop={tmp_path / 'op.json'}" in done.out
    plain = {"format": "NCHW", "type": "float16", "shape": [1, 3, 8, 8]}
    tiled = {"format": "NC1HWC0", "type": "float16", "shape": [1, 1, 8, 8, 16]}
    assert json.loads((tmp_path / "op.json").read_text()) == [
        {
            "op": "ReduceMean",
            "name": "a_mean",
            "input_desc": [
                tiled | {"origin_format": "NCHW", "origin_shape": [1, 3, 8, 8]},
                {"format": "RESERVED", "type": "UNDEFINED", "shape": []},
                {"format": "ND", "type": "int32", "shape": [2], "is_const": True, "const_value": [2, 3]},
            ],
            "output_desc": [plain],
            "attr": [
                {"name": "keep_dims", "type": "bool", "value": True},
                {"name": "to", "type": "data_type", "value": 0},
                {"name": "scales", "type": "list_float", "value": [0.5, 1.0]},
            ],
        }
    ]
    assert "one operator for ATC" in cli("info", tmp_path / "op.json").err


def test_open_dimensions_get_ranges_and_an_input_shape(cli, dump, tmp_path):
    file = dump(compiled(Descriptor("", "float32", (-1, 4), "ND", {"shape_range": [[1, 9], [4, 4]]})))
    cli("extract", file, "--node", "relu", "--singleop", "--out", tmp_path / "op.json")
    assert json.loads((tmp_path / "op.json").read_text())[0]["input_desc"][0]["shape_range"] == [[1, 9]]
    done = cli("extract", file, "--node", "relu", "--out", tmp_path / "op.air")
    assert ("--input_shape" in done.out, ":N,4" in done.err) == (False, True)


def test_refusals_write_nothing(cli, dump, tmp_path):
    fused = dump(compiled(_is_fusion_op=True, _datadump_original_op_names=["bias", "act"]))
    owner = next(node.name for node in load(CONTROL_FLOW).nodes if node.subgraphs)
    model, out = list_samples()["text_classifier"].path, tmp_path / "out.json"
    for cause, words in {
        "'bias'": ("extract", fused, "--node", "relu", "--singleop"),
        "not one operator": ("extract", CONTROL_FLOW, "--node", owner, "--singleop"),
        "--framework=5": ("slice", model, "--cut", "activate", "--format", "air"),
        "ONNX's": ("extract", model, "--node", "activate", "--singleop"),
    }.items():
        done = cli(*words, "--out", out)
        assert (done.code, cause in done.err, out.exists()) == (2, True, False), done.err


@needs_corpus
@pytest.mark.parametrize(
    ("name", "has_weights"), [("a3c_pong_model.om", True), ("oam_ge_proto_00000062_Build.txt", False)]
)
def test_real_graphs_in_pieces(cli, tmp_path, name, has_weights):
    done = cli("chain", CORPUS / "ascend" / name, "--parts", 3, "--out", tmp_path, "--format", "air", "--json")
    assert any(each["errors"] for each in done.json["atc"]) != has_weights
    for number in range(3):
        ops = loadable(tmp_path / f"piece_{number}.air")
        for each in ops.values():
            for entry, expected in zip(each.input, each.input_desc, strict=False):
                if (source := ops.get(entry.removesuffix(":0"))) and source.type == "Data":
                    assert "C0" not in expected.layout
            if has_weights and each.type == "Const":
                assert len(each.attr["value"].t.data) >= prod(each.attr["value"].t.desc.shape.dim)
