import numpy

from graphtools import load, load_sample, slice_graph
from graphtools.runtime import probe_boundary
from tests.onnx_models import assert_same_outputs, assert_valid, export, floats, saved, two_layers

HIDDEN_RANK = "s = Shape(x)  keep = Greater(s, zero)  t = Compress(s, keep)  r = Reshape(x, t)"


def cut_at_a(tmp_path, nodes, inputs="float[n, m] x", records=""):
    text = f"g ({inputs}) => (float y) <int64 zero = {{0}}{records}> {{ {nodes}  y = ReduceSum<keepdims = 0>(a) }}"
    return slice_graph(load(saved(text, tmp_path)), "a")


def probed(cut, **options):
    cut = probe_boundary(cut, **options)
    return str(cut.links[0].descriptor), [warning.rule for warning in cut.warnings]


def test_other_formats_are_left_alone():
    cut = slice_graph(load_sample("residual_network"), "block1/conv1")
    assert probe_boundary(cut) is cut


def test_a_runtime_operator_gets_its_type_and_keeps_its_symbols(tmp_path):
    assert probed(cut_at_a(tmp_path, "a = com.microsoft.Gelu(x)")) == ("float32[n, m]", [])


def test_a_rank_is_recovered_and_lets_inference_find_the_fixed_sizes(tmp_path):
    weight = ", float[2, 3] w = {1, 2, 3, 4, 5, 6}"
    cut = cut_at_a(tmp_path, f"{HIDDEN_RANK}  a = MatMul(r, w)", "float[n, 2] x", weight)
    assert cut.links[0].descriptor.shape is None
    assert probed(cut) == ("float32[?, 3]", [])


def test_a_size_that_only_looks_fixed_stays_dynamic(tmp_path):
    bounds = ", int64[1] start = {500}, int64[1] stop = {600}"

    cut_at_a(tmp_path, f"{HIDDEN_RANK}  a = Slice(r, start, stop)", records=bounds)
    halves = export(tmp_path / "model.onnx", "a", tmp_path)
    assert_valid(*halves)
    assert_same_outputs(tmp_path / "model.onnx", halves, {"x": floats(550, 2)})


def test_a_recorded_size_that_depends_on_data_is_dropped(tmp_path):
    cut = cut_at_a(tmp_path, "i = NonZero(x)  a = Cast<to = 1>(i)", "float[4] x", ", float[1, 4] a")
    assert probed(cut) == ("float32[1, ?]", [])


def test_a_rank_that_depends_on_sizes_stays_unknown(tmp_path):
    assert probed(cut_at_a(tmp_path, "a = Squeeze(x)")) == ("float32[*]", ["unknown-rank"])


def test_a_rank_that_depends_on_an_input_stays_unknown(tmp_path):
    cut = cut_at_a(tmp_path, "a = Reshape(x, s)", "float[6] x, int64[k] s")
    assert probed(cut, feeds={"x": floats(6), "s": numpy.array([2, 3])}) == ("float32[*]", ["unknown-rank"])


def test_a_rank_that_a_rare_branch_changes_stays_unknown(tmp_path):
    nodes = """top = ReduceMax<keepdims = 0>(x)  c = Greater(top, limit)  a = If(c) <
      then_branch = t () => (float p) { p = Identity(top) }, else_branch = e () => (float[n, m] q) { q = Neg(x) }>"""
    assert probed(cut_at_a(tmp_path, nodes, records=", float limit = {1000}")) == ("float32[*]", ["unknown-rank"])


def test_what_a_subgraph_reads_from_outside_is_probed_too(tmp_path):
    nodes = """hidden = com.microsoft.Gelu(x)  a = If(c) <
      then_branch = t () => (float[n, m] p) { first = Neg(hidden)  p = Abs(first) },
      else_branch = e () => (float[n, m] q) { q = Neg(x) }>"""
    cut_at_a(tmp_path, nodes, "float[n, m] x, bool c")
    assert_valid(*export(tmp_path / "model.onnx", "first", tmp_path, subgraph="t"))


