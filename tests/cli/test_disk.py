"""No command loses a file: not to a full disk, not to its own output, and not to a signal."""

import gc
import gzip
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy
import onnx
import pytest

from graphtools import FormatError, Graph, Node, Port, Tensor, load, load_sample, save
from graphtools.formats.ge import stored_weights
from graphtools.formats.onnx import storage
from graphtools.formats.opening.samples import SAMPLE_FOLDER
from graphtools.opmap.library import DEFAULT_LIBRARY
from graphtools.runtime.worker import warm_up

resource = pytest.importorskip("resource")

GE, CONVNET, FLOW = (
    SAMPLE_FOLDER / f"{name}.json" for name in ("residual_network", "small_convnet", "dataflow_pipeline")
)
ONNX = SAMPLE_FOLDER / "text_classifier.onnxtxt"
COMMAND = [sys.executable, "-m", "graphtools"]
REJECTS_POOL = "sh -c '! grep -q head/pool $0' {}"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    """An empty working folder, with the temporary folder inside it."""
    (tmp_path / "tmp").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))


def contents():
    gc.collect()  # a model that is no longer used may still hold its scratch folder
    return {str(path): path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@contextmanager
def files_up_to(size):
    """Child processes inherit this. Python ignores the signal that comes with it, so the write fails."""
    warm_up()  # or a new worker would keep the limit
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        # A module that is first imported under the limit would leave a .pyc that is cut short.
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "dont_write_bytecode", True)
            patch.setenv("PYTHONDONTWRITEBYTECODE", "1")
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def assert_refused(outcome, cause):
    [line] = [line for line in outcome.err.splitlines() if not line.startswith(("probe", "warning", "note"))]
    assert (outcome.code, outcome.out) == (2, "")
    assert line.startswith("error: ") and cause in line


WRITERS = {
    **{ending: ["convert", GE, f"out/x.{ending}"] for ending in ("json", "txt", "air", "dot", "svg")},
    "onnx": ["convert", ONNX, "out/x.onnx"],
    **{ending: ["map-ops", CONVNET, "--out", f"out/x.{ending}"] for ending in ("pb", "pbtxt")},
    "expand": ["simulate", FLOW, "--expand", "out/x.json"],
    "slice": ["slice", GE, "--cut", "stem/relu", "--out", "out"],
    "chain": ["chain", GE, "--parts", 3, "--out", "out"],
    "boundary": ["verify", ONNX, "--cut", "hidden", "--save-boundary", "out/x.npz"],
    "csv": ["diff", GE, GE, "--csv", "out/x.csv"],
    "optimised": ["diff", ONNX, "optimized", "--save", "out/x.onnx"],
    **{f"region {end}": ["extract", GE, "--node", "stem/relu", "--out", f"out/x.{end}"] for end in ("txt", "air")},
    "singleop": ["extract", GE, "--node", "stem/relu", "--singleop", "--out", "out/x.json"],
    "region inputs": ["extract", ONNX, "--node", "activate", "--out", "out/x.onnx", "--save-inputs", "out/x.npz"],
    "air halves": ["slice", GE, "--cut", "stem/relu", "--out", "out", "--format", "air"],
    "report": ["bisect", GE, "--check", REJECTS_POOL, "--out", "out"],
    "session": ["bisect", GE, "--check", REJECTS_POOL, "--session", "out/x.json"],
}


@pytest.mark.parametrize("words", WRITERS.values(), ids=WRITERS)
def test_a_write_that_fails_at_its_last_byte_leaves_the_earlier_files(cli, words):
    assert cli(*words).code < 2
    before = contents()
    with files_up_to(max(len(data or b"") for data in before.values()) - 1):
        outcome = cli(*words)
    assert_refused(outcome, "cannot be written")
    assert contents() == before


def test_a_move_that_fails_brings_back_the_earlier_files(cli, monkeypatch):
    cli("chain", GE, "--parts", 4, "--out", "out")
    before, replace = contents(), Path.replace

    def fails_for_one(path, target):
        if (path.parent.name, path.name) == ("new", "piece_1.json"):
            raise OSError(28, "No space left on device")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", fails_for_one)
    assert_refused(cli("chain", GE, "--parts", 2, "--out", "out"), "No space left")
    assert contents() == before


def test_a_full_temporary_folder_is_no_verdict(cli):
    save(load(GE), "g.txt")
    Path("g.gz").write_bytes(gzip.compress(GE.read_bytes()))
    for size, *words in (
        (Path("g.txt").stat().st_size // 2, "bisect", "g.txt", "--check", "grep -q NetOutput {}"),
        (50_000, "bisect", GE, "--check", "sh -c 'head -c 60000 /dev/zero' {}"),
        (100, "diff", ONNX, "optimized"),
        (100, "info", "g.gz"),
    ):
        with files_up_to(size):
            outcome = cli(*words)
        assert_refused(outcome, "cannot be written")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("words", [["info", GE], ["symbols", GE, "--json"]])
def test_standard_output_on_a_full_disk(words):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*COMMAND, *words], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "error: standard output cannot be written: No space left on device.\n")


def with_weights_in(location, path="orig.onnx"):
    model = onnx.parser.parse_model('<ir_version: 9, opset_import: ["": 17]> g (float[4096] x) => (y) {y = Add(x, w)}')
    model.graph.initializer.append(onnx.numpy_helper.from_array(numpy.arange(4096, dtype="float32"), "w"))
    onnx.save(model, path, save_as_external_data=True, location=location)


def air_with_weights(monkeypatch, path):
    monkeypatch.setattr(stored_weights, "INLINE_LIMIT", 0)
    weight = Node("w", "Const", attrs={"value": Tensor.from_numpy(numpy.arange(64, dtype="float32"))})
    save(Graph("g", (weight, Node("y", "Relu", (Port("w"),)))), path)


