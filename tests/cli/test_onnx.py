import json

import numpy
import onnx
import pytest

from tests.onnx_models import SAMPLE, run, saved

RUNTIME_OP = "g (float[n] x) => (float[n] y) { a = com.microsoft.Gelu(x)  y = Neg(a) }"


def test_slice_takes_a_tensor_name_and_prints_the_mapping_that_it_writes(cli, tmp_path):
    outcome = cli("slice", SAMPLE, "--cut", "hidden", "--out", tmp_path, "--json")
    assert outcome.json == json.loads((tmp_path / "io_mapping.json").read_text())
    outputs = onnx.load(tmp_path / "sliced.onnx").graph.output
    assert [link["tensor"] for link in outcome.json["links"]] == [output.name for output in outputs]


def test_slice_shows_the_bytes_that_cross_and_the_weights(cli):
    shown = cli("slice", SAMPLE, "--cut", "activate").out
    assert "288 bytes of weights" in shown
    assert "× batch × tokens" in shown


def test_dimensions_turn_the_formulas_into_the_bytes_of_a_real_run(cli):
    words = (SAMPLE, "--cut", "activate", "--dim", "batch=3", "--dim", "tokens=5")
    mapping, run = cli("slice", *words, "--json").json, cli("verify", *words, "--json").json["numeric"]["runs"][0]
    real = {tensor["name"]: tensor["nbytes"] for tensor in run["boundary"]}
    assert mapping["at_dims"] == {"dims": {"batch": 3, "tokens": 5}, "bytes": real}
    assert {link["bytes"] for link in mapping["links"]} == {None}
    assert f"{sum(real.values()):,} bytes\n" in cli("slice", *words).out


@pytest.mark.parametrize("command", ["slice", "chain"])
def test_a_misspelt_dimension_is_refused(cli, command):
    assert "'tokens'" in cli(command, SAMPLE, "--cut", "activate", "--dim", "token=5").err


@pytest.mark.parametrize(
    "nodes", ["y = Constant<value_floats = [1.0]>()", "c = Constant<value_floats = [1.0]>() y = Neg(c)"]
)
@pytest.mark.parametrize("how", [[], ["--chain"]])
def test_a_cut_after_a_lone_constant_gives_halves_that_run(cli, tmp_path, nodes, how):
    report = cli(
        "verify", saved(f"g () => (float[1] y) {{ {nodes} }}", tmp_path), "--cut", nodes[0], *how, "--json"
    ).json
    assert (report["structural"], report["numeric"]["verdict"]) == (True, "equal")


def test_no_probe_leaves_out_what_is_unknown_and_says_so(cli, tmp_path):
    words = ("slice", saved(RUNTIME_OP, tmp_path), "--cut", "a", "--json")
    probed, unprobed = cli(*words), cli(*words, "--no-probe")
    assert (probed.json["links"][0]["dtype"], probed.err) == ("float32", "")
    assert unprobed.json["links"][0]["dtype"] is None
    assert "The type of 'a' is unknown" in unprobed.err


def test_the_saved_boundary_runs_the_remaining_half_alone(cli, tmp_path):
    feeds = {"ids": numpy.array([[1, 2, 3]])}
    numpy.savez(tmp_path / "in.npz", **feeds)
    cli("convert", SAMPLE, tmp_path / "whole.onnx")
    cli("slice", SAMPLE, "--cut", "activate", "--out", tmp_path)
    cli("verify", SAMPLE, "--cut", "activate", "--inputs", tmp_path / "in.npz", "--save-boundary", tmp_path / "b.npz")
    alone = run(tmp_path / "remaining.onnx", numpy.load(tmp_path / "b.npz"))
    numpy.testing.assert_equal(alone, run(tmp_path / "whole.onnx", feeds))


def test_verify_takes_dimensions(cli):
    numeric = cli("verify", SAMPLE, "--cut", "activate", "--dim", "tokens=5", "--json").json["numeric"]
    assert [each["inputs"] for each in numeric["runs"]] == [{"ids": [2, 5]}, {"ids": [3, 5]}]


