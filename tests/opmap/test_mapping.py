"""Whole graphs. That TensorFlow computes the right numbers from them is checked by `make test-tensorflow`."""

import json

import pytest

from graphtools import DType, check_graph, load, load_sample
from graphtools.formats.opening.samples import SAMPLE_FOLDER
from graphtools.formats.tensorflow.schema import GraphDef
from graphtools.opmap import MappingError, map_ops, save_mapped
from tests.corpus import CORPUS, needs_corpus
from tests.opmap.rules import data, entry, op


@pytest.fixture
def stored(tmp_path):
    def write(graph):
        save_mapped(map_ops(graph), tmp_path / "g.pb")
        return GraphDef.FromString((tmp_path / "g.pb").read_bytes())

    return write


def outline(nodes):
    return [(node.name, node.op, *node.input) for node in nodes]


def problems(mapping):
    return [(finding.rule, finding.node) for finding in mapping.findings]


def test_borders_edges_and_names(native, stored):
    graph = native(
        op("out", "NetOutput", "_sum [1]", "parts:1") | {"control_inputs": ["w"]},
        data("second", index=1) | {"outputs": [{"dtype": "int32", "shape": []}]},
        data("first", index=0) | {"inputs": [""], "outputs": [{"dtype": "float16", "shape": [-1, 2]}]},
        op("w", "Constant", value={"$tensor": {"dtype": "float16", "values": [1, 2]}}),
        op("_sum [1]", "Add", "first", "w") | {"control_inputs": ["second"]},
        op("parts", "Split", "second", "_sum [1]", num_split=2),
    )
    message = stored(graph)
    assert outline(message.node) == [
        ("first", "Placeholder"),
        ("second", "Placeholder"),
        ("w", "Const"),
        ("n_sum__1_", "AddV2", "first", "w", "^second"),
        ("parts", "Split", "second", "n_sum__1_"),
        ("out", "Identity", "n_sum__1_", "^w"),
        ("out_1", "Identity", "parts:1", "^w"),
    ]
    assert [dim.size for dim in message.node[0].attr["shape"].shape.dim] == [-1, 2]
    assert message.node[2].attr["value"].tensor.tensor_content == b"\x00\x3c\x00\x40"
    assert message.node[-1].attr["T"].type == 19  # DT_HALF, carried through nodes that have no descriptors
    assert (map_ops(graph).inputs, map_ops(graph).outputs) == (("first:0", "second:0"), ("out:0", "out_1:0"))


@pytest.mark.parametrize("name", ["small_convnet", "small_transformer"])
def test_the_samples_map_both_ways_without_a_finding(name, tmp_path):
    original = load_sample(name)
    there = map_ops(original)
    save_mapped(there, tmp_path / "g.pbtxt")
    back = map_ops(load(tmp_path / "g.pbtxt"))
    assert (back.to, there.findings, back.findings, check_graph(back.graph)) == ("ir", (), (), ())
    for node in original.nodes:
        if node.type == "Const":
            assert back.graph.node(node.name).attrs["value"].read() == node.attrs["value"].read()
    for report in (*there.nodes, *back.nodes):
        assert {told.source for told in report.attrs} >= set(report.source.attrs)
        if report.source.type not in ("LayerNorm", "Gelu", "NetOutput"):  # these become new nodes only
            assert {told.target: told.value for told in report.attrs if told.target} == report.target.attrs


def test_a_convolution_goes_channels_last():
    report = next(each for each in map_ops(load_sample("small_convnet")).nodes if each.source.name == "conv2")
    assert report.target.attrs == {
        "T": DType("float32"),
        "strides": [1, 2, 2, 1],
        "dilations": [1, 1, 1, 1],
        "padding": "EXPLICIT",
        "explicit_paddings": [0, 0, 1, 0, 0, 1, 0, 0],
        "data_format": "NHWC",
    }
    orders = [node.attrs["value"].to_numpy().tolist() for node in report.nodes if node.type == "Const"]
    assert orders == [[0, 2, 3, 1], [2, 3, 1, 0], [0, 3, 1, 2]]
    assert (report.nodes[-1].name, report.nodes[-1].type) == ("conv2", "Transpose")


def test_a_loop_keeps_its_back_edge_both_ways(tmp_path, stored):
    save_mapped(map_ops(load_sample("tensorflow_loop")), tmp_path / "ge.txt")
    nodes = outline(stored(load(tmp_path / "ge.txt")).node)
    assert ("loop/i/merge", "Merge", "loop/i/enter", "loop/i/next") in nodes
    assert ("loop/one", "Const", "^loop/i/body") in nodes


