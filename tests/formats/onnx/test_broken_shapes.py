"""Shape inference catches only its library's errors, so our own rules must cope with any broken node."""

import random

import numpy
from onnx import TensorProto, helper, numpy_helper

from graphtools import load
from graphtools.formats.onnx.shapes.walk import SYMBOLIC

OPS = sorted({*SYMBOLIC, "Shape", "Size", "Cast", "Identity", "Equal", "Where", "Div", "ConstantOfShape", "Squeeze"})
INPUTS = {"x": ["n", 4], "cube": ["n", "m", None], "any": None, "scalar": []}
CONSTANTS = [0, 1, -1, 7, [], [0], [1], [-1], [5], [0, 1], [2, -1], [0, 0, 0], [2**63 - 1], [-(2**63)], [[1], [2]]]
CONSTANTS += [[1.5, 2.0], [float("nan")], [float("inf")], [1.0, 2.0], True, [True, False]]
ATTRIBUTES = {"axis": [0, -1, 9, "a"], "axes": [[0], [9]], "to": [7, 6, 9, 1, 99], "start": [1, -9]}
ATTRIBUTES["value"] = [1, *(numpy_helper.from_array(numpy.array(each)) for each in ([1], [1, 2]))]


def broken_model(chance):
    names = [*INPUTS, *(f"c{number}" for number in range(len(CONSTANTS))), "", *["dims", "sizes", "ints"] * 4, "x"]
    nodes = [helper.make_node("Shape", ["x"], ["dims"]), helper.make_node("Shape", ["cube"], ["sizes"])]
    for number in range(150):
        op = chance.choice([*OPS, *["Slice", "Reshape", "Where", "Div", "Expand"] * 5])
        given = {name: chance.choice(values) for name, values in ATTRIBUTES.items() if chance.random() < 0.15}
        reads = chance.choices(names, k=chance.choice([1, 2, 2, 3, 3, 4, 5]))
        reads[0] = chance.choice([reads[0], "x", "cube", "dims"])
        nodes.append(helper.make_node(op, reads, [f"t{number}"], **given))
        names += chance.choices([f"t{number}"], k=chance.randrange(2))
    inputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in INPUTS.items()]
    inputs.append(helper.make_tensor_value_info("ints", TensorProto.INT64, [2]))
    weights = [numpy_helper.from_array(numpy.array(each), f"c{number}") for number, each in enumerate(CONSTANTS)]
    graph = helper.make_graph(nodes, "g", inputs, [], weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", chance.choice([9, 13, 18]))])


def test_broken_nodes_open_and_leave_the_sound_ones_their_shapes():
    for seed in range(20):
        graph = load(broken_model(random.Random(seed)))
        shapes = {node.name: node.output_desc(0).shape for node in graph.nodes}
        assert shapes["sizes"] == (3,)
