"""`graphtools bisect`, with real commands as judges."""

import io
import json
import shlex
import subprocess
import sys
import tempfile
import zipfile

import numpy
import onnx
import psutil
import pytest

from graphtools import load, save
from graphtools.bisection import Probe, probe_bytes, probe_ending
from graphtools.formats.opening.samples import SAMPLE_FOLDER
from tests.bisection.models import model_of, network, planted, run, saved
from tests.corpus import CORPUS, needs_corpus
from tests.sketch import chain

NETWORK = SAMPLE_FOLDER / "residual_network.json"


def shell(script, *words):
    """A command whose script has the probe as $0."""
    return shlex.join(["sh", "-c", script, "{}", *map(str, words)])


def rejecting(text):
    return shell('! grep -q -F -e "$1" "$0"', text)


@pytest.mark.parametrize("ending", [".json", ".txt", ".air"])
def test_a_command_judges_any_format(cli, tmp_path, ending):
    save(load(NETWORK), file := tmp_path / f"network{ending}")
    done = cli("bisect", file, "--check", rejecting("ReduceMeanD"), "--out", tmp_path / "out", "--json")
    assert (done.code, done.json["culprit"]) == (0, "head/pool")
    assert len(done.json["trials"]) == len(done.err.splitlines()) <= 5
    part = load(tmp_path / f"out/reproducer{ending}")
    assert [node.type for node in part.nodes] == ["Data", "ReduceMeanD", "NetOutput"]
    assert part.nodes[0].outputs[0].shape == (1, 16, 32, 32)
    assert json.loads((tmp_path / "out/bisection.json").read_text()) == {"version": 1, **done.json}


@needs_corpus
def test_a_real_dump(cli, tmp_path):
    (file,) = CORPUS.rglob("oam_ge_proto_00000062_Build.txt")
    node = [node for node in load(file).nodes if len(node.inputs) > 1][-2]
    done = cli("bisect", file, "--check", rejecting(f'name: "{node.name}"'), "--out", tmp_path, "--json")
    assert done.json["culprit"] == node.name
    assert load(tmp_path / "reproducer.txt").node(node.name).type == node.type


def test_onnx_probes_are_valid_and_the_reproducer_has_real_inputs(cli, tmp_path):
    file, feeds = saved(network(), tmp_path / "m.onnx"), {"x": numpy.ones((2, 4), "float32")}
    numpy.savez(tmp_path / "x.npz", **feeds)
    (probes := tmp_path / "probes").mkdir()
    check = shell('cp "$0" "$1/$$.onnx"; ! grep -q Reshape "$0"', probes)
    done = cli("bisect", file, "--check", check, "--inputs", tmp_path / "x.npz", "--out", tmp_path / "out")
    assert "first faulty node is 'E' (Reshape)" in done.out
    for probe in probes.iterdir():
        onnx.checker.check_model(probe, full_check=True)
    inputs = numpy.load(tmp_path / "out/reproducer_inputs.npz")
    assert inputs["size"].tolist() == [2, 4]
    gate = 1 / (1 + numpy.exp(-1))
    assert numpy.allclose(run(tmp_path / "out/reproducer.onnx", inputs)["e"] * gate, run(file, feeds)["y"])


def test_a_probe_with_external_weights_comes_with_them(tmp_path):
    onnx.save(network(), tmp_path / "m.onnx", save_as_external_data=True, size_threshold=0)
    probe = Probe(load(tmp_path / "m.onnx"), 4)
    assert probe_ending(probe) == ".zip"
    zipfile.ZipFile(io.BytesIO(probe_bytes(probe))).extractall(tmp_path / "probe")
    assert set(run(tmp_path / "probe/probe.onnx", {"x": numpy.ones((1, 4), "float32")})) == {"x", "size", "gate", "b"}


@pytest.mark.parametrize(("culprit", "has_inputs"), [("NoSuchOp", True), ("Tanh", False)])
def test_inputs_are_written_where_they_can_be_computed(cli, tmp_path, culprit, has_inputs):
    file = saved(model_of("a = Neg(x)  b = NoSuchOp(a)  c = Tanh(b)  y = Abs(c)"), tmp_path / "m.onnx")
    done = cli("bisect", file, "--check", rejecting(culprit), "--out", tmp_path / "out")
    assert [node.op_type for node in onnx.load(tmp_path / "out/reproducer.onnx").graph.node] == [culprit]
    assert (tmp_path / "out/reproducer_inputs.npz").exists() == has_inputs
    assert ("could not be computed" in done.out) != has_inputs


