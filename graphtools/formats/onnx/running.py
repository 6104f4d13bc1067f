"""Models as a runtime needs them: random operators pinned, and recorded shapes forgotten on request."""

import os
import zlib
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from onnx import ModelProto, NodeProto, helper

from graphtools.formats.onnx.descriptors import value_info
from graphtools.formats.onnx.encode import encode
from graphtools.formats.onnx.external import WeightFiles
from graphtools.formats.onnx.inference import forget_input_sizes, forget_shapes
from graphtools.formats.onnx.shapes.walk import Inference
from graphtools.formats.onnx.storage import LARGE, Blob, Blobs, joined, with_weights, without_weights
from graphtools.formats.onnx.values import subgraphs_of, with_subgraphs
from graphtools.formats.onnx.views import NAME
from graphtools.formats.plumbing.protobuf import Message
from graphtools.model import Descriptor, Graph
from graphtools.model.names import NameAllocator
from graphtools.vocabulary import ops

_RANDOM = {"RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike", "Multinomial", "Bernoulli"}
_NEVER_ROUNDS = {"Constant", "Shape", "Size", "ZipMap", "SplitToSequence"}
_GIVES_CONTAINERS = ("Sequence", "Optional")


class Runnable(NamedTuple):
    """A serialised model whose large weights stay in their own files, which it names relative to `folder`."""

    data: bytes
    folder: Path
    is_random: bool


def runnable(graph: Graph, *, keep_shapes: bool = True, rounded: bool = False) -> Runnable:
    """The model as a runtime takes it, with seeds for its random operators.

    With `rounded` each tensor is held in its own type, where onnxruntime would keep float32 between float16 operators.
    """
    model, blobs = encode(graph)
    bodies = with_subgraphs(model.graph, *model.functions)
    random = [node for body in bodies for node in body.node if is_random(node.op_type, len(node.input))]
    for node in random:
        if not any(attribute.name == "seed" for attribute in node.attribute):
            node.attribute.append(helper.make_attribute("seed", seed_for(node.op_type, node.output)))
    if rounded:
        _force_rounding(model.graph)
    if not keep_shapes:
        _forget_all_shapes(model.graph)
    places = _weights_on_disk(model, blobs)
    folder = Path(os.path.commonpath([path.parent for path, _ in places.values()])) if places else Path()

    def in_place(blob: Blob) -> dict[str, str] | None:
        if blob not in places:
            return None
        path, offset = places[blob]
        return {"location": path.relative_to(folder).as_posix(), "offset": str(offset), "length": str(blob.size)}

    return Runnable(joined(with_weights(model, blobs, in_place)), folder, bool(random))


def _weights_on_disk(model: Message, blobs: Blobs) -> dict[Blob, tuple[Path, int]]:
    """The file and offset of each weight that a runtime can map. Shape inference must be able to read small ones."""
    bodies = with_subgraphs(model.graph)
    constants = (
        each.t for body in bodies for node in body.node if node.op_type == "Constant" for each in node.attribute
    )
    tensors = chain((tensor for body in bodies for tensor in body.initializer), constants)
    held = (blobs.of(tensor) for tensor in tensors)
    found = {blob: blob.place() for blob in held if blob is not None and blob.place and blob.size >= LARGE}
    real = {path: path.resolve() for path in {path for path, _ in found.values()}}  # runtimes follow no links
    drive = next((path.drive for path in real.values()), "")
    return {blob: (real[path], offset) for blob, (path, offset) in found.items() if real[path].drive == drive}


def with_weights_inside(data: bytes, folder: Path) -> bytes:
    """A `Runnable` as a model that needs no other file."""
    blobs = Blobs()
    model = ModelProto.FromString(without_weights(data, None, blobs, WeightFiles(folder / "model.onnx").locate))
    return joined(with_weights(model, blobs, lambda blob: None))


def profiled_names(graph: Graph) -> dict[str, str]:
    """Each operator's name, by the one that onnxruntime's profiler gives it. A nameless one goes by type and number."""
    operators = (node for node in graph.nodes if node.type not in {ops.DATA, ops.NET_OUTPUT, *ops.CONSTANTS})
    return {
        str(node.extras.get(NAME, node.name)) or f"{node.type.rpartition('::')[2]}_{number}": node.name
        for number, node in enumerate(operators)
    }


def is_random(op_type: str, inputs: int) -> bool:
    return op_type in _RANDOM or (op_type == "Dropout" and inputs > 2)


def seed_for(op_type: str, outputs: Iterable[str]) -> int | float:
    """A random operator's seed. It follows from the outputs' names, so it is the same in a model and in its parts."""
    seed = zlib.crc32("".join(outputs).encode()) % 2**24  # exact as a float32
    return seed if op_type == "Dropout" else float(seed)


def _force_rounding(graph: Message) -> None:
    """Pass each tensor through two Identity nodes, which run in float16. A lone one would be widened to float32."""
    bodies = with_subgraphs(graph)
    free = NameAllocator(name for body in bodies for node in body.node for name in (*node.input, *node.output))
    nodes = []
    for node in graph.node:
        nodes.append(node)
        for number, name in enumerate(node.output):
            if name and node.op_type not in _NEVER_ROUNDS and not node.op_type.startswith(_GIVES_CONTAINERS):
                node.output[number], between = free.take(f"{name}/wide"), free.take(f"{name}/rounded")
                nodes.append(NodeProto(op_type="Identity", input=[node.output[number]], output=[between]))
                nodes.append(NodeProto(op_type="Identity", input=[between], output=[name]))
    del graph.node[:]
    graph.node.extend(nodes)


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
