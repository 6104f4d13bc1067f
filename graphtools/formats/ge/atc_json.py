"""ATC's JSON: a `ModelDef` under the schema's own field names, in a dialect that protobuf's JSON parser refuses."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.text_encoding import CUnescape

from graphtools import limits
from graphtools.errors import FormatError
from graphtools.formats.ge.decode import decode_model
from graphtools.formats.ge.schema import AttrDef, ModelDef, TensorDescriptor
from graphtools.formats.plumbing.json_file import read_json
from graphtools.formats.plumbing.newer_text import unknown_warnings
from graphtools.formats.plumbing.progress import phase, tracked
from graphtools.formats.plumbing.protobuf import Message
from graphtools.model import Graph
from graphtools.vocabulary import ops

_ESCAPED_TEXT = re.compile(rb"""(?:[ !#-\[\]-\xff]++|\\["'\\nrt]|\\[0-3][0-7]{2})*+""")
_JSON_NAMES: dict[type, str] = {dict: "an object", list: "a list", str: "a string"}
_SINGLE_STRING = AttrDef.DESCRIPTOR.fields_by_name["s"]


class _MisfitError(Exception):
    """Gathers its place while it travels outwards, so that a sound file pays nothing for it."""

    def __init__(self, cause: str, place: str = "") -> None:
        self.cause, self.place = cause, place


def read(path: Path) -> Graph:
    with phase(0, 0.3):
        document = read_json(path)
    model, filler = ModelDef(), _Filler()
    is_bare = isinstance(document, dict) and "op" in document
    try:
        with phase(0.3, 0.95):
            filler.fill(model.graph.add() if is_bare else model, document, 0)
    except _MisfitError as error:
        raise FormatError(f"{error.place.lstrip('.') or 'the top level'}: {error.cause}.") from error
    filler.unescape()
    warnings = unknown_warnings(filler.unknown)
    if any(op.type in ops.CONSTANTS for graph in model.graph for op in graph.op):
        warnings.append("ATC leaves the weights out of its JSON, so the constants are empty. The .om has them.")
    with phase(0.95, 1):
        return decode_model(model, "atc_json", warnings)


class _Filler:
    def __init__(self) -> None:
        self.unknown: set[str] = set()
        self._with_escapes: list[Message] = []
        self._may_be_escaped = True

    def unescape(self) -> None:
        """Newer releases C-escape every single string. Nothing but the strings tells which release wrote them."""
        for attr in self._with_escapes if self._may_be_escaped else ():
            if _ESCAPED_TEXT.fullmatch(attr.s):
                attr.s = CUnescape(attr.s.decode())

    def fill(self, message: Message, members: Any, depth: int) -> None:
        """A null is a message that was empty, or whose fields ATC drops."""
        limits.check_nesting(depth, "a message")
        message.SetInParent()
        if type(message) is TensorDescriptor:
            message.shape.SetInParent()
        if members is None:
            return
        fields = _fields(message.DESCRIPTOR)
        for name, value in _expect(members, dict).items():
            if name not in fields:
                self.unknown.add(f"{message.DESCRIPTOR.name}.{name[:100]}")
                continue
            try:
                self._set(message, fields[name], value, depth)
            except (TypeError, ValueError, OverflowError) as error:
                raise _MisfitError(f"{value!r:.60} does not fit this field", f".{name}") from error
            except _MisfitError as error:
                error.place = f".{name}{error.place}"
                raise

    def _set(self, message: Message, field: Any, value: Any, depth: int) -> None:
        if field.is_repeated:
            self._extend(getattr(message, field.name), field, [] if value is None else _expect(value, list), depth)
        elif field.message_type:
            self.fill(getattr(message, field.name), value, depth + 1)
        elif value is not None:
            setattr(message, field.name, self._scalar(field, value))
            if field is _SINGLE_STRING:
                self._may_be_escaped = self._may_be_escaped and bool(_ESCAPED_TEXT.fullmatch(message.s))
                if "\\" in value:
                    self._with_escapes.append(message)

    def _extend(self, target: Any, field: Any, items: list[Any], depth: int) -> None:
        kind = field.message_type
        if not kind:
            target.extend([self._scalar(field, item) for item in items])
            return
        if field.name == "op":
            limits.check_node_count(len(items))
        is_map = kind.GetOptions().map_entry
        for number, item in enumerate(tracked(items, "Converting") if field.name == "op" else items):
            try:
                if not is_map:
                    self.fill(target.add(), item, depth + 1)
                elif item is not None:
                    self._add_entry(target, kind.fields_by_name, _expect(item, dict), depth + 2)
            except _MisfitError as error:
                known_as = (item.get("name") or item.get("key")) if isinstance(item, dict) else None
                error.place = f"[{known_as if isinstance(known_as, str) else number!r:.200}]{error.place}"
                raise

    def _add_entry(self, target: Any, fields: Any, entry: dict[str, Any], depth: int) -> None:
        self.unknown.update(f"entry.{name[:100]}" for name in entry.keys() - {"key", "value"})
        key, value = entry.get("key", fields["key"].default_value), entry.get("value")
        if fields["value"].message_type:
            self.fill(target[key], value, depth)
        else:
            target[key] = value or 0

    def _scalar(self, field: Any, value: Any) -> Any:
        if field.type == FieldDescriptor.TYPE_BYTES:
            return _expect(value, str).encode()
        if field.type == FieldDescriptor.TYPE_FLOAT:
            # JSON has no NaN, so in a list it was written as null.
            return float("nan" if value is None else value)
        if field.enum_type and isinstance(value, str) and value not in field.enum_type.values_by_name:
            self.unknown.add(value[:100])
            return 0
        if isinstance(value, bool) and field.type != FieldDescriptor.TYPE_BOOL:
            raise TypeError
        return value


@cache
def _fields(descriptor: Any) -> dict[str, Any]:
    """A plain dict, because protobuf's own raises for a key that is not valid text."""
    return dict(descriptor.fields_by_name)


def _expect(value: Any, kind: type) -> Any:
    if not isinstance(value, kind):
        raise _MisfitError(f"{value!r:.60} is not {_JSON_NAMES[kind]}")
    return value
