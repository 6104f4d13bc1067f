"""Generated graphs in which nothing repeats, so that no part's layout serves for another."""

import json
import random
from pathlib import Path

import onnx
from onnx import TensorProto, helper

_REACH = 20


def write_irregular(path: Path, nodes: int) -> None:
    """An ONNX model in which each node reads one or two of the twenty before it."""
    chance, made = random.Random(nodes), []
    tensors = ["x"]
    for number in range(nodes):
        inputs = chance.choices(tensors[-_REACH:], k=chance.randint(1, 2))
        op_type = chance.choice(("Add", "Mul", "Sub") if len(inputs) == 2 else ("Relu", "Tanh", "Sigmoid"))
        tensors.append(f"n{number}_output")
        made.append(helper.make_node(op_type, inputs, tensors[-1:], f"n{number}"))
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [8, 8]) for name in ("x", tensors[-1]))
    graph = helper.make_graph(made, path.stem, [x], [y])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)


def write_controlled(path: Path, nodes: int) -> None:
    """A native graph in which each node reads one of the twenty before it, and waits for five of the sixty."""
    chance = random.Random(nodes)
    made: list[dict[str, object]] = [{"name": "n0", "type": "Data"}]
    for number in range(1, nodes):
        awaited = chance.sample(range(max(0, number - 3 * _REACH), number), min(number, 5))
        source = chance.randrange(max(0, number - _REACH), number)
        edges = {"inputs": [f"n{source}:0"], "control_inputs": [f"n{each}" for each in awaited]}
        made.append({"name": f"n{number}", "type": "Relu", **edges})
    path.write_text(json.dumps({"nodes": made}))
