"""Twins whose rounding is as loud as a fault: 4-bit weights, and rankings of nearly tied scores."""

import numpy
import pytest
from onnx import helper
from onnxruntime.transformers.float16 import convert_float_to_float16

from graphtools.comparing import compare_values
from graphtools.repairing import repair
from tests.bisection.models import model_of, opened, run

BLOCK = 32


def with_four_bits(weight, signature, *, factor=1.0, swaps_halves=False):
    """A MatMul and a Tanh, with the weight rounded to 4 bits in blocks."""
    depth, width = weight.shape
    blocks = weight.T.reshape(width, -1, BLOCK)
    scales = numpy.abs(blocks).max(-1, keepdims=True) / 7
    codes = (numpy.round(blocks / scales) + 8).astype("uint8")
    low, high = (codes[..., 0::2], codes[..., 1::2])[:: -1 if swaps_halves else 1]
    twin = model_of("m = MatMul(x, w) y = Tanh(m)", signature, w=low | high << 4, s=(scales * factor).ravel())
    sizes = {"K": depth, "N": width, "bits": 4, "block_size": BLOCK}
    twin.graph.node[0].CopyFrom(helper.make_node("MatMulNBits", "xws", "m", "M_Q4", domain="com.microsoft", **sizes))
    twin.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return twin


def four_bit_report(folder, width, seed=0, inputs=(), **fault):
    weight = numpy.random.default_rng(seed).standard_normal((64, width), "float32") / 16
    signature = f"(float[64, 64] x) => (float[64, {width}] y)"
    model = opened(model_of("m = MatMul(x, w) y = Tanh(m)", signature, w=weight), folder / f"{seed}.onnx")
    twin = opened(with_four_bits(weight, signature, **fault), folder / f"twin{seed}.onnx")
    return compare_values(model, twin, inputs=inputs, costs=0)


@pytest.mark.parametrize("fault", [{"factor": 1.5}, {"factor": 1.2}, {"factor": 0.7}, {"swaps_halves": True}])
def test_a_wrong_four_bit_weight_is_named(tmp_path, fault):
    assert four_bit_report(tmp_path, 32, **fault).first_divergence == "M"


def test_four_bit_rounding_is_no_wrong_scale_even_if_all_inputs_are_alike(tmp_path):
    """With one column and like rows, the error is a multiple of the result. Seed 1 sums to nearly nothing."""
    alike = [{"x": 1 + numpy.random.default_rng(0).standard_normal((64, 64), "float32") / 100}]
    reports = [four_bit_report(tmp_path, 1, seed, alike) for seed in (0, 2, 3, 4)]
    assert [each.verdict for each in (*reports, four_bit_report(tmp_path, 32, 9))] == ["agrees"] * 5


def detector(largest=1, box="Sin"):
    """Most scores are near 1, where float16 ties them. The boxes are gathered by their ranking."""
    body = f"""
        m = Mul(x, small) s = Add(m, one) v, i = TopK <largest = {largest}> (s, k)
        f = Mul(z, one) b = {box}(f) y = GatherElements <axis = 1> (b, i)
    """
    signature = "(float[2, 400] x, float[2, 400] z) => (float[2, 100] y, int64[2, 100] i, float[2, 400] s)"
    return model_of(body, signature, small=numpy.float32(0.002), one=numpy.float32(1), k=numpy.array([100]))


@pytest.mark.parametrize(
    ("fault", "verdict", "culprit"),
    [({}, "agrees", None), ({"box": "Cos"}, "differs", "B"), ({"largest": 0}, "differs", "V")],
)
def test_a_ranking_that_near_ties_reshuffle(tmp_path, fault, verdict, culprit):
    random = numpy.random.default_rng(0)
    feeds = {name: random.standard_normal((2, 400), "float32") for name in "xz"}
    model = opened(detector(), tmp_path / "a.onnx")
    twin = opened(
        convert_float_to_float16(detector(**fault), keep_io_types=True, op_block_list=[]), tmp_path / "b.onnx"
    )
    report = compare_values(model, twin, inputs=[feeds])
    assert (report.verdict, report.first_divergence) == (verdict, culprit)
    wanted = run(tmp_path / "a.onnx", feeds)
    assert (numpy.argsort(-wanted["s"].astype("float16"), kind="stable")[:, :100] == wanted["i"]).mean() < 0.5


def test_near_ties_are_nothing_to_repair(tmp_path):
    model = opened(detector(), tmp_path / "a.onnx")
    twin = opened(convert_float_to_float16(detector(), keep_io_types=True, op_block_list=[]), tmp_path / "b.onnx")
    found = repair(model, twin, tmp_path / "mixed.onnx", samples=2)
    assert (found.met, found.restored) == (True, ())


def test_indexes_that_differ_are_not_called_equal_nor_said_to_meet_a_target(tmp_path):
    ranking = model_of("v, i = TopK(x, k)", "(float[2, 4000] x) => (int64[2, 100] i)", k=numpy.array([100]))
    model = opened(ranking, tmp_path / "a.onnx")
    twin = opened(convert_float_to_float16(ranking, keep_io_types=True, op_block_list=[]), tmp_path / "b.onnx")
    inputs = [{"x": numpy.random.default_rng(0).random((2, 4000), "float32") / 8 + 1}]
    assert compare_values(model, twin, inputs=inputs).verdict == "agrees"
    assert compare_values(model, twin, inputs=inputs, sqnr=30).verdict == "unjudged"
    found = repair(model, twin, tmp_path / "mixed.onnx", inputs=inputs).to_json()
    assert (found["met"], found["after_db"], found["curve"][0]["sqnr_db"]) == (True, None, None)
    assert not repair(model, twin, tmp_path / "mixed.onnx", inputs=inputs, sqnr=30).met


def test_reshuffling_does_not_drown_a_wrong_scale(tmp_path):
    weight, k = numpy.random.default_rng(0).standard_normal((64, 64), "float32") / 32, numpy.array([20])
    signature = "(float[64, 64] x) => (float[64, 20] y)"
    ranking = "g = MatMul(x, u) h = Mul(g, small) p = Exp(h) v, i = TopK(p, k) y = GatherElements <axis = 1> (m, i)"
    constants = {"u": weight.T.copy(), "small": numpy.float32(0.001), "k": k}
    model = model_of(f"m = MatMul(x, w) {ranking}", signature, w=weight, **constants)
    twin, rest = with_four_bits(weight, signature, factor=1.3), model_of(ranking, signature, **constants)
    rest.graph.node[3].input[0] = "rounded"
    halved = [helper.make_node("Cast", ["p"], ["half"], to=10), helper.make_node("Cast", ["half"], ["rounded"], to=1)]
    del twin.graph.node[1:]
    twin.graph.node.extend([*rest.graph.node[:3], *halved, *rest.graph.node[3:]])
    twin.graph.initializer.extend(rest.graph.initializer)
    report = compare_values(opened(model, tmp_path / "a.onnx"), opened(twin, tmp_path / "b.onnx"))
    assert (report.outputs[0].gap.sqnr_db < 3, report.first_divergence) == (True, "M")
