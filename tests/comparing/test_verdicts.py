"""Twins on which thresholds went wrong. The outputs give the verdict, and an experiment the blame."""

import numpy
import pytest
from onnxruntime.transformers.float16 import convert_float_to_float16

from graphtools import load
from graphtools.bisection.against import bisect_against
from graphtools.comparing import compare_values
from graphtools.runtime import read_samples
from tests.bisection.models import model_of, network, opened, planted, run
from tests.corpus import CORPUS, needs_corpus

TWINS = CORPUS / "faults/twins"


def pair(cli, command, model, twin, inputs=None):
    against = twin if twin == "optimized" else TWINS / f"{twin}.onnx"
    given = ["--inputs", TWINS / f"{inputs}.npz"] if inputs else []
    return cli(command, TWINS / f"{model}.onnx", "--against", against, *given, "--json")


@needs_corpus
@pytest.mark.parametrize(
    ("names", "verdict", "culprit"),
    [
        ("relu relu_qdq relu", "agrees", None),
        ("head head8 head", "differs", "n_y"),
        ("bn bn_folded16", "agrees", None),
        ("sq sq_blocked", "differs", "p_cast_to_fp16_node"),
        ("gelu_ts gelu_dynamo", "agrees", None),
        ("large large_twin", "differs", "n_y"),
        ("one_cast one_cast_twin", "differs", "n_a"),
        ("inpaint inpaint_twin", "differs", "n_a"),
        ("branch branch_twin", "unjudged", None),
        ("branch branch_twin branch", "differs", "p"),
        ("gemm_qdq optimized gemm", "agrees", None),
    ],
)
def test_both_commands_on_the_corpus(cli, names, verdict, culprit):
    compared, bisected = (pair(cli, command, *names.split()) for command in ("compare", "bisect"))
    assert (compared.json["verdict"], compared.json["first_divergence"]) == (verdict, culprit)
    assert (bisected.json["verdict"], bisected.json["culprit"]) == (verdict, culprit)
    assert (compared.code, bisected.code) == (int(verdict != "agrees"), int(not culprit))
    assert bool(compared.json["proof"]) == bool(culprit)
    assert compared.json["experiments"] <= 10


@needs_corpus
def test_the_figures_of_the_corpus(cli):
    def rows(*names):
        return {row["tensor"]: row for row in pair(cli, "compare", *names).json["tensors"]}

    assert rows("relu", "relu_qdq", "relu")["r1"]["sqnr_db"] == pytest.approx(40.8, abs=0.05)
    assert {row["sqnr_db"] for row in rows("gelu_ts", "gelu_dynamo").values()} <= {300, None}
    assert rows("large", "large_twin")["y"]["sqnr_db"] == pytest.approx(0, abs=0.01)
    found = pair(cli, "compare", "pad", "pad_folded").json
    assert (found["unpaired"], found["culprit_nodes"]) == (["pd"], ["n_pd", "n_mp"])
    assert rows("pad", "pad_folded")["a"]["sqnr_db"] == 300
    assert "never ran" in pair(cli, "compare", "branch", "branch_twin").json["summary"]


@needs_corpus
def test_an_integer_convolution_that_this_cpu_gets_wrong(cli):
    feeds = read_samples(TWINS / "relu.npz")[0]
    plain, fused = (run(TWINS / "relu_qdq.onnx", feeds, optimised)["y"] for optimised in (False, True))
    is_off = numpy.linalg.norm(plain - fused) > 0.04 * numpy.linalg.norm(plain)
    found = pair(cli, "compare", "relu_qdq", "optimized", "relu").json
    assert found["first_divergence"] in (("n_c1", "n_c2", "n_y") if is_off else (None,))


@needs_corpus
def test_a_target_decides():
    model, twin, inputs = load(TWINS / "relu.onnx"), load(TWINS / "relu_qdq.onnx"), read_samples(TWINS / "relu.npz")
    a, b = (run(TWINS / f"{name}.onnx", inputs[0])["y"] for name in ("relu", "relu_qdq"))
    db = 20 * numpy.log10(numpy.linalg.norm(a) / numpy.linalg.norm(a - b))
    met, missed = (compare_values(model, twin, inputs=inputs, sqnr=db + margin) for margin in (-0.1, 0.1))
    assert (met.verdict, missed.verdict, met.outputs[0].gap.sqnr_db) == (
        "agrees",
        "differs",
        pytest.approx(db, abs=1e-3),
    )


def test_a_clipped_mask_is_forgiven_in_the_verdict_but_not_in_the_figures(tmp_path):
    signature = "(float[2, 64] x) => (float[2, 64] y)"
    mask = numpy.where(numpy.arange(64) < 40, 0, numpy.finfo("float32").min).astype("float32")
    model = opened(model_of("y = Add(x, m)", signature, m=mask), tmp_path / "a.onnx")
    twin = convert_float_to_float16(model_of("y = Add(x, m)", signature, m=mask), keep_io_types=True)
    report = compare_values(model, opened(twin, tmp_path / "b.onnx"))
    assert (report.verdict, report.outputs[0].gap.sqnr_db) == ("agrees", pytest.approx(0, abs=0.01))
    assert any("mask" in note and "forgiven" in note for note in report.notes)


def test_the_score_of_a_class_that_is_not_there_is_no_lost_channel(tmp_path):
    def scores(body):
        bias, step = numpy.float32([[0], [-12]]), numpy.float32(1 / 255)
        return model_of(body, "(float[2, 64] x) => (float[2, 64] y)", b=bias, s=step, z=numpy.uint8(0))

    model = opened(scores("a = Add(x, b) y = Sigmoid(a)"), tmp_path / "a.onnx")
    twin = scores("a = Add(x, b) p = Sigmoid(a) q = QuantizeLinear(p, s, z) y = DequantizeLinear(q, s, z)")
    assert compare_values(model, opened(twin, tmp_path / "b.onnx")).verdict == "agrees"