@pytest.mark.parametrize(
    ("script", "outcome", "detail"),
    [
        ("echo noise", "passes", "exit 0"),
        ("exit 125", "unknown", "exit 125"),
        ("echo no >&2; echo 'bad op' >&2; exit 3", "always-bad", "exit 3: bad op"),
        ("kill -TERM $$", "always-bad", "killed by signal 15"),
    ],
)
def test_no_single_culprit_exits_with_1(cli, script, outcome, detail):
    done = cli("bisect", NETWORK, "--check", shell(script), "--json")
    assert (done.code, done.json["culprit"], done.json["outcome"]) == (1, None, outcome)
    assert done.json["trials"][0]["detail"] == detail


def test_the_path_is_one_argument_and_no_shell_reads_it(cli, tmp_path, monkeypatch):
    (awkward := tmp_path / "two words; $(echo) 'x").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(awkward))
    assert cli("bisect", NETWORK, "--check", "test -f {}", "--json").json["outcome"] == "passes"
    assert not list(awkward.iterdir())


@pytest.mark.parametrize(("flags", "suspects"), [((), ["n1", "out"]), (("--on-timeout", "bad"), ["n1"])])
def test_a_probe_that_runs_out_of_time_is_killed_with_its_children(cli, tmp_path, flags, suspects):
    save(chain(2), file := tmp_path / "chain.json")
    check = shell('if grep -q n1 "$0"; then sleep 60 & echo $! >> "$1"; wait; fi', tmp_path / "pids")
    done = cli("bisect", file, "--check", check, "--timeout", 1, *flags, "--json")
    assert done.json["suspects"][-len(suspects) :] == suspects
    assert done.json["trials"][0]["detail"] == "stopped after 1 s"
    started = {int(pid) for pid in (tmp_path / "pids").read_text().split()}
    assert all(p.info["status"] == "zombie" for p in psutil.process_iter(["status"]) if p.pid in started)


def test_a_subgraph(cli):
    graph = load(file := SAMPLE_FOLDER / "control_flow.json")
    body = next(child for node in graph.nodes for child in node.subgraphs if len(child.nodes) > 2)
    node = body.nodes[-2]
    done = cli("bisect", file, "--graph", body.name, "--check", rejecting(f'"type": "{node.type}"'), "--json")
    assert done.json["culprit"] == node.name


def test_the_inputs_of_a_subgraph_are_its_own(cli, tmp_path):
    body = """h = Neg(x)  y = If(c) <then_branch = t () => (float[n, 4] p) { a = Abs(h)  p = Tanh(a) },
      else_branch = e () => (float[n, 4] q) { q = Neg(x) }>"""
    file = saved(model_of(body, "(float[n, 4] x, bool c) => (float[n, 4] y)"), tmp_path / "m.onnx")
    numpy.savez(tmp_path / "h.npz", h=numpy.full((1, 4), -2, "float32"))
    words = ("--graph", "t", "--check", rejecting("Tanh"), "--inputs", tmp_path / "h.npz", "--out", tmp_path / "out")
    assert cli("bisect", file, *words).code == 0
    assert numpy.load(tmp_path / "out/reproducer_inputs.npz")["a"].tolist() == [[2] * 4]


def test_a_session_goes_on_where_it_stopped(cli, tmp_path):
    save(chain(60), file := tmp_path / "chain.json")
    session, log = tmp_path / "session.json", tmp_path / "log"
    words = ("bisect", file, "--check", shell('echo >> "$1"; ! grep -q n41 "$0"', log), "--session", session, "--json")
    first = cli(*words).json
    kept = json.loads(session.read_text())
    session.write_text(json.dumps({**kept, "answers": kept["answers"][:-2]}))
    log.write_text("")
    again = cli(*words)
    assert (again.json, log.read_text()) == (first, "\n" * 3)  # the two that were missing, and a deciding one again
    assert "changed" not in again.err
    save(chain(61), file)
    assert "The source has changed" in cli(*words).err
    assert not list(tmp_path.glob("*earlier*"))


