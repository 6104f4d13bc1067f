"""Which node of a convicted segment is named."""

import re

import numpy
import pytest
from onnxruntime.transformers.float16 import convert_float_to_float16

from graphtools.bisection.against import bisect_against
from graphtools.cli.main import main
from graphtools.comparing import compare_values
from graphtools.runtime import Runner
from tests.bisection.models import model_of, network, opened, planted, saved

THREE_ROWS = [{"x": numpy.linspace(-1, 2, 12, dtype="float32").reshape(3, 4)}]


def compared(folder, body, twin_body, signature="(float[n, 4] x) => (float[n, 4] y)", inputs=THREE_ROWS, **weights):
    model, twin = (
        opened(model_of(each, signature, **weights), folder / f"{number}.onnx")
        for number, each in enumerate((body, twin_body))
    )
    return compare_values(model, twin, inputs=inputs)


@pytest.mark.parametrize(
    "twin",
    [
        "a = Exp(x) baked = Reshape(a, two) b = Tanh(baked) y = Neg(b)",
        "a = Exp(x) c = Abs(a) baked = Reshape(c, two) d = Relu(baked) b = Tanh(d) y = Neg(b)",
        "a = Exp(x) s = Sinh(a) c = Cosh(a) baked = Reshape(c, two) b = Div(s, baked) y = Neg(b)",
    ],
)
def test_a_node_of_the_twins_own_that_cannot_run(tmp_path, twin):
    report = compared(tmp_path, "a = Exp(x) b = Tanh(a) y = Neg(b)", twin, two=numpy.array([2, 4]))
    assert report.first_divergence == "BAKED"
    assert report.summary.count("cannot be reshaped") == 1


@pytest.mark.parametrize("added", ["Reshape(raw, two)", "Sqrt(raw)"])
def test_a_node_that_the_twin_puts_last(tmp_path, added):
    model = model_of("a = Exp(x) y = Tanh(a)")
    twin = model_of(f"a = Exp(x) raw = Tanh(a) y = {added}", two=numpy.array([2, 4]))
    twin.graph.node[1].name, twin.graph.node[2].name = "Y", "ADDED"
    report = compare_values(opened(model, tmp_path / "a.onnx"), opened(twin, tmp_path / "b.onnx"), inputs=THREE_ROWS)
    assert (report.first_divergence, report.place) == ("ADDED", "Y")


@pytest.mark.parametrize("is_renamed", [False, True])
@pytest.mark.parametrize("operator", ["Mul", "Add"])
@pytest.mark.parametrize(
    "middle",
    [
        "added = {}(a, error) b = Mul(added, w) y = Tanh(b)",
        "raw = Mul(a, w) b = {}(raw, error) y = Tanh(b)",
        "b = Mul(a, w) added = {}(b, error) y = Tanh(added)",
        "b = Mul(a, w) added = {}(error, b) y = Tanh(added)",
    ],
)
def test_an_added_node_is_named_whatever_its_neighbours_are(tmp_path, middle, operator, is_renamed):
    model = model_of("a = Exp(x) b = Mul(a, w) y = Tanh(b)", w=numpy.float32(0.3))
    twin = model_of(f"a = Exp(x) {middle.format(operator)}", w=numpy.float32(0.3), error=numpy.float32(0.5))
    names = iter(["p", "q", "r"] if is_renamed else ["A", "B", "Y"])
    for node in twin.graph.node:
        node.name = "ADDED" if "error" in node.input else next(names)
    report = compare_values(opened(model, tmp_path / "a.onnx"), opened(twin, tmp_path / "b.onnx"), inputs=THREE_ROWS)
    assert report.first_divergence == "ADDED"


def test_a_healthy_reader_does_not_answer_for_two_added_nodes(tmp_path):
    report = compared(tmp_path, "a = Exp(x) y = Tanh(a)", "a = Exp(x) p = Abs(a) q = Sqrt(p) y = Tanh(q)")
    assert (report.verdict, report.first_divergence) == ("differs", None)
    assert "only the twin has 'P', 'Q'" in report.summary


@pytest.mark.parametrize("is_renamed", [False, True])
@pytest.mark.parametrize(
    ("middle", "culprit"),
    [
        ("d = MatMul(w, w) bad = Add(w, d) b = MatMul(a, bad)", "BAD"),
        ("bad = Mul(k, w) b = MatMul(a, bad)", "BAD"),
        ("c = Cast <to = 1> (k) bad = Mul(c, a) b = MatMul(bad, w)", "BAD"),
        ("bad = Add(x, a) b = MatMul(bad, w)", "BAD"),
        ("bad = Cast <to = 6> (a) c = Cast <to = 1> (bad) b = MatMul(c, w)", "BAD"),
        ("p = MatMul(a, w) q = MatMul(p, w) b = MatMul(q, w)", None),
        ("p = Mul(k, a) q = Mul(k, p) b = MatMul(q, w)", None),
    ],
)
def test_a_healthy_node_does_not_answer_for_further_work(tmp_path, middle, culprit, is_renamed):
    w = numpy.random.default_rng(0).standard_normal((4, 4), "float32")
    model = model_of("a = Sin(x) b = MatMul(a, w) y = Tanh(b)", w=w)
    twin = model_of(f"a = Sin(x) {middle} y = Tanh(b)", w=w, k=numpy.float32(1.5))
    for node in twin.graph.node:
        node.name += "_RENAMED" if is_renamed and node.name != "BAD" else ""
    report = compare_values(opened(model, tmp_path / "a.onnx"), opened(twin, tmp_path / "b.onnx"), inputs=THREE_ROWS)
    assert (report.verdict, report.first_divergence) == ("differs", culprit)


