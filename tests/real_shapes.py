"""Hold inferred shapes against those of real runs, which are made with onnx and onnxruntime alone."""

import onnx
import onnxruntime

from graphtools.formats.onnx import UNCONFIRMED
from graphtools.model.formulas import size_at


def inferred(graph):
    """The descriptors of the operators' outputs, but for those that rest on the file's word."""
    made = (each for node in graph.nodes if node.inputs for each in node.outputs)
    return {each.name: each for each in made if each.name and UNCONFIRMED not in each.extras}


def real_shapes(path):
    """A function from feeds to every tensor's shape, or to None if the model refuses them."""
    model = onnx.load(path)
    names = [name for node in model.graph.node for name in node.output if name]
    del model.graph.value_info[:], model.graph.output[:]
    for name in names:
        model.graph.node.append(onnx.helper.make_node("Shape", [name], [f"{name} shape"]))
        model.graph.output.add(name=f"{name} shape")
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.execution_order = onnxruntime.ExecutionOrder.PRIORITY_BASED
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)

    def run(feeds):
        try:
            return {name: tuple(shape.tolist()) for name, shape in zip(names, session.run(None, feeds), strict=True)}
        except Exception:  # onnxruntime's errors share no base class
            return None

    return run


def false_claims(claims, seen, dims):
    def holds(shape, real):
        pairs = zip(shape, real, strict=False)
        return len(shape) == len(real) and all(dim == -1 or size_at(dim, dims) == size for dim, size in pairs)

    return [
        f"{name} is said to be {claim}, but is {seen[name]} at {dims}"
        for name, claim in claims.items()
        if claim.shape is not None and not holds(claim.shape, seen[name])
    ]
