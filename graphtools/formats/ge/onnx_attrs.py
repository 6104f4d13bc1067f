"""A ge_onnx node's flat attributes, put back into an op's fields, descriptors and tensors."""

import json
import re
from collections import defaultdict
from contextlib import suppress
from typing import Any, NamedTuple

from graphtools.errors import FormatError
from graphtools.formats.ge.ports import PortFiller
from graphtools.formats.ge.schema import AttrDef, AttrGroups, OpDef, TensorDescriptor
from graphtools.formats.ge.values import encode_attr
from graphtools.formats.plumbing.newer_text import parse_snippet
from graphtools.formats.plumbing.protobuf import Message
from graphtools.model import RawString
from graphtools.vocabulary import ge_dtypes

_VALUE_FIELDS = {1: "f", 2: "i", 3: "s", 6: "floats", 7: "ints", 8: "strings"}
_OP_FIELDS = {
    **dict.fromkeys(("id", "stream_id"), "i"),
    **dict.fromkeys(("input_name", "src_name", "dst_name"), "strings"),
    **dict.fromkeys(
        ("src_index", "dst_index", "input_i", "output_i", "workspace", "workspace_bytes", "is_input_const"), "ints"
    ),
}
_ORIGIN_ATTRS = {"origin_dtype": "origin_data_type", "origin_shape": "origin_shape", "origin_layout": "origin_format"}
_PLAIN_FIELDS = {field.name for field in TensorDescriptor.DESCRIPTOR.fields if not field.message_type}
_DTYPE_ALIASES = {"DT_BFLOAT16": "DT_BF16", "RESERVED": "DT_UNDEFINED", "UNDEFINED": "DT_UNDEFINED"}

_PORT_COUNT = re.compile(r"((?:in|out)put_desc)_nums")
_PORT_FIELD = re.compile(r"((?:in|out)put_desc)_(.+):([0-9]{1,18})(?:_([0-9]{1,18}))?")
_PORT_JSON = re.compile(r"((?:in|out)put_desc)_([0-9]{1,18})")
_TENSOR_FIELD = re.compile(r"(.+)_desc_(dtype|shape|layout|device_type|origin_(?:dtype|shape|layout))")


class _Place(NamedTuple):
    """What a piece merges into: the op or one of its descriptors, or one attribute of that."""

    side: str = ""
    port: int = 0
    attr: str = ""
    row: int = 0


