import numpy
import onnx
import pytest

from graphtools import Port, SliceError, check_graph, extract, load, load_sample, save
from tests import onnx_models
from tests.sketch import graph_of, op, tf1_loop
from tests.slicing.test_truth import NESTED

MODEL = """
g (float[n, 2] x, float[n, 2] mask, float[1] spare) => (float[n, 2] y, float[n, 2] side)
  <float[2, 2] w0 = {1, 2, 3, 4}, float[2, 2] w1 = {5, 6, 7, 8}> {
  ["/l.0/mm"] a = MatMul(x, w0)
  ["/l.0/act"] b = Relu(a)
  [gate] m = Sigmoid(mask)
  [turn] t = Transpose(w1)
  ["/l.1/mm"] c = MatMul(b, t)
  ["/l.1/mul"] d = Mul(c, m)
  ["/l.1/add"] y = Add(d, b)
  [other] side = Neg(m)
}"""

REGIONS = {
    "--from b --to d": (["b", "m"], ["d"], ["w1"]),
    "--from mask --from /l.0/act --to d": (["mask", "b"], ["d"], ["w1"]),
    "--from m b a --to y": (["m", "b"], ["y"], ["w1"]),
    "--from x spare --to b": (["x"], ["b"], ["w0"]),
    "--from w0 x --to a": (["x", "w0"], ["a"], []),
    "--to b": (["x"], ["b"], ["w0"]),
    "--from c": (["c", "m", "b"], ["y"], []),
    "--scope /l.0": (["x"], ["b"], ["w0"]),
    "--scope l.1/": (["b", "m"], ["y"], ["w1"]),
    "--node /l.1/mul": (["c", "m"], ["d"], []),
    "--node /l.0/mm --hops 1": (["x"], ["b"], ["w0"]),
    "--node gate --node /l.1/mul": (["mask", "c"], ["d", "m"], []),
}


@pytest.fixture
def model(tmp_path):
    return onnx_models.saved(MODEL, tmp_path)


def every_value(path, feeds):
    exposed = onnx.load(path)
    del exposed.graph.output[:]
    exposed.graph.output.extend(onnx.ValueInfoProto(name=name) for node in exposed.graph.node for name in node.output)
    weights = {each.name: onnx.numpy_helper.to_array(each) for each in exposed.graph.initializer}
    return {**feeds, **weights, **dict(onnx_models.run(exposed.SerializeToString(), feeds))}


@pytest.mark.parametrize("flags", REGIONS)
def test_a_region_gives_the_models_own_values(flags, model, tmp_path, cli):
    feeds = {"x": onnx_models.floats(3, 2), "mask": -onnx_models.floats(3, 2), "spare": onnx_models.floats(1)}
    numpy.savez(given := tmp_path / "given.npz", **feeds)
    out, saved = tmp_path / "region.onnx", tmp_path / "saved.npz"
    told = cli("extract", model, *flags.split(), "--inputs", given, "--save-inputs", saved, "--out", out, "--json").json
    onnx_models.assert_valid(out)
    written, (inputs, outputs, weights) = onnx.load(out).graph, REGIONS[flags]
    assert told["inputs"] == onnx_models.names(written.input) == list(numpy.load(saved))
    assert sorted(told["inputs"]) == sorted(inputs)
    assert told["outputs"] == onnx_models.names(written.output) == outputs
    assert onnx_models.names(written.initializer) == weights
    real = every_value(model, feeds)
    for name, value in onnx_models.run(out, numpy.load(saved)):
        assert value.tobytes() == real[name].tobytes()


def test_what_was_not_named_is_listed(model, tmp_path, cli):
    told = cli("extract", model, "--from", "b", "spare", "--to", "d", "--out", tmp_path / "r.json", "--json").json
    assert (told["inputs"], told["added_inputs"]) == (["b", "m"], ["m"])
    assert ["'m'" in told["warnings"][0], "'spare'" in told["warnings"][1]] == [True, True]


