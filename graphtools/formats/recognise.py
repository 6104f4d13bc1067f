"""Tell a file's format from its first bytes. Its name plays no part."""

import json
import re
from pathlib import Path

from graphtools.errors import FormatError

_HEAD_BYTES = 1 << 16
_TOKEN = re.compile(r"""\#.*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|(\w+)\s*(?::\s*)?(?=[{<])|(\w+)\s*:|[{}<>]""")


def recognise(path: Path) -> str:
    """The name of the reader for this file."""
    head = _head(path)
    if not head.strip():
        raise FormatError("the file is empty.")
    text = head.decode(json.detect_encoding(head), errors="replace").lstrip()
    if text.startswith(("{", "[")):
        return (
            "atb" if re.search(r'"(opType|modelName|inTensorNum)"', text) and '"graphtools"' not in text else "native"
        )
    if head.startswith(b"\x08"):
        return "onnx"
    if "\0" in text or re.search(r"[\x01-\x08\x0e-\x1f]", text[:200]):
        return "tf_graphdef"
    fields = text_fields(path)
    if fields & {"ir_version", "graph.node"}:
        return "onnx_text"
    if "node" in fields:
        return "tf_graphdef_text"
    if fields & {"op", "graph"}:
        return "ge_proto"
    raise FormatError("not a graph in any format that graphtools reads.")


def text_fields(path: Path) -> set[str]:
    """The dotted field names that the start of a protobuf text file uses, such as `graph.op`."""
    fields, last = set(), ""
    nesting: list[str] = []
    for token in _TOKEN.finditer(_head(path).decode("utf-8-sig", errors="replace")):
        if name := token[1] or token[2]:
            last = name
            fields.add(".".join([*nesting[:3], name]))
        elif token[0] in "{<":
            nesting.append(last)
        elif token[0] in "}>" and nesting:
            nesting.pop()
    return fields


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)
