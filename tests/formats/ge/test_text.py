import codecs
from dataclasses import replace

import pytest
from google.protobuf import text_format

from graphtools import (
    DType,
    FormatError,
    Graph,
    LimitError,
    Node,
    limits,
    load,
    save,
    slice_graph,
    summarise,
    verify_structure,
)
from graphtools.formats.ge.encode import encode_model
from graphtools.formats.ge.schema import GraphDef, ModelDef
from tests.formats.ge.files import DESC, DUMP, WIRING, model, opened, refusal, saved, wiring
from tests.random_graphs import random_graph

ODDITIES = r"""
version: 3 custom_version: "c" attr { key: "m" value { list { val_type: VT_LIST_FLOAT } } }
graph {
  name: "root"
  op {
    name: "a:b" type: "If" input: "c:-1" input: "" input: "c" stream_id: 4
    subgraph_name: "" subgraph_name: "child" subgraph_name: "gone" subgraph_name: "child"
    attr { key: "none" value { } }
    attr { key: "raw" value { s: "\377" } }
    attr { key: "dt" value { dt: 3 } }
    attr { key: "bare" value { t { data: "\001" } } }
    attr { key: "rows" value { list_list_float { list_list_f { } } } }
    attr { key: "graph" value { g { name: "inner" op { name: "n" } } } }
    attr { key: "func" value { func { name: "f" attr { key: "k" value { list { } } } } } }
    output_desc { dtype: DT_INT32 shape { dim: -2 } layout: "ND" attr { key: "format_for_int" value { i: 0 } } }
    output_desc { dtype: DT_INT8 attr { key: "__tensor_desc_data_type__" value { dt: 27 } } }
    output_desc { shape { } layout: "FRACTAL_Z:2" attr { key: "format_for_int" value { i: 516 } } }
  }
  op { name: "c" type: "Const" }
}
graph { name: "loose" op { name: "c" type: "NoOp" } }
graph { name: "child" op { name: "c" type: "Data" } }
"""


def through_air(folder, message):
    return opened(folder, message.SerializeToString())


def test_a_dump_as_windows_saves_it(tmp_path):
    graph = opened(tmp_path, codecs.BOM_UTF8 + f"# saved\n\n{DUMP}".replace("\n", "\r\n").encode())
    assert (graph.format, wiring(graph), graph.warnings) == ("ge_proto", WIRING, ())


def test_a_bare_graph_stays_bare(tmp_path):
    bare = model().graph[0]
    save(opened(tmp_path, str(bare)), tmp_path / "again.txt")
    assert text_format.Parse((tmp_path / "again.txt").read_text(), GraphDef()) == bare


def test_what_the_fields_mean(tmp_path):
    graph = through_air(tmp_path, model(ODDITIES))
    node = graph.node("a:b")
    assert str(node) == "a:b = If(_, c:0, ^c)"
    assert [child.missing for child in node.subgraphs] == [True, False, True, False]
    assert [loose.name for loose in graph.detached] == ["loose"]
    assert node.attrs["dt"] == DType("int32")
    assert list(map(str, node.outputs)) == ["int32[*] NCHW", "bfloat16[*]", "?[] FRACTAL_Z:2"]


def test_oddities_survive_a_native_file(tmp_path):
    graph = through_air(tmp_path, model(ODDITIES))
    save(graph, tmp_path / "native.json")
    assert encode_model(graph) == encode_model(load(tmp_path / "native.json")) == model(ODDITIES)


@pytest.mark.parametrize("seed", range(15))
def test_written_halves_of_random_graphs_still_stitch(seed, tmp_path):
    def again(graph, name):
        save(graph, tmp_path / name)
        return load(tmp_path / name)

    source = random_graph(seed, outside_reads=False)
    graph = again(source, "whole.air")
    assert wiring(graph) == wiring(source)
    cut = slice_graph(graph, next(node.name for node in graph.nodes if node.type != "NetOutput"))
    halves = again(cut.sliced, "sliced.air"), again(cut.remaining, "remaining.air")
    assert verify_structure(graph, *halves, cut.to_json()) == []