@pytest.mark.parametrize(
    "words",
    [
        "convert orig.onnx model.onnx",
        "convert orig.onnx link.onnx",
        "convert orig.air model.air",
        "convert atb.json atb.json",
        "convert atb.json ./tmp/../atb.json",
        "convert run run/atb.json",
        "convert packed.json packed.json",
        "simulate flow.json --expand flow.json",
        "simulate flow.json --trace trace.txt --expand trace.txt",
        "extract orig.onnx --to y --out model.onnx",
        "compare classifier.onnx --against device --inputs x.npz --csv device/mapping.csv",
        "diff classifier.onnx optimized --save classifier.onnx",
        "diff orig.onnx optimized --save model.onnx",
        "map-ops loop.pbtxt --library library.json --out library.json",
        "verify classifier.onnx --cut hidden --inputs x.npz --save-boundary x.npz",
    ],
)
def test_no_command_replaces_what_it_reads(cli, monkeypatch, words):
    with_weights_in("link.onnx.data" if "link" in words else "model.onnx.data")
    Path("link.onnx").symlink_to("orig.onnx")
    air_with_weights(monkeypatch, "model.air")
    Path("model.air").rename("orig.air")
    Path("run").mkdir()
    for name, source in {
        "atb.json": "atb_decoder.json",
        "run/atb.json": "atb_decoder.json",
        "flow.json": FLOW,
        "trace.txt": "dataflow_trace.csv",
        "loop.pbtxt": "tensorflow_loop.pbtxt",
        "library.json": DEFAULT_LIBRARY,
    }.items():
        shutil.copy(SAMPLE_FOLDER / source, name)
    Path("packed.json").write_bytes(gzip.compress(GE.read_bytes()))
    save(load(ONNX), "classifier.onnx")
    numpy.savez("x.npz", ids=numpy.ones((1, 2), "int64"))
    Path("device").mkdir()
    Path("device/mapping.csv").write_text("123,a long name\n")
    numpy.save("device/hidden.npy", numpy.zeros((1, 2, 8), "float32"))
    before = contents()
    assert_refused(cli(*words.split()), "would be lost")
    assert before.items() <= contents().items()


def test_python_keeps_off_the_files_of_the_graph_too(monkeypatch):
    with_weights_in("model.onnx.data")
    air_with_weights(monkeypatch, "model.air")
    Path("model.air").rename("orig.air")
    for ending in ("onnx", "air"):
        with pytest.raises(FormatError, match="would be lost"):
            save(load(f"orig.{ending}"), f"model.{ending}")


def test_a_file_may_be_rewritten_in_its_own_format(cli, monkeypatch):
    with_weights_in("m.onnx.data", "m.onnx")
    air_with_weights(monkeypatch, "m.air")
    shutil.copy(GE, "m.json")
    for name in ("m.onnx", "m.air", "m.json"):
        assert cli("convert", name, name).code == 0
    assert onnx.numpy_helper.to_array(onnx.load("m.onnx").graph.initializer[0]).tolist() == list(range(4096))
    assert load("m.air").node("w").attrs["value"].to_numpy().tolist() == list(range(64))


def test_a_pipe_is_not_replaced(cli):
    os.mkfifo("out.json")
    assert_refused(cli("convert", GE, "out.json"), "a device or a pipe")


def test_weights_that_shrink_while_they_are_copied(cli, monkeypatch):
    with_weights_in("weights")
    opened = Path.open

    def shrinks_on_opening(path, *arguments, **options):
        if path.name == "weights":
            os.truncate(path, 5000)
        return opened(path, *arguments, **options)

    monkeypatch.setattr(storage, "_CHUNK", 4096)
    monkeypatch.setattr(Path, "open", shrinks_on_opening)
    assert_refused(cli("convert", "orig.onnx", "out/model.onnx"), "has changed")
    assert not Path("out").exists()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_scratch_folder_and_no_judge(number):
    Path("g.gz").write_bytes(gzip.compress(GE.read_bytes()))
    judge = "sh -c 'echo $$ > pid; mv pid started; exec sleep 60' {}"
    with subprocess.Popen(
        [*COMMAND, "bisect", "g.gz", "--check", judge], preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    ) as process:
        while not Path("started").exists() and process.poll() is None:
            time.sleep(0.02)
        assert len(list(Path("tmp").iterdir())) == 2
        process.send_signal(number)
    assert process.returncode == 128 + number
    assert not list(Path("tmp").iterdir())
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("started").read_text()), 0)


@pytest.mark.parametrize(
    "words", [["slice", "--cut", "stem/relu"], ["chain", "--parts", 3], ["bisect", "--check", REJECTS_POOL]]
)
def test_parts_in_another_format_go_with_their_run(cli, words):
    save(load_sample("residual_network"), "g.air")
    cli(words[0], "g.air", *words[1:], "--out", "out")
    assert list(Path("out").glob("*.air"))
    assert "warning" not in cli(words[0], GE, *words[1:], "--out", "out").err
    assert {path.suffix for path in Path("out").iterdir()} == {".json"}


def test_a_users_own_files_stay_and_are_named(cli):
    Path("out").mkdir()
    for name in ("piece_0.air", "piece_1.air", "piece_7.json"):
        save(load(GE), f"out/{name}")
    Path("out/piece_0.txt").write_text("my notes")
    mine = contents()
    for _ in range(2):
        outcome = cli("chain", GE, "--parts", 2, "--out", "out")
        assert "also holds 'piece_0.air', 'piece_1.air', 'piece_7.json'," in outcome.err
        assert mine.items() <= contents().items()
    assert len(json.loads(Path("out/chain.json").read_text())["pieces"]) == 2