def test_a_model_that_cannot_run_keeps_its_records_and_is_warned_of(tmp_path):
    cut = cut_at_a(tmp_path, "a = local.Missing(x)", records=", float[n, m] a")
    assert probed(cut) == ("float32[n, m]", ["not-probed"])


def test_heavy_weights_are_not_loaded_only_to_show_a_cut(tmp_path):
    model = two_layers()
    model.graph.node[0].op_type, model.graph.node[0].domain = "FusedMatMul", "com.microsoft"
    cut = slice_graph(load(saved(model, tmp_path)), "first")
    assert probed(cut, max_weight_bytes=1000) == ("?[*]", ["unknown-rank", "not-probed"])
    assert probed(cut) == ("float32[n, 64]", [])


def test_a_squeeze_of_a_count_has_no_fixed_rank(tmp_path):
    cut = cut_at_a(tmp_path, "r = Relu(x)  i = NonZero(r)  s = Squeeze(i)  a = Cast<to = 1>(s)", "float[20] x")
    assert probed(cut) == ("float32[*]", ["unknown-rank"])


def test_given_inputs_of_size_one_do_not_settle_a_rank(tmp_path):
    assert probed(cut_at_a(tmp_path, "a = Squeeze(x)"), feeds={"x": floats(1, 1)})[1] == ["unknown-rank"]


def test_the_sizes_that_a_loop_body_was_traced_with_do_not_bind_the_halves(tmp_path):
    text = """g (float[n, 3] x) => (float[?, ?, 3] y) <int64 turns = {2}> {
      last, all = Loop(turns, , x) <body = b (int64 i, bool go, float[1, 3] v)
        => (bool on, float[1, 3] o, float[1, 3] each) { on = Identity(go)  o = Neg(v)  each = Abs(v) }>
      y = Neg(all) }"""
    path = saved(text, tmp_path)
    halves = export(path, "all", tmp_path)
    assert_valid(*halves)
    assert_same_outputs(path, halves, {"x": floats(5, 3)})


def test_a_rank_seen_on_seeded_axes_does_not_overrule_the_declared_one(tmp_path):
    nodes, inputs = "a = ReduceLogSum<keepdims = 0>(x, axes)", "float[3, 4, 5] x, int64[2] axes"
    assert probed(cut_at_a(tmp_path, nodes, inputs)) == ("float32[*]", ["unknown-rank"])
    assert probed(cut_at_a(tmp_path, nodes, inputs, ", float[5] a")) == ("float32[?]", [])
    stale, feeds = cut_at_a(tmp_path, nodes, inputs, ", float[4, 5] a"), {"x": floats(3, 4, 5), "axes": [0, 1]}
    assert probed(stale, feeds=feeds) == ("float32[*]", ["unknown-rank"])


def test_a_pooled_size_on_which_onnx_and_the_runtime_disagree_stays_open(tmp_path):
    pool = 'p = AveragePool<kernel_shape = [2], dilations = [2], strides = [2], auto_pad = "SAME_UPPER">(x)'
    cut = cut_at_a(tmp_path, f"{pool}  a = Neg(p)", "float[1, 1, 5] x", ", float[1, 1, 3] a")
    assert probed(cut) == ("float32[1, 1, ?]", [])
    assert_same_outputs(tmp_path / "model.onnx", export(tmp_path / "model.onnx", "a", tmp_path), {"x": floats(1, 1, 5)})


def test_the_rank_of_a_seeded_input_says_nothing_if_the_model_takes_any(tmp_path):
    cut = cut_at_a(tmp_path, "a = Neg(x)", "float[] x")
    assert probed(cut) == ("float32[*]", ["unknown-rank"])
    assert_same_outputs(tmp_path / "model.onnx", export(tmp_path / "model.onnx", "a", tmp_path), {"x": floats(2, 3)})