def test_an_edited_dtype_or_layout_wins_over_the_attributes_that_held_the_old_one(tmp_path):
    message = model()
    attrs = message.graph[0].op[0].output_desc[0].attr
    attrs["format_for_int"].i, attrs["__tensor_desc_data_type__"].dt = 0, 3
    graph = through_air(tmp_path, message)
    x, *others = graph.nodes
    assert str(x.outputs[0]) == "int32[2] NCHW"
    edited = replace(x, outputs=(replace(x.outputs[0], dtype="int8", layout="NHWC"),))
    written = encode_model(replace(graph, nodes=(edited, *others)))
    assert str(through_air(tmp_path, written).nodes[0].outputs[0]) == "int8[2] NHWC"


def test_a_subgraph_may_have_the_name_of_the_root(tmp_path):
    message = model(DUMP + 'graph { name: "g" op { name: "n" type: "NoOp" } }')
    message.graph[0].op[2].subgraph_name.append("g")
    graph = through_air(tmp_path, message)
    assert ([node.name for node in graph.node("scale").subgraphs[0].nodes], graph.detached) == (["n"], ())
    assert encode_model(graph) == message


def test_halves_get_fresh_bookkeeping(tmp_path):
    message = model()
    message.attr["attr_model_out_nodes_name"].list.s.append(b"y:0")
    x, _, scale, y, _ = message.graph[0].op
    scale.dst_name[:], scale.dst_index[:] = ["y"], [0]
    y.src_name[:], y.src_index[:] = ["scale", "w", "x"], [0, 0]
    for op, ranks in ((x, [0]), (scale, [0, 0]), (y, [0, 1, 0])):
        op.attr["_src_out_peer_index_for_ge_txt_load"].list.i[:] = ranks
    cut = slice_graph(through_air(tmp_path, message), "scale")
    first, second = encode_model(cut.sliced), encode_model(cut.remaining)
    assert (list(first.graph[0].input), list(first.graph[0].output)) == (["x:0"], ["scale:0"])
    assert (list(second.graph[0].input), list(second.graph[0].output)) == (["Data_0:0"], ["y:0"])
    assert list(first.graph[0].op[2].dst_name) == ["Node_Output"]
    assert ["attr_model_out_nodes_name" in half.attr for half in (first, second)] == [False, True]
    y = second.graph[0].op[2]
    assert list(y.src_name) == ["Data_0", "w"]
    assert list(y.attr["_src_out_peer_index_for_ge_txt_load"].list.i) == [0, 0]
    assert len({op.id for op in second.graph[0].op}) == 4


def test_the_peers_of_one_port_share_an_entry(tmp_path):
    message = model(DUMP.replace('input: "y:0" id: 4', 'input: "y:0" input: "y:-1" input: "w:-1" id: 4'))
    _, w, _, _, out = message.graph[0].op
    w.dst_name[:], out.src_name[:] = ["gone"], ["gone"]
    written = encode_model(slice_graph(through_air(tmp_path, message), "x").remaining).graph[0]
    data, w, _, _, out = written.op
    assert (list(data.dst_name), list(data.dst_index)) == (["scale"], [0])
    assert (list(w.dst_name), list(w.dst_index)) == (["out", "scale:y"], [-1, 1])
    assert (list(out.src_name), list(out.src_index)) == (["y", "y:w"], [0])


def test_a_subgraph_on_its_own_does_not_take_the_borders_of_the_root(tmp_path):
    message = model(DUMP + 'graph { name: "child" op { name: "n" type: "NoOp" } }')
    message.graph[0].op[2].subgraph_name.append("child")
    written = encode_model(slice_graph(through_air(tmp_path, message), "n", subgraph="child").sliced).graph[0]
    assert (written.name, list(written.input), list(written.output)) == ("child", [], [])


def test_a_newer_dump_opens_with_a_warning(tmp_path):
    newer = DUMP.replace("id: 2", 'id: 2 hint: "a } \\" {" "b" plan { step { id: 9 } note: [1, 2] }\n 77: 1')
    graph = opened(tmp_path, newer.replace("DT_FLOAT", "DT_FLOAT3", 1) + "build: -1.5e3\n")
    expected = model()
    expected.graph[0].op[0].input_desc[0].ClearField("dtype")
    save(graph, tmp_path / "model.air")
    assert ModelDef.FromString((tmp_path / "model.air").read_bytes()) == expected
    (warning,) = graph.warnings
    assert "'DT_FLOAT3', 'ModelDef.build', 'OpDef.77', 'OpDef.hint', 'OpDef.plan'." in warning


NEWER_FIELDS = ('hint: "a } \\" {" "b"', "plan { step { id: 9 }\n note: [1, 2] }", "77: 1")


