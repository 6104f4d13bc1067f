import csv
from dataclasses import replace

import numpy
import pytest

from graphtools import Descriptor, Tensor, list_samples, load, load_sample, save
from graphtools.changes import diff_graphs
from graphtools.changes.rows import grouped_rows
from tests.corpus import CORPUS, needs_corpus
from tests.onnx_models import SAMPLE, parse, saved
from tests.sketch import TENSOR, graph_of, op


def around(*nodes):
    return graph_of(op("x", "Data", index=0), *nodes, op("out", "NetOutput", nodes[-1].name))


def details(a, b, **options):
    return [str(detail) for change in diff_graphs(a, b, **options).changes for detail in change.details]


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        ({"strides": [2, 2]}, "strides: [1, 1] → [2, 2]"),
        ({"strides": [1, 1], "_force_unknown_shape": True}, "_force_unknown_shape: none → true"),
        ({"strides": [1, 1], "outputs": [replace(TENSOR, dtype="int8")]}, "dtype of output 0: float32 → int8"),
        ({"strides": [1, 1], "outputs": [replace(TENSOR, shape=None)]}, "shape of output 0: [1, 8] → [*]"),
        ({"strides": [1, 1], "input_descs": [Descriptor(layout="NHWC")]}, "layout of input 0: none → NHWC"),
        ({"strides": [1, 1], "after": ["x"]}, "control input: none → x"),
    ],
)
def test_it_says_how_a_node_changed(changed, expected):
    assert details(around(op("n", "Conv", "x", strides=[1, 1])), around(op("n", "Conv", "x", **changed))) == [expected]


def test_values_that_python_hashes_alike_still_differ():
    assert details(*(around(op("n", "Softmax", "x", axis=axis)) for axis in (-1, -2))) == ["axis: -1 → -2"]


def test_bookkeeping_is_compared_only_when_asked_for():
    a, b = (around(replace(op("n", "Relu", "x", n_kernelname=f"k{n}"), extras={"ge.id": n})) for n in (1, 2))
    assert details(a, b) == []
    assert details(a, b, bookkeeping=True) == ["n_kernelname: 'k1' → 'k2'", "ge.id: 1 → 2"]


def test_weights_without_bytes_are_not_called_equal():
    full = Tensor.from_numpy(numpy.ones(2, "float32"))
    a, b = (around(op("w", "Const", value=value)) for value in (full, Tensor.from_bytes(full.descriptor, b"")))
    difference = diff_graphs(a, b)
    assert "as far as they can be compared" in difference.verdict
    assert "'w'" in difference.notes[0]


def test_a_change_inside_a_subgraph_names_it():
    a, b = (around(op("call", "Call", "x", subgraphs=[replace(around(op("n", t, "x")), name="body")])) for t in "AB")
    (change,) = diff_graphs(a, b).changes
    assert (str(change.a[0]), change.summary) == ("n (in body)", "type: A → B")


def test_origins_give_fusions_and_their_passes():
    source = around(op("conv", "Conv", "x"), op("bn", "BatchNorm", "conv"), op("relu", "Relu", "bn"))
    fused = op("f", "Conv", "t", _datadump_original_op_names=["relu", "bn", "conv", "bn"], pass_name="ConvRelu")
    found = diff_graphs(source, around(op("t", "TransData", "x", _datadump_original_op_names=[]), fused)).to_json()
    assert [(each["a"], each["b"], each["passes"]) for each in found["fused"]] == [
        (["conv", "bn", "relu"], ["f"], ["ConvRelu"])
    ]
    assert (found["same"], found["added"], found["removed"], found["changed"]) == (2, ["t"], [], [])


def models(tmp_path, *bodies, **options):
    texts = (f"g (float[2] x) => (float[2] y) {{ {body} }}" for body in bodies)
    return [load(saved(parse(text, **options), tmp_path, f"{number}.onnx")) for number, text in enumerate(texts)]


def test_a_dropped_onnx_node_is_no_fusion(tmp_path):
    a, b = models(tmp_path, "[e] h = Exp(x) [r] y = Relu(h)", "[e] y = Exp(x)")
    assert [(change.kind, change.a[0].name) for change in diff_graphs(a, b).changes] == [("removed", "r")]


def test_what_onnx_nodes_mean_counts(tmp_path):
    plain, spelt, other, foreign = models(
        tmp_path, "y = Softmax(x)", "y = Softmax<axis=-1>(x)", "y = Softmax<axis=0>(x)", "y = local.Softmax(x)"
    )
    assert (details(plain, spelt), details(plain, other)) == ([], ["axis: none → 0"])
    assert details(plain, foreign) == ["domain: ai.onnx → local"]
    older = diff_graphs(plain, *models(tmp_path, "y = Softmax(x)", opset=11))
    assert (older.differs, str(older.of_the_whole[0])) == (True, "operator set ai.onnx: 21 → 11")


