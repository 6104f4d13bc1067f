import math
import random

import ml_dtypes
import numpy
import onnx
import pytest

from graphtools import Descriptor, FormatError, GraphToolsError, load, load_sample
from graphtools.comparing import compare_values
from graphtools.comparing.contents import contents_of, stored_array
from graphtools.drawing import NodeValues
from graphtools.inspection.glance import node_facts
from graphtools.memory.shapes import Shapes
from graphtools.model import Tensor
from graphtools.ui.colouring import facts
from graphtools.ui.colouring.measured import figures_of, node_errors, ranked_tensors
from graphtools.ui.colouring.own import read_own_values
from graphtools.ui.colouring.ranking import peaks, ranked
from graphtools.vocabulary.kinds import kind_of
from tests.bisection.models import model_of, saved
from tests.sketch import chain, graph_of, op, tf1_loop


@pytest.mark.parametrize(
    ("kind", "types"),
    [
        ("matrix, convolution", "Conv QLinearConv ConvTranspose BatchMatMulV2 Gemm LinearOperation DepthwiseConv2D"),
        ("norm, reduce, pool", "LayerNormalization InstanceNorm BNInfer MaxPool SoftmaxV2 ArgMaxV2 RmsNormOperation"),
        ("activation", "Relu LeakyRelu PRelu HardSigmoid Tanh Clip"),
        ("elementwise", "Add AddN Muls RealDiv Max Exp Where ElewiseOperation"),
        ("shape, copy", "Reshape TransposeD ConcatV2 Expand Identity GatherND"),
        ("conversion", "Cast TransData DequantizeLinear AscendQuant"),
        ("other", "If Convert RandomNormal RandomNormalLike NonMaxSuppression MyOwnOp"),
        (None, "Data Const NetOutput"),
    ],
)
def test_op_kinds(kind, types):
    assert {each: kind_of(each) for each in types.split()} == dict.fromkeys(types.split(), kind)


def test_sizes_that_are_open_or_unknown_are_not_guessed():
    rows, blank = Descriptor(dtype="float16", shape=("n", 8)), Descriptor()
    graph = graph_of(
        op("x", "Data", outputs=[rows]),
        op("two", "Split", "x", outputs=[rows, Descriptor(dtype="int8", shape=(3,))]),
        op("half known", "Split", "x", outputs=[Descriptor(dtype="int8", shape=(3,)), blank]),
        op("fixed", "Relu", "x"),
    )
    assert facts.output_bytes(Shapes(graph, {"n": 5})).by_node == {"x": 80, "two": 83, "fixed": 32}
    assert facts.output_bytes(Shapes(graph)).by_node == {"fixed": 32}
    shapes = {"x": "dynamic", "two": "dynamic", "half known": None, "fixed": "static"}
    assert facts.dynamic_shapes(graph).by_node == shapes


@pytest.mark.parametrize("sample", ["text_classifier", "data_dependent_shape", "compiled_network"])
def test_dynamic_shapes_are_those_that_the_node_table_lists(sample):
    graph = load_sample(sample)
    coloured = {name for name, shape in facts.dynamic_shapes(graph).by_node.items() if shape == "dynamic"}
    assert coloured == {row.name for row in node_facts(graph) if row.dynamic and row.graph is None}


def test_a_weight_counts_once():
    weights = [op(name, "Const") for name in ("own", "shared", "unread")]
    graph = graph_of(*weights, op("a", "Add", "own", "own", "shared"), op("b", "Relu", "shared"))
    assert facts.weights(graph).by_node == {"a": 32, "shared": 32, "unread": 32}


def test_engines_and_streams():
    graph = load_sample("compiled_network")
    assert [name for name, engine in facts.engines(graph).by_node.items() if engine == "AI CPU"] == ["top_class"]
    assert not facts.streams(load_sample("text_classifier")).by_node


def models(tmp_path, *texts):
    signature = "(float[4] x) => (float[4] y)"
    return [load(saved(model_of(text, signature), tmp_path / f"{n}.onnx")) for n, text in enumerate(texts)]


def test_the_node_that_does_the_damage_ranks_first(tmp_path):
    pair = models(tmp_path, "a = Abs(x) b = Sin(a) y = Exp(b)", "a = Abs(x) b = Tanh(a) y = Exp(b)")
    x = numpy.array([0.5, -1, 2, 3], "float32")
    report = compare_values(*pair, inputs=[{"x": x}])
    right, wrong = numpy.sin(abs(x)), numpy.tanh(abs(x))
    sqnr = 20 * math.log10(numpy.linalg.norm(right) / numpy.linalg.norm(right - wrong))
    assert figures_of(report)[0] == "Local SQNR"
    assert dict(ranked(node_errors(report, "Local SQNR"))) == {
        "B": pytest.approx(sqnr, 1e-4),
        "A": math.inf,
        "Y": math.inf,
    }
    assert math.isfinite(node_errors(report, "SQNR").by_node["Y"])


def test_values_that_cannot_be_subtracted_are_the_worst_and_never_missing(tmp_path):
    pair = models(
        tmp_path, "a = Sin(x) b = Neg(x) c = Abs(b) y = Add(a, c)", "a = Cos(x) b = Neg(x) c = Sqrt(b) y = Add(a, c)"
    )
    inputs = [{"x": numpy.ones(4, "float32")}]
    report = compare_values(*pair, inputs=inputs)
    for figure in figures_of(report)[:-1]:
        assert ranked_tensors(report, figure)[0][1].node == "C", figure
    alone = compare_values(pair[1], inputs=inputs)
    assert figures_of(alone) == ["Largest magnitude"]
    assert [each.node for _, each in ranked_tensors(alone, "Largest magnitude")] == ["C", "Y", "B", "A"]


