import numpy
import onnx
import pytest
from onnxruntime.quantization import CalibrationDataReader, QuantFormat, QuantType, quantize_dynamic, quantize_static
from onnxruntime.transformers.float16 import convert_float_to_float16

from graphtools import load
from graphtools.bisection.against import bisect_against
from graphtools.comparing import compare_values
from graphtools.runtime.optimiser import optimised
from graphtools.runtime.side import LEVELS
from tests.bisection.models import model_of, network, opened, planted, run, saved
from tests.corpus import CORPUS, needs_corpus

RANDOM = numpy.random.default_rng(0)


def normal(*shape):
    return RANDOM.standard_normal(shape, "float32")


def blamed(model, twin, **options):
    """Both commands rest on one engine, so they must name the same node."""
    search = bisect_against(model, twin, **options).searches[0]
    found = compare_values(model, twin, **options).first_divergence
    assert found == (search.suspects[-1] if search.has_fault else None)
    return found


def test_the_figures_are_those_of_numpy(tmp_path):
    model, twin, samples = (
        network(),
        planted(network(), "b", operator="Mul", operand=numpy.float32(1.1)),
        [{"x": normal(n, 4)} for n in (2, 5)],
    )
    report = compare_values(opened(model, tmp_path / "a.onnx"), opened(twin, tmp_path / "b.onnx"), inputs=samples)
    names = [each.tensor for each in report.tensors]
    assert sorted(names) == sorted(node.output[0] for node in model.graph.node)

    def everything(proto):
        del proto.graph.output[:]
        proto.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
        runs = [run(saved(proto, tmp_path / "all.onnx"), sample) for sample in samples]
        return [numpy.concatenate([each[name].ravel() for each in runs]).astype(float) for name in names]

    for row, a, b in zip(report.to_json()["tensors"], everything(model), everything(twin), strict=True):
        norm = numpy.linalg.norm
        sqnr = 20 * numpy.log10(norm(a) / norm(a - b)) if norm(a - b) else 300
        wanted = [
            a.min(),
            a.max(),
            a @ b / norm(a) / norm(b),
            sqnr,
            abs(a - b).max(),
            sqnr if row["node"] == "B" else 300,
        ]
        keys = ("min", "max", "cosine", "sqnr_db", "max_abs_diff", "local_sqnr_db")
        assert [row[key] for key in keys] == pytest.approx(wanted)
    assert [each.node for each in report.worst] == ["B"]


def test_alone_it_finds_the_first_nan_and_what_float16_cannot_hold(cli, tmp_path):
    model = model_of("a = Mul(x, big) b = Sqrt(a) y = Tanh(b)", big=numpy.float32(1e6))
    numpy.savez(tmp_path / "x.npz", x=numpy.array([[1, -1, -2, 0]], "float32"))
    done = cli("compare", saved(model, tmp_path / "m.onnx"), "--inputs", tmp_path / "x.npz", "--json")
    assert (done.code, done.json["first_divergence"], done.json["overflow_float16"]) == (1, "B", ["a"])
    assert [(row["max"], row["nans"]) for row in done.json["tensors"]] == [(1e6, 0), (1e3, 2), (1, 2)]


def test_small_values_are_held_to_their_own_scale_unless_atol_is_given(tmp_path):
    w = normal(4, 500)
    model, twin = (
        model_of(f"a = MatMul(x, w) b = {kind}(a) y = Softmax(b)", "(float[n, 4] x) => (float[n, 500] y)", w=w / 10)
        for kind in ("Identity", "Neg")
    )
    pair = (
        opened(model, tmp_path / "a.onnx"),
        opened(convert_float_to_float16(twin, keep_io_types=True), tmp_path / "b.onnx"),
    )
    assert (blamed(*pair), blamed(*pair, atol=0.01)) == ("B", None)