def test_subgraphs_become_functions(native, stored):
    def branch(op_type):
        head = op("v", "Data", _parent_node_index=2)
        return {"name": "branch", "nodes": [head, op("y", op_type, "v"), op("out", "NetOutput", "y")]}

    choice = op("choice", "If", "flag", "flag", "x") | {"subgraphs": [branch("Neg"), branch("Relu")]}
    message = stored(native(data("flag", "bool"), data("x"), choice))
    attrs, (_, second) = message.node[-1].attr, message.library.function
    assert (attrs["Tin"].list.type, attrs["Tout"].list.type, attrs["Tcond"].type) == ([10, 1], [1], 10)
    assert attrs["else_branch"].func.name == second.signature.name == "graph_branch_1"
    assert (outline(second.node_def), dict(second.ret)) == ([("y", "Relu", "arg1")], {"result0": "y:activations:0"})


@pytest.mark.parametrize(
    ("node", "rule"),
    [
        (op("n", "Const"), "no-value"),
        (op("n", "Data"), "assumed-dtype"),
        (op("n", "Exp", "x", base=2.0), "unknown-attribute"),
        (op("n", "Gelu", "x", mystery=1), "unknown-attribute"),
        (op("n", "Gelu", "x", "i"), "unused-input"),
        (op("n", "Relu", "x", "x"), "input-count"),
        (op("n", "Mul", "x", "i"), "input-dtype"),
        (op("n", "Mul", "x", "", "x"), "unconnected-input"),
        (op("n", "Enter", "x"), "missing-attribute"),
        (op("n", "Enter", "x", frame_name=1), "wrong-kind"),
        (op("n", "Mine", "x"), "unknown-op"),
        (op("n", "Relu", "x") | {"input_descs": [{"layout": "NC1HWC0"}]}, "device-layout"),
    ],
)
def test_what_tensorflow_would_refuse_or_ignore_is_warned_of(native, node, rule):
    assert (rule, "n") in problems(map_ops(native(data("x"), data("i", "int32"), node)))


def test_attributes_take_the_kind_that_tensorflow_declares(native, library):
    graph = native(data("x"), op("n", "Op", "x", SrcT=0, DstT=3, Truncate=1))
    attrs = map_ops(graph, library(entry("Op", "Cast"))).graph.node("n").attrs
    assert attrs == {"SrcT": DType("float32"), "DstT": DType("int32"), "Truncate": True}
    assert attrs["Truncate"] is True


def test_lacking_operators_are_counted():
    assert map_ops(load_sample("data_dependent_shape")).unmapped == {"GatherNd": 2, "Where": 1}


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([op("n", "Relu", "gone")], "reads 'gone', which is not in its graph"),
        ([data("x"), data("x")], "names repeat"),
        ([data("x"), op("n", "Conv2D", "x")], "input 1 is not connected"),
        ([data("x"), op("n", "Conv2D", "x", "x", strides="2")], "attribute 'strides' is '2'"),
        ([data("x"), op("n", "TransposeD", "x", perm=[1, "a"])], "cannot be made a tensor"),
        ([data("x", "int32"), op("n", "Muls", "x", value=0.5)], "0.5 does not fit in int32"),
        ([data("x", "uint8"), op("n", "Adds", "x", value=300)], "300 does not fit in uint8"),
        ([data("x"), op("n", "If", "x") | {"subgraphs": [{"nodes": []}]}], "no such operator with 1 subgraphs"),
        ([data("x"), op("n", "Add", "x", "m"), op("m", "Add", "x", "n")], "cycle"),
    ],
)
def test_broken_graphs_are_refused(native, nodes, message):
    with pytest.raises(MappingError, match=message) as raised:
        map_ops(native(*nodes))
    assert "To go on, " in str(raised.value) or "Rename them" in str(raised.value)


def test_the_remedy_for_a_missing_attribute_works(native, library):
    graph, rules = native(data("x"), op("n", "Op", "x")), [{"srcFieldName": "slope", "dstFieldName": "alpha"}]
    with pytest.raises(MappingError, match="give that entry a value for 'slope' under srcDefaults"):
        map_ops(graph, library(entry("Op", "LeakyRelu", attrsMapDesc=rules)))
    mended = library(entry("Op", "LeakyRelu", attrsMapDesc=rules, srcDefaults={"slope": 0.5}))
    assert [(told.fate, told.value) for told in map_ops(graph, mended).nodes[-1].attrs] == [("assumed", 0.5)]