def test_an_onnx_attribute_counts_even_if_it_is_named_like_bookkeeping(tmp_path):
    a, b = models(tmp_path, *(f'y = local.Split<split_pattern="{each}">(x)' for each in "ab"))
    assert details(a, b) == details(a, b, bookkeeping=True) == ["split_pattern: 'a' → 'b'"]


def test_models_that_promise_other_outputs_are_not_the_same(tmp_path):
    a, b = (load(saved(f"g (float[2] x) => (float[{n}] y) {{ y = Exp(x) }}", tmp_path, f"{n}.onnx")) for n in "2N")
    assert list(map(str, diff_graphs(a, b).of_the_whole)) == ["shape of the graph's output 0: [2] → [N]"]


def test_a_small_weight_shows_its_numbers_unless_they_read_alike():
    def changed(*values):
        return details(*(around(op("w", "Const", value=Tensor.from_numpy(numpy.array(each)))) for each in values))[0]

    assert changed([1, 2], [1, 3]) == "value: int64[2] [1, 2] → int64[2] [1, 3]"
    assert "SHA-256" in changed([0.1], [0.1 + 1e-12])
    assert "SHA-256" in changed([0] * 9, [1] * 9)


def test_the_verdict_calls_a_split_a_split():
    parts = [op(name, "Conv", source, _datadump_original_op_names=["n"]) for name, source in ("px", "qp")]
    assert diff_graphs(around(op("n", "Big", "x")), around(*parts)).verdict == "The graphs differ: 2 same, 1 split."


@pytest.mark.parametrize("ending", ["json", "txt"])
@pytest.mark.parametrize("name", list_samples())
def test_a_sample_is_the_same_as_its_conversion(name, ending, tmp_path):
    save(graph := load_sample(name), file := tmp_path / f"graph.{ending}")
    assert not diff_graphs(graph, load(file)).differs


@needs_corpus
@pytest.mark.parametrize("name", ["a3c_pong_model.om", "oam_ge_proto_00000001_Build.txt", "atb_layer_test.json"])
def test_a_real_file_is_the_same_as_its_conversion(name, tmp_path):
    save(graph := load(CORPUS / "ascend" / name), file := tmp_path / "graph.air")
    assert not diff_graphs(graph, load(file)).differs


def test_the_command_shows_and_saves_what_the_optimiser_does(cli, tmp_path):
    model, table = tmp_path / "fast.onnx", tmp_path / "changes.csv"
    text = "g (float[2, 2] x) => (float[2, 2] y) <float[2, 2] w = {1, 2, 3, 4}> { h = Gemm(x, w) y = Relu(h) }"
    source = saved(text, tmp_path)
    shown = cli("diff", source, "optimized:extended", "--save", model, "--csv", table, "--json")
    assert shown.code == 1
    assert shown.json["fused"] == cli("diff", source, model, "--json").json["fused"] != []
    assert "FusedGemm" in next(row["how"] for row in csv.DictReader(table.open()) if row["change"] == "fused")
    assert cli("diff", model, model).code == 0


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([SAMPLE, "optimized:fast"], "no level 'fast'"),
        ([list_samples()["residual_network"].path, "optimized"], "only an ONNX model"),
        ([SAMPLE, SAMPLE, "--save", "x.onnx"], "needs 'optimized'"),
        ([SAMPLE, "absent.onnx"], "absent.onnx: cannot be read"),
    ],
)
def test_the_command_names_bad_input(cli, words, cause):
    refused = cli("diff", *words)
    assert (refused.code, cause in refused.err) == (2, True)


def test_like_changes_are_grouped_and_the_rare_one_comes_first():
    def row(slopes):
        names = [f"n{number}" for number in range(len(slopes))]
        nodes = (
            op(own, "Leaky", before, slope=s) for before, own, s in zip(("x", *names), names, slopes, strict=False)
        )
        return graph_of(op("x", "Data", index=0), *nodes, op("out", "NetOutput", names[-1]))

    difference = diff_graphs(row([1] * 300), row([2] * 250 + [3] + [2] * 49))
    assert [(each[0], each[1], each[3]) for each in grouped_rows(difference)] == [
        ("changed", "n250", "slope: 1 → 3"),
        ("changed ×299", "n0", "slope: 1 → 2"),
    ]
