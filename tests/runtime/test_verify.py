import math
from dataclasses import replace

import numpy
import pytest

from graphtools import GraphToolsError, load, load_sample, slice_graph
from graphtools.runtime import Runner, probe_boundary, verify_numeric
from graphtools.runtime.compare import value_difference
from tests.onnx_models import floats, parse, saved


def verified(tmp_path, nodes, output="float[n, 4] y", **options):
    path = saved(parse(f"g (float[n, 4] x) => ({output}) {{ {nodes} }}"), tmp_path)
    cut = probe_boundary(slice_graph(load(path), "a"))
    return verify_numeric(cut.graph, [cut.sliced, cut.remaining], **options)


def changed(graph, name, **changes):
    return replace(graph, nodes=tuple(replace(node, **changes) if node.name == name else node for node in graph.nodes))


@pytest.fixture
def cut():
    return slice_graph(load_sample("text_classifier"), "activate")


def test_seeded_inputs_run_at_two_sizes(cut):
    report = verify_numeric(cut.graph, [cut.sliced, cut.remaining])
    assert (report.verdict, report.max_abs_diff) == ("equal", 0)
    assert [run.boundary[0].shape for run in report.runs] == [(2, 7, 8), (3, 12, 8)]


def test_a_wrong_half_is_a_mismatch_unless_it_is_within_the_tolerance(cut):
    pieces = [cut.sliced, changed(cut.remaining, "residual", type="Sub")]
    report = verify_numeric(cut.graph, pieces)
    assert (report.verdict, report.passed, report.max_abs_diff > 0) == ("mismatch", False, True)
    assert verify_numeric(cut.graph, pieces, tolerance=10).verdict == "close"


def test_a_half_that_takes_only_one_size_is_a_mismatch(cut):
    link = cut.links[0]
    stale = cut.with_descriptors({link.source: replace(link.descriptor, shape=(2, 7, 8))})
    report = verify_numeric(cut.graph, [stale.sliced, stale.remaining])
    assert (report.verdict, "piece 1" in report.reason) == ("mismatch", True)


def test_a_missing_piece_is_a_mismatch(cut):
    assert verify_numeric(cut.graph, [cut.sliced]).verdict == "mismatch"


def test_an_operator_that_the_runtime_lacks_is_never_a_pass(tmp_path):
    report = verified(tmp_path, "a = Neg(x)  y = local.Missing(a)")
    assert (report.verdict, report.passed, report.max_abs_diff) == ("cannot run", False, None)
    assert "Missing" in report.reason


def test_random_operators_are_pinned_in_both_halves_and_in_branches(tmp_path):
    nodes = """r = RandomNormalLike(x)  a = Add(x, r)  c = Constant<value = bool {1}>()  u = If(c) <
      then_branch = t () => (float[n, 4] p) { p = RandomUniformLike(a) },
      else_branch = e () => (float[n, 4] q) { q = Neg(a) }>
      ratio = Constant<value_float = 0.5>()  d = Dropout(a, ratio, c)  y = Add(d, u)"""
    assert verified(tmp_path, nodes).verdict == "equal"
    with Runner(load(tmp_path / "model.onnx")) as runner:
        first, second = (runner.run({"x": floats(2, 4)})["y"].tolist() for _ in range(2))
    assert first == second


def test_an_output_of_nothing_but_nan_is_pointed_out(tmp_path):
    assert "only NaN for 'y'" in verified(tmp_path, "a = Exp(x)  b = Neg(a)  y = Sqrt(b)").notes[0]


def test_an_output_that_is_always_empty_is_pointed_out(tmp_path):
    report = verified(tmp_path, "b = IsNaN(x)  a = NonZero(b)  y = Neg(a)", "int64[2, ?] y")
    assert (report.verdict, "no values for 'y'" in report.notes[0]) == ("equal", True)


@pytest.mark.parametrize(
    ("nodes", "outputs", "blank"),
    [
        ("b = IsNaN(x)  a = NonZero(b)  y = Neg(a)", "int64[2, ?] y", ["y"]),
        ("a = Exp(x)  b = Neg(a)  y = Sqrt(b)", "float[n, 4] y", ["y"]),
        ("a = Neg(x)  b = IsNaN(a)  y = NonZero(b)  z = Abs(a)", "int64[2, ?] y, float[n, 4] z", ["y"]),
        ("a = Neg(x)  y = Abs(a)", "float[n, 4] y", []),
    ],
)
def test_outputs_without_values_are_not_called_equal(cli, tmp_path, nodes, outputs, blank):
    words = "verify", saved(parse(f"g (float[n, 4] x) => ({outputs}) {{ {nodes} }}"), tmp_path), "--cut", "a"
    printed, numeric = cli(*words).out, cli(*words, "--json").json["numeric"]
    assert printed.splitlines()[1].split() == ["numeric", "inconclusive" if blank else "equal"]
    assert ("nothing to compare" in printed) == bool(blank)
    assert (numeric["verdict"], numeric["blank_outputs"]) == ("equal", blank)


def test_a_cut_that_nothing_crosses_verifies(tmp_path):
    assert verified(tmp_path, "a = Constant<value_float = 1.0>()  y = Neg(a)", "float y").verdict == "equal"


def test_the_boundary_shows_range_and_nans(tmp_path):
    report = verified(tmp_path, "a = Sqrt(x)  y = Neg(a)", feeds={"x": numpy.array([[4, -1, 9, -2]])})
    (tensor,) = report.runs[0].boundary
    assert (report.verdict, tensor.minimum, tensor.maximum, tensor.nan_count, tensor.nbytes) == ("equal", 2, 3, 2, 16)


