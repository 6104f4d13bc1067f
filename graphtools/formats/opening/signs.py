"""The signs by which each built-in format is recognised. No file shows those of two.

They stand apart from the readers, so that recognising a file imports none of those.
"""

import re

from graphtools.formats.opening.head import HEAD_BYTES, Head, Outline
from graphtools.formats.plumbing.wire import SIZED, VARINT, Span

_ONNX_HEADER = re.compile(r"(?:\s|\#.*\n)*+<\s*(?:ir_version|opset_import)\b")
_ONNX_SIGNATURE = re.compile(r"(?:\s|\#.*\n)*+(?:<[^>]*+>\s*+)?[\w.]++\s*+\([^()]*+\)\s*+=>")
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
_ATC_KEYS = {"graph.op", "graph.attr.key", "attr.key", "op.type", "op.attr.key"}
_GE_MARK = re.compile(r"""producer_name:\s*["']GE["']|op_type:\s*["']ge:""")
_ONNX_FIELDS = {"ir_version", "graph.node"}
_GRAPHDEF_FIELDS = {"node.name", "node.op"}
_GE_FIELDS = {"graph.op", "graph.name", "graph.input", "op.name", "op.type"}


# Binary. Almost any bytes parse as some message, so each format must show the fields that only it has.


def is_om(head: Head) -> bool:
    return head.data.startswith(b"IMOD")


def is_ge_onnx_binary(head: Head) -> bool:
    """A ge_onnx dump that was saved again as binary, as people do to fit it into a viewer."""
    node = _onnx_graph(head).get((1, SIZED))
    op_type = node and head.outline(node).get((4, SIZED))
    return bool(op_type and head.binary[op_type.start : op_type.start + 3] == b"ge:")


def is_onnx(head: Head) -> bool:
    """Its first node, or else the graph itself or its first input or output, has some name."""
    graph = _onnx_graph(head)
    items = (head.outline(graph[number, SIZED]) for number in (1, 11, 12) if (number, SIZED) in graph)
    names = (item.get((number, SIZED)) for item in items for number in (1, 2, 3, 4))
    has_name = _is_name(head, graph.get((2, SIZED))) or any(_is_name(head, name) for name in names)
    return has_name and not is_ge_onnx_binary(head)


def is_air(head: Head) -> bool:
    model = _model(head)
    if (7, SIZED) not in model or _has_onnx_versions(model):
        return False
    graph = head.outline(model[7, SIZED])
    # With no op as far as the file goes, the graph is empty or cut short.
    return _is_node(head, graph[6, SIZED]) if (6, SIZED) in graph else _is_name(head, graph.get((1, SIZED)))


def is_graphdef(head: Head) -> bool:
    model = _model(head)
    return (7, SIZED) not in model and (1, SIZED) in model and _is_node(head, model[1, SIZED])


def is_saved_model(head: Head) -> bool:
    model = _model(head)
    if model.keys() != {(1, VARINT), (2, SIZED)}:
        return False
    return {(1, SIZED), (2, SIZED)} <= head.outline(model[2, SIZED]).keys()


def _model(head: Head) -> Outline:
    return {} if is_om(head) else head.outline()


def _has_onnx_versions(model: Outline) -> bool:
    return (1, VARINT) in model or (8, SIZED) in model


def _onnx_graph(head: Head) -> Outline:
    model = _model(head)
    return head.outline(model[7, SIZED]) if (7, SIZED) in model and _has_onnx_versions(model) else {}


def _is_node(head: Head, message: Span) -> bool:
    """GE's and TensorFlow's nodes both start with a name and a type."""
    node, is_cut_short = head.outline(message), message.end > len(head.binary)
    return _is_name(head, node.get((2, SIZED))) or (is_cut_short and _is_name(head, node.get((1, SIZED))))


def _is_name(head: Head, span: Span | None) -> bool:
    return bool(span and re.fullmatch(rb"[^\x00-\x1f]+", head.binary[span.start : min(span.end, span.start + 200)]))


def _is_text(head: Head) -> bool:
    """A binary graph may begin like text by chance, and hold text in its strings."""
    return not any(sign(head) for sign in (is_om, is_ge_onnx_binary, is_onnx, is_air, is_graphdef))


# JSON


def is_native(head: Head) -> bool:
    if not _is_text(head):
        return False
    keys = head.json_keys
    return _says_native(head) or ("nodes.type" in keys and "sliced_nodes" not in keys and not is_atc_json(head))


def is_atb(head: Head) -> bool:
    keys = _foreign_keys(head)
    return bool(keys & _ATB_KEYS) and "nodes.type" not in keys


def is_atc_json(head: Head) -> bool:
    keys = _foreign_keys(head)
    return bool(keys & _ATC_KEYS) and "nodes" not in keys and not is_atb(head)


def _says_native(head: Head) -> bool:
    return bool(re.match(r'\{\s*"format"\s*:\s*"graphtools"', head.text))


def _foreign_keys(head: Head) -> set[str]:
    return head.json_keys if _is_text(head) and not _says_native(head) else set()


# Protobuf text, and ONNX's own syntax


def is_ge_proto(head: Head) -> bool:
    names = _fields(head)
    # A bare graph may list its inputs for longer than the head lasts.
    is_bare_start = "input" in names and names <= {"name", "input", "output"} and len(head.text) > HEAD_BYTES // 2
    return bool(names & _GE_FIELDS or is_bare_start) and not names & (_ONNX_FIELDS | _GRAPHDEF_FIELDS)


def is_ge_onnx(head: Head) -> bool:
    return bool(_fields(head) & _ONNX_FIELDS and _GE_MARK.search(head.text))


def is_onnx_text(head: Head) -> bool:
    return _is_onnx_syntax(head) or (bool(_fields(head) & _ONNX_FIELDS) and not is_ge_onnx(head))


def is_torchair(head: Head) -> bool:
    return _has_graphdef_fields(head) and bool(_TORCHAIR_ATTR.search(head.text))


def is_graphdef_text(head: Head) -> bool:
    return _has_graphdef_fields(head) and not is_torchair(head)


def _has_graphdef_fields(head: Head) -> bool:
    names = _fields(head)
    return bool(names & _GRAPHDEF_FIELDS) and not names & _ONNX_FIELDS


def _is_onnx_syntax(head: Head) -> bool:
    return _is_text(head) and bool(_ONNX_HEADER.match(head.text) or _ONNX_SIGNATURE.match(head.text))


def _fields(head: Head) -> set[str]:
    return head.text_fields if _is_text(head) and not _is_onnx_syntax(head) else set()
