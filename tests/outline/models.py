"""Transformers in ONNX, as the exporters write them: with paths in the names, with metadata, or with neither."""

import numpy
from onnx import TensorProto, helper, numpy_helper

WIDTH = 8


def transformer(layers=4, naming="paths", odd=None, quantised=False):
    """`odd` is the layer whose activation is another. With `quantised`, each product is rounded to int8."""
    nodes, weights, random = [], [], numpy.random.default_rng(0)

    def weight(value):
        weights.append(numpy_helper.from_array(numpy.asarray(value), f"w{len(weights)}"))
        return weights[-1].name

    def matrix():
        return weight(random.standard_normal((WIDTH, WIDTH), "float32") / WIDTH)

    def op(modules, kind, *inputs, **attrs):
        name = f"{kind}_{len(nodes)}"
        nodes.append(node := helper.make_node(kind, inputs, [f"t{len(nodes)}"], **attrs))
        if naming == "paths":
            node.name = "/".join(["", *modules, name])
        elif naming == "metadata":
            node.name, paths = f"node_{name}", [".".join(modules[:n]) for n in range(len(modules) + 1)]
            record = {
                "name_scopes": str([*paths, name]),
                "class_hierarchy": str([*(f"lib.{(path or 'model').split('.')[-1].title()}" for path in paths), kind]),
                "stack_trace": f'File "/src/net.py", line {len(nodes)}, in forward\n'
                'File "/lib/torch/nn/modules/linear.py", line 134, in forward\n',
            }
            for key, value in record.items() if kind != "Transpose" else ():
                node.metadata_props.add(key=f"pkg.torch.onnx.{key}", value=value)
        if quantised and kind == "MatMul":
            scale = weight(numpy.float32(0.05)), weight(numpy.int8(0))
            return op(modules, "DequantizeLinear", op(modules, "QuantizeLinear", node.output[0], *scale), *scale)
        return node.output[0]

    mask = op([], "Mul", op([], "Neg", "mask"), weight(numpy.float32(9)))
    x = op(["embed"], "Relu", op(["embed"], "Tanh", op(["embed"], "Abs", "x")))
    for number in range(layers):
        layer = ["encoder", f"layer.{number}"]
        attention, mlp = [*layer, "attention"], [*layer, "mlp"]
        q, k, v = (op(attention, "MatMul", x, matrix()) for _ in range(3))
        scores = op(attention, "Add", op(attention, "MatMul", q, op(attention, "Transpose", k)), mask)
        mixed = op(attention, "MatMul", op(attention, "Softmax", scores), v)
        rows = op(attention, "Slice", op(attention, "Shape", x), weight([0]), weight([1]))
        shape = op(attention, "Concat", rows, weight([WIDTH]), axis=0)
        x = op(layer, "Add", x, op(attention, "Reshape", mixed, shape))
        hidden = op(mlp, "Sigmoid" if number == odd else "Relu", op(mlp, "MatMul", x, matrix()))
        x = op(layer, "Add", x, op(mlp, "MatMul", hidden, matrix()))
    y = op([], "Softsign", x)
    shapes = {"x": ["tokens", WIDTH], "mask": ["tokens"], y: ["tokens", WIDTH]}
    *inputs, output = (helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in shapes.items())
    graph = helper.make_graph(nodes, "net", inputs, [output], weights)
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 21)])
