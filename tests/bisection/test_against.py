import json
import math

import numpy
import onnx
import pytest
from onnx import numpy_helper
from onnxruntime.transformers.float16 import convert_float_to_float16

from graphtools import GraphToolsError, load, load_sample
from graphtools.bisection import save_report
from graphtools.bisection.against import bisect_against
from graphtools.comparing.tolerance import Tolerance
from graphtools.runtime import CannotRun, read_feeds
from tests.bisection.models import model_of, network, opened, planted, run
from tests.corpus import CORPUS, needs_corpus

X = {"x": numpy.random.default_rng(1).standard_normal((3, 4), "float32")}


@pytest.fixture
def compare(tmp_path):
    def compared(model, twin=None, **options):
        other = twin and opened(twin, tmp_path / "twin.onnx")
        return bisect_against(opened(model, tmp_path / "model.onnx"), other, **options)

    return compared


def culprits(found):
    return [fault.search.culprit for fault in found.faults]


@pytest.mark.parametrize("tensor", ["a", "gate", "b", "c", "d", "flat", "e", "y"])
def test_the_faulty_node_and_its_real_inputs(compare, tmp_path, tensor):
    model = network()
    found = compare(model, planted(model, tensor), inputs=[X])
    assert culprits(found) == [tensor.upper()]
    assert len(found.to_json()["trials"]) <= math.log2(len(model.graph.node)) + 2

    out = tmp_path / "out"
    save_report(found.to_json(), [found.faults[0].reproducer()], out)
    onnx.checker.check_model(out / "reproducer.onnx", full_check=True)
    onnx.checker.check_model(out / "reproducer_twin.onnx", full_check=True)
    assert [node.name for node in onnx.load(out / "reproducer.onnx").graph.node] == [tensor.upper()]
    model.graph.output.add(name=tensor)
    real = run(model.SerializeToString(), X)[tensor]
    assert numpy.array_equal(run(out / "reproducer.onnx", numpy.load(out / "reproducer_inputs.npz"))[tensor], real)
    assert numpy.array_equal(numpy.load(out / "reproducer_outputs.npz")[tensor], real)
    wrong = run(out / "reproducer_twin.onnx", numpy.load(out / "reproducer_twin_inputs.npz"))[tensor]
    assert numpy.allclose(wrong, real + 0.5)


def test_a_fault_in_a_shape_is_blamed_and_not_the_crash_that_follows(compare):
    assert culprits(compare(network(), planted(network(), "size", operand=numpy.int64(1)))) == ["SIZE"]


def test_a_twin_that_stops_is_blamed_where_it_stops(compare):
    twin = network()
    twin.graph.node[3].op_type = "NoSuchOp"
    found = compare(network(), twin)
    assert culprits(found) == ["B"]
    assert "the twin stops there" in found.faults[0].detail
    assert found.faults[0].reproducer().reproduces


def test_a_changed_weight_is_named_with_its_reader(compare):
    twin = network()
    twin.graph.initializer[1].CopyFrom(numpy_helper.from_array(numpy.eye(4, dtype="float32"), "w2"))
    found = compare(network(), twin)
    assert culprits(found) == ["C"]
    assert "weight 'w2'" in found.faults[0].detail


@pytest.mark.parametrize(
    ("kind", "own", "theirs"),
    [(onnx.TensorProto.INT4, [1, 2, 3, 4], [1, 2, 3, 5]), (onnx.TensorProto.STRING, [b"1"] * 4, [b"2"] * 4)],
)
def test_a_changed_weight_of_a_packed_or_text_type_is_named(compare, kind, own, theirs):
    def model(values):
        made = model_of("a = Cast <to = 1> (w)  y = Add(a, x)")
        made.ir_version, made.opset_import[0].version = 10, 21
        made.graph.initializer.append(onnx.helper.make_tensor("w", kind, [4], values))
        return made

    (fault,) = compare(model(own), model(theirs)).faults
    assert (fault.search.culprit, "weight 'w'" in fault.detail) == ("A", True)


def test_an_inf_made_from_a_packed_weight(compare):
    model = model_of("a = DequantizeLinear(w, scale)  y = Add(a, x)", scale=numpy.float32(3e38))
    model.ir_version, model.opset_import[0].version = 10, 21
    model.graph.initializer.append(onnx.helper.make_tensor("w", onnx.TensorProto.INT4, [4], [1, 2, 3, 4]))
    assert culprits(compare(model, model)) == ["A"]


def test_a_rewired_edge_is_blamed_on_its_reader(compare):
    twin = network()
    twin.graph.node[5].input[1] = "a"
    found = compare(network(), twin)
    assert culprits(found) == ["D"]
    assert set(found.faults[0].reproducer().twin_inputs) == {"a", "c"}