def test_seeded_inputs_exercise_a_mask(tmp_path):
    signature = "(float[n, s] x, int64[n, s] attention_mask) => (float[n, s] y)"
    body = "m = Cast <to = 1> (attention_mask) gap = Sub(one, m) bias = Mul(gap, low) z = {}(x, bias) y = Softmax(z)"
    weights = {"one": numpy.float32(1), "low": numpy.float32(-1e4)}
    assert (
        blamed(
            *(
                opened(model_of(body.format(kind), signature, **weights), tmp_path / f"{kind}.onnx")
                for kind in ("Add", "Sub")
            )
        )
        == "Z"
    )


def test_a_pass_on_made_up_inputs_says_so_and_lists_what_differs(cli, tmp_path):
    table = normal(5000, 4)
    holed = table * (numpy.arange(5000) != 4321)[:, None]
    model, twin = (
        saved(
            model_of("a = Gather(table, x) y = Tanh(a)", "(int64[n] x) => (float[n, 4] y)", table=each),
            tmp_path / f"{number}.onnx",
        )
        for number, each in enumerate((table, holed))
    )
    found = cli("bisect", model, "--against", twin, "--json").json
    assert (found["outcome"], found["made_up_inputs"], found["output_error"]["max_abs_diff"]) == ("passes", True, 0)
    assert found["differences"]["weights"] == ["table"]
    said = cli("compare", model, "--against", twin).out
    assert ("made up" in said, "the weights 'table'" in said) == (True, True)


def test_counter_names_that_shift_do_not_mislead(tmp_path):
    def exported(body, name):
        model = model_of(body, w=numpy.eye(4, dtype="float32"), two=numpy.float32(2), three=numpy.float32(3))
        for number, node in enumerate(model.graph.node):
            node.name = f"{node.op_type}_{number}"
        return opened(model, tmp_path / name)

    first = exported("t1 = MatMul(x, w) t2 = Relu(t1) t3 = Tanh(t2) y = Mul(t3, two)", "a.onnx")
    second = exported("t1 = Identity(x) t2 = MatMul(t1, w) t3 = Relu(t2) t4 = Tanh(t3) y = Mul(t4, three)", "b.onnx")
    assert blamed(first, second) == "Mul_3"


def convolutions():
    weights = {"w1": normal(16, 16, 3, 3) / 12, "w2": normal(16, 16, 1, 1) / 4, "flat": numpy.array([0, -1])}
    body = "a = Conv(x, w1) b = Relu(a) c = Conv(b, w2) d = Add(c, b) e = Reshape(d, flat) y = Tanh(e)"
    return model_of(body, "(float[1, 16, 8, 8] x) => (float[1, 576] y)", **weights)


class Calibration(CalibrationDataReader):
    def __init__(self):
        self.samples = iter([{"x": normal(1, 16, 8, 8)} for _ in range(8)])

    def get_next(self):
        return next(self.samples, None)


@pytest.mark.parametrize("kind", [*LEVELS, "dynamic", "QDQ", "QOperator"])
def test_an_optimised_or_quantised_twin_is_blamed_only_for_its_fault(tmp_path, kind):
    def twin_of(proto, name):
        source, made = saved(proto, tmp_path / f"{name}.onnx"), tmp_path / f"{name}-twin.onnx"
        if kind in LEVELS:
            return optimised(load(source), kind)
        if kind == "dynamic":
            quantize_dynamic(source, made, weight_type=QuantType.QUInt8)
        else:
            types = {"activation_type": QuantType.QUInt8, "weight_type": QuantType.QUInt8}
            quantize_static(source, made, Calibration(), QuantFormat[kind], **types)
        return load(made)

    model = convolutions()
    graph = opened(model, tmp_path / "model.onnx")
    assert blamed(graph, twin_of(model, "sound")) is None
    model.graph.node[-1].op_type = "Sigmoid"
    assert blamed(graph, twin_of(model, "faulty")) == "Y"


@needs_corpus
@pytest.mark.parametrize(
    ("model", "twin", "culprit"),
    [("cls", "cls16", "n_b"), ("export1", "export2", "Mul_3"), ("plain", "folded", "n_y"), ("float", "qdq16", "n_y")],
)
def test_the_corpus_pairs(model, twin, culprit):
    assert blamed(*(load(CORPUS / "faults" / f"{name}.onnx") for name in (model, twin))) == culprit


