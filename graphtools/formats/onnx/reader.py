"""Open a model: binary, protobuf text, or ONNX's own textual syntax."""

import mmap
import re
from dataclasses import replace
from pathlib import Path

from google.protobuf.message import DecodeError
from onnx import ModelProto, parser

from graphtools.errors import FormatError, listing
from graphtools.formats.onnx.decode import Decoder
from graphtools.formats.onnx.external import WeightFiles
from graphtools.formats.onnx.inference import Source
from graphtools.formats.onnx.storage import Blobs, Buffer, without_weights
from graphtools.formats.protobuf import parse_text
from graphtools.model import Graph

_OWN_SYNTAX = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|#.*)*+<")


def read(path: Path) -> Graph:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return _graph(data, path, is_on_disk=True)


def read_text(path: Path) -> Graph:
    with path.open("rb") as file:
        is_own_syntax = _OWN_SYNTAX.match(file.read(1 << 16))
    if not is_own_syntax:
        return _graph(parse_text(ModelProto, path).SerializeToString(), path, is_on_disk=False)
    try:
        model = parser.parse_model(path.read_text("utf-8-sig"))
    except (parser.ParseError, ValueError, IndexError, RuntimeError) as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        raise FormatError(f"not readable as ONNX text: {' '.join(cause.split()):.400}") from error
    return _graph(model.SerializeToString(), path, is_on_disk=False)


def _graph(data: Buffer, path: Path, *, is_on_disk: bool) -> Graph:
    blobs, files = Blobs(), WeightFiles(path)
    try:
        model = ModelProto.FromString(without_weights(data, path if is_on_disk else None, blobs, files.locate))
    except DecodeError as error:
        raise FormatError(f"not a whole ONNX model, or one nested too deeply for protobuf: {error}.") from error
    if not model.HasField("graph"):
        raise FormatError("the ONNX model holds no graph. Is the file cut short?")
    source = Source(model, blobs, list(files.paths.values()))
    decoder = Decoder(source)
    graph = decoder.graph(model.graph)
    if decoder.sort_nodes():
        graph = Decoder(replace(source, scopes=[])).graph(model.graph)
    warnings = files.warnings()
    if decoder.repeated_nodes:
        warnings.append(f"Several nodes are named {listing(decoder.repeated_nodes)}; each is now NAME/FIRST_OUTPUT.")
    if decoder.repeated_tensors:
        warnings.append(f"{listing(decoder.repeated_tensors)} is made twice, which ONNX forbids. The first counts.")
    return replace(graph, warnings=tuple(warnings))
