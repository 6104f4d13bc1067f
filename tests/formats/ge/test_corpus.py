"""Real Ascend files, against counts and bytes that were not got by our readers."""

import json
import re
import struct
from dataclasses import replace
from functools import cache

import pytest

from graphtools import Tensor, find_symbols, load, save, save_slice, slice_graph, summarise, verify_structure
from graphtools.formats.ge.encode import encode_model
from graphtools.formats.ge.schema import ModelDef
from graphtools.formats.plumbing.protobuf import parse_text
from graphtools.model import scopes
from tests.corpus import CORPUS, needs_corpus
from tests.formats.ge.files import model, wiring

pytestmark = needs_corpus

ASCEND = CORPUS / "ascend"
EXPECTED = json.loads((ASCEND / "expected.json").read_text()) if ASCEND.is_dir() else {}
GE_PROTO = [name for name in EXPECTED if "ge_proto" in name]
OTHERS = [name for name in EXPECTED if name not in GE_PROTO]
NCF = "ncf_ge_onnx_00012_graph_14_Build.pbtxt.tar.gz"


@cache
def real(name):
    return load(ASCEND / name)


@pytest.fixture(scope="module", autouse=True)
def _free_the_graphs():
    yield
    real.cache_clear()


def peers(entries):
    return sorted(name for entry in entries for name in entry.split(":"))


def constants(graph):
    values = {node.name: node.attrs.get("value") for node in graph.nodes}
    return {name: value.read() for name, value in values.items() if isinstance(value, Tensor)}


@pytest.mark.parametrize("name", EXPECTED)
def test_counts_and_format(name):
    summary = summarise(real(name))
    assert {key: getattr(summary, key) for key in EXPECTED[name]} == EXPECTED[name]
    assert summary.format == re.search(r"ge_proto|ge_onnx|^atc|om$", name)[0].replace("atc", "atc_json")


@pytest.mark.parametrize("name", GE_PROTO)
def test_a_cut_at_every_top_level_node_is_sound(name):
    graph = real(name)
    for node in graph.nodes:
        cut = slice_graph(graph, node.name)
        assert verify_structure(graph, cut.sliced, cut.remaining, cut.to_json()) == [], node.name


@pytest.mark.parametrize("name", GE_PROTO)
def test_writing_gives_an_equal_message_directly_and_through_a_native_file(name, tmp_path):
    is_small = (ASCEND / name).stat().st_size < 200_000
    original = model((ASCEND / name).read_text()) if is_small else parse_text(ModelDef, ASCEND / name)
    save(real(name), tmp_path / "again.txt")
    assert parse_text(ModelDef, tmp_path / "again.txt") == original
    save(real(name), tmp_path / "native.json")
    save(load(tmp_path / "native.json"), tmp_path / "again.air")
    assert ModelDef.FromString((tmp_path / "again.air").read_bytes()) == original


