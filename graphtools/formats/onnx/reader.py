"""Open a model: binary, protobuf text, or ONNX's own textual syntax."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

from google.protobuf import descriptor_pb2, message_factory
from google.protobuf.message import DecodeError
from onnx import ModelProto, parser

from graphtools.errors import FormatError, listing
from graphtools.formats.onnx.decode import Decoder
from graphtools.formats.onnx.external import WeightFiles
from graphtools.formats.onnx.inference import Source
from graphtools.formats.onnx.storage import Blobs, without_weights
from graphtools.formats.plumbing.protobuf import Message, parse_binary, parse_text
from graphtools.formats.plumbing.wire import Buffer, mapped
from graphtools.model import Graph
from graphtools.model.topology import relabelled

_OWN_SYNTAX = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|#.*)*+(?:<|[\w.]++\s*+\()")


def read(path: Path) -> Graph:
    with mapped(path) as data:
        return decode_model(data, path, is_on_disk=True)


def read_text(path: Path) -> Graph:
    with path.open("rb") as file:
        is_own_syntax = _OWN_SYNTAX.match(file.read(1 << 16))
    if not is_own_syntax:
        return decode_model(parse_text(ModelProto, path).SerializeToString(), path, is_on_disk=False)
    try:
        model = parser.parse_model(path.read_text("utf-8-sig"))
    except (parser.ParseError, ValueError, IndexError, RuntimeError) as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        raise FormatError(f"not readable as ONNX text: {' '.join(cause.split()):.400}") from error
    return decode_model(model.SerializeToString(), path, is_on_disk=False)


@cache
def _strict_model_class() -> Message:
    """ONNX's schema is proto2, which hands over a name that is not UTF-8 as bytes. As proto3 it refuses one."""
    schema = descriptor_pb2.FileDescriptorProto.FromString(ModelProto.DESCRIPTOR.file.serialized_pb)
    schema.syntax = "proto3"
    for field in (field for message in schema.message_type for field in message.field):
        if field.type == field.TYPE_STRING and field.name in ("doc_string", "value"):  # only ever copied
            field.type = field.TYPE_BYTES
    return message_factory.GetMessages([schema])[ModelProto.DESCRIPTOR.full_name]


def decode_source(source: Source) -> tuple[Graph, Decoder]:
    """The graph, with the model's nodes put in running order, and the decoder, which knows what it had to mend."""
    decoder = Decoder(source)
    graph = decoder.graph(source.model.graph)
    if decoder.sort_nodes():
        graph = Decoder(replace(source, scopes=[])).graph(source.model.graph)
    return graph, decoder


def decode_model(data: Buffer, path: Path | None, *, is_on_disk: bool) -> Graph:
    blobs, files = Blobs(), WeightFiles(path)
    try:
        light = without_weights(data, path if is_on_disk else None, blobs, files.locate)
        parse_binary(_strict_model_class(), light)
        model = ModelProto.FromString(light)
    except DecodeError as error:
        raise FormatError(f"not a readable ONNX model: {error}.") from error
    if not model.HasField("graph"):
        raise FormatError("the ONNX model holds no graph. Is the file cut short?")
    graph, decoder = decode_source(Source(model, blobs, list(files.paths.values())))
    warnings = files.warnings()
    if decoder.repeated_nodes:
        warnings.append(f"Several nodes are named {listing(decoder.repeated_nodes)}; each is now NAME/FIRST_OUTPUT.")
    if decoder.repeated_tensors:
        warnings.append(f"{listing(decoder.repeated_tensors)} is made twice, which ONNX forbids. The first counts.")
    return relabelled(graph, warnings=tuple(warnings))
