"""What the compiler recorded: originals' names, engines and streams. The known answers are those of real files."""

import json

import pytest

from graphtools import Descriptor, Graph, Node, SliceError, check_graph, list_samples, load, load_sample, slice_graph
from graphtools.cli.main import main
from graphtools.inspection import inspect_node
from graphtools.inspection.glance import node_facts
from graphtools.model import find_scope
from graphtools.navigation import search_names
from graphtools.navigation.names import node_named
from graphtools.ui.state import OpenGraph, Pane, Source
from tests.corpus import CORPUS, needs_corpus

COMPILED = list_samples()["compiled_network"].path
R50 = "oam_ge_proto_00000062_Build.txt"


def run(capsys, *words):
    code = main([*map(str, words), "--json"])
    printed = capsys.readouterr()
    return code, json.loads(printed.out), printed.err


@pytest.mark.parametrize(
    "words",
    [
        "slice --cut {}",
        "verify --cut {}",
        "chain --cut {}",
        "suggest --by bytes --after {}",
        "suggest --by bytes --before {}",
        "extract --node {} --out OUT",
        "extract --from {} --out OUT",
        "extract --to {}:0 --out OUT",
    ],
)
def test_every_command_takes_an_original_for_its_node_and_says_so_once(words, capsys, tmp_path):
    def given(name):
        command, *flags = words.format(name).split()
        return run(capsys, command, COMPILED, *(tmp_path / "out.json" if each == "OUT" else each for each in flags))

    (code, document, notes), (own_code, own_document, own_notes) = given("bn1"), given("conv1relu1")
    assert (code, own_code) == (0, 0)
    assert json.dumps(document).replace("bn1", "conv1relu1") == json.dumps(own_document)
    assert notes.count("note: 'bn1' has become 'conv1relu1', together with 'conv1', 'relu1'.") == 1
    assert "has become" not in own_notes


def test_an_original_is_offered_for_a_near_miss_and_found_inside_a_subgraph():
    compiled = load_sample("compiled_network")
    with pytest.raises(SliceError, match="Did you mean 'dense/add'"):
        slice_graph(compiled, "dense/ad")
    with pytest.raises(SliceError, match="'bn1' is inside 'classifier'"):
        slice_graph(Graph("g", (Node("call", "PartitionedCall", subgraphs=(compiled,)),)), "bn1")
    assert search_names(compiled, "BN", 9) == ["bn1"]


@needs_corpus
@pytest.mark.parametrize(
    ("file", "original", "node"),
    [
        (R50, "bn_conv1", "conv1conv1_relu"),
        ("atc_msit_model.json", "Gather_1221", "PartitionedCall_Gather_1221_gatherv2_3"),  # and not its constant
        ("atc_msit_test.om.json", "Transpose_55", "PartitionedCall_Transpose_55_Transpose_21"),  # it has the result
    ],
)
def test_real_originals(file, original, node):
    assert node_named(load(CORPUS / "ascend" / file), original) == node


def test_the_pages_cut_follows_a_node_into_its_fusion_and_back():
    pane = Pane(OpenGraph.read(Source(COMPILED.parent)))
    first = pane.opened.source
    pane.set_cut(["bn1"])
    pane.open(Source(COMPILED.parent, COMPILED.name))
    assert (pane.cut_names, pane.absent_names) == (("conv1relu1",), ())
    pane.toggle("pool")
    pane.open(first)
    assert pane.cut_names == ("bn1", "pool")
    pane.open(Source(COMPILED.parent, COMPILED.name))
    pane.toggle("conv1relu1")
    assert pane.work.names == ("pool",)


def test_the_inspector_tells_a_fused_node_from_an_inserted_one_and_from_an_original():
    graph = load_sample("compiled_network")
    fused, inserted, original = (
        inspect_node(graph, find_scope(graph, None), graph.positions[name])
        for name in ("conv1relu1", "trans_Cast_0", "top_class")
    )
    assert (fused.origins, inserted.origins, original.origins) == (("conv1", "bn1", "relu1"), (), None)
    assert fused.passes == ("ConvBatchnormFusionPass", "TbeConvReluFusionPass")
    assert (original.engine, original.stream) == ("AI CPU", 1)


@needs_corpus
@pytest.mark.parametrize(
    ("file", "on_the_cpu", "chained"),
    [
        (R50, [], 1),
        ("a3c_pong_model.om", [], 2),
        ("autoencoder_hh_om.om", ["random_normal/RandomStandardNormal"], 4),
        ("atc_msit_model.json", ["Cast_1206"], None),
        ("atc_msit_test.om.json", ["PartitionedCall_RandomNormalLike_327_random_standard_normal_170"], None),
    ],
)
def test_known_answers(file, on_the_cpu, chained, capsys):
    _, info, _ = run(capsys, "info", CORPUS / "ascend" / file, "--nodes")
    assert len(info["node_table"]) == info["nodes"]
    assert [row["name"] for row in info["node_table"] if row["engine"] == "AI CPU"] == on_the_cpu
    notes = [each for each in check_graph(load(CORPUS / "ascend" / file)) if each.severity == "note"]
    assert [each.node for each in notes if each.rule == "ai-cpu"] == on_the_cpu
    assert chained in (None, sum(each.rule == "conversion-chain" for each in notes))


@needs_corpus
def test_a_real_fused_row_and_real_streams(capsys, tmp_path):
    _, info, _ = run(capsys, "info", CORPUS / "ascend" / R50, "--nodes", "--csv", tmp_path / "nodes.csv")
    row = next(row for row in info["node_table"] if row["name"] == "conv1conv1_relu")
    assert set(row["origins"]) == {"conv1", "bn_conv1", "scale_conv1", "conv1_relu"}
    assert (row["engine"], row["stream"], row["dynamic"]) == ("AI Core", 0, False)
    assert len((tmp_path / "nodes.csv").read_text().splitlines()) == 1 + info["nodes"]
    file = CORPUS / "ascend" / "oam_ge_proto_00000001_Build.txt"
    assert [row.stream for row in node_facts(load(file))].count(None) == file.read_text().count("stream_id: -1")


def test_what_is_dynamic_and_what_only_looks_it():
    def node(name, shape, **attrs):
        return Node(name, "Relu", attrs=attrs, outputs=(Descriptor(dtype="float32", shape=shape),))

    dynamic = node("a", (-1,)), node("b", None), node("c", ("batch",)), node("d", (1,), _force_unknown_shape=True)
    static = node("e", (1,), _unknown_shape_type=1, _is_unknown_shape=False), Node("f", "Relu")
    rows = node_facts(Graph("g", (*dynamic, *static)))
    assert [row.name for row in rows if row.dynamic] == list("abcd")
    assert {(row.engine, row.stream) for row in rows} == {(None, None)}
