"""Tell a file's format from its first bytes. Its name plays no part."""

import re
from itertools import islice
from pathlib import Path

from graphtools.errors import FormatError
from graphtools.formats.plumbing.wire import SIZED, VARINT, Buffer, Span, fields, mapped

GZIP_START = b"\x1f\x8b"
ZIP_STARTS = (b"PK\3\4", b"PK\5\6")

_HEAD_BYTES = 1 << 16
_TEXT_TOKEN = re.compile(
    r"""\#.*|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|(?P<name>\w++)(?=\s*+[:{<])|\w+"""
    r"|(?P<open>[{<])|(?P<close>[}>])"
)
_JSON_TOKEN = re.compile(r'"(?P<name>(?:[^"\\]|\\.)*+)"\s*+:|"(?:[^"\\]|\\.)*+"?|(?P<open>\{)|(?P<close>\})')
_ONNX_SIGNATURE = re.compile(r"(?:\s|\#.*\n)*+(?:<[^>]*+>\s*+)?[\w.]++\s*+\([^()]*+\)\s*+=>")
_COMMENTED_JSON = re.compile(r'(?:\s|(?://|\#).*+|/\*(?s:.*?)\*/)++\{\s*+"')
_TORCHAIR_ATTR = re.compile(r"""key:\s*["']\[[io]\]\d+["']|\bs:\s*'(?:(?:[sifb]|dt): |(?:list|t) \{)""")
_ATB_KEYS = {
    "inTensors",
    "internalTensors",
    "weightTensors",
    "modelName",
    "opType",
    "opName",
    "inTensorNum",
    "nodes.opType",
    "nodes.opName",
    "nodes.inTensorIds",
}
_OTHER_TEXTS = {
    "version https://git-lfs": "a Git LFS pointer, not the file itself. Fetch that with `git lfs pull`",
    "<!doctype html": "a web page. Download the raw file instead",
    "<html": "a web page. Download the raw file instead",
}
_OTHER_FILES = {
    b"\xff\xfe": "text in UTF-16. Save it as UTF-8",
    b"\xfe\xff": "text in UTF-16. Save it as UTF-8",
    b"%pdf": "a PDF document, not a graph",
    b"\x89png": "a picture, not a graph",
    b"\xff\xd8\xff": "a picture, not a graph",
    b"\x7felf": "a program or a kernel, not a graph",
    b"\x93numpy": "a NumPy array, not a graph",
    b"\x89hdf": "an HDF5 file. Export the model to ONNX",
    b"gguf": "a GGUF file, which holds weights but no graph",
    b"\xfd7zxz": "an xz archive. Unpack it first",
    b"bzh": "a bzip2 archive. Unpack it first",
    b"7z\xbc\xaf": "a 7z archive. Unpack it first",
    b"rar!": "a RAR archive. Unpack it first",
    b"(\xb5/\xfd": "a Zstandard archive. Unpack it first",
}


def is_archive(path: Path) -> bool:
    head = _head(path)
    return head.startswith((GZIP_START, *ZIP_STARTS)) or is_tar(head)


def is_tar(head: bytes) -> bool:
    return head[257:263] in (b"ustar\0", b"ustar ")


def recognise(path: Path) -> str:
    """The name of the reader for this file. Any JSON object gets one, which can then say what is wrong with it."""
    kind = _recognise(path)
    return "native" if kind == "json" else kind


def holds_graph(path: Path) -> bool:
    try:
        return _recognise(path) != "json"
    except (FormatError, OSError):
        return False


def text_fields(path: Path) -> set[str]:
    """The dotted field names that the start of a protobuf text file uses, such as `graph.op`."""
    return _names(_text(_head(path)), _TEXT_TOKEN)


def _recognise(path: Path) -> str:
    head = _head(path)
    if head.startswith(b"IMOD"):
        return "om"
    if re.search(rb"[\x00-\x08\x0e-\x1f]", head):
        with mapped(path) as data:
            if kind := _binary_format(data):
                return kind
    text = _text(head)
    if not text and len(head) < _HEAD_BYTES:
        raise FormatError("the file is empty.")
    if text.startswith("{") or re.match(r"\[\s*[\[{\]]", text):
        return _json_format(text)
    if kind := _text_format(text):
        return kind
    raise FormatError(_refusal(head, text))


def _refusal(head: bytes, text: str) -> str:
    if text.startswith(("```", "~~~")):
        return "it starts with a Markdown code fence. Remove the fence lines around the graph."
    if _COMMENTED_JSON.match(text):
        return "it starts with a comment, which JSON does not allow. Remove the comment."
    others = [what for start, what in _OTHER_TEXTS.items() if text[:30].lower().startswith(start)]
    others += [what for start, what in _OTHER_FILES.items() if head[:30].lower().startswith(start)]
    if others:
        return f"this is {others[0]}."
    return (
        "not a graph in any format that graphtools reads (ge_proto, ge_onnx, .air, .om, ATC or ATB JSON, "
        "TorchAir, ONNX, TensorFlow GraphDef, native JSON), or cut short. "
        f"It starts with {text[:30]!r}."
    )


