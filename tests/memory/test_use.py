"""Live bytes against a count by brute force, and against what onnxruntime really makes."""

import json
from dataclasses import replace

import numpy
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

from graphtools import Descriptor, Graph, Node, Port, load, load_sample, save
from graphtools.cli.main import main
from graphtools.memory import memory_use
from graphtools.memory.operations import node_macs
from graphtools.memory.shapes import Shapes
from graphtools.search import tensor_sizes
from graphtools.slicing.order import running_order
from tests.memory.counting import counted_live, layered_graph
from tests.search.graphs import node
from tests.sketch import graph_of


def names_in_order(graph):
    return [graph.nodes[position].name for [position] in running_order(graph).blocks]


def test_live_bytes_equal_a_count_at_every_place():
    for seed in range(300):
        graph = layered_graph(seed, 14)
        order, use = names_in_order(graph), memory_use(graph)
        assert all(order.index(port.node) < order.index(own.name) for own in graph.nodes for port in own.inputs)
        assert use.live == counted_live(graph, order), seed
        assert sum(each["bytes"] for each in use.to_json()["live"]) == use.peak_bytes == max(use.live)


def test_constants_wait_and_a_shape_is_read_before_its_tensor_is_spent():
    graph = graph_of(
        node("w", "Const"),
        node("wide", "Cast", "w"),
        node("x", "Data"),
        node("a", "Relu", "x"),
        node("b", "Relu", "a"),
        node("c", "Mul", "b", "wide"),
        node("size", "Shape", "a"),
        node("out", "NetOutput", "c", "size"),
    )
    assert names_in_order(graph) == ["x", "a", "size", "b", "w", "wide", "c", "out"]


def test_what_has_no_size_is_named():
    graph = graph_of(node("x", "Data"), node("a", "Where", "x", shape=(-1,)), node("out", "NetOutput", "a"))
    assert (memory_use(graph).peak_bytes, memory_use(graph).unsized) == (4, ["a:0"])


def test_a_subgraph_adds_its_own_peak_to_its_owner():
    def branch(size):
        inner = node("big", "Op", "x", shape=(size,)), node("r", "Op", "big"), node("o", "NetOutput", "r")
        return Graph(f"branch{size}", inner)

    choice = replace(node("choice", "If", "x"), subgraphs=(branch(100), branch(300)))
    use = memory_use(graph_of(node("x", "Data"), choice, node("out", "NetOutput", "choice")))
    assert (use.peak_bytes, use.peak_node) == (308, "choice")


def write_model(path, nodes, inputs, weights=(), opset=17):
    given = [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in inputs.items()]
    stored = [numpy_helper.from_array(value, name) for name, value in dict(weights).items()]
    graph = helper.make_graph(nodes, "g", given, [helper.make_empty_tensor_value_info(nodes[-1].output[0])], stored)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=9), path)
    return path


def op(op_type, inputs, output, **attributes):
    return helper.make_node(op_type, inputs.split(), [output], output, **attributes)


@pytest.fixture
def hidden_sizes(tmp_path):
    """Inference loses track of `padded`, whose size follows from the length. That of `found` depends on the data."""
    nodes = [
        op("Shape", "x", "size"),
        op("Abs", "size", "same"),
        op("Concat", "same same", "pads", axis=0),
        op("Pad", "x pads", "padded"),
        op("Relu", "padded", "positive"),
        op("NonZero", "positive", "found"),
        op("Neg", "found", "y"),
    ]
    return write_model(tmp_path / "m.onnx", nodes, {"x": ["batch", "length"]})


