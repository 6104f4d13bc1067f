"""What a script or a notebook needs: models in memory, inner tensors, and pictures."""

import base64
import re
from dataclasses import replace
from itertools import pairwise
from xml.etree import ElementTree

import numpy
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper

from graphtools import (
    Descriptor,
    FormatError,
    Graph,
    GraphToolsError,
    Node,
    Port,
    extract,
    load,
    load_sample,
    slice_graph,
    to_onnx,
)
from graphtools.changes import diff_graphs
from graphtools.drawing import to_svg
from graphtools.navigation.excerpt import MOST_NODES
from graphtools.opmap import save_mapped
from graphtools.runtime import region_inputs, tensor_values
from graphtools.search import save_chain

WEIGHT = numpy.random.default_rng(0).standard_normal((64, 64), "float32")
X = numpy.ones((2, 64), "float32")


@pytest.fixture
def model():
    nodes = [helper.make_node("MatMul", ["x", "w"], ["h"], "dense"), helper.make_node("Relu", ["h"], ["y"], "act")]
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["n", 64]) for name in "xy")
    graph = helper.make_graph(nodes, "g", [x], [y], [numpy_helper.from_array(WEIGHT, "w")])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def run(model, feeds):
    onnx.checker.check_model(model, full_check=True)
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)[0]


def test_a_model_goes_in_and_comes_out_whole_or_in_halves(model):
    graph, before = load(model), model.SerializeToString()
    model.graph.node[0].name = "changed later"
    assert (graph.format, to_onnx(graph).SerializeToString()) == ("onnx", before)
    cut = slice_graph(graph, "dense")
    result = run(to_onnx(cut.remaining), {"h": run(to_onnx(cut.sliced), {"x": X})})
    numpy.testing.assert_array_equal(result, run(model, {"x": X}))


def test_external_weights_come_into_memory_but_are_not_looked_for(model, tmp_path):
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True)
    numpy.testing.assert_array_equal(
        numpy_helper.to_array(to_onnx(load(tmp_path / "m.onnx")).graph.initializer[0]), WEIGHT
    )
    with pytest.raises(FormatError, match=r"the ModelProto: weight 'w' .* no folder"):
        load(onnx.load(tmp_path / "m.onnx", load_external_data=False))


def test_what_is_no_onnx_model_is_refused():
    with pytest.raises(FormatError, match="holds no graph"):
        load(onnx.ModelProto())
    with pytest.raises(FormatError, match="came from an ONNX model"):
        to_onnx(load_sample("residual_network"))
    with pytest.raises(GraphToolsError, match="only an ONNX model"):
        tensor_values(load_sample("residual_network"), "stem/relu")


def test_inner_tensors_by_the_name_of_a_tensor_or_a_node(model):
    graph = load(model)
    values = tensor_values(graph, ["h", "act", "w"], {"x": X})
    assert list(values) == ["h", "y", "w"]
    numpy.testing.assert_allclose(values["h"], X @ WEIGHT, atol=1e-4)
    numpy.testing.assert_array_equal(values["w"], WEIGHT)
    seeded = tensor_values(graph, ["x", "h"])
    numpy.testing.assert_allclose(seeded["h"], seeded["x"] @ WEIGHT, atol=1e-4)
    with pytest.raises(GraphToolsError, match="Did you mean 'dense'"):
        tensor_values(graph, "dens")


def drawn(shown):
    """For each picture, its nodes' classes by their tooltips."""
    images = re.findall(r"base64,([^\"]+)", shown._repr_html_())
    return [
        {group[0].text: group.get("class") for group in root.findall("{*}g") if group.find("{*}title") is not None}
        for root in (ElementTree.fromstring(base64.b64decode(image)) for image in images)
    ]


def chain(count, odd=None):
    nodes = (Node(f"n{n}", "Tanh" if n == odd else "Relu", (Port(f"n{n - 1}"),)) for n in range(1, count))
    return Graph("chain", (Node("n0", "Data"), *nodes))