@pytest.mark.parametrize("name", GE_PROTO)
def test_the_bookkeeping_of_a_half_repeats_its_own_edges(name):
    graph = real(name)
    for node in graph.nodes[:: max(1, len(graph.nodes) // 8)]:
        cut = slice_graph(graph, node.name)
        for half in (cut.sliced, cut.remaining) if cut.remaining else ():
            written = encode_model(half).graph[0]
            edges = [(entry.rpartition(":")[0], op.name) for op in written.op for entry in op.input if entry]
            names = {op.name for op in written.op}
            assert {entry.rpartition(":")[0] for entry in (*written.input, *written.output)} <= names
            for op in written.op:
                if op.src_name:
                    assert peers(op.src_name) == peers(source for source, target in edges if target == op.name)
                if op.dst_name:
                    assert peers(op.dst_name) == peers(target for source, target in edges if source == op.name)


@pytest.mark.parametrize("name", [name for name in EXPECTED if "ge_onnx" not in name])
def test_neighbour_lists_that_ge_wrote_and_that_are_still_true_stay_as_they_are(name):
    original = encode_model(real(name)).graph[0]
    refreshed = encode_model(replace(real(name), rewired=True)).graph[0]
    edges = [(entry.rpartition(":")[0], op.name) for op in original.op for entry in op.input if entry]
    for before, after in zip(original.op, refreshed.op, strict=True):
        if peers(before.src_name) == peers(source for source, target in edges if target == before.name):
            assert before.src_name == after.src_name
        if peers(before.dst_name) == peers(target for source, target in edges if source == before.name):
            assert (before.dst_name, before.dst_index) == (after.dst_name, after.dst_index)


@pytest.mark.parametrize(
    ("proto", "onnx"),
    [
        ("oam_ge_proto_00000000_Build.txt", "oam_ge_onnx_00000000_graph_1_Build.pbtxt"),
        ("oam_ge_proto_00000001_Build.txt", "oam_ge_onnx_00000001_graph_11_Build.pbtxt"),
    ],
)
def test_twins_agree(proto, onnx):
    def facts(descriptors):
        attrs = ("origin_format", "_parent_node_index")
        return [(str(each), each.extras.get("ge.size"), *map(each.attrs.get, attrs)) for each in descriptors]

    assert wiring(real(onnx)) == wiring(real(proto))
    for one, other in zip(scopes(real(proto)), scopes(real(onnx)), strict=True):
        assert (one.label, str(one.owner)) == (other.label, str(other.owner))
        for node, twin in zip(one.graph.nodes, other.graph.nodes, strict=True):
            assert facts(twin.outputs) == facts(node.outputs)
            assert facts(twin.input_descs) == facts(node.input_descs)
            assert all(node.attrs[name] == value for name, value in twin.attrs.items() if name != "value")
    for rules in ("edges", "memory"):
        assert find_symbols(real(onnx), rules).classes == find_symbols(real(proto), rules).classes


@pytest.mark.parametrize("name", [name for name in OTHERS if name != NCF])
def test_other_formats_slice_show_symbols_and_export(name, tmp_path):
    graph = real(name)
    cut = slice_graph(graph, graph.nodes[len(graph.nodes) // 2 - 1].name)
    assert find_symbols(graph, "memory").classes
    sliced, remaining, mapping = save_slice(cut, tmp_path)
    assert verify_structure(graph, load(sliced), load(remaining), json.loads(mapping.read_text())) == []


@pytest.mark.parametrize("name", ["a3c_pong_model.om", "autoencoder_hh_om.om"])
def test_om_weights_are_the_bytes_of_the_weights_partition(name):
    data = (ASCEND / name).read_bytes()
    count, _, _, model_size = struct.unpack_from("<4I", data, 256)
    body = data[260 + 12 * count :]
    stored = {op.name: op.attr["value"].t.desc for op in ModelDef.FromString(body[:model_size]).graph[0].op}
    found = constants(real(name))
    assert len(found) > 10
    for node, weights in found.items():
        assert weights == body[model_size + stored[node].data_offset :][: stored[node].weight_size]
        assert len(weights) == real(name).node(node).output_desc(0).nbytes


def test_ncf_weights_survive_export(tmp_path):
    cut = slice_graph(real(NCF), "dynamic_const_4")
    save(cut.sliced, tmp_path / "sliced.air")
    weights = constants(load(tmp_path / "sliced.air"))["dynamic_const_4"]
    assert len(weights) == 2**26
    assert weights == real(NCF).node("dynamic_const_4").attrs["value"].read()


@pytest.mark.parametrize("name", [name for name in OTHERS if name.startswith("atc")])
def test_atc_strings_come_out_unescaped_whatever_the_release(name):
    texts = [node.attrs["_op_slice_info"] for node in real(name).nodes if node.attrs.get("_op_slice_info")]
    assert texts
    assert all("_op_slice_info" in json.loads(text) for text in texts)
