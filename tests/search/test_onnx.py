import numpy
import onnx
import onnxruntime
import pytest

from graphtools import load, slice_graph
from graphtools.runtime import probe_boundary, read_feeds, verify_numeric
from graphtools.search import (
    chain_at,
    chain_by_shape,
    chain_in_parts,
    crossing_profile,
    save_chain,
    suggest_by_bytes,
    suggest_by_shape,
    tensor_sizes,
    verify_chain_structure,
)
from tests.corpus import CORPUS, needs_corpus

HEADER = '<ir_version: 10, opset_import: ["": 18, "mine": 1]>\n'

# Static inference loses the shape at the Where, as it does in exported transformers.
HIDDEN_SHAPES = """
g (float[batch, length, 8] x) => (float[?, ?, ?] y)
<int64[1] two = {2}, int64[1] zero = {0}, int64[3] wide = {1, 1, 4}> {
    shape = Shape(x)
    is_empty = Equal(shape, zero)
    target = Where(is_empty, two, shape)
    same = Reshape(x, target)
    tiled = Tile(same, wide)
    narrow = ReduceSum(tiled, two)
    spread = Expand(narrow, target)
    y = Relu(spread)
}"""

TWO_BREAKS = """
g (float[n] x) => (float[?] y) <int64[1] flat = {-1}> {
    positive = Relu(x)
    where = NonZero(positive)
    places = Reshape(where, flat)
    kept = Gather(x, places)
    rounded = Round(kept)
    distinct = Unique(rounded)
    y = Neg(distinct)
}"""


@pytest.fixture
def model(tmp_path):
    def loaded(text):
        onnx.save(onnx.parser.parse_model(HEADER + text), tmp_path / "model.onnx")
        return load(tmp_path / "model.onnx")

    return loaded


def run_in_turn(paths, feeds):
    for path in paths:
        session = onnxruntime.InferenceSession(path)
        feeds = dict(zip((output.name for output in session.get_outputs()), session.run(None, feeds), strict=True))
    return feeds


def test_sizes_that_inference_cannot_tell_are_measured(model):
    graph = model(HIDDEN_SHAPES)
    assert suggest_by_shape(graph) == []
    sizes = tensor_sizes(graph, {"batch": 3, "length": 10})
    [found] = suggest_by_bytes(graph, after="tiled", sizes=sizes)
    assert (found.cut, found.estimated_bytes, found.unsized) == (("narrow",), 3 * 10 * 4 + 3 * 8, 0)
    assert found.unknown == ("narrow",)
    assert found.bytes == probe_boundary(slice_graph(graph, found.cut)).crossing_bytes == 3 * 8
    assert any(crossing_profile(graph, tensor_sizes(graph, probe=False)).unknown)


def test_the_users_inputs_set_the_sizes(model, cli, tmp_path):
    numpy.savez(tmp_path / "x.npz", x=numpy.ones((5, 2, 8), "float32"))
    words = ("--by", "bytes", "--after", "tiled", "--inputs", tmp_path / "x.npz", "--json")
    (found,) = cli("suggest", model(HIDDEN_SHAPES).source, *words).json["cuts"]
    assert found["estimated_bytes"] == 5 * 2 * 4 + 3 * 8


def test_a_size_that_depends_on_the_data_stays_unknown_after_a_run(model):
    graph = model(TWO_BREAKS)
    assert [cut.causes for cut in suggest_by_shape(graph)] == [("where",), ("distinct",)]
    [found] = suggest_by_bytes(graph, after="rounded")
    assert (found.bytes, found.unsized) == (0, 1)


def test_a_chain_by_shape_runs_in_onnxruntime(model, tmp_path):
    graph = model(TWO_BREAKS)
    paths = save_chain(chain_by_shape(graph), tmp_path / "pieces")[:-1]
    assert len(paths) == 3
    for path in paths:
        onnx.checker.check_model(path, full_check=True)
    feeds = {"x": numpy.array([2.2, -1, 1.9, 7, 0], "float32")}
    assert run_in_turn(paths, feeds)["y"].tolist() == [-2, -7]


@pytest.mark.parametrize(
    ("body", "causes"),
    [
        ("count = Size(x)  steps = Range(zero, count, one)", []),
        ("count = ArgMax<keepdims=0>(x)  steps = Range(zero, count, one)", [("steps",)]),
        ("steps = mine.Mystery(x)", [("steps",)]),
    ],
)
def test_a_shape_breaks_when_values_decide_it(model, body, causes):
    graph = model(
        f"g (float[n] x) => (int64[?] y) <int64 zero = {{0}}, int64 one = {{1}}> {{ {body}  y = Neg(steps) }}"
    )
    assert [cut.causes for cut in suggest_by_shape(graph)] == causes


def test_only_a_weight_that_no_piece_holds_is_reported_as_left_out(model):
    weights = "<float late = {2}, float idle = {3}>"
    graph = model(f"g (float[4] x) => (float[4] y) {weights} {{ a = Relu(x)  b = Neg(a)  y = Mul(b, late) }}")
    (warning,) = chain_at(graph, [("a", "late"), "b", "y"]).warnings
    assert "'idle'" in warning.message


def test_a_model_that_cannot_run_still_gets_suggestions(model, cli):
    graph = model("g (float[4] x) => (float[?] y) { a = Relu(x)  b = mine.Mystery(a)  y = Neg(b) }")
    outcome = cli("suggest", graph.source, "--by", "bytes", "--json")
    assert [(cut["cut"], cut["bytes"], cut["unknown"]) for cut in outcome.json["cuts"]] == [
        (["a"], 16, []),
        (["b"], 0, ["b"]),
    ]
    assert "The model was not run" in outcome.err


@needs_corpus
@pytest.mark.parametrize("path", sorted((CORPUS / "onnx").glob("*.onnx")), ids=lambda path: path.stem)
def test_awkward_models_are_suggested_for_and_chained(path, tmp_path):
    graph = load(path)
    for found in (*suggest_by_bytes(graph), *suggest_by_shape(graph)):
        cut = probe_boundary(slice_graph(graph, found.cut))
        assert (sum(cut.chosen), cut.crossing_bytes) == (found.sliced_nodes, found.bytes)
    chain = chain_in_parts(graph, len(crossing_profile(graph).nodes) + 1)
    assert verify_chain_structure(chain) == []
    paths = [path for path in save_chain(chain, tmp_path) if path.suffix == ".onnx"]
    report = verify_numeric(graph, [load(path) for path in paths], feeds=read_feeds(path.with_suffix(".npz")))
    assert report.verdict == "equal", report.reason
