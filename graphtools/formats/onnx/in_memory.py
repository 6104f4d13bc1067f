"""To and from the `onnx.ModelProto` of a script."""

from typing import TypeGuard

from google.protobuf.message import EncodeError
from onnx import ModelProto

from graphtools.errors import LimitError
from graphtools.formats.onnx.encode import encode
from graphtools.formats.onnx.external import MAX_MESSAGE_BYTES
from graphtools.formats.onnx.reader import decode_model
from graphtools.formats.onnx.storage import joined, with_weights
from graphtools.model import Graph

_TOO_LARGE = "the model is past protobuf's limit of 2 GiB for one message."


def is_model(value: object) -> TypeGuard[ModelProto]:
    return isinstance(value, ModelProto)


def from_proto(model: ModelProto) -> Graph:
    try:
        data = model.SerializeToString()
    except (EncodeError, ValueError) as error:
        raise LimitError(f"{_TOO_LARGE} Save it with external data, and load the file.") from error
    return decode_model(data, None, is_on_disk=False)


def to_proto(graph: Graph) -> ModelProto:
    parts = with_weights(*encode(graph), lambda blob: None)
    if sum(map(len, parts)) > MAX_MESSAGE_BYTES:
        raise LimitError(f"{_TOO_LARGE} Save it as an .onnx file, which puts the weights beside it.")
    model: ModelProto = ModelProto.FromString(joined(parts))
    return model
