"""A model cannot take us down, and its weights stay where they are."""

import os
import signal
import subprocess
import sys
import time
from functools import partial

import numpy
import onnx
import psutil
import pytest

from graphtools import GraphToolsError, load
from graphtools.formats.plumbing.progress import stopped_by
from graphtools.runtime import CannotRun, Runner, Runtime, Side
from tests.bisection.models import model_of, network, opened, run, saved

X = {"x": numpy.ones((2, 4), "float32")}


def endless():
    body = """a = Neg(x)
    y = Loop("", go, a) <body = turn (int64 i, bool c, float[n, 4] v) => (bool d, float[n, 4] w) {
        d = Identity(c)  w = Neg(v) }>"""
    return model_of(body, go=numpy.array(True))


def test_a_crash_is_a_plain_error_and_the_next_run_works(tmp_path):
    model = model_of("y = Div(x, d)", "(int32[1] x) => (int32[1] y)", d=numpy.array([-1], "int32"))
    with Runner(opened(model, tmp_path / "m.onnx")) as runner:
        [worker] = [each for each in psutil.Process().children() if each.pid == runner._worker._process.pid]
        checks = iter([lambda: worker.send_signal(signal.SIGSEGV)])
        worker.suspend()
        with stopped_by(lambda: next(checks, worker.resume)()), pytest.raises(CannotRun, match="crashed with SIGSEGV"):
            runner.run({"x": numpy.array([6], "int32")})
        assert runner.run({"x": numpy.array([6], "int32")})["y"].tolist() == [-6]


def test_exhausted_memory_is_a_plain_error(tmp_path):
    body = "a = Expand(x, huge) b = Neg(a) y = ReduceSum(b)"
    model = model_of(body, "(float[2, 4] x) => (float[1, 1, 1] y)", huge=numpy.array([2**38, 2, 4]))
    with Runner(opened(model, tmp_path / "m.onnx")) as runner, pytest.raises(CannotRun, match=r"alloc|memory"):
        runner.run(X)


def test_an_endless_loop_ends_at_the_time_limit(cli, tmp_path):
    done = cli("verify", saved(endless(), tmp_path / "m.onnx"), "--cut", "A", "--timeout", 1, "--json")
    assert (done.code, done.json["numeric"]["verdict"]) == (1, "cannot run")
    assert "time limit of 1 s" in done.json["numeric"]["reason"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_no_process_and_no_file(tmp_path, number):
    (scratch := tmp_path / "scratch").mkdir()
    command = [sys.executable, "-m", "graphtools", "verify", saved(endless(), tmp_path / "m.onnx"), "--cut", "A"]
    heeds_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    env = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, preexec_fn=heeds_ctrl_c) as process:
        while not (busy := [each for each in psutil.Process(process.pid).children() if each.cpu_times().user > 1.5]):
            assert process.poll() is None
            time.sleep(0.1)
        process.send_signal(number)
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    _, alive = psutil.wait_procs(busy, timeout=0 if number != signal.SIGKILL else 3)
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize("runtime", ["onnxruntime", "optimized:basic", "provider:cpu", "openvino"])
@pytest.mark.parametrize("is_external", [True, False])
def test_each_runtime_reads_the_weights_in_place(tmp_path, runtime, is_external):
    weight = numpy.random.default_rng(0).integers(-3, 4, (4, 50_000)).astype("float32")
    model = model_of("y = MatMul(x, w)", "(float[n, 4] x) => (float[n, 50000] y)", w=weight)
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=is_external)
    (link := tmp_path / "link.onnx").symlink_to(tmp_path / "m.onnx")
    with Runner(Side(load(link), Runtime.named(runtime))) as runner:
        assert numpy.array_equal(runner.run(X)["y"], run(tmp_path / "m.onnx", X)["y"])
        assert len(runner._model.data) < weight.nbytes / 100
        assert numpy.array_equal(run(runner._model.whole(), X)["y"], X["x"] @ weight)


def test_a_missing_provider_is_told_with_its_install_command(tmp_path):
    with pytest.raises(GraphToolsError, match="pip install onnxruntime-cann") as caught:
        Runner(Side(opened(network(), tmp_path / "m.onnx"), Runtime.named("provider:CANN")))
    assert not isinstance(caught.value, CannotRun)


def test_openvino_reports_nothing_and_says_its_precision(tmp_path):
    script = """
import sys, pathlib
from graphtools.runtime.engines import Model, engine_named
engine = engine_named("openvino")(Model(pathlib.Path(sys.argv[1]).read_bytes(), pathlib.Path()))
print(engine.notes, [name for name, module in sys.modules.items() if module and "openvino_telemetry" in name])
"""
    said = subprocess.check_output([sys.executable, "-c", script, saved(network(), tmp_path / "m.onnx")], text=True)
    assert ("OpenVINO computed floats in" in said, said.endswith("[]\n")) == (True, True)


def test_this_process_never_loads_a_runtime(tmp_path):
    script = "import sys; from graphtools.cli.main import main; main(sys.argv[1:]); print('onnxruntime' in sys.modules)"
    words = ["verify", saved(network(), tmp_path / "m.onnx"), "--cut", "B"]
    said = subprocess.check_output([sys.executable, "-c", script, *words], text=True)
    assert ("equal" in said, said.endswith("False\n")) == (True, True)