def test_twins_of_another_operator_set_are_spliced_too(tmp_path):
    body = "a = Tanh(x) m = ReduceMean {} (a{}) b = Sub(a, m) y = {}(b)"
    model = model_of(body.format("<axes = [1]>", "", "Abs"))
    model.opset_import[0].version = 13
    twin = planted(model_of(body.format("", ", ax", "Abs"), ax=numpy.array([1])), "a", operator="Mul")
    report = compare_values(opened(model, tmp_path / "a.onnx"), opened(twin, tmp_path / "b.onnx"))
    assert (report.first_divergence, "With only this node" in report.blame.proof) == ("A", True)


def test_the_verdict_is_told_before_the_table_is_made(tmp_path):
    events = []
    model, twin = opened(network(), tmp_path / "a.onnx"), opened(planted(network(), "c"), tmp_path / "b.onnx")
    compare_values(model, twin, on_outputs=events.append, progress=lambda share, doing: events.append(doing))
    told = next(number for number, text in enumerate(events) if "differs" in text)
    assert told < events.index("Measuring each tensor")


def test_one_slightly_wrong_value_is_a_fault_only_if_a_node_makes_it(tmp_path):
    signature, scale = "(float[64, 64] x) => (float[64, 64] y)", numpy.ones((64, 64), "float32")
    model = opened(model_of("a = Mul(x, k) y = Neg(a)", signature, k=scale), tmp_path / "a.onnx")
    scale[3, 5] = 1.0005
    twin = opened(model_of("a = Mul(x, k) y = Neg(a)", signature, k=scale), tmp_path / "b.onnx")
    report = compare_values(model, twin, inputs=[{"x": numpy.ones((64, 64), "float32")}])
    assert (report.outputs[0].worst_slice_db > 80, report.first_divergence) == (True, "A")


def halved(model, path):
    return opened(convert_float_to_float16(model, keep_io_types=True), path)


@pytest.mark.parametrize("factor", [1e3, 1e-5])
def test_a_single_score_that_a_device_would_lose_is_no_pass(tmp_path, factor):
    def model():
        body = "a = Mul(x, k) q = Mul(a, a) m = ReduceSum(q) r = Sqrt(m) s = ReduceMax(a) y = Div(s, r)"
        return model_of(body, "(float[1, 8] x) => (float[1, 1] y)", k=numpy.float32(factor))

    report = compare_values(opened(model(), tmp_path / "a.onnx"), halved(model(), tmp_path / "b.onnx"))
    assert (report.verdict, "really rounded" in report.summary) == ("differs", True)


def test_wrong_scores_beside_large_boxes(tmp_path):
    def head(kind):
        body = f"b = Mul(x, k) s = {kind}(x) y = Concat <axis = 1> (b, s)"
        return model_of(body, "(float[16, 4] x) => (float[16, 8] y)", k=numpy.float32(640))

    report = compare_values(opened(head("Sigmoid"), tmp_path / "a.onnx"), halved(head("Tanh"), tmp_path / "b.onnx"))
    assert (report.first_divergence, report.outputs[0].gap.sqnr_db > 50) == ("S", True)


def test_a_node_that_only_the_twin_has_is_named(tmp_path):
    model = opened(model_of("a = Exp(x) b = Tanh(a) y = Neg(b)"), tmp_path / "a.onnx")
    twin = opened(model_of("a = Exp(x) stray = Sqrt(a) b = Tanh(stray) y = Neg(b)"), tmp_path / "b.onnx")
    report = compare_values(model, twin)
    assert (report.first_divergence, report.place) == ("STRAY", "B")


@pytest.mark.parametrize(
    ("tail", "output"),
    [("s = Mul(t, loud) y = Cast <to = 5> (s)", "int16[8, 512]"), ("v, y = TopK(t, k)", "int64[8, 500]")],
)
def test_integers_that_rounding_moves_are_not_blamed(tmp_path, tail, output):
    def model():
        weights = {"w": numpy.random.default_rng(0).standard_normal((16, 512), "float32") / 2}
        weights |= {"loud": numpy.float32(32000)} if "loud" in tail else {"k": numpy.array([500])}
        return model_of(f"m = MatMul(x, w) t = Tanh(m) {tail}", f"(float[8, 16] x) => ({output} y)", **weights)

    report = compare_values(opened(model(), tmp_path / "a.onnx"), halved(model(), tmp_path / "b.onnx"))
    assert (report.verdict, report.first_divergence) == ("agrees", None)


def test_a_quantiser_of_far_too_wide_a_range(tmp_path):
    signature, feeds = "(float[8, 64] x) => (float[8, 64] y)", {"x": numpy.linspace(-3, 3, 512).reshape(8, 64)}
    model = opened(model_of("a = Tanh(x) y = Add(a, x)", signature), tmp_path / "a.onnx")
    body = "t = Tanh(x) q = QuantizeLinear(t, s, z) a = DequantizeLinear(q, s, z) y = Add(a, x)"
    sound, coarse = (
        opened(model_of(body, signature, s=numpy.float32(step), z=numpy.int8(0)), tmp_path / f"{step}.onnx")
        for step in (0.03, 0.8)
    )
    assert compare_values(model, sound, inputs=[feeds]).verdict == "agrees"
    assert compare_values(model, coarse, inputs=[feeds]).first_divergence == "A"
    assert compare_values(model, coarse).verdict == "unjudged"  # made-up values need not fill a calibrated range
    assert bisect_against(model, coarse).to_json()["culprit"] is None
