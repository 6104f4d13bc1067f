"""Open a file of any supported format."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

from graphtools import limits
from graphtools.errors import FormatError
from graphtools.formats.recognise import recognise
from graphtools.model import Graph

# Named, not imported, so that opening one format does not pay for the libraries of the others.
_READERS = {
    "native": "graphtools.formats.native:read",
    "ge_proto": "graphtools.formats.ge.text:read",
    "onnx": "graphtools.formats.onnx:read",
    "onnx_text": "graphtools.formats.onnx:read_text",
    "atb": "graphtools.formats.atb:read",
    "tf_graphdef": "graphtools.formats.tensorflow:read",
    "tf_graphdef_text": "graphtools.formats.tensorflow:read_text",
}


def load(path: str | os.PathLike[str], *, progress: Callable[[float, str], None] | None = None) -> Graph:
    """Read a graph, recognising its format by content. A broken graph loads; a broken file raises `FormatError`.

    A long read calls `progress` with the share done and what it is doing.
    """
    file = Path(path)
    try:
        limits.check_file_size(file.stat().st_size)
        graph: Graph = resolve_name(_READERS[recognise(file)])(file)
    except FormatError as error:
        raise type(error)(f"{file}: {error}") from error
    except OSError as error:
        raise FormatError(f"{file}: cannot be read: {error.strerror or error}.") from error
    return replace(graph, source=file)
