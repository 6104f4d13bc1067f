"""Undo GE's attribute compression, which turns names and string values into indexes of the model's tables."""

from collections.abc import Iterator
from itertools import islice

from graphtools.errors import FormatError
from graphtools.formats.plumbing.progress import tracked
from graphtools.formats.plumbing.protobuf import Message

_VERSION, _NAMES, _VALUES, _IS_STRING = _MODEL_ATTRS = (
    "om_compress_version",
    "attr_name_enum",
    "attr_value_enum",
    "attrs_use_string_value",
)


def expand_attrs(model: Message) -> list[str]:
    """Rewrite the model with plain attributes, and return warnings."""
    if _NAMES not in model.attr:
        sample = (op for graph in model.graph[:3] for op in islice(graph.op, 20))
        if any(name.startswith("\0") for op in sample for name in op.attr):
            return ["attribute names are compressed, and the file lacks their table. Open an earlier dump, or the .om."]
        return []
    tables = _Tables(model)
    for graph in model.graph:
        for op in tracked(graph.op, "Expanding attributes"):
            try:
                for holder in _holders(op):
                    tables.expand(holder)
            except FormatError as error:
                raise FormatError(f"node {op.name!r}: {error} The file is damaged.") from error
    # With the version still there, GE would take the plain model for a compressed one.
    for name in _MODEL_ATTRS:
        del model.attr[name]
    return []


def _holders(op: Message) -> Iterator[Message]:
    yield op
    yield from op.input_desc
    yield from op.output_desc
    if "value" in op.attr and op.attr["value"].t.HasField("desc"):
        yield op.attr["value"].t.desc


class _Tables:
    def __init__(self, model: Message) -> None:
        _, names, values, is_string = (model.attr[name].list for name in _MODEL_ATTRS)
        self._names = [name.decode(errors="replace") for name in names.s]
        self._values = list(values.s)
        self._strings = {number for number, flag in enumerate(is_string.b) if flag}

    def expand(self, holder: Message) -> None:
        attrs = holder.attr
        for key in [key for key in attrs if key.startswith("\0")]:
            number = sum((ord(digit) - 1) * 127**place for place, digit in enumerate(key[1:10]))
            if not 0 <= number < len(self._names):
                raise FormatError(f"attribute number {number} is past the table of {len(self._names)} names.")
            name = self._names[number]
            if name != key and name in attrs:  # written after the compression, so the plain one is current
                del attrs[key]
                continue
            if name != key:
                attrs[name].CopyFrom(attrs[key])
                del attrs[key]
            if number in self._strings:
                self._restore_strings(attrs[name])

    def _restore_strings(self, attr: Message) -> None:
        if attr.HasField("i"):
            attr.s = self._value(attr.i)
        elif attr.HasField("list") and not attr.list.s:
            attr.list.s[:] = map(self._value, attr.list.i)
            attr.list.ClearField("i")
            attr.list.val_type = "VT_LIST_STRING"

    def _value(self, number: int) -> bytes:
        if not 0 <= number < len(self._values):
            raise FormatError(f"string number {number} is past the table of {len(self._values)} strings.")
        value: bytes = self._values[number]
        return value