def test_small_ones_are_drawn_whole():
    assert drawn(chain(3)) == [dict.fromkeys(["n0", "n1", "n2"], "remaining")]
    assert drawn(slice_graph(chain(3), "n1")) == [{"n0": "sliced", "n1": "sliced", "n2": "remaining"}]
    assert [list(each) for each in drawn(diff_graphs(chain(3), chain(3, odd=1)))] == [["n0", "n1: changed", "n2"]] * 2
    assert "n1" in drawn(extract(chain(3), nodes=["n1"]))[0]
    assert drawn(Graph()) == drawn(diff_graphs(chain(3), chain(3))) == []


def test_of_large_ones_the_part_that_matters_is_drawn():
    graph = chain(3000)
    cut, difference = slice_graph(graph, "n2000"), diff_graphs(graph, chain(3000, odd=2000))
    for shown, name in ((graph, "n0"), (cut, "n2001"), (difference, "n2000: changed")):
        assert all(name in picture and len(picture) <= MOST_NODES for picture in drawn(shown))
        assert "of 3,000 nodes" in shown._repr_html_()
    assert [drawn(cut)[0][name] for name in ("n2000", "n2001")] == ["sliced", "remaining"]


def test_a_wide_graph_stays_small():
    inputs = [Node(f"x{n}", "Data") for n in range(5000)]
    graph = Graph("wide", (*inputs, Node("sum", "AddN", tuple(Port(each.name) for each in inputs))))
    assert len(slice_graph(graph, "x0")._repr_html_()) < 300_000


def test_names_stay_text():
    graph = Graph("<script>", (Node("<i>x", "Data"), Node("y", "Relu", (Port("<i>x"),))))
    for shown in (graph, slice_graph(graph, "<i>x"), diff_graphs(graph, replace(graph, nodes=()))):
        assert not re.search("<script|<i>", shown._repr_html_())
        assert "&lt;" in shown._repr_html_()


def test_no_name_starts_a_formula():
    assert not re.search(r"\$a|\\\(|\\begin", Graph(r"$a$ \(b\) \begin{c}")._repr_html_())


def test_long_shapes_on_edges_do_not_overlap():
    def made(name, *inputs):
        shape = ("batch_size", "sequence_length", f"width_of_{name}")
        return Node(name, "Op", tuple(map(Port, inputs)), outputs=(Descriptor(shape=shape),))

    graph = Graph("g", (made("x"), *(made(name, "x") for name in "abc"), made("y", *"abc")))
    labels = ElementTree.fromstring(to_svg(graph)).findall("{*}text")
    spans = sorted((int(each.get("y")), int(each.get("x")), len(each.text)) for each in labels)
    assert len(spans) == 4
    for (y, x, letters), (next_y, next_x, _) in pairwise(spans):
        assert next_y - y >= 10 or x + 6 * letters <= next_x


@pytest.mark.parametrize(
    ("names", "feeds", "message"),
    [
        (None, None, "as text"),
        (Port("dense"), None, "as text"),
        ("h", X, "by input name"),
        ("h", "x.npz", "read_feeds"),
    ],
)
def test_inner_tensors_asked_for_wrongly(model, names, feeds, message):
    with pytest.raises(GraphToolsError, match=message):
        tensor_values(load(model), names, feeds)


@pytest.mark.parametrize(
    ("function", "maker"),
    [(save_mapped, "map_ops"), (save_chain, "chain_at"), (region_inputs, "extract")],
)
def test_a_path_or_a_graph_where_a_result_belongs(function, maker):
    for wrong in ("model.onnx", chain(2)):
        with pytest.raises(GraphToolsError, match=maker):
            function(wrong, "out")


def test_a_subgraph_is_not_a_model():
    text = """<ir_version: 8, opset_import: ["": 17]> g (bool c, float[2] x) => (float[2] y) {
        y = If(c) <then_branch = yes () => (float[2] a) { a = Neg(x) },
                   else_branch = no () => (float[2] b) { b = Abs(x) }> }"""
    graph = load(onnx.parser.parse_model(text))
    branch = next(each for node in graph.nodes for each in node.subgraphs)
    with pytest.raises(GraphToolsError, match="subgraph is not a model"):
        to_onnx(branch)
    onnx.checker.check_model(to_onnx(slice_graph(graph, branch.nodes[-2].name, subgraph=branch.name).sliced))
