import shutil
from pathlib import Path

import numpy
import onnx
import pytest

from tests.bisection.models import model_of, network, run, saved


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    """Installed as pip would: one module, and an entry point."""
    site = tmp_path_factory.mktemp("site")
    shutil.copy(Path(__file__).with_name("toy_runtime.py"), site)
    (info := site / "toy_runtime-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: toy-runtime\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[graphtools.runtimes]\ntoy = toy_runtime:Toy\nbroken = no_such:Thing\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        yield


@pytest.mark.parametrize(
    ("fault", "culprit", "cause"),
    [("errs", "D", "the output 'y'"), ("refuses", "B", "no kernel for Tanh"), ("crashes", "GATE", "SIGABRT")],
)
def test_bisect_against_a_runtime_from_another_package(toy, cli, tmp_path, fault, culprit, cause):
    model = saved(network(), tmp_path / "m.onnx")
    done = cli("bisect", model, "--against", f"toy:{fault}", "--out", tmp_path / "out", "--json")
    assert (done.code, done.json["culprit"], done.json["reproducers"][0]["reproduces"]) == (0, culprit, True)
    assert cause in done.json["proof"]
    assert [node.name for node in onnx.load(tmp_path / "out/reproducer.onnx").graph.node] == [culprit]


def test_a_sound_runtime_agrees_and_can_verify(toy, cli, tmp_path):
    model = saved(network(), tmp_path / "m.onnx")
    for name in ("toy", "openvino", "optimized:basic", "provider:CPU"):
        done = cli("compare", model, "--against", name, "--json")
        assert (done.code, done.json["verdict"]) == (0, "agrees"), name
    done = cli("verify", model, "--cut", "B", "--runtime", "toy", "--json")
    assert (done.json["numeric"]["verdict"], done.json["numeric"]["notes"]) == ("equal", ["It is only a toy."])


def test_a_runtime_that_is_missing_or_broken_is_no_verdict(toy, cli, tmp_path):
    model = saved(network(), tmp_path / "m.onnx")
    for name, cause in [("broken", "installed but unusable"), ("toi", "'toy'"), ("provider:cuda", "onnxruntime-gpu")]:
        done = cli("bisect", model, "--against", name)
        assert (done.code, cause in done.err) == (2, True), done.err


def test_a_file_of_that_name_wins(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("openvino").write_bytes(model_of("y = Abs(x)").SerializeToString())
    assert cli("compare", saved(model_of("y = Neg(x)"), "m.onnx"), "--against", "openvino").code == 1


def test_the_node_that_openvino_refuses(cli, tmp_path):
    body = "a = Abs(x)  s = Cast <to = 8> (a)  b = Cast <to = 1> (s)  y = Neg(b)"
    done = cli("bisect", saved(model_of(body), tmp_path / "m.onnx"), "--against", "openvino", "--json")
    assert (done.code, done.json["culprit"]) == (0, "S")


def test_the_pass_that_breaks_an_integer_division(cli, tmp_path):
    signature = "(int32[4] a, int32[4] b) => (int32[4] y)"
    model = saved(model_of("d = Div(one, a)  y = Mul(d, b)", signature, one=numpy.int32(1)), tmp_path / "m.onnx")
    feeds = {"a": numpy.int32([2, 3, 4, 5]), "b": numpy.int32([10, 10, 10, 10])}
    if numpy.array_equal(run(model, feeds)["y"], run(model, feeds, optimised=True)["y"]):
        pytest.skip("this onnxruntime has mended it")
    numpy.savez(tmp_path / "x.npz", **feeds)
    done = cli("bisect", model, "--against", "optimized:basic", "--inputs", tmp_path / "x.npz", "--json")
    assert (done.json["culprit"], done.json["passes"]) == ("Y", ["DivMulFusion"])


def test_profile_in_another_runtime(toy, cli, tmp_path):
    weight = numpy.ones((512, 512), "float32")
    model = model_of("a = MatMul(x, w) y = Softmax(a)", "(float[256, 512] x) => (float[256, 512] y)", w=weight)
    found = cli("profile", saved(model, tmp_path / "m.onnx"), "--runtime", "openvino", "--runs", 3, "--json").json
    assert (found["nodes"][0]["names"], found["nodes"][0]["count"]) == (["A"], 3)
    assert "writes no profile" in cli("profile", tmp_path / "m.onnx", "--runtime", "toy").err