def test_unknown_fields_are_written_back_with_their_owners(cli, tmp_path):
    newer = DUMP.replace("id: 2", f"id: 2 {' '.join(NEWER_FIELDS)}").replace("DT_FLOAT", "DT_FLOAT3", 1) + "build: 7\n"
    (file := tmp_path / "newer.txt").write_text(newer)
    assert cli("convert", file, file).code == 0
    first = file.read_text()
    assert all(first.count(field) == 1 for field in (*NEWER_FIELDS, "dtype: DT_FLOAT3", "\nbuild: 7"))
    assert first.index("id: 2") < first.index("hint") < first.index("id: 3")
    cli("convert", file, tmp_path / "native.json")
    cli("convert", tmp_path / "native.json", file)
    assert file.read_text() == first
    cli("slice", file, "--cut", "x", "--out", tmp_path)
    halves = "".join((tmp_path / f"{half}.txt").read_text() for half in ("sliced", "remaining"))
    assert all(field in halves for field in NEWER_FIELDS)


@pytest.mark.parametrize(
    ("more", "lost"), [("# mine", "comments"), ('attr { key: "k" rank: 1 value { i: 1 } }', "AttrEntry.rank")]
)
def test_a_file_is_not_replaced_by_a_copy_that_holds_less(cli, tmp_path, more, lost):
    (file := tmp_path / "newer.txt").write_text(text := f"{DUMP}{more}\n")
    outcome = cli("convert", file, file)
    assert (outcome.code, f"would lose its {lost!r}" in outcome.err, file.read_text()) == (2, True, text)


def test_an_error_after_an_unknown_field_keeps_its_line(tmp_path):
    text = DUMP.replace("id: 1", "id: 1 plan {\n a: 1\n}").replace("id: 3", "id: three")
    line = text[: text.index("three")].count("\n") + 1
    assert refusal(tmp_path, text).startswith(f"line {line}, column ")


@pytest.mark.parametrize("ending", ['name: "sca', 'type: "Mul"', '"Mul" inp', "id: 3\n", "id: 3 plan { a"])
def test_a_dump_cut_short_says_so(ending, tmp_path):
    text = DUMP.replace("id: 3", ending) if "plan" in ending else DUMP
    assert "cut short" in refusal(tmp_path, text[: text.index(ending) + len(ending)])


@pytest.mark.parametrize("levels", [70, 100_000])
def test_deep_messages_are_refused(levels, tmp_path):
    nested = 'attr { key: "k" value { func { ' * levels + "} } } " * levels
    assert "64 levels of nesting" in refusal(tmp_path, DUMP.replace("id: 2", nested))


def nested_graphs(levels, callers=1):
    message = ModelDef()
    for level in range(levels + 1):
        graph = message.graph.add(name=f"g{level}")
        for caller in range(callers):
            graph.op.add(name=f"call{caller}", type="PartitionedCall", subgraph_name=[f"g{level + 1}"])
    return message


def test_subgraphs_nest_to_the_limit_and_no_further(tmp_path):
    assert summarise(through_air(tmp_path, nested_graphs(64))).graphs == 65
    assert "64 levels of nesting" in refusal(tmp_path, nested_graphs(65).SerializeToString())


def test_shared_subgraphs_count_once_for_each_caller(tmp_path):
    assert "2,000,000 nodes" in refusal(tmp_path, nested_graphs(40, callers=2).SerializeToString())


def test_too_many_nodes_are_refused_before_parsing(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_NODES", 4)
    with pytest.raises(LimitError, match="5 nodes is past the limit"):
        load(saved(tmp_path, DUMP + "not protobuf"))


def test_an_edited_node_is_written_as_edited(tmp_path):
    graph = through_air(tmp_path, model())
    edited = replace(graph.nodes[2], attrs={"alpha": 0.5}, outputs=graph.nodes[0].outputs)
    op = encode_model(replace(graph, nodes=(edited,))).graph[0].op[0]
    assert (op.attr["alpha"].f, op.id) == (0.5, 2)
    assert op.output_desc[0] == text_format.Parse(DESC, type(op.output_desc[0])())


def test_a_number_too_large_for_a_float_is_refused(tmp_path):
    with pytest.raises(FormatError, match="node 'a': attribute 'v' has no form in GE"):
        save(Graph("g", (Node("a", "Op", attrs={"v": [1.0, 10**400]}),)), tmp_path / "graph.air")