@pytest.mark.parametrize(("fault", "culprit"), [("n12", "n12"), ("n50", "n50"), ("nothing", None)])
def test_a_session_does_not_outlive_its_fault(cli, tmp_path, fault, culprit):
    save(chain(60), file := tmp_path / "chain.json")
    (word := tmp_path / "word").write_text("n41")  # the command stays the same, and what it judges by changes
    words = ("bisect", file, "--check", shell('! grep -qf "$1" "$0"', word), "--session", tmp_path / "s.json", "--json")
    assert cli(*words).json["culprit"] == "n41"
    before = (tmp_path / "s.json").read_text()
    word.write_text(fault)
    again = cli(*words)
    assert (again.json["culprit"], "no longer hold" in again.err) == (culprit, True)
    assert (tmp_path / "s.earlier.json").read_text() == before
    assert cli(*words).json == again.json


@pytest.mark.parametrize("name", ["chain.json", "wrong.json"])
def test_a_session_that_meets_another_graph_is_kept_as_it_was(cli, tmp_path, name):
    save(chain(20), file := tmp_path / "chain.json")
    cli("bisect", file, "--check", shell('! grep -q n17 "$0"'), "--session", session := tmp_path / "s.json")
    before = session.read_text()
    save(chain(3 if name == file.name else 21), tmp_path / name)
    assert "s.earlier.json" in cli("bisect", tmp_path / name, "--check", "true {}", "--session", session).err
    assert (tmp_path / "s.earlier.json").read_text() == before != session.read_text()


def test_against_a_twin_and_the_optimiser(cli, tmp_path):
    file, twin = saved(network(), tmp_path / "m.onnx"), saved(planted(network(), "b", "e"), tmp_path / "twin.onnx")
    out = tmp_path / "out"
    done = cli("bisect", file, "--against", twin, "--faults", 5, "--dim", "n=5", "--out", out, "--json")
    assert (done.code, [fault["culprit"] for fault in done.json["faults"]]) == (0, ["B", "E"])
    assert all("With only this node" in fault["detail"] for fault in done.json["faults"])
    assert numpy.load(out / "reproducer_2_inputs.npz")["size"].tolist() == [5, 4]

    again = ("bisect", out / "reproducer.onnx", "--against", out / "reproducer_twin.onnx")
    assert "The fault is at 'B'" in cli(*again, "--inputs", out / "reproducer_inputs.npz").out
    assert "would be lost" in cli(*again, "--out", out).err

    done = cli("bisect", file, "--against", "optimized", "--out", out)
    assert (done.code, [path.name for path in out.iterdir()]) == (1, ["bisection.json"])
    assert ("the output 'y' is equal" in done.out, "made up" in done.out) == (True, True)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("--check", "true"), "has no {}"),
        (("--check", "no-such-command {}"), "is not found"),
        (("--check", "cat '{}"), "no closing quotation"),
        (("--check", "cat {} | wc"), "without a shell"),
        (("--check", "cat {}", "--timeout", "0"), "positive number"),
        (("--check", "cat {}", "--rtol", "1"), "--rtol only works with --against"),
        (("--check", "cat {}", "--inputs", "x.npz"), "is for ONNX"),
        (("--check", "cat {}", "--session", NETWORK), "not a session file"),
        (("--check", "cat {}", "--out", NETWORK), "not a folder"),
        (("--against", "optimized"), "only ONNX"),
        ((), "--check --against is required"),
    ],
)
def test_bad_usage(cli, words, message):
    done = cli("bisect", NETWORK, *words)
    assert (done.code, done.out) == (2, "")
    assert message in done.err


def test_checking_a_native_graph_loads_no_heavy_library():
    code = (
        "import sys; from graphtools.cli.main import main; main(sys.argv[1:]);"
        "sys.exit(bool({'numpy', 'onnx', 'pandas', 'streamlit', 'networkx'} & set(sys.modules)))"
    )
    words = ["bisect", NETWORK, "--check", rejecting("Relu")]
    assert subprocess.run([sys.executable, "-c", code, *words], capture_output=True).returncode == 0