@pytest.mark.filterwarnings("error")
def test_a_number_past_the_range_of_a_float_becomes_infinite(native):
    graph = map_ops(native(data("x", "float16"), op("n", "Adds", "x", value=-1e9))).graph
    assert graph.node("n/value").attrs["value"].to_numpy() == float("-inf")


def test_a_lenient_mapping_can_be_read_but_not_saved(native, tmp_path):
    mapping = map_ops(native(data("x"), op("bad", "Muls", "x"), op("good", "Relu", "x")), strict=False)
    assert problems(mapping) == [("cannot-convert", "bad")]
    assert [each.source.name for each in mapping.matching("RELU")] == ["good"]
    with pytest.raises(MappingError, match="'value' is missing"):
        save_mapped(mapping, tmp_path / "g.pb")
    assert not (tmp_path / "g.pb").exists()


def test_the_command_writes_and_reports(cli, tmp_path):
    done = cli("map-ops", SAMPLE_FOLDER / "small_convnet.json", "--out", tmp_path / "g.PB", "--json")
    assert (done.code, done.err, done.json["to"], done.json["unmapped"]) == (0, "", "tf", {})
    leaky = next(node for node in done.json["nodes"] if node["name"] == "relu2")
    assert [(each["source"], each["fate"], each["target"], each["value"]) for each in leaky["attrs"]] == [
        (None, "derived", "T", "float32"),
        ("negative_slope", "renamed", "alpha", 0.1),
    ]
    back = cli("map-ops", tmp_path / "g.PB", "--to", "ir", "--out", tmp_path / "ge.json", "--explain")
    assert "negative_slope" in back.out
    assert load(tmp_path / "ge.json").node("dense").attrs == {"transpose_x1": False, "transpose_x2": True}


def test_the_command_warns_of_the_library_and_of_what_it_lacks(cli, tmp_path):
    (tmp_path / "lib.json").write_text(json.dumps({"IR2TF": [entry("Relu", "Relu6", is_ref=True)]}))
    done = cli("map-ops", SAMPLE_FOLDER / "small_convnet.json", "--library", tmp_path / "lib.json")
    assert done.code == 0
    assert "key 'is_ref' is ignored" in done.err
    assert "Conv2D 'conv1', 'conv2': IR2TF has no entry" in done.err
    assert "Relu6" in done.out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--to", "tf", "--out", "g.json"], "must end in .pb or .pbtxt"),
        (["--out", "g.json"], "not a TensorFlow GraphDef"),
        (["--library", "nope.json", "--out", "g.pb"], "nope.json: cannot be read"),
    ],
)
def test_the_command_refuses_and_writes_nothing(cli, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    done = cli("map-ops", SAMPLE_FOLDER / "small_convnet.json", *words)
    assert (done.code, done.out, list(tmp_path.iterdir())) == (2, "", [])
    assert message in done.err


def test_the_source_is_never_overwritten(cli, tmp_path):
    text = (SAMPLE_FOLDER / "tensorflow_loop.pbtxt").read_text()
    (tmp_path / "g.pbtxt").write_text(text)
    assert cli("map-ops", tmp_path / "g.pbtxt", "--out", tmp_path / "g.pbtxt").code == 2
    assert (tmp_path / "g.pbtxt").read_text() == text


def test_a_custom_operator_takes_its_dtypes_from_its_readers_and_maps_back(stored, tmp_path):
    (tmp_path / "custom.pbtxt").write_text("""
        node { name: "mine" op: "MyOp" }
        node { name: "relu" op: "Relu" input: "mine:1" attr { key: "T" value { type: DT_HALF } } }
    """)
    in_ge = map_ops(load(tmp_path / "custom.pbtxt")).graph
    assert [each.dtype for each in in_ge.node("mine").outputs] == [None, "float16"]
    assert next(node for node in stored(in_ge).node if node.name == "relu").attr["T"].type == 19


@needs_corpus
def test_a_real_dump_maps_with_its_subgraphs(stored):
    graph = load(CORPUS / "ascend/oam_ge_proto_00000001_Build.txt")
    assert not map_ops(graph).unmapped
    unique = next(node for each in stored(graph).library.function for node in each.node_def if node.op == "Unique")
    assert {name: value.type for name, value in unique.attr.items()} == {"T": 1, "out_idx": 3}
