"""Generated ONNX graphs of any size, shaped like transformers."""

import random
from pathlib import Path

import onnx
from onnx import TensorProto, helper

_WIDTH = 8


def write_transformer(path: Path, nodes: int, towers: int = 1) -> list[str]:
    """About `nodes` operators in layers; with several towers, that many stacks side by side.

    Layers differ at random in their activations, so that a layout cannot be reused between them.
    Returns the name of each layer's last node.
    """
    chance = random.Random(nodes)
    made: list[onnx.NodeProto] = []
    weights: list[onnx.TensorProto] = []

    def op(name: str, op_type: str, *inputs: str) -> str:
        made.append(helper.make_node(op_type, inputs, [f"{name}_output"], name))
        return f"{name}_output"

    def linear(name: str, source: str) -> str:
        weights.append(helper.make_tensor(f"{name}.weight", TensorProto.FLOAT, [_WIDTH] * 2, [0.1] * _WIDTH**2))
        return op(f"{name}/MatMul", "MatMul", source, f"{name}.weight")

    def layer(name: str, source: str) -> str:
        normal = op(f"{name}/attention/norm", "LpNormalization", source)
        query, key, value = (linear(f"{name}/attention/{part}", normal) for part in ("query", "key", "value"))
        scores = op(f"{name}/attention/scores", "MatMul", query, op(f"{name}/attention/turn", "Transpose", key))
        masked = op(f"{name}/attention/mask", "Add", scores, "mask")
        mixed = op(f"{name}/attention/mix", "MatMul", op(f"{name}/attention/softmax", "Softmax", masked), value)
        attended = op(f"{name}/attention/add", "Add", source, linear(f"{name}/attention/out", mixed))
        hidden = linear(f"{name}/mlp/up", op(f"{name}/mlp/norm", "LpNormalization", attended))
        for step in range(chance.randint(1, 4)):
            hidden = op(f"{name}/mlp/act{step}", chance.choice(["Relu", "Tanh", "Sigmoid", "Identity"]), hidden)
        return op(f"{name}/mlp/add", "Add", attended, linear(f"{name}/mlp/down", hidden))

    tops, ends = ["x"] * towers, []
    while len(made) < nodes:
        tower = len(ends) % towers
        tops[tower] = layer(f"/tower.{tower}/layer.{len(ends) // towers}", tops[tower])
        ends.append(made[-1].name)
    x, mask, y = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [_WIDTH] * 2)
        for name in ("x", "mask", op("/sum", "Sum", *tops))
    )
    graph = helper.make_graph(made, path.stem, [x, mask], [y], weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
    return ends
