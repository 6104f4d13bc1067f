"""Twins in which a tool folded, reordered or replaced nodes."""

import onnxruntime
import pytest
from onnx import numpy_helper
from onnxruntime import quantization

from graphtools import load
from graphtools.matching import match_graphs
from graphtools.model.ports import tensor_name
from tests.corpus import CORPUS, needs_corpus
from tests.onnx_models import floats, parse, saved

TWINS = CORPUS / "faults" / "twins"


def matched(a, b):
    """The operations of each group, and the counterpart of each tensor, by name."""
    a, b = load(a), load(b)
    matching = match_graphs(a, b)
    groups = [
        tuple([node.name for node in nodes if graph.node(node.name).inputs] for graph, nodes in ((a, m.a), (b, m.b)))
        for m in matching
    ]
    return groups, {tensor_name(a, port): tensor_name(b, each.port) for port, each in matching.tensors.items()}


def residual_network(tmp_path):
    blocks = "".join(
        f"[c{n}] k{n} = Conv(r{n}, w{n}) [a{n}] s{n} = Relu(k{n}) [d{n}] m{n} = Conv(s{n}, v{n})"
        f" [e{n}] t{n} = Add(m{n}, r{n}) [f{n}] r{n + 1} = Relu(t{n}) "
        for n in range(3)
    )
    model = parse(f"g (float[1, 16, 4, 4] x) => (float[1, 16, 4, 4] r3) {{ [stem] r0 = Conv(x, u) {blocks} }}")
    del model.opset_import[1:]
    names = ["u", *(f"{letter}{n}" for letter in "wv" for n in range(3))]
    model.graph.initializer.extend(map(numpy_helper.from_array, floats(7, 16, 16, 1, 1) / 4, names))
    return saved(model, tmp_path)


@pytest.mark.parametrize("form", ["QDQ", "QOperator", "optimised"])
def test_each_block_of_a_network_stays_apart(tmp_path, form):
    source, twin = residual_network(tmp_path), tmp_path / "twin.onnx"
    if form == "optimised":
        options = onnxruntime.SessionOptions()
        options.optimized_model_filepath, options.log_severity_level = str(twin), 4
        onnxruntime.InferenceSession(source, options)
    else:
        samples = iter([{"x": floats(1, 16, 4, 4)}])
        reader = type("Reader", (), {"get_next": lambda _: next(samples, None)})()
        quantization.quantize_static(source, twin, reader, quant_format=quantization.QuantFormat[form])
    groups, tensors = matched(source, twin)
    assert all([f"c{n}", f"a{n}"] in [own for own, _ in groups] for n in range(3))
    assert not any("ReorderOutput" in theirs for _, theirs in groups)
    assert tensors["r3"] == "r3"
    if form == "QDQ":  # the quantiser keeps the name for the value on which the Relu has not yet acted
        assert [tensors[name] for name in ("s1", "r2")] == ["s1_DequantizeLinear_Output", "r2_DequantizeLinear_Output"]


def test_the_node_before_an_add_that_became_an_identity_is_kept(tmp_path):
    text = "g (float[2] x) => (float[2] y) <float c = {{1}}> {{ [p] h = Exp(x) [q] s = {} [r] y = Sin(s) }}"
    a, b = (saved(text.format(middle), tmp_path, f"{middle[0]}.onnx") for middle in ("Add(c, h)", "Identity(h)"))
    groups, tensors = matched(a, b)
    assert (["q"], ["q"]) in groups
    assert (tensors["h"], tensors["s"]) == ("h", "s")


def test_a_mask_that_layers_share_does_not_join_them(tmp_path):
    def model(name, mask, layer):
        layers = " ".join(f"{layer.format(n=n)} [s{n}] h{n + 1} = Sin(o{n})" for n in range(3))
        return saved(f"g (float[2] h0, float[2] x) => (float[2] h3) {{ {mask} {layers} }}", tmp_path, name)

    a = model("a.onnx", "m = Neg(x)", "[p{n}] t{n} = Add(h{n}, m) [q{n}] o{n} = Exp(t{n})")
    b = model("b.onnx", "m2 = Abs(x)", "[f{n}] o{n} = Pow(h{n}, m2)")
    assert all(([f"p{n}", f"q{n}"], [f"f{n}"]) in matched(a, b)[0] for n in range(3))


@needs_corpus
def test_two_folds_stay_two():
    groups, tensors = matched(TWINS / "bn.onnx", TWINS / "bn_folded.onnx")
    assert all(([f"n_c{n}", f"n_b{n}"], [f"c{n}"]) in groups for n in (1, 2))
    assert (tensors["b1"], "c1" in tensors) == ("b1", False)


@needs_corpus
def test_a_folded_pad_belongs_to_its_reader():
    groups, tensors = matched(TWINS / "pad.onnx", TWINS / "pad_folded.onnx")
    assert (["n_pd", "n_mp"], ["n_mp"]) in groups
    assert (tensors["a"], "pd" in tensors) == ("a", False)


@needs_corpus
def test_a_product_in_another_order_pairs_as_a_whole():
    groups, tensors = matched(TWINS / "gelu_ts.onnx", TWINS / "gelu_dynamo.onnx")
    assert (["n_m", "n_g"], ["n_v4", "n_v5"]) in groups
    assert (tensors["g"], "m" in tensors) == ("v5", False)


def test_a_node_that_its_reader_took_over_has_no_counterpart(tmp_path):
    text = "g (float[2] x) => (float[2] y) <float c = {{{}}}> {{ [p] h = Exp(x) {} }}"
    a = saved(text.format(2, "[q] s = Mul(h, c) [r] y = Div(s, c)"), tmp_path, "a.onnx")
    tensors = matched(a, saved(text.format(1, "[r] y = Div(h, c)"), tmp_path, "b.onnx"))[1]
    assert (tensors["h"], "s" in tensors) == ("h", False)


def test_a_fused_node_that_is_known_by_its_side_result_takes_its_whole_work(tmp_path):
    text = "g (float[1, 1, 2] x) => (float[1, 1, 2] y) <float[2] w = {{2, 3}}> {{ [p] h = Exp(x) {} }}"
    plain = "[add] s = Add(h, x) [norm] n = LayerNormalization(s, w) [q] t = Tanh(n) [r] y = Mul(t, s)"
    fused = "[skip] m, u, v, s = com.microsoft.SkipLayerNormalization(h, x, w) [both] y = Pow(m, s)"
    groups, tensors = matched(saved(text.format(plain), tmp_path, "a.onnx"), saved(text.format(fused), tmp_path))
    assert (["add", "norm"], ["skip"]) in groups
    assert (tensors["n"], tensors["s"]) == ("m", "s")