def _binary_format(data: Buffer) -> str | None:
    """Almost any bytes parse as some message, so each format must show the fields that only it has."""
    model = _outline(data, Span(0, len(data)))
    if graph := model.get((7, SIZED)):
        contents = _outline(data, graph)
        if (1, VARINT) in model or (8, SIZED) in model:
            if _is_ge_onnx_graph(data, contents):
                return "ge_onnx_binary"
            return "onnx" if _is_onnx_graph(data, contents) else None
        if op := contents.get((6, SIZED)):
            return "air" if _is_node(data, op) else None
        # No op as far as the file goes: a graph that is empty, or cut short.
        return "air" if _is_name(data, contents.get((1, SIZED))) else None
    if (node := model.get((1, SIZED))) and _is_node(data, node):
        return "tf_graphdef"
    if model.keys() == {(1, VARINT), (2, SIZED)} and {(1, SIZED), (2, SIZED)} <= _outline(data, model[2, SIZED]).keys():
        raise FormatError("this is a TensorFlow SavedModel. Freeze it into a GraphDef, or export it to ONNX.")
    return None


def _outline(data: Buffer, message: Span) -> dict[tuple[int, int], Span]:
    """The first field of each number and wire type."""
    found = list(islice(fields(data, message), 20_000))
    return {(number, wire_type): span for number, wire_type, span in reversed(found)}


def _is_ge_onnx_graph(data: Buffer, graph: dict[tuple[int, int], Span]) -> bool:
    """A ge_onnx dump that was saved again as binary, as people do to fit it into a viewer."""
    op_type = _outline(data, graph[1, SIZED]).get((4, SIZED)) if (1, SIZED) in graph else None
    return bool(op_type and data[op_type.start : op_type.start + 3] == b"ge:")


def _is_onnx_graph(data: Buffer, graph: dict[tuple[int, int], Span]) -> bool:
    """Its first node, or else the graph itself or its first input or output, has some name."""
    items = (_outline(data, graph[number, SIZED]) for number in (1, 11, 12) if (number, SIZED) in graph)
    names = (item.get((number, SIZED)) for item in items for number in (1, 2, 3, 4))
    return _is_name(data, graph.get((2, SIZED))) or any(_is_name(data, name) for name in names)


def _is_node(data: Buffer, message: Span) -> bool:
    """GE's and TensorFlow's nodes both start with a name and a type."""
    node = _outline(data, message)
    return _is_name(data, node.get((2, SIZED))) or (message.end > len(data) and _is_name(data, node.get((1, SIZED))))


def _is_name(data: Buffer, span: Span | None) -> bool:
    return bool(span and re.fullmatch(rb"[^\x00-\x1f]+", data[span.start : min(span.end, span.start + 200)]))


def _json_format(text: str) -> str:
    keys = _names(text.partition("{")[2], _JSON_TOKEN)
    if re.match(r'\{\s*"format"\s*:\s*"graphtools"', text):
        return "native"
    if keys & _ATB_KEYS and "nodes.type" not in keys:
        return "atb"
    if keys & {"graph.op", "graph.attr.key", "attr.key", "op.type", "op.attr.key"} and "nodes" not in keys:
        return "atc_json"
    if "sliced_nodes" in keys:
        raise FormatError("this is the IO mapping of a cut, not a graph. Open the sliced or the remaining file.")
    return "native" if "nodes.type" in keys else "json"


def _text_format(text: str) -> str | None:
    if re.match(r"(?:\s|\#.*\n)*+<\s*(?:ir_version|opset_import)\b", text) or _ONNX_SIGNATURE.match(text):
        return "onnx_text"
    # Logs and source code mention these names too, but do not start with a field.
    if not re.match(r"(?:\s|\#.*\n)*+\w+\s*[:{<]", text):
        return None
    names = _names(text, _TEXT_TOKEN)
    if names & {"ir_version", "graph.node"}:
        is_ge = re.search(r"""producer_name:\s*["']GE["']|op_type:\s*["']ge:""", text)
        return "ge_onnx" if is_ge else "onnx_text"
    if names & {"node.name", "node.op"}:
        return "torchair" if _TORCHAIR_ATTR.search(text) else "tf_graphdef_text"
    is_bare_start = names <= {"name", "input", "output"} and len(text) > _HEAD_BYTES // 2
    if names & {"graph.op", "graph.name", "graph.input", "op.name", "op.type"} or (is_bare_start and "input" in names):
        return "ge_proto"
    return None


def _names(text: str, tokens: re.Pattern[str]) -> set[str]:
    names, last = set(), ""
    nesting: list[str] = []
    for token in tokens.finditer(text):
        if token.lastgroup == "name":
            last = token["name"]
            if len(nesting) < 3:
                names.add(".".join([*nesting, last]))
        elif token.lastgroup == "open":
            nesting.append(last)
        elif token.lastgroup == "close" and nesting:
            # The next item of a list has the same name.
            last = nesting.pop()
    return names


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)


def _text(head: bytes) -> str:
    return head.decode("utf-8-sig", errors="replace").lstrip()