@pytest.mark.parametrize(("factor", "culprit"), [(1, "STRAY"), (1.5, None)])
def test_an_added_node_is_named_in_float16_unless_a_weight_is_more_than_rounded(tmp_path, factor, culprit):
    w = numpy.random.default_rng(0).standard_normal((4, 4), "float32")
    w[0, 0] = 1e-12
    model = model_of("b = MatMul(x, w) y = Tanh(b)", w=w)
    twin = model_of("raw = MatMul(x, w) b = Relu(raw) y = Tanh(b)", w=w * numpy.float32(factor))
    twin.graph.node[0].name, twin.graph.node[1].name = "B", "STRAY"
    narrow = opened(convert_float_to_float16(twin, keep_io_types=True), tmp_path / "b.onnx")
    report = compare_values(opened(model, tmp_path / "a.onnx"), narrow, inputs=THREE_ROWS)
    assert (report.verdict, report.first_divergence) == ("differs", culprit)


def test_each_further_fault_is_printed_by_its_culprit(tmp_path, capsys):
    model = model_of("a = Sin(x) b = Exp(a) c = Cos(b) y = Tanh(c)")
    twin = model_of("a = Sin(x) first = Abs(a) b = Exp(first) c = Cos(b) second = Neg(c) y = Tanh(second)")
    paths = str(saved(model, tmp_path / "a.onnx")), str(saved(twin, tmp_path / "b.onnx"))
    assert main(["bisect", paths[0], "--against", paths[1], "--faults", "2"]) == 0
    assert re.search(r"culprit +FIRST\n.*fault 2 +SECOND: ", capsys.readouterr().out, re.DOTALL)


def test_a_moved_transpose_does_not_hide_a_fault_before_the_sum(tmp_path):
    """The twin keeps the name `n` for a transposed tensor, so its sum cannot take the model's."""
    rest = "s = Add(u, {}) c = Tanh(s) d = Erf(c) y = Add({}, d)"
    model = f"t = Transpose(x) n = Exp(t) r = Transpose(n) u = Sin(x) v = Cos(x) {rest.format('v', 'r')}"
    twin = f"n = Exp(x) u = Sin(x) v = Cos(x) {rest.format('u', 'n')}"
    report = compared(tmp_path, model, twin)
    assert (report.first_divergence, report.blame.nodes) == ("S", ("S",))


def test_a_cancelled_pair_of_transposes_does_not_hide_a_fault_before_them(tmp_path):
    """The norm's tensors keep their names in another layout, and the first is mistaken for the sum's."""

    def body(operand, entering, axis, leaving):
        start = f"u = Sin(x) v = Cos(x) s = Add(u, {operand}) c = Tanh(s) wide = Mul(x, big) d = Add(c, wide)"
        source = "t" if entering else "d"
        norm = f"m = ReduceMean({source}, {axis}) n = Sub({source}, m) p = Mul(n, n) q = ReduceMean(p, {axis})"
        return f"{start} {entering} {norm} root = Sqrt(q) o = Div(n, root) {leaving}"

    model = body("v", "t = Transpose(d)", "first", "r = Transpose(o) y = Neg(r)")
    axes = {"first": numpy.array([0]), "last": numpy.array([1])}
    report = compared(tmp_path, model, body("u", "", "last", "y = Neg(o)"), big=numpy.float32(20), **axes)
    assert (report.first_divergence, report.blame.nodes) == ("S", ("S",))


def test_of_nodes_that_all_live_on_none_is_singled_out(tmp_path):
    """Between two transposes no tensor can be paired, so the nodes are convicted together."""
    model = "t = Transpose(x) a = Exp(t) b = Tanh(a) y = Transpose(b)"
    report = compared(tmp_path, model, "a = Sinh(x) b = Tanh(a) y = Identity(b)")
    assert (report.verdict, report.first_divergence, "A" in report.blame.nodes) == ("differs", None, True)


def test_the_trials_of_a_bisection_are_its_runs(tmp_path):
    model = network()
    own, twin = opened(model, tmp_path / "a.onnx"), opened(planted(model, "b", "gate", "d"), tmp_path / "b.onnx")
    found = bisect_against(own, twin, inputs=THREE_ROWS).to_json()
    whole, *experiments = found["trials"]
    assert (whole["verdict"], whole["nodes"], len(experiments)) == ("bad", len(own.nodes), found["experiments"])
    assert (experiments[0]["nodes"], experiments[0]["after"]) == (3, "D")
    assert (experiments[-1]["nodes"], experiments[-1]["after"], experiments[-1]["verdict"]) == (1, "GATE", "bad")
    only_gate = opened(planted(model, "gate"), tmp_path / "c.onnx")
    with Runner(own) as plain, Runner(only_gate) as faulty:
        a, b = (each.run(THREE_ROWS[0])["y"] for each in (plain, faulty))
    assert f"{20 * numpy.log10(numpy.linalg.norm(a) / numpy.linalg.norm(a - b)):.1f} dB" in experiments[-1]["detail"]
