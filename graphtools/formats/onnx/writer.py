"""Write a model, for the user or for onnxruntime."""

import zlib
from pathlib import Path

from onnx import AttributeProto

from graphtools.formats.onnx.encode import encode
from graphtools.formats.onnx.external import write_model
from graphtools.formats.onnx.inference import forget_shapes
from graphtools.formats.onnx.values import subgraphs_of
from graphtools.model import Graph

_RANDOM = {"RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike", "Multinomial", "Bernoulli"}


def write(graph: Graph, path: Path) -> None:
    write_model(*encode(graph), path)


def write_runnable(graph: Graph, path: Path, *, keep_shapes: bool = True) -> bool:
    """Write a model whose random operators have seeds, and say if it has any.

    A seed follows from the operator's output name, so it is the same in a model and in its parts.
    Without `keep_shapes`, a runtime knows only the shapes that follow from the inputs.
    """
    model, blobs = encode(graph)
    graphs, is_random = [model.graph], False
    bodies = [model.graph, *model.functions]
    for body in bodies:
        for node in body.node:
            if node.op_type in _RANDOM or (node.op_type == "Dropout" and len(node.input) > 2):
                is_random = True
                if all(attribute.name != "seed" for attribute in node.attribute):
                    seed = zlib.crc32("".join(node.output).encode()) % 2**24  # exact as a float32
                    kind = {"type": AttributeProto.INT, "i": seed}
                    if node.op_type != "Dropout":
                        kind = {"type": AttributeProto.FLOAT, "f": seed}
                    node.attribute.add(name="seed", **kind)
            elif node.attribute:
                children = [child for _, child in subgraphs_of(node)]
                graphs += children
                bodies += children
    for each in () if keep_shapes else graphs:
        forget_shapes(each)
    write_model(model, blobs, path)
    return is_random
