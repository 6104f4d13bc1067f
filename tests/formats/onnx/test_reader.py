import random

import onnx
import pytest
from google.protobuf import text_format
from onnx import helper

from graphtools import FormatError, GraphToolsError, Port, check_graph, find_symbols, load, save, slice_graph
from graphtools.model import reads
from tests.onnx_models import SAMPLE, assert_same_outputs, export, floats, parse, saved

NESTED = """g (float[2] x, bool c) => (float[2] y) {
  [same] a = Neg(x)
  [outer] y = If(c) <
    then_branch = t () => (float[2] p) { [inner] p = If(c) <
      then_branch = tt () => (float[2] q) { [same] q = Abs(a) },
      else_branch = te () => (float[2] r) { r = Identity(x) }> },
    else_branch = e () => (float[2] s) { s = Identity(x) }>
}"""


def sample_model():
    return onnx.parser.parse_model(SAMPLE.read_text())


def test_all_three_forms_read_alike(tmp_path):
    (tmp_path / "text").write_text("\ufeff" + text_format.MessageToString(sample_model()), "utf-8", newline="\r\n")
    assert str(load(SAMPLE)) == str(load(tmp_path / "text")) == str(load(saved(sample_model(), tmp_path)))


def test_onnx_syntax_needs_no_header(tmp_path):
    (tmp_path / "bare").write_text("g (float[2] x) => (float[2] y) { y = Relu(x) }")
    assert load(tmp_path / "bare").node("y").type == "Relu"


def test_a_value_captured_two_levels_down_is_an_input_and_is_not_hidden(tmp_path):
    graph = load(saved(NESTED, tmp_path))
    assert set(reads(graph.node("outer"))) == {Port("c"), Port("same"), Port("x")}
    assert "same" in slice_graph(graph, "outer").sliced.positions
    symbols = find_symbols(graph)
    assert symbols.symbol(symbols.endpoint("same_1", "in", graph="tt")) == symbols.symbol(
        symbols.endpoint("same", "out")
    )


def test_loop_carried_values_join_but_stacked_outputs_do_not(tmp_path):
    text = """g (float[2] x, int64 n) => (float[2] y, float[?, 2] all) {
      [loop] y, all = Loop(n, , x) <body = b (int64 i, bool go, float[2] v) => (bool go, float[2] w, float[2] u) {
        w = Neg(v)  u = Abs(v) }> }"""
    symbols = find_symbols(load(saved(text, tmp_path)))

    def symbol(node, port=0, graph=None):
        return symbols.symbol(symbols.endpoint(node, "out", port, graph))

    assert symbol("x") == symbol("v", graph="b")
    assert symbol("loop") == symbol("w", graph="b")
    assert symbol("loop", 1) != symbol("u", graph="b")


@pytest.mark.parametrize(("ir_version", "kind"), [(3, "Const"), (4, "Data")])
def test_an_initializer_that_is_an_input(ir_version, kind, tmp_path):
    model = parse("g (float[1] x, float[1] w = {2}) => (float[1] y) { y = Mul(x, w) }", ir_version, 8)
    weight = load(saved(model, tmp_path)).node("w")
    assert (weight.type, weight.attrs["value"].to_numpy().tolist()) == (kind, [2])


def test_a_local_function_named_like_a_structural_op_is_an_ordinary_op(tmp_path):
    text = """g (float[2] x) => (float[2] y) { a = local.Const(x)  y = local.Data(a) }
      <domain: "local", opset_import: ["" : 21]> Const (p) => (q) { q = Neg(p) }
      <domain: "local", opset_import: ["" : 21]> Data (p) => (q) { q = Exp(p) }"""
    path = saved(text, tmp_path)
    assert_same_outputs(path, export(path, "a", tmp_path), {"x": floats(2)})


@pytest.mark.parametrize(
    ("inputs", "records", "expected"),
    [
        ("float[n, 4]", "float[1, 4] a, float[1, 4] b", ["float32[n, 4]", "float32[?, ?]"]),
        ("float[8, 4]", "float[1, 4] a, float[1, 4] b", ["float32[8, 4]", "float32[?, ?]"]),
        ("float[8, 4]", "float[8, 4] a, float[8, 4] b", ["float32[8, 4]", "float32[8, 4]"]),
    ],
)
def test_recorded_sizes_count_only_while_nothing_speaks_against_them(inputs, records, expected, tmp_path):
    text = f"g ({inputs} x) => (float[?, 4] y) <{records}> {{ a = Neg(x)  b = com.microsoft.Gelu(a)  y = Neg(b) }}"
    graph = load(saved(text, tmp_path))
    assert [str(graph.node(name).outputs[0]) for name in "ab"] == expected


def test_no_size_follows_from_a_default_that_can_be_overridden(tmp_path):
    text = "g (float[6] x, int64[2] s = {2, 3}) => (float[?, ?] y) { a = Reshape(x, s)  y = Neg(a) }"
    assert load(saved(text, tmp_path)).node("a").outputs[0].elements is None


def test_a_broken_model_opens_and_its_halves_are_refused(tmp_path):
    graph = load(saved("g (float[2] x) => (float[2] y) { [lost] a = Neg(x)  y = Add(a, lost) }", tmp_path))
    assert [finding.rule for finding in check_graph(graph)] == ["dangling-input"]
    with pytest.raises(FormatError, match="'y' reads 'lost"):
        save(slice_graph(graph, "a").remaining, tmp_path / "half.onnx")


def test_a_name_that_is_not_text_is_refused(tmp_path):
    (tmp_path / "m").write_bytes(sample_model().SerializeToString().replace(b"widen", b"wid\xffn"))
    with pytest.raises(FormatError, match="UTF-8"):
        load(tmp_path / "m")


def test_a_syntax_error_names_its_line(tmp_path):
    (tmp_path / "m").write_text(SAMPLE.read_text().replace("Gather (", "Gather ["))
    with pytest.raises(FormatError, match=r"line: \d+"):
        load(tmp_path / "m")


def test_nesting_past_what_protobuf_reads_is_refused(tmp_path):
    model = helper.make_model(helper.make_graph([], "g", [], []))
    graph = model.graph
    for _ in range(70):
        graph = graph.node.add(op_type="If").attribute.add(name="then_branch").g
    graph.name = "deepest"
    with pytest.raises(FormatError, match=r"(?i)dee?p|nesting"):
        load(saved(model, tmp_path))


def test_a_damaged_file_is_cut_or_refused_but_never_crashes(tmp_path, cli):
    data, chance, codes = sample_model().SerializeToString(), random.Random(0), set()
    for _ in range(150):
        damaged = bytearray(data[: chance.choice([len(data)] * 4 + [chance.randrange(len(data))])] or b"\0")
        damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        (tmp_path / "m").write_bytes(damaged)
        codes.add(cli("slice", tmp_path / "m", "--cut", "activate", "--no-probe", "--out", tmp_path / "out").code)
    assert codes == {0, 2}


def test_only_a_graph_from_onnx_is_written_as_onnx(tmp_path):
    with pytest.raises(GraphToolsError, match="came from an ONNX model"):
        save(load(SAMPLE.with_name("control_flow.json")), tmp_path / "x.onnx")