MASKING = "a = Neg(x)  b = Softmax(a)  c = Exp(b)  d = Neg(c)  e = Abs(d)  f = Sqrt(e)  y = Neg(f)"


def test_a_masked_fault_passes_with_a_note_unless_it_is_asked_for(compare):
    model = model_of(MASKING)
    found = compare(model, planted(model, "a"))
    assert (found.searches[0].outcome, len(found.searches[0].trials)) == ("passes", 1)
    assert "'A' is masked" in found.notes[0]
    assert culprits(compare(model, planted(model, "a"), masked=True)) == ["A"]


def test_going_on_finds_each_fault_once_in_order(compare):
    model = model_of(MASKING)
    found = compare(model, planted(model, "a", "c", "y"), faults=9, masked=True)
    assert culprits(found) == ["A", "C", "Y"]
    assert all(fault.reproducer().nodes == (fault.search.culprit,) for fault in found.faults)
    assert culprits(compare(model, planted(model, "a", "c", "y"), faults=2)) == ["C", "Y"]  # nothing passes A's on


def test_a_fault_that_only_one_sample_shows(compare):
    model, small = model_of("a = Neg(x)  y = Tanh(a)"), {"x": numpy.ones((1, 4), "float32")}
    twin = planted(model, "a", operator="Min", operand=numpy.float32(0))
    assert not compare(model, twin, inputs=[small]).faults
    found = compare(model, twin, inputs=[small, X, small])
    assert culprits(found) == ["A"]
    assert numpy.array_equal(found.faults[0].reproducer().inputs["x"], X["x"])


@pytest.mark.parametrize("keep_io_types", [True, False])
def test_a_half_precision_twin_passes_until_it_has_a_fault(compare, keep_io_types):
    def halved(model):
        return convert_float_to_float16(model, keep_io_types=keep_io_types, op_block_list=["Tanh"])

    assert compare(network(), halved(network())).searches[0].outcome == "passes"
    found = compare(network(), halved(planted(network(), "c")))
    assert culprits(found) == ["C"]
    assert found.faults[0].reproducer().nodes == ("C",)
    assert culprits(compare(network(), halved(network()), rtol=1e-6, atol=0)) == ["A"]


def test_an_overflow_in_half_precision(compare):
    def model():
        return model_of("a = Abs(x)  b = Mul(a, k)  c = Mul(b, b)  d = Sqrt(c)  y = Div(d, k)", k=numpy.float32(1000))

    found = compare(model(), convert_float_to_float16(model(), keep_io_types=True))
    assert culprits(found) == ["C"]
    assert (found.first_non_finite.node, found.first_non_finite.text) == ("C", "holds Inf in the twin")


@pytest.mark.parametrize("has_twin", [True, False])
def test_the_first_nan_is_found_even_where_both_sides_agree(compare, has_twin):
    body = "m = Add(x, mask)  a = Softmax(m)  b = Sub(x, a)  c = Log(b)  d = Neg(c)  y = Abs(d)"
    model = model_of(body, mask=numpy.array([0, 0, 0, -numpy.inf], "float32"))
    found = compare(model, model if has_twin else None, faults=3)
    assert culprits(found) == ["C"]
    assert found.first_non_finite.node == "C"
    assert found.faults[0].reproducer().reproduces


def test_a_harmless_inf_is_reported_but_not_blamed(compare):
    model = model_of("a = Sub(x, x)  b = Log(a)  y = Exp(b)")
    found = compare(model, model)
    assert (found.faults, found.first_non_finite.node) == ((), "B")


def test_tensors_that_the_twin_lacks_leave_a_range(compare):
    model = model_of("a = Neg(x)  b = Exp(a)  c = Abs(b)  y = Neg(c)")
    (search,) = compare(model, model_of("a = Neg(x)  c = Sigmoid(a)  y = Neg(c)")).searches
    assert (search.outcome, search.suspects) == ("range", ("B", "C"))


def test_renamed_tensors_pair_up_by_node(compare):
    twin = planted(network(), "d")
    for node in twin.graph.node:
        node.input[:] = [f"{name}2" if name in "bcy" else name for name in node.input]
        node.output[:] = [f"{name}2" if name in "bcy" else name for name in node.output]
    twin.graph.output[0].name = "y2"
    assert compare(network(), twin).searches[0].suspects == ("D",)


def test_drift_that_no_single_node_causes_is_a_combination(compare):
    model = model_of("a = Neg(x)  b = Neg(a)  c = Neg(b)  y = Neg(c)")
    twin = planted(model, "a", "b", "c", operator="Mul", operand=numpy.float32(1.004))
    (fault,) = compare(model, twin, rtol=0.01, atol=0).faults
    assert (fault.search.culprit, fault.reproducer().nodes) == ("C", ("A", "B", "C"))


