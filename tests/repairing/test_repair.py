import logging
import random

import numpy
import onnx
import pytest
from onnxruntime.quantization import CalibrationDataReader, QuantFormat, QuantType, quantize_dynamic, quantize_static
from onnxruntime.transformers.float16 import convert_float_to_float16

from graphtools import list_samples, load, load_sample, to_onnx
from graphtools.repairing import Repairer, repair
from tests.bisection.models import model_of, planted, run, saved
from tests.corpus import CORPUS, needs_corpus

KINDS = ["float16", "float16 inputs", "QDQ", "QOperator", "dynamic", "edited"]


def random_model(seed, size=7):
    """Products, sums and activations, with skips and a second output."""
    chance, numbers, made, lines, weights = random.Random(seed), numpy.random.default_rng(seed), ["x"], [], {}
    for number in range(size):
        kind = chance.choice(["MatMul", "MatMul", "Add", "Relu", "Sigmoid"]) if number else "MatMul"
        other = {"MatMul": f", w{number}", "Add": f", {chance.choice(made)}"}.get(kind, "")
        if kind == "MatMul":
            weights[f"w{number}"] = numbers.standard_normal((16, 16), "float32") / 4
        lines.append(f"t{number} = {kind}({made[-1]}{other})")
        made.append(f"t{number}")
    body = " ".join([*lines, f"y = Tanh({made[-1]}) z = Neg({made[3]})"])
    return model_of(body, "(float[n, 16] x) => (float[n, 16] y, float[n, 16] z)", **weights)


def samples(count=6):
    return [{"x": numpy.random.default_rng(seed).standard_normal((24, 16), "float32")} for seed in range(count)]


class Calibration(CalibrationDataReader):
    def __init__(self):
        self.samples = iter(samples())

    def get_next(self):
        return next(self.samples, None)


def twin_file(model, kind, path, **options):
    logging.disable(logging.WARNING)
    if kind.startswith("float16"):
        saved(convert_float_to_float16(onnx.load(model), keep_io_types=kind == "float16"), path)
    elif kind == "edited":
        saved(planted(onnx.load(model), "t1", "t4"), path)
    elif kind == "dynamic":
        quantize_dynamic(model, path, weight_type=QuantType.QUInt8, **options)
    else:
        types = {"activation_type": QuantType.QUInt8, "weight_type": QuantType.QUInt8}
        quantize_static(model, path, Calibration(), QuantFormat[kind], **types, **options)
    logging.disable(logging.NOTSET)
    return path


def sqnr(model, other, feeds):
    a, b = run(model, feeds), run(other, feeds)
    return min(20 * numpy.log10(numpy.linalg.norm(a[n]) / (numpy.linalg.norm(a[n] - b[n]) or 1e-30)) for n in a)


def assert_tidy(path):
    onnx.checker.check_model(path, full_check=True)
    graph = onnx.load(path).graph
    read = {name for node in graph.node for name in node.input} | {each.name for each in graph.output}
    assert {each.name for each in graph.initializer} | {node.output[0] for node in graph.node} <= read
    casts = {node.output[0] for node in graph.node if node.op_type == "Cast"}
    assert not [node.name for node in graph.node if node.op_type == "Cast" and node.input[0] in casts]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", KINDS)
