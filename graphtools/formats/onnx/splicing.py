"""Join parts of two models into one model.

Each part is a graph of its own, and they may feed each other back and forth. Their names may clash, their types
differ where they meet, and their operator sets differ too.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper, version_converter

from graphtools.errors import FormatError
from graphtools.formats.onnx.descriptors import CODES
from graphtools.formats.onnx.encode import encode, source_of
from graphtools.formats.onnx.inference import Source
from graphtools.formats.onnx.reader import decode_source
from graphtools.formats.onnx.storage import Blobs
from graphtools.formats.onnx.values import with_subgraphs
from graphtools.formats.plumbing.protobuf import Message
from graphtools.model import Graph
from graphtools.model.names import NameAllocator

_FLOAT16_MAX = 65504.0


class Piece(NamedTuple):
    """Both mappings go from the whole model's name for a tensor to this part's name and type for it."""

    graph: Graph
    takes: Mapping[str, tuple[str, str | None]]
    gives: Mapping[str, tuple[str, str | None]]


def spliced(whole: Graph, pieces: Sequence[Piece], *, saturate: bool = False) -> Graph:
    """One model with the inputs and outputs of `whole`. An input of a piece that it does not take must be a weight.

    With `saturate`, a float32 that is too large for the float16 that takes it becomes the largest, and not Inf.
    """
    frame, blobs = encode(whole)[0], Blobs()
    models = _in_one_operator_set([_encoded(piece.graph, blobs) for piece in pieces])
    result = _empty_like(frame, models)
    joiner = _Joiner(frame.graph, result.graph, saturate)
    names = [joiner.names_for(model, piece) for model, piece in zip(models, pieces, strict=True)]
    for model, piece, own in zip(models, pieces, names, strict=True):
        own |= {name: joiner.source(key, dtype) for key, (name, dtype) in piece.takes.items()}
        joiner.add(model.graph, own)
    joiner.finish()
    files = [file for piece in pieces if (source := source_of(piece.graph)) for file in source.weight_files]
    return decode_source(Source(result, blobs, files))[0]


def _encoded(graph: Graph, blobs: Blobs) -> Message:
    """The model, with its weights moved to `blobs`."""
    model, own = encode(graph)
    for tensor in _tensors(model):
        if (blob := own.of(tensor)) is not None:
            blobs.attach(tensor, blob)
    return model


def _tensors(model: Message) -> Iterator[Message]:
    yield from (part for each in model.graph.sparse_initializer for part in (each.values, each.indices))
    for body in with_subgraphs(model.graph, *model.functions):
        yield from getattr(body, "initializer", ())
        for attribute in (each for node in body.node for each in node.attribute):
            yield from [attribute.t] if attribute.HasField("t") else attribute.tensors


def _version(model: Message) -> int:
    return max((each.version for each in model.opset_import if each.domain in ("", "ai.onnx")), default=0)


def _in_one_operator_set(models: list[Message]) -> list[Message]:
    newest = max(map(_version, models))
    for number, model in enumerate(models):
        if _version(model) not in (0, newest) and model.graph.node:
            try:
                models[number] = version_converter.convert_version(model, newest)
            except Exception as error:  # it raises RuntimeError, its own errors and those of inference
                raise FormatError(f"operator set {_version(model)} cannot be brought to {newest}: {error}") from error
            models[number].functions.extend(model.functions[len(models[number].functions) :])
    return models


def _empty_like(frame: Message, models: Sequence[Message]) -> Message:
    """A model without nodes, with all the operator sets and functions of these."""
    result = ModelProto(ir_version=max(4, *(model.ir_version for model in models)), producer_name="graphtools")
    result.graph.name = frame.graph.name
    result.metadata_props.extend(frame.metadata_props)
    versions: dict[str, int] = {}
    functions: dict[tuple[str, str, str], Message] = {}
    for model in models:
        if any(functions.get(_identity(each), each) != each for each in model.functions):
            _rename_functions(model)
        functions |= {_identity(each): each for each in model.functions}
        for each in model.opset_import:
            domain = "" if each.domain == "ai.onnx" else each.domain
            versions[domain] = max(each.version, versions.get(domain, 0))
    result.opset_import.extend(helper.make_opsetid(*each) for each in versions.items())
    result.functions.extend(functions.values())
    return result


def _identity(function: Message) -> tuple[str, str, str]:
    return function.domain, function.name, function.overload


def _rename_functions(model: Message) -> None:
    own = {(each.domain, each.name) for each in model.functions}
    for node in (node for body in with_subgraphs(model.graph, *model.functions) for node in body.node):
        if (node.domain, node.op_type) in own:
            node.op_type += "_twin"
    for function in model.functions:
        function.name += "_twin"


class _Joiner:
    def __init__(self, frame: Message, graph: Message, saturate: bool) -> None:
        self._frame, self._graph, self._saturate = frame, graph, saturate
        self._tensors = NameAllocator(value.name for value in (*frame.input, *frame.output))
        self._nodes = NameAllocator()
        self._made: dict[str, tuple[str, int]] = {
            value.name: (value.name, value.type.tensor_type.elem_type) for value in frame.input
        }
        """By the whole model's name: the tensor that holds it here, and its type, or 0 if that is unknown."""
        self._outputs = {value.name: value.type.tensor_type.elem_type for value in frame.output}
        self._casts: dict[tuple[str, int], str] = {}
        self._taken: set[str] = set()

    def names_for(self, model: Message, piece: Piece) -> dict[str, str]:
        """A free name for each tensor that a piece makes. An output of the whole gets its own, if its type is right."""
        taken = {name: key for key, (name, _) in piece.takes.items()}
        names = {"": ""}
        for key, (name, dtype) in piece.gives.items():
            is_output = key in self._outputs and CODES.get(dtype or "", 0) in (0, self._outputs[key])
            if is_output and name not in taken and key not in self._made:
                names.setdefault(name, key)
        for name in _defined(model.graph):
            if name not in names and name not in taken:
                names[name] = self._tensors.take(name)
        for key, (name, dtype) in piece.gives.items():
            self._made[key] = self._made[taken[name]] if name in taken else (names[name], CODES.get(dtype or "", 0))
        return names

    def source(self, key: str, dtype: str | None) -> str:
        """The tensor that holds this one of the whole model in this type."""
        (name, code), wanted = self._made[key], CODES.get(dtype or "", 0)
        self._taken.add(name)
        if not (code and wanted) or code == wanted:
            return name
        if (name, wanted) not in self._casts:
            given = name
            if self._saturate and (code, wanted) == (TensorProto.FLOAT, TensorProto.FLOAT16):
                given = self._add(
                    "Max", [self._add("Min", [name, self._number(_FLOAT16_MAX)]), self._number(-_FLOAT16_MAX)]
                )
            self._casts[name, wanted] = self._add("Cast", [given], f"{key}/{dtype}", to=wanted)
        return self._casts[name, wanted]

    def _number(self, value: float) -> str:
        self._graph.initializer.append(
            numpy_helper.from_array(numpy.array(value, "float32"), self._tensors.take("most"))
        )
        return str(self._graph.initializer[-1].name)

    def _add(self, kind: str, inputs: list[str], name: str = "", **attributes: Any) -> str:
        output = self._tensors.take(name or kind)
        self._graph.node.append(
            helper.make_node(kind, inputs, [output], self._nodes.take(f"{output}/{kind}"), **attributes)
        )
        return output

    def add(self, part: Message, names: Mapping[str, str]) -> None:
        kept = {value.name for value in self._frame.input}
        for body in with_subgraphs(part):
            del body.value_info[:]
            for each in (*body.input, *body.output, *body.initializer, *(s.values for s in body.sparse_initializer)):
                each.name = names.get(each.name, each.name)
            for node in body.node:
                node.input[:], node.output[:] = ([names.get(n, n) for n in each] for each in (node.input, node.output))
        for node in part.node:
            node.name = node.name and self._nodes.take(node.name)
        self._graph.node.extend(part.node)
        self._graph.initializer.extend(each for each in part.initializer if each.name not in kept)
        self._graph.sparse_initializer.extend(part.sparse_initializer)

    def finish(self) -> None:
        graph, defaults = self._graph, {each.name: each for each in self._frame.initializer}
        for key, wanted in self._outputs.items():
            name, code = self._made[key]
            if name != key:
                attributes = [helper.make_attribute("to", wanted)] if code and wanted and code != wanted else []
                kind = "Cast" if attributes else "Identity"
                label = self._nodes.take(f"{key}/{kind}")
                graph.node.append(NodeProto(op_type=kind, input=[name], output=[key], name=label, attribute=attributes))
        graph.input.extend(
            value for value in self._frame.input if value.name in self._taken or value.name not in defaults
        )
        graph.output.extend(self._frame.output)


def _defined(graph: Message) -> Iterator[str]:
    for body in with_subgraphs(graph):
        yield from (each.name for each in (*body.input, *body.initializer))
        yield from (each.values.name for each in body.sparse_initializer)
        yield from (name for node in body.node for name in node.output)