ATTENTION = "(float[2, 8] x, int64[2, 8] attention_mask) => (float[2, 8] y)"


def attention(divisor=2):
    """With BERT's mask of -10000."""
    body = (
        "m = Cast <to = 1> (attention_mask) g = Sub(one, m) b = Mul(g, low) s = Div(x, d) z = Add(s, b) y = Softmax(z)"
    )
    return model_of(body, ATTENTION, one=numpy.float32(1), low=numpy.float32(-1e4), d=numpy.float32(divisor))


def statically(proto, path, kind, samples):
    reader = Calibration()
    reader.samples = iter(samples)
    source = saved(proto, path.with_suffix(".float.onnx"))
    quantize_static(source, path, reader, QuantFormat[kind], activation_type=QuantType.QUInt8)
    return load(path)


def test_a_mask_does_not_drown_the_scores_beside_it(tmp_path):
    model, twin = opened(attention(), tmp_path / "a.onnx"), convert_float_to_float16(attention(3), keep_io_types=True)
    assert blamed(model, opened(twin, tmp_path / "b.onnx")) == "S"


def test_scores_that_a_quantised_mask_wipes_out_are_blamed_on_the_softmax(tmp_path):
    samples = [{"x": 2 * normal(2, 8), "attention_mask": numpy.tri(2, 8, 6, dtype="int64")} for _ in range(8)]
    twin = statically(attention(), tmp_path / "b.onnx", "QOperator", samples)
    report = compare_values(opened(attention(), tmp_path / "a.onnx"), twin, inputs=samples)
    assert (report.verdict, report.first_divergence, report.worst[0].node) == ("differs", "Y", "Y")


def residual(join="Add", pool="MaxPool"):
    chance = numpy.random.default_rng(1)
    weights = {name: chance.standard_normal((16, 16, 1, 1), "float32") / 4 for name in ("w1", "w2")}
    weights |= {name: chance.uniform(0.5, 1.5, 16).astype("float32") for name in ("g", "h", "u", "v")}
    body = f"a = Conv(x, w1) n = BatchNormalization(a, g, h, u, v) b = Relu(n) c = Conv(b, w2) d = {join}(c, b)"
    body += f" e = Relu(d) p = {pool} <kernel_shape = [2, 2]> (e) y = Conv(p, w1)"
    return model_of(body, "(float[1, 16, 8, 8] x) => (float[1, 16, 7, 7] y)", **weights)


@pytest.mark.parametrize("kind", ["QDQ", "QOperator"])
@pytest.mark.parametrize(("fault", "culprit"), [({}, None), ({"pool": "AveragePool"}, "P")])
def test_a_folded_relu_excuses_no_fault_after_it(tmp_path, kind, fault, culprit):
    twin = statically(residual(**fault), tmp_path / "b.onnx", kind, Calibration().samples)
    assert blamed(opened(residual(), tmp_path / "a.onnx"), twin) == culprit


@pytest.mark.parametrize("level", LEVELS)
def test_a_fused_convolution_is_not_blamed_for_its_reader(tmp_path, level):
    twin = optimised(opened(residual("Sub"), tmp_path / "b.onnx"), level)
    assert blamed(opened(residual(), tmp_path / "a.onnx"), twin) == "D"


@pytest.mark.parametrize("kind", ["dynamic", "QOperator"])
def test_a_reader_of_the_wrong_tensor_is_blamed_and_not_its_maker(tmp_path, kind):
    weights = {"wk": normal(4, 4), "wv": normal(4, 4)}
    body = "t = Tanh(x) k = MatMul(t, wk) v = MatMul(t, wv) s = Sin(k) y = Add(s, {})"
    model, twin = (model_of(body.format(name), **weights) for name in "vk")
    if kind == "dynamic":
        quantize_dynamic(saved(twin, tmp_path / "b.onnx"), tmp_path / "c.onnx", weight_type=QuantType.QUInt8)
    else:
        statically(twin, tmp_path / "c.onnx", kind, [{"x": 2 * normal(64, 4)}])
    assert blamed(opened(model, tmp_path / "a.onnx"), load(tmp_path / "c.onnx")) == "Y"