def test_each_size_is_that_of_the_real_tensor(hidden_sizes):
    graph, feeds = load(hidden_sizes), {"x": numpy.linspace(-1, 1, 14, dtype="float32").reshape(2, 7)}
    model = onnx.load(hidden_sizes)
    model.graph.output.extend(helper.make_empty_tensor_value_info(each.output[0]) for each in model.graph.node[:-1])
    session = onnxruntime.InferenceSession(model.SerializeToString())
    real = {
        each.name: value.nbytes for each, value in zip(session.get_outputs(), session.run(None, feeds), strict=True)
    }
    use = memory_use(graph, tensor_sizes(graph, feeds=feeds))
    assert {each.name(graph): each.size for each in use.buffers} == real | {"x": 56}
    assert (use.peak_bytes, use.varying) == (56 + real["padded"] + real["positive"], ["found", "y"])


def test_slice_measures_what_follows_from_the_dimensions_and_writes_dynamic_halves(hidden_sizes, tmp_path, capsys):
    def at(*words):
        assert main(["slice", str(hidden_sizes), "--json", *words]) == 0
        return json.loads(capsys.readouterr().out)["at_dims"]

    both = "--dim", "batch=2", "--dim", "length=7"
    found = at("--cut", "padded", *both, "--out", str(tmp_path / "h"))
    assert (found["bytes"], found["measured"], found["data_dependent"]) == ({"padded": 6 * 21 * 4}, ["padded"], [])
    assert load(tmp_path / "h/remaining.onnx").nodes[0].outputs[0].nbytes is None
    assert at("--cut", "padded", "--dim", "batch=2")["bytes"] == {"padded": None}
    assert at("--cut", "found", *both)["data_dependent"] == ["found"]


def ones(*shape):
    return numpy.ones(shape, "float32")


@pytest.mark.parametrize(
    ("made", "shape", "weight"),
    [
        (op("Conv", "x w", "y", group=2, strides=[2, 1]), [2, 4, 9, 7], ones(6, 2, 3, 2)),
        (op("ConvTranspose", "x w", "y", strides=[2]), [2, 4, 9], ones(4, 5, 3)),
        (op("MatMul", "x w", "y"), [2, 1, 3, 5], ones(4, 5, 7)),
        (op("MatMul", "x w", "y"), [5], ones(5, 7)),
        (op("Gemm", "x w", "y", transA=1, transB=1), [5, 3], ones(7, 5)),
        (op("Einsum", "x w", "y", equation="...ij,jk->...ik"), [2, 3, 5], ones(5, 7)),
    ],
)
def test_operations_equal_the_sum_of_a_product_of_ones(made, shape, weight, tmp_path):
    """With all ones, each multiplication adds 1 to the output."""
    path = write_model(tmp_path / "m.onnx", [made], {"x": shape}, {"w": weight})
    [result] = onnxruntime.InferenceSession(path).run(None, {"x": ones(*shape)})
    assert memory_use(load(path)).to_json()["macs"] == result.sum()


def test_operations_of_unknown_shape_are_not_guessed():
    x = Node("x", "Data", outputs=(Descriptor(dtype="float32", shape=(-1, 4)),))
    graph = Graph("g", (x, Node("y", "MatMul", (Port("x"), Port("x"))), Node("z", "Relu", (Port("y"),))))
    assert node_macs(Shapes(graph)) == [0, None, 0]


def test_the_command_sums_by_node_and_by_block(tmp_path, capsys):
    save(load_sample("residual_network"), path := tmp_path / "g.json")

    def printed(*words):
        assert main([*words, str(path), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    by_node, blocks = printed("memory", "--by", "node"), printed("memory", "--by", "block")["blocks"]
    assert sum(each["macs"] for each in by_node["nodes"]) == by_node["macs"] > 0
    assert sum(each["weight_bytes"] for each in by_node["nodes"]) == by_node["weight_bytes"]
    inside = [each for each in by_node["nodes"] if each["name"].startswith("block1/")]
    assert next(each["macs"] for each in blocks if each["name"] == "block1") == sum(each["macs"] for each in inside)
    table = printed("info", "--nodes")["node_table"]
    assert [(row["parameters"], row["macs"]) for row in table] == [
        (n["parameters"], n["macs"]) for n in by_node["nodes"]
    ]