@pytest.mark.parametrize(("code", "dtype"), [(16, "bfloat16"), (17, "float8_e4m3fn"), (22, "int4"), (8, "string")])
def test_types_that_numpy_lacks_cross(code, dtype, tmp_path):
    report = verified(tmp_path, f"a = Cast<to = {code}>(x)  y = Cast<to = 1>(a)")
    assert (report.verdict, report.runs[0].boundary[0].dtype) == ("equal", dtype)


def test_a_classifier_that_gives_maps_is_compared(tmp_path):
    nodes = "a = Softmax(x)  y = ai.onnx.ml.ZipMap<classlabels_int64s = [1, 2, 3, 4]>(a)"
    assert verified(tmp_path, nodes, "seq(map(int64, float)) y").verdict == "equal"


def test_a_sequence_of_maps_at_the_cut_is_not_blamed_on_the_cut(tmp_path):
    nodes = "a = ai.onnx.ml.ZipMap<classlabels_int64s = [1, 2, 3, 4]>(x)  y = Neg(x)"
    report = verified(tmp_path, nodes, "seq(map(int64, float)) a, float[n, 4] y")
    assert (report.verdict, "sequence of maps" in report.reason) == ("cannot run", True)


def test_a_model_that_takes_a_map_is_probed_and_verified(tmp_path):
    nodes = 'a = ai.onnx.ml.DictVectorizer<string_vocabulary = ["u", "v"]>(m)  y = Neg(a)'
    cut = probe_boundary(
        slice_graph(load(saved(f"g (map(string, float) m) => (float[1, 2] y) {{ {nodes} }}", tmp_path)), "a")
    )
    report = verify_numeric(cut.graph, [cut.sliced, cut.remaining])
    assert (len(cut.links[0].descriptor.shape), report.verdict) == (2, "equal")
    assert report.runs[0].boundary[0].minimum >= 1


def test_rounding_at_a_float16_cut_passes_however_it_is_amplified(tmp_path):
    nodes = """h = Cast<to = 10>(x)  a = Exp(h)  k = Constant<value = float16 {25552}>()
      m = Mul(a, k)  s = Sin(m)  y = Cast<to = 1>(s)"""
    report = verified(tmp_path, nodes)
    assert report.passed
    if report.verdict != "equal":  # as it is on a CPU that has float16 operators
        assert (report.max_abs_diff > 0.05, "float16" in report.notes[0]) == (True, True)
        assert verified(tmp_path, nodes, tolerance=0).verdict == "mismatch"


def test_a_small_fault_does_not_hide_behind_a_float16_cut(tmp_path):
    text = """g (float16[n, 4] x) => (float[n, 4] y) <float tiny = {0.0001}> {
      a = Exp(x)  s = Sin(a)  w = Cast<to = 1>(s)  y = Add(w, tiny) }"""
    cut = slice_graph(load(saved(text, tmp_path)), "a")
    assert verify_numeric(cut.graph, [cut.sliced, cut.remaining]).passed
    assert verify_numeric(cut.graph, [cut.sliced, changed(cut.remaining, "y", type="Sub")]).verdict == "mismatch"


def test_sizes_are_sought_for_a_model_that_takes_few(tmp_path):
    nodes = "a = Neg(x)  s = Constant<value_ints = [1, 4]>()  y = Reshape(a, s)"
    report = verified(tmp_path, nodes)
    assert (report.verdict, [run.inputs for run in report.runs]) == ("equal", [{"x": (1, 4)}])
    assert "only one" in report.notes[0]


@pytest.mark.parametrize(
    ("expected", "actual", "difference"),
    [
        ([1.0], [numpy.nan], math.inf),
        ([1.0], [1.0, 1.0], math.inf),
        ([1.0], [1], math.inf),
        ([numpy.inf, 1.0], [numpy.inf, 3.0], 2),
        ([0.0], [-0.0], 0),
        ([2**60], [2**60 + 1], 1),
        (["a"], ["b"], math.inf),
    ],
)
def test_no_difference_is_missed(expected, actual, difference):
    found = value_difference("y", numpy.array(expected), numpy.array(actual))
    assert (found.is_bit_equal, found.max_abs_diff) == (False, difference)


@pytest.mark.parametrize(
    ("kind", "node"), [("optional", "OptionalGetElement"), ("seq", "ConcatFromSequence<axis = 0>")]
)
def test_a_seeded_container_holds_tensors_of_the_declared_shape(kind, node, tmp_path):
    text = f"g ({kind}(float[n, 3]) x) => (float[?, 3] y) {{ a = {node}(x)  y = Neg(a) }}"
    cut = probe_boundary(slice_graph(load(saved(text, tmp_path)), "a"))
    report = verify_numeric(cut.graph, [cut.sliced, cut.remaining])
    assert (report.verdict, [run.boundary[0].shape[1:] for run in report.runs]) == ("equal", [(3,), (3,)])


def test_a_size_too_large_to_seed_does_not_discard_the_run_that_worked(tmp_path):
    text = f"""g (float[n, k, k, k, k, k, k] x) => (float[?] y) <int64[1] flat = {{{2 * 7**6}}}> {{
      a = Reshape(x, flat)  y = Neg(a) }}"""
    cut = slice_graph(load(saved(text, tmp_path)), "a")
    report = verify_numeric(cut.graph, [cut.sliced, cut.remaining])
    assert (report.verdict, len(report.runs)) == ("equal", 1)


def test_no_tolerance_lets_another_shape_pass(cut):
    with pytest.raises(GraphToolsError, match="not inf"):
        verify_numeric(cut.graph, [cut.sliced, cut.remaining], tolerance=math.inf)