REFUSED = {
    "": "the region is empty",
    "--node w0": "no node that computes",
    "--from d --to b": "'b' does not depend on 'd'",
    "--from b --to b": "both a start and an end",
    "--from spare": "no output of the graph depends",
    "--scope /l.2": "no name scope '/l.2'",
    "--to gate:1": "has no output 1",
    "--node gat": "'gate'",
    "--hops 2 --scope /l.0": "counted from a node",
    "--node gate --hops -1": "0 or more",
    "--node gate --scope /l.0": "Choose one",
}


@pytest.mark.parametrize("flags", REFUSED)
def test_refusals_name_the_cause(flags, model, tmp_path, cli):
    outcome = cli("extract", model, *flags.split(), "--out", tmp_path / "r.onnx")
    assert (outcome.code, REFUSED[flags] in outcome.err, (tmp_path / "r.onnx").exists()) == (2, True, False)


def test_nothing_is_lost_or_half_written(model, tmp_path, cli):
    before, saved = model.read_bytes(), tmp_path / "x.npz"
    for out, inputs in ((model, saved), (tmp_path / "r.nonsense", saved), (tmp_path / "r.onnx", model), (saved, saved)):
        assert cli("extract", model, "--node", "gate", "--out", out, "--save-inputs", inputs).code == 2
    assert (list(tmp_path.iterdir()), model.read_bytes()) == ([model], before)


def test_a_rank_that_only_a_run_shows_is_recovered(tmp_path, cli):
    text = """g (float[n, 4] x) => (float[n, 4] y) {
        h = com.microsoft.QuickGelu(x)
        k = Relu(h)
        y = Neg(k) }"""
    assert cli("extract", onnx_models.saved(text, tmp_path), "--node", "k", "--out", tmp_path / "r.onnx").err == ""
    assert len(onnx.load(tmp_path / "r.onnx").graph.input[0].type.tensor_type.shape.dim) == 2


def test_a_whole_subgraph_runs_on_seeded_real_values(tmp_path, cli):
    model, out, saved = onnx_models.saved(NESTED, tmp_path), tmp_path / "r.onnx", tmp_path / "x.npz"
    for name, inputs in (("other", ["h"]), ("taken", ["h"]), ("body", ["on", "v", "h"])):
        assert (
            cli("extract", model, "--graph", name, "--out", out, "--save-inputs", saved, "--json").json["inputs"]
            == inputs
        )
        onnx_models.assert_valid(out)
        assert numpy.load(saved)["h"].min() == 0  # it has passed the Relu
        assert onnx_models.run(out, numpy.load(saved))[-1][1].shape[1] == 2


@pytest.mark.parametrize("ending", [".json", ".txt", ".air"])
def test_every_node_of_a_ge_graph_comes_out_sound(ending, tmp_path):
    graph = load_sample("residual_network")
    for node in graph.nodes:
        if node.type not in ("Data", "Const", "NetOutput"):
            save(extract(graph, nodes=node.name, hops=1).graph, path := tmp_path / f"r{ending}")
            region = load(path)
            read = {port.node for each in region.nodes for port in each.inputs if port}
            assert read == {each.name for each in region.nodes[:-1]}
            assert [each for each in check_graph(region) if each.severity == "error"] == []


def test_what_a_region_parts_is_told():
    graph = graph_of(op("x", "Data"), op("first", "Op", "x"), op("sink", "Op", "x", after=["first"], outputs=0))
    region = extract(graph, nodes="sink")
    assert ([each.rule for each in region.warnings], region.graph.nodes[-1].control_inputs) == (
        ["dropped-control"],
        ("sink",),
    )
    with pytest.raises(SliceError, match="does not depend"):
        extract(graph, starts="first", ends="sink")
    loop = graph_of(op("x", "Data"), *tf1_loop())
    assert "control-flow" in [each.rule for each in extract(loop, nodes="while/merge_i").warnings]
    assert list(extract(loop, name_scope="while").inputs) == [Port("x")]


def test_an_original_names_the_node_that_it_was_fused_into():
    fused = op("convact", "Conv", "x", _datadump_original_op_names=["conv", "act"])
    graph = graph_of(op("x", "Data"), fused, op("pool", "Pool", "convact", _datadump_original_op_names=["act", "pool"]))
    assert extract(graph, nodes="conv").nodes == extract(graph, ends="conv").nodes == ["convact"]
    with pytest.raises(SliceError, match="'act' has become several nodes"):
        extract(graph, nodes="act")