class OpFiller:
    """Most attributes recur on many nodes, so each is translated once, into bytes that protobuf merges."""

    def __init__(self, ports: PortFiller, unknown: set[str]) -> None:
        self._ports, self._unknown = ports, unknown
        self._translated: dict[bytes, tuple[_Place, bytes]] = {}

    def fill(self, op: Message, attributes: Any) -> None:
        pieces: defaultdict[_Place, list[bytes]] = defaultdict(list)
        fields, tensor_data = dict(_OP_FIELDS), []
        for attribute in attributes:
            name = attribute.name
            # An op can have an attribute named as one of its fields, and then the name comes twice.
            if name in fields and _VALUE_FIELDS.get(attribute.type) == fields[name]:
                _set_field(op, name, getattr(attribute, fields.pop(name)))
            elif name.endswith("_data"):
                tensor_data.append(attribute)
            else:
                key = attribute.SerializeToString()
                if key not in self._translated:
                    self._translated[key] = self._translate(attribute, op.name)
                place, piece = self._translated[key]
                pieces[place].append(piece)
        for place in sorted(pieces):
            holder = self._ports.descriptor(op, place.side, place.port) if place.side else op
            (holder.attr[place.attr] if place.attr else holder).MergeFromString(b"".join(pieces[place]))
        for attribute in tensor_data:
            tensor = attribute.name.removesuffix("_data")
            if tensor in op.attr and op.attr[tensor].HasField("t"):
                op.attr[tensor].t.data = attribute.s
            else:
                encode_attr(attribute.name, _value(attribute), op.attr[attribute.name])

    def _translate(self, attribute: Message, node: str) -> tuple[_Place, bytes]:
        try:
            place, piece = self._piece(attribute.name, _value(attribute))
        except (TypeError, ValueError, RecursionError) as error:
            raise FormatError(f"node {node!r}: attribute {attribute.name!r} is not as GE writes it: {error}") from error
        return place, piece.SerializeToString()

    def _piece(self, name: str, value: Any) -> tuple[_Place, Message]:
        descriptor = TensorDescriptor()
        if value is None:
            self._unknown.add(name)
            return _Place(), OpDef()
        if found := _PORT_COUNT.fullmatch(name):
            has_ports = value > 0 and type(value) is int
            return (_Place(found[1], value - 1), descriptor) if has_ports else (_Place(), OpDef())
        if found := _PORT_FIELD.fullmatch(name):
            side, field, port, row = found.groups()
            if row:
                one_row = AttrDef()
                encode_attr(field, [value], one_row)
                return _Place(side, int(port), field.removeprefix("attr_") or field, int(row)), one_row
            self._describe(descriptor, field, value)
            return _Place(side, int(port)), descriptor
        if (found := _PORT_JSON.fullmatch(name)) and isinstance(value, bytes):
            self._describe_from_json(descriptor, dict(json.loads(value)))
            return _Place(found[1], int(found[2])), descriptor
        if found := _TENSOR_FIELD.fullmatch(name):
            self._describe(descriptor, found[2], value)
            descriptor.shape.SetInParent()
            return _Place(attr=found[1]), AttrDef(t={"desc": descriptor})
        op = OpDef()
        encode_attr(name, list(map(bool, value)) if name == "is_input_const" else value, op.attr[name])
        return _Place(), op

    def _describe(self, descriptor: Message, field: str, value: Any) -> None:
        if field == "shape":
            descriptor.shape.SetInParent()
            descriptor.shape.dim.extend(value)
        elif field == "dtype":
            name = str(value, "utf-8") if isinstance(value, bytes) else str(value)
            if (known := _DTYPE_ALIASES.get(name, name)) in ge_dtypes.BY_GE_NAME:
                descriptor.dtype = known
            else:
                self._unknown.add(name)
        elif field == "attr_groups" and isinstance(value, bytes):
            descriptor.attr_groups.CopyFrom(parse_snippet(AttrGroups, value, self._unknown))
        elif field in _PLAIN_FIELDS:
            _set_field(descriptor, field, value)
        else:
            name = _ORIGIN_ATTRS.get(field) or field.removeprefix("attr_")
            encode_attr(name, value, descriptor.attr[name])

    def _describe_from_json(self, descriptor: Message, members: dict[str, Any]) -> None:
        """The form for an op with 20 or more ports on a side. Its attributes are protobuf text."""
        for key, member in members.items():
            field = re.sub(r"^(?:in|out)put_desc_|:\d+$", "", key)
            value = RawString(member.encode()) if isinstance(member, str) else member
            if field in ("attr", "attrs") and isinstance(member, dict):
                self._describe_from_json(descriptor, {f"attr_{name}": each for name, each in member.items()})
                continue
            is_attr = field not in _ORIGIN_ATTRS and field not in TensorDescriptor.DESCRIPTOR.fields_by_name
            if is_attr and isinstance(value, bytes):
                with suppress(FormatError):  # then it is a plain string
                    parsed = parse_snippet(AttrDef, value, self._unknown)
                    descriptor.attr[field.removeprefix("attr_")].CopyFrom(parsed)
                    continue
            self._describe(descriptor, field, value)


def _value(attribute: Message) -> Any:
    """By the declared type, because GE leaves out a value that is zero."""
    field = _VALUE_FIELDS.get(attribute.type)
    if field is None:
        return None
    value = getattr(attribute, field)
    if field == "strings":
        return list(map(RawString, value))
    if field == "s":
        return RawString(value)
    return value if field in ("f", "i") else list(value)


def _set_field(message: Message, name: str, value: Any) -> None:
    field = message.DESCRIPTOR.fields_by_name[name]
    items = value if field.is_repeated else [value]
    if field.type == field.TYPE_BOOL:
        items = map(bool, items)
    elif field.type == field.TYPE_STRING:
        items = [str(item, "utf-8", "replace") for item in items]
    if field.is_repeated:
        getattr(message, name).extend(items)
    else:
        setattr(message, name, *items)
