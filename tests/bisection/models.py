"""Small ONNX models and faulty twins of them, made and run without the product."""

import numpy
import onnx
import onnxruntime
from onnx import helper, numpy_helper, parser

from graphtools import load

HEADER = '<ir_version: 9, opset_import: ["" : 18]>'


def model_of(body, signature="(float[n, 4] x) => (float[n, 4] y)", **weights):
    """Each node is named after its first output, in capitals."""
    model = parser.parse_model(f"{HEADER} g {signature} {{ {body} }}")
    for node in model.graph.node:
        node.name = node.output[0].upper()
    model.graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in weights.items())
    return model


def network():
    """A main path, a side branch (gate) and a shape branch (size)."""
    random = numpy.random.default_rng(0)
    body = """
        size = Shape(x)
        a = MatMul(x, w1)
        gate = Sigmoid(x)
        b = Tanh(a)
        c = MatMul(b, w2)
        d = Add(c, x)
        flat = Flatten <axis = 0> (d)
        e = Reshape(flat, size)
        y = Mul(e, gate)
    """
    return model_of(body, w1=random.standard_normal((4, 4), "float32"), w2=random.standard_normal((4, 4), "float32"))


def planted(model, *tensors, operator="Add", operand=numpy.float32(0.5)):  # noqa: B008
    """A twin in which the nodes that make these tensors go wrong."""
    twin = onnx.ModelProto()
    twin.CopyFrom(model)
    for tensor in tensors:
        index, node = next((index, node) for index, node in enumerate(twin.graph.node) if tensor in node.output)
        node.output[list(node.output).index(tensor)] = f"{tensor}_sound"
        twin.graph.initializer.append(numpy_helper.from_array(numpy.asarray(operand), f"{tensor}_error"))
        twin.graph.node.insert(index + 1, helper.make_node(operator, [f"{tensor}_sound", f"{tensor}_error"], [tensor]))
    return twin


def saved(model, path):
    onnx.save(model, path)
    return path


def opened(model, path):
    return load(saved(model, path))


def run(path, feeds, optimised=False):
    options = onnxruntime.SessionOptions()
    if not optimised:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(path, options)
    return dict(zip((each.name for each in session.get_outputs()), session.run(None, dict(feeds)), strict=True))