@pytest.mark.parametrize(("combine", "strongest"), [("max", max), ("min", min)])
def test_thinning_a_plot_keeps_the_strongest_of_each_stretch(combine, strongest):
    numbers = random.Random(0).sample(range(5000), 1000)
    values = NodeValues("v", {f"n{n}": numbers[n] for n in reversed(range(1000))}, combine=combine)
    points = peaks(chain(1000), values, 100)
    assert [each.value for each in points] == [strongest(numbers[n : n + 10]) for n in range(0, 1000, 10)]
    assert all(each.node == f"n{each.place - 1}" for each in points)


def test_a_graph_with_a_cycle_is_plotted_whole():
    graph = graph_of(op("x", "Data"), *tf1_loop(), op("a", "Relu", "b"), op("b", "Relu", "a"))
    assert len(peaks(graph, NodeValues("v", dict.fromkeys(graph.positions, 1)), 100)) == len(graph.nodes)


def own(tmp_path, text):
    fused = op("fused", "Conv2D", "x", _datadump_original_op_names=["conv", "relu"])
    (file := tmp_path / "own.csv").write_bytes(text.encode())
    return read_own_values(graph_of(op("x", "Data"), fused, op("=y", "Relu", "fused")), file)


def test_a_table_as_a_spreadsheet_saves_it(tmp_path):
    values, unused = own(tmp_path, "\ufeffNode;Value\r\nconv;1,5\r\n;\r\nrelu;2,5\r\nnone;1\r\nx;\r\n'=y;-inf\r\n")
    assert values.by_node == {"fused": 2.5, "=y": -math.inf}
    assert [each[:2] for each in unused] == [(2, "conv"), (5, "none"), (6, "x")]
    assert "line 4" in unused[0].reason


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("node,value\nx,1.250%\nrelu,40.5%\n", "%"),
        ("node;value\nx;1,250\u00a0%\nrelu;40,5\u00a0%\n", "%"),
        ("node,value\nx,1.25 ms\nrelu,40.5ms\n", "ms"),
    ],
)
def test_numbers_with_a_unit_are_numbers(tmp_path, text, unit):
    values = own(tmp_path, text).values
    assert (values.by_node, values.unit) == ({"x": 1.25, "fused": 40.5}, unit)


def test_a_table_of_categories(tmp_path):
    assert own(tmp_path, "node,value\nx,8 bit\nrelu,kept\n").values.by_node == {"x": "8 bit", "fused": "kept"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("node,value\nx,1\nconv,slow\n", "line 3: 'slow' is a text, and line 2 has a number"),
        ("node,value\nx,0.5\nconv,12%\n", "line 3 is in %, and line 2 in no unit"),
        ("node,value\nx,5 us\nconv,12 ms\n", "line 3 is in ms, and line 2 in us"),
        ("node,time\nx,1\n", "no column 'value'"),
        ("node,value\n", "no row has a value"),
        ("node;value\nx;1.234\n", "line 2: .* could be thousands"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, text, cause):
    with pytest.raises(FormatError, match=f"own.csv.*{cause}"):
        own(tmp_path, text)


@pytest.mark.parametrize("dtype", ["float64", "float16", ml_dtypes.bfloat16])
def test_contents_equal_numpys(dtype, monkeypatch):
    monkeypatch.setattr("graphtools.comparing.contents._CHUNK", 999)
    array = numpy.random.default_rng(0).standard_normal(5000).astype(dtype)
    array[[1, 2, 4000, 4001, 7]] = [math.nan, math.nan, math.inf, 0, 0]
    finite = array.astype(float)[numpy.isfinite(array.astype(float))]
    found = contents_of([array[:3000].reshape(30, 100), array[3000:]])
    assert (found.size, found.zeros, found.range.nans, found.range.infs) == (5000, 2, 2, 1)
    assert (found.range.min, found.range.max, found.mean) == (finite.min(), finite.max(), pytest.approx(finite.mean()))
    assert found.histogram == numpy.histogram(finite, 40)[0].tolist()


def test_contents_at_the_extremes():
    assert contents_of([numpy.array([-1.7e308, 1.7e308, 1.7e308])]).histogram[::39] == [1, 2]
    assert contents_of([numpy.full(3, 7.0)]).histogram == [3]
    assert contents_of([numpy.array([math.nan])]).mean is contents_of([numpy.empty(0)]).mean is None
    with pytest.raises(GraphToolsError, match="strings"):
        contents_of([numpy.array(["a"])])


def test_a_weight_of_four_bits_is_unpacked():
    numbers = [-8, 7, 0, -1, 3]
    packed = onnx.numpy_helper.from_array(numpy.array(numbers, ml_dtypes.int4)).raw_data
    tensor = Tensor.from_bytes(Descriptor(dtype="int4", shape=(5,)), packed)
    assert stored_array(tensor).astype(int).tolist() == numbers


def test_a_weight_without_data_is_not_called_empty():
    with pytest.raises(GraphToolsError, match="no data"):
        stored_array(Tensor.from_bytes(Descriptor(dtype="float32", shape=(5,)), b""))
