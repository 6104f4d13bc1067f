"""Keep ONNX's inference from guessing what a Slice takes out of a shape.

It follows small integer tensors through the graph, and reads a Slice's bound that it cannot follow as 0. A tensor whose
shape is made from that gets a wrong rank. So such a Slice becomes a call to a function that hands on only the type.
"""

from onnx import GraphProto, helper

from graphtools.formats.plumbing.protobuf import Message

_OPSET = helper.make_opsetid("graphtools.inference", 1)
_NAME = "OpaqueSlice"
_INPUTS = ["data", "starts", "ends", "axes", "steps"]


def guard_slices(body: Message) -> None:
    """Change each Slice of this graph or function, unless its bounds are the body's own constants."""
    constants = {""}  # a bound that is left out
    if isinstance(body, GraphProto):
        constants |= {tensor.name for tensor in body.initializer} - {value.name for value in body.input}
    for node in body.node:
        if node.op_type == "Constant":
            constants.update(node.output)
        elif node.op_type == "Slice" and node.domain in ("", "ai.onnx") and not constants.issuperset(node.input[1:]):
            node.domain, node.op_type = _OPSET.domain, _NAME


def define_guard(model: Message) -> None:
    """Give the model, and each of its functions, what `guard_slices` calls."""
    nodes = [helper.make_node("Slice", _INPUTS, ["sliced"]), helper.make_node("Identity", ["sliced"], ["output"])]
    guard = helper.make_function(_OPSET.domain, _NAME, _INPUTS, ["output"], nodes, model.opset_import)
    for importer in (model, *model.functions):
        importer.opset_import.append(_OPSET)
    model.functions.append(guard)
