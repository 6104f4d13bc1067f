"""Tell a file's format from its first bytes, or say why it has none. Its name plays no part."""

import codecs
import re
from pathlib import Path

from graphtools.errors import FormatError
from graphtools.formats.opening.bystanders import what_else
from graphtools.formats.opening.head import HEAD_BYTES, Head, first_bytes, head_of
from graphtools.formats.opening.signs import is_saved_model
from graphtools.registry import Format, all_formats, refusal
from graphtools.registry.built_in import NATIVE
from graphtools.registry.plugins import plugins
from graphtools.registry.record import Encoding

GZIP_START = b"\x1f\x8b"
ZIP_STARTS = (b"PK\3\4", b"PK\5\6")

FREEZE = (
    "import sys, tensorflow as tf; "
    "from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2 as freeze; "
    "model = tf.saved_model.load(sys.argv[1]); "
    "tf.io.write_graph(freeze(model.signatures['serving_default']).graph, '.', 'frozen.pb', as_text=False)"
)
SAVED_MODEL = (
    "this is a TensorFlow SavedModel, whose weights lie apart from its graph. Freeze it where TensorFlow is installed, "
    f'and open frozen.pb: python -c "{FREEZE}" FOLDER'
)

_MISHAPS = {
    r"(?i)version https://git-lfs": "this is a Git LFS pointer, not the file itself. Fetch that with `git lfs pull`.",
    r"(?i)<!doctype html|<html": "this is a web page. Download the raw file instead.",
    r"```|~~~": "it starts with a Markdown code fence. Remove the fence lines around the graph.",
    r'(?:\s|(?://|\#).*+|/\*(?s:.*?)\*/)++\{\s*+"': (
        "it starts with a comment, which JSON does not allow. Remove the comment."
    ),
}
"""How a file starts when it was meant to be a graph, but downloading or pasting it went wrong."""


def is_archive(path: Path) -> bool:
    """Whether the file is to be unpacked: it is packed, and no format reads it as it is."""
    start = first_bytes(path)
    if not start.startswith((GZIP_START, *ZIP_STARTS)) and not is_tar(start):
        return False
    with head_of(path) as head:  # a built-in format could mistake a tar's first name for its own text
        return not any(way.recognise(head) for record in plugins().formats for way in record.encodings)


def is_tar(start: bytes) -> bool:
    return start[257:263] in (b"ustar\0", b"ustar ")


def find_reader(path: Path) -> tuple[Format, Encoding]:
    """The file's format and encoding. What may be a mistyped native graph goes to that reader, for the cause."""
    with head_of(path) as head:
        if found := recognised(head):
            return found
        if cause := _known_cause(head):
            raise FormatError(cause)
        if head.is_json:
            return NATIVE, NATIVE.encodings[0]
    titles = ", ".join(record.title or record.name for record in all_formats() if record.read)
    raise refusal(
        f"not a graph in any format that graphtools reads ({titles}), or cut short. It starts with {head.text[:30]!r}."
    )


def recognise(path: Path) -> str:
    """The name of the file's encoding, such as `onnx_text`."""
    return find_reader(path)[1].name


def holds_graph(path: Path) -> bool:
    try:
        with head_of(path) as head:
            return recognised(head) is not None
    except (FormatError, OSError):
        return False


def recognised(head: Head) -> tuple[Format, Encoding] | None:
    return next(((record, way) for record in all_formats() for way in record.encodings if way.recognise(head)), None)


def _known_cause(head: Head) -> str | None:
    if is_saved_model(head):
        return SAVED_MODEL
    if not head.text and len(head.data) < HEAD_BYTES:
        return "the file is empty."
    if head.data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "this is text in UTF-16. Save it as UTF-8."
    return next((cause for start, cause in _MISHAPS.items() if re.match(start, head.text)), None) or what_else(head)