def test_restoring_nothing_gives_the_twin_and_everything_the_model(tmp_path, kind, seed):
    model = saved(random_model(seed), tmp_path / "model.onnx")
    twin, feeds = (
        twin_file(model, kind, tmp_path / "twin.onnx"),
        {"x": samples(1)[0]["x"].astype("float16").astype("float32")},
    )
    repairer = Repairer(load(model), load(twin), inputs=samples(1))
    narrow = {"x": feeds["x"].astype("float16")} if kind == "float16 inputs" else feeds
    untouched = to_onnx(repairer._mixes._hybrids.taking(repairer._mixes.twin.anchors)).SerializeToString()
    nothing, everything = (
        repairer.prove(names, tmp_path / f"{len(names)}.onnx").path for names in ([], repairer.candidates)
    )
    for mixed, wanted in [
        (untouched, run(twin, narrow)),
        (nothing, run(twin, narrow)),
        (everything, run(model, feeds)),
    ]:
        got = run(mixed, feeds)
        assert all(numpy.array_equal(got[name].astype(value.dtype), value) for name, value in wanted.items())
    some = random.Random(seed).sample(repairer.candidates, len(repairer.candidates) // 2)
    assert_tidy(repairer.prove(some, tmp_path / "some.onnx").path)


@pytest.mark.parametrize("kind", ["float16", "QDQ", "QOperator", "dynamic"])
def test_the_written_file_meets_the_target_in_plain_onnxruntime(tmp_path, kind):
    model = saved(random_model(5, 9), tmp_path / "model.onnx")
    twin = twin_file(model, kind, tmp_path / "twin.onnx")
    target = sqnr(model, twin, samples()[2]) + 3
    found = repair(load(model), load(twin), tmp_path / "out.onnx", inputs=samples(), sqnr=target)
    assert (found.met, 0 < len(found.restored) < 11) == (True, True)
    assert sqnr(model, found.path, samples(9)[-1]) > target - 1
    assert {each.is_held_out for each in found.judgements} == {False, True}
    assert_tidy(found.path)


def test_an_edited_twin_gets_its_faults_back_and_no_more(tmp_path):
    model = saved(random_model(0), tmp_path / "model.onnx")
    twin = twin_file(model, "edited", tmp_path / "twin.onnx")
    assert repair(load(model), load(twin), tmp_path / "out.onnx").restored == ("T1", "T4")


def test_quantising_again_with_the_list(cli, tmp_path):
    proto = random_model(5, 9)
    outlier = onnx.numpy_helper.to_array(proto.graph.initializer[1]).copy()
    outlier[0, 0] = 30  # all its other values then share a few steps
    proto.graph.initializer[1].CopyFrom(onnx.numpy_helper.from_array(outlier, proto.graph.initializer[1].name))
    model, feeds = saved(proto, tmp_path / "model.onnx"), samples(9)[-1]
    twin = twin_file(model, "dynamic", tmp_path / "twin.onnx")
    target, files = sqnr(model, twin, feeds) + 6, ["--out", tmp_path / "out.onnx", "--list", tmp_path / "keep.txt"]
    done = cli("repair", model, "--against", twin, "--sqnr", target, "--dim", "n=24", *files)
    assert (done.code, "--keep_dtype=" in done.out, "not run on CANN" in done.out) == (0, True, True)
    names = (tmp_path / "keep.txt").read_text().splitlines()
    assert sqnr(model, twin_file(model, "dynamic", tmp_path / "again.onnx", nodes_to_exclude=names), feeds) > target - 1


def test_the_sample_that_overflows_is_mended(cli, tmp_path):
    sample = list_samples()["rms_norm"]
    for twin in (["--to", "float16"], ["--against", sample.twin]):
        found = cli("repair", sample.path, *twin, "--out", tmp_path / "out.onnx", "--json").json
        assert (found["met"], found["before_db"] < 10, found["after_db"] > 50) == (True, True, True)
        assert {name.rpartition("/")[2] for name in found["restored"]} == {"Pow", "ReduceMean", "Add", "Sqrt"}
        assert (found["low_weight_share"] > 0.99, "made up" in found["notes"][0]) == (True, True)
        assert_tidy(tmp_path / "out.onnx")


def test_a_sound_twin_is_left_alone_and_further_decibels_are_priced(tmp_path):
    model = saved(random_model(1), tmp_path / "model.onnx")
    found = repair(load(model), load(twin_file(model, "QDQ", tmp_path / "twin.onnx")), tmp_path / "out.onnx")
    assert (found.met, found.restored, "not broken" in found.summary) == (True, (), True)
    assert found.curve[-1].sqnr_db > found.curve[0].sqnr_db + 6


def test_a_target_that_cannot_be_met_is_exit_1(cli, tmp_path):
    """The optimiser folds the Mul into the weights, so even the model itself is not bit-equal with it on."""
    numbers = numpy.random.default_rng(0)
    weights = {"w": numbers.standard_normal((4, 4, 3, 3), "float32"), "k": numpy.float32(0.3)}
    model = model_of("a = Conv(x, w) y = Mul(a, k)", "(float[1, 4, 8, 8] x) => (float[1, 4, 6, 6] y)", **weights)
    words = [saved(model, tmp_path / "m.onnx"), "--to", "float16", "--sqnr", 200, "--out", tmp_path / "out.onnx"]
    done = cli("repair", *words, "--json")
    assert (done.code, done.json["met"], 100 < done.json["after_db"] < 200) == (1, False, True)


def test_a_stopped_search_keeps_the_best_so_far(tmp_path):
    def progress(share, doing):
        if doing.startswith("Pruning"):
            raise KeyboardInterrupt

    model, twin = load_sample("rms_norm"), load(list_samples()["rms_norm"].twin)
    found = repair(model, twin, tmp_path / "out.onnx", progress=progress)
    assert (found.met, "stopped" in found.notes[0]) == (True, True)


def test_no_input_is_overwritten(cli, tmp_path):
    model = saved(random_model(0), tmp_path / "model.onnx")
    twin = twin_file(model, "float16", tmp_path / "twin.onnx")
    before = model.read_bytes(), twin.read_bytes()
    for words in (["--out", twin], ["--out", model], ["--out", tmp_path / "a.onnx", "--list", twin]):
        assert cli("repair", model, "--against", twin, *words).code == 2
    assert (model.read_bytes(), twin.read_bytes(), (tmp_path / "a.onnx").exists()) == (*before, False)


@needs_corpus
def test_the_detector_gets_its_scores_back(cli, tmp_path):
    model, twin, inputs = (CORPUS / "faults/twins" / name for name in ("head.onnx", "head8.onnx", "head.npz"))
    found = cli("repair", model, "--against", twin, "--inputs", inputs, "--out", tmp_path / "out.onnx", "--json").json
    assert (found["restored"], found["runs"] <= 12, "one sample" in found["notes"][0]) == (["n_y"], True, True)
    wanted, got = (run(each, numpy.load(inputs))["y"][:, 4:] for each in (model, tmp_path / "out.onnx"))
    assert numpy.abs(wanted - got).max() < 0.05


def test_a_fault_that_only_one_sample_shows_is_searched_for(tmp_path):
    def model():
        body = "q = Mul(x, x) m = ReduceMean(q, axes) r = Sqrt(m) y = Div(x, r)"
        return model_of(body, "(float[n, 16] x) => (float[n, 16] y)", axes=numpy.array([1]))

    inputs = samples(3)
    inputs[2]["x"][::2] *= 500
    twin = load(saved(convert_float_to_float16(model(), keep_io_types=True), tmp_path / "twin.onnx"))
    found = repair(load(saved(model(), tmp_path / "m.onnx")), twin, tmp_path / "out.onnx", inputs=inputs)
    assert (found.met, "Q" in found.restored, found.worst.outcome.db > 50) == (True, True, True)


@needs_corpus
def test_a_branch_that_differs_and_never_ran_is_restored(tmp_path):
    model, twin = (load(CORPUS / "faults/twins" / name) for name in ("branch.onnx", "branch_twin.onnx"))
    assert repair(model, twin, tmp_path / "out.onnx").restored == ("n_y",)


def test_the_list_replaces_no_other_file(cli, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("my notes\n")
    words = [saved(random_model(0), tmp_path / "m.onnx"), "--to", "float16", "--out", tmp_path / "out.onnx"]
    assert (cli("repair", *words, "--list", notes).code, notes.read_text()) == (2, "my notes\n")
