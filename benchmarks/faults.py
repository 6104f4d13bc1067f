"""Faults to plant in MiniLM, made and run without the product."""

import numpy
import onnx
import onnxruntime
from onnx import helper, numpy_helper

ADDED_NODE = "fault"


def make_inputs() -> dict[str, numpy.ndarray]:
    mask = numpy.ones((2, 16), "int64")
    mask[1, 10:] = 0
    ids = numpy.random.default_rng(0).integers(1000, 30000, mask.shape)
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": numpy.zeros_like(mask)}


def run(model: onnx.ModelProto, inputs: dict, names: list[str] | None = None) -> dict[str, numpy.ndarray]:
    exposed = onnx.ModelProto()
    exposed.CopyFrom(model)
    if names:
        del exposed.graph.output[:]
        exposed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level, options.log_severity_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL, 4
    session = onnxruntime.InferenceSession(exposed.SerializeToString(), options)
    return dict(zip((each.name for each in session.get_outputs()), session.run(None, inputs), strict=True))


def nodes_by_place(model: onnx.ModelProto, golden: dict) -> dict[str, list[int]]:
    """The main path, the first readers of weights, and the side branches that carry the mask and the shapes."""
    places: dict[str, list[int]] = {place: [] for place in ("main", "weight", "mask", "shape")}
    carries = {"input_ids": "main", "token_type_ids": "main", "attention_mask": "mask"}
    unread = {weight.name for weight in model.graph.initializer if weight.data_type == onnx.TensorProto.FLOAT}
    for index, node in enumerate(model.graph.node):
        read = {carries.get(name) for name in node.input}
        place = "shape" if node.op_type == "Shape" else next((p for p in ("main", "mask", "shape") if p in read), None)
        if place and golden[node.output[0]].dtype != bool:
            carries[node.output[0]] = place
            places[place].append(index)
        if unread.intersection(node.input):
            unread -= set(node.input)
            places["weight"].append(index)
    return places


def plant(model: onnx.ModelProto, index: int, place: str, golden: dict) -> onnx.ModelProto:
    twin = onnx.ModelProto()
    twin.CopyFrom(model)
    node = twin.graph.node[index]
    if place == "weight":
        weight = next(each for each in twin.graph.initializer if each.name in node.input)
        weight.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weight) * numpy.float32(1.05), weight.name))
        return twin
    tensor, node.output[0] = node.output[0], "sound"
    value = golden[tensor]
    operator, operand = ("Add", 1) if value.dtype.kind == "i" else ("Mul", 0 if place == "mask" else 1.05)
    twin.graph.initializer.append(numpy_helper.from_array(numpy.array(operand, value.dtype), "error"))
    twin.graph.node.insert(index + 1, helper.make_node(operator, ["sound", "error"], [tensor], ADDED_NODE))
    return twin


def shows(twin: onnx.ModelProto, inputs: dict, golden: dict) -> bool:
    """Whether a user would notice: the outputs differ, or the twin does not run."""
    try:
        return any(not numpy.allclose(value, golden[name], 1e-3, 1e-3) for name, value in run(twin, inputs).items())
    except Exception:  # onnxruntime's errors share no base class
        return True
