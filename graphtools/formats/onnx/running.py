"""Models as a runtime needs them: random operators pinned, and recorded shapes forgotten on request."""

import zlib
from collections.abc import Collection, Sequence
from pathlib import Path

from onnx import AttributeProto, NodeProto

from graphtools.formats.onnx.descriptors import value_info
from graphtools.formats.onnx.encode import encode
from graphtools.formats.onnx.external import write_model
from graphtools.formats.onnx.inference import forget_input_sizes, forget_shapes
from graphtools.formats.onnx.shapes.walk import Inference
from graphtools.formats.onnx.values import subgraphs_of, with_subgraphs
from graphtools.formats.onnx.views import NAME
from graphtools.formats.plumbing.protobuf import Message
from graphtools.model import Descriptor, Graph
from graphtools.model.arguments import checks_graphs
from graphtools.model.names import NameAllocator
from graphtools.vocabulary import ops

_RANDOM = {"RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike", "Multinomial", "Bernoulli"}


@checks_graphs
def write_runnable(graph: Graph, path: Path, *, keep_shapes: bool = True, rounded: Collection[str] = ()) -> bool:
    """Write a model whose random operators have seeds, and say if it has any."""
    model, blobs = encode(graph)
    nodes = [node for body in with_subgraphs(model.graph, *model.functions) for node in body.node]
    random = [node for node in nodes if node.op_type in _RANDOM or (node.op_type == "Dropout" and len(node.input) > 2)]
    for node in random:
        _pin(node)
    if rounded:
        _force_rounding(model.graph, rounded)
    if not keep_shapes:
        _forget_all_shapes(model.graph)
    write_model(model, blobs, path)
    return bool(random)


@checks_graphs
def profiled_names(graph: Graph) -> dict[str, str]:
    """Each operator's name, by the one that onnxruntime's profiler gives it. A nameless one goes by type and number."""
    operators = (node for node in graph.nodes if node.type not in {ops.DATA, ops.NET_OUTPUT, *ops.CONSTANTS})
    return {
        str(node.extras.get(NAME, node.name)) or f"{node.type.rpartition('::')[2]}_{number}": node.name
        for number, node in enumerate(operators)
    }


def _pin(node: Message) -> None:
    """The seed follows from the output's name, so it is the same in a model and in its parts."""
    if any(attribute.name == "seed" for attribute in node.attribute):
        return
    seed = zlib.crc32("".join(node.output).encode()) % 2**24  # exact as a float32
    if node.op_type == "Dropout":
        node.attribute.add(name="seed", type=AttributeProto.INT, i=seed)
    else:
        node.attribute.add(name="seed", type=AttributeProto.FLOAT, f=seed)


def _force_rounding(graph: Message, tensors: Collection[str]) -> None:
    """Pass each tensor through two Identity nodes, which run in float16. A lone one would be widened to float32."""
    bodies = with_subgraphs(graph)
    free = NameAllocator(name for body in bodies for node in body.node for name in (*node.input, *node.output))
    nodes = []
    for node in graph.node:
        nodes.append(node)
        for number, name in enumerate(node.output):
            if name in tensors:
                node.output[number], between = free.take(f"{name}/wide"), free.take(f"{name}/rounded")
                nodes.append(NodeProto(op_type="Identity", input=[node.output[number]], output=[between]))
                nodes.append(NodeProto(op_type="Identity", input=[between], output=[name]))
    del graph.node[:]
    graph.node.extend(nodes)


@checks_graphs
def infer_with(graph: Graph, hints: Sequence[Descriptor]) -> dict[str, Descriptor]:
    """The hinted tensors but for inputs, as inference describes them from the inputs and the hints alone."""
    model, _ = encode(graph)
    _forget_all_shapes(model.graph)
    del model.graph.output[:]
    model.graph.value_info.extend(value_info(hint.name, hint) for hint in hints)
    inference = Inference(model)
    made = {hint.name for hint in hints}.difference(value.name for value in model.graph.input)
    return {name: inference.descriptor(name, inference.root.fact(name)) for name in made}


def _forget_all_shapes(root: Message) -> None:
    forget_shapes(root)
    for node in (node for graph in with_subgraphs(root) for node in graph.node if node.attribute):
        for _, child in subgraphs_of(node):
            if node.op_type == "Loop":
                forget_input_sizes(child)
            if node.op_type != "Scan":  # onnxruntime allocates a Scan's outputs by what its body declares
                forget_shapes(child)