@pytest.mark.parametrize("words", [("--chain", "--cut", "widen", "--cut", "pool"), ("--parts", 3)])
def test_verify_runs_a_chain(words, cli):
    outcome = cli("verify", SAMPLE, *words, "--json")
    assert (outcome.code, outcome.json["structural"], outcome.json["numeric"]["verdict"]) == (0, True, "equal")


def test_cannot_run_is_not_exit_0(cli, tmp_path):
    words = ("verify", saved(RUNTIME_OP.replace("Gelu", "Missing"), tmp_path), "--cut", "a")
    outcome = cli(*words)
    assert (outcome.code, "cannot run" in outcome.out) == (1, True)
    assert cli(*words, "--no-run", "--json")[:2] == (0, '{"structural": true, "problems": [], "numeric": null}\n')


@pytest.mark.parametrize(
    "words",
    [
        (SAMPLE, "--cut", "pool", "--dim", "nothing=1"),
        (SAMPLE, "--cut", "pool", "--dim", "batch"),
        (SAMPLE, "--cut", "pool", "--tolerance", "nan"),
        (SAMPLE, "--parts", 2, "--exact"),
        (SAMPLE.with_name("control_flow.json"), "--cut", "choose", "--dim", "n=1"),
    ],
)
def test_verify_refuses_bad_usage(words, cli):
    assert cli("verify", *words).code == 2


def test_the_mapping_has_the_totals(cli):
    mapping = cli("slice", SAMPLE, "--cut", "activate", "--json").json
    assert mapping["weight_bytes"] == {"sliced": 288, "remaining": 192}
    assert mapping["unknown"] == [link["tensor"] for link in mapping["links"]]


@pytest.mark.parametrize("name", ["model.onnx", "in.npz"])
def test_the_saved_boundary_never_replaces_what_is_read(name, cli, tmp_path):
    model, inputs = saved(RUNTIME_OP, tmp_path), tmp_path / "in.npz"
    numpy.savez(inputs, x=numpy.ones(2))
    before = (tmp_path / name).read_bytes()
    outcome = cli("verify", model, "--cut", "a", "--inputs", inputs, "--save-boundary", tmp_path / name)
    assert (outcome.code, (tmp_path / name).read_bytes()) == (2, before)


def test_complex_inputs_are_not_cut_down_to_their_real_part(cli, tmp_path):
    numpy.savez(tmp_path / "in.npz", x=numpy.array([1j]))
    outcome = cli("verify", saved(RUNTIME_OP, tmp_path), "--cut", "a", "--inputs", tmp_path / "in.npz")
    assert (outcome.code, "complex128" in outcome.err) == (2, True)


def test_slice_probes_on_given_inputs_where_seeded_ones_do_not_run(cli, tmp_path):
    text = """g (float[n] x) => (float[?, 5] y) <int64[2] rows = {-1, 5}> {
      r = Reshape(x, rows)  a = Squeeze(r)  y = Neg(a) }"""
    numpy.savez(tmp_path / "in.npz", x=numpy.ones(10))
    words = ("slice", saved(text, tmp_path), "--cut", "a", "--json")
    assert "was not run" in cli(*words).err
    assert len(cli(*words, "--inputs", tmp_path / "in.npz").json["links"][0]["shape"]) == 2


def test_verify_says_when_nothing_was_cut(cli):
    assert "whole graph" in cli("verify", SAMPLE, "--cut", "NetOutput").err


def test_bisect_blames_no_node_for_a_nan_in_the_inputs(cli, tmp_path):
    numpy.savez(tmp_path / "in.npz", x=numpy.array([1, numpy.nan]))
    words = ("--against", "optimized", "--inputs", tmp_path / "in.npz", "--json")
    report = cli("bisect", saved(RUNTIME_OP, tmp_path), *words).json
    assert (report["culprit"], report["first_non_finite"], "'x'" in report["notes"][0]) == (None, None, True)


def test_bisect_goes_on_past_a_fault(cli, tmp_path):
    twin = saved(RUNTIME_OP.replace("com.microsoft.Gelu", "Sin").replace("Neg", "Cos"), tmp_path, "twin.onnx")
    outcome = cli("bisect", saved(RUNTIME_OP, tmp_path), "--against", twin, "--faults", 2, "--json")
    assert len({fault["culprit"] for fault in outcome.json["faults"]}) == 2