def test_a_fusion_is_found_with_all_its_nodes(compare, tmp_path):
    """onnxruntime folds the Mul into the Conv's weights, where it overflows."""
    body = "a = Mul(x, tiny)  b = Abs(a)  c = Conv(b, w)  d = Mul(c, k)  e = Sqrt(d)  f = Log(e)  y = Neg(f)"
    weights = {"tiny": numpy.float32(1e-30), "w": numpy.full((1, 1, 1, 1), 1e30, "float32"), "k": numpy.float32(1e30)}
    model = model_of(body, "(float[1, 1, 2, 2] x) => (float[1, 1, 2, 2] y)", **weights)
    found = compare(model, faults=2)
    assert culprits(found) == ["D"]
    assert "mended, the output 'y' is equal" in found.notes[0]
    assert found.values.passes == ["ConvMulFusion"]
    reproducer = found.faults[0].reproducer()
    assert reproducer.nodes == ("C", "D")
    save_report({}, [reproducer], tmp_path)
    plain, fused = (run(tmp_path / "reproducer.onnx", reproducer.inputs, optimised)["d"] for optimised in (0, 1))
    assert numpy.isfinite(plain).all()
    assert numpy.isinf(fused).all()


def test_a_model_too_long_for_one_session(compare):
    body = "  ".join(f"t{n + 1} = Add(t{n}, {'x' if n % 700 else 't0'})" for n in range(2200))
    model = model_of(f"t0 = Neg(x)  {body}  y = Neg(t2200)")
    (fault,) = compare(model, planted(model, "t2150"), inputs=[{"x": numpy.ones((1, 4), "float32")}]).faults
    assert fault.search.culprit == "T2150"
    assert fault.reproducer().inputs["t2149"].tolist() == [[2149 - 2 * 4 - 1] * 4]


def test_random_operators_are_pinned(compare):
    model = model_of("r = RandomNormalLike(x)  a = Add(x, r)  y = Neg(a)")
    assert not compare(model, model, masked=True).faults
    assert not compare(model).faults


def test_what_cannot_be_compared_is_refused(compare):
    with pytest.raises(CannotRun):
        compare(model_of("y = NoSuchOp(x)"), network())
    with pytest.raises(GraphToolsError, match="twin does not take"):
        compare(network(), model_of("y = Add(u, v)", "(float[n, 4] u, float[n, 4] v) => (float[n, 4] y)"))
    with pytest.raises(GraphToolsError, match="twin has no output 'y'"):
        compare(network(), model_of("p = Neg(x)  q = Neg(x)", "(float[n, 4] x) => (float[n, 4] p, float[n, 4] q)"))
    with pytest.raises(GraphToolsError, match="the model is native"):
        bisect_against(load_sample("residual_network"))
    with pytest.raises(GraphToolsError, match="tolerances are numbers"):
        compare(network(), rtol=math.nan)


@pytest.mark.parametrize(
    ("expected", "actual", "agrees"),
    [
        ([2**60], [2**60 + 1], False),
        ([numpy.nan, numpy.inf], [numpy.nan, numpy.inf], True),
        ([numpy.inf], [-numpy.inf], False),
        ([1.0], [numpy.nan], False),
        ([1.0, 1.0], [[1.0, 1.0]], False),
        ([100.0, 100.0, 0.0], [100.0, 100.0, 0.5], True),
        ([1e30, 1.0, 1.0], [1e30, 1.0, 1.5], False),
        ([-3e38, 0.0], [-65504.0, 0.0], False),
        ([-3e38, 0.0], [0.0, 0.0], False),
        (["a"], ["b"], False),
        ([], [], True),
    ],
)
def test_tolerance(expected, actual, agrees):
    assert (Tolerance(0.01, 0).mismatch(numpy.array(expected), numpy.array(actual)) is None) == agrees


@needs_corpus
def test_awkward_models_agree_with_themselves_and_yield_their_faults(tmp_path):
    for case in json.loads((CORPUS / "onnx/cases.json").read_text()):
        path = CORPUS / "onnx" / case["file"]
        model, inputs = load(path), [read_feeds(path.with_name(case["feeds"]))]
        assert bisect_against(model, load(path), inputs=inputs, masked=True).searches[0].outcome == "passes", path
        assert bisect_against(model, inputs=inputs).searches[0].outcome == "passes", path
        proto = onnx.load(path)
        for node in model.nodes:
            if node.type not in ("Data", "Const", "Constant", "NetOutput") and node.output_desc(0).dtype == "float32":
                twin = opened(planted(proto, node.outputs[0].name), tmp_path / "twin.onnx")
                (fault,) = bisect_against(model, twin, inputs=inputs, masked=True).faults
                assert fault.search.culprit == node.name, path
                assert fault.reproducer().reproduces, path
