"""GE attributes and descriptors, to the model's values and back without loss.

Each can hold the other. An attribute that its plain value would not reproduce exactly, such as an empty list of
floats, is also kept whole, as the extra `ge.attr.NAME`.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, overload

from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from graphtools.errors import FormatError
from graphtools.formats.ge import tensor_type
from graphtools.formats.ge.extras import LazyExtras
from graphtools.formats.ge.scalars import decode_scalar, encode_scalar, kind_of
from graphtools.formats.ge.schema import AttrDef
from graphtools.formats.plumbing.extras import other_fields
from graphtools.formats.plumbing.protobuf import Message
from graphtools.model import Attrs, AttrValue, Descriptor, NamedAttrs, Opaque, Tensor
from graphtools.vocabulary import ops

_OPAQUE_ATTR = "ge.AttrDef"
_LIST_TYPES = {"s": 1, "i": 2, "f": 3, "b": 4, "bt": 5, "td": 6, "t": 7, "na": 9, "dt": 10}
_UNTYPED_LISTS = ("_input_name_", "_output_name_", "_opt_input", "_ir_", ops.PEER_RANKS)


class LazyAttrs(Mapping[str, AttrValue]):
    """The `attr` map of a message, each value decoded when it is asked for."""

    __slots__ = ("message",)

    def __init__(self, message: Message) -> None:
        self.message = message

    def __getitem__(self, name: str) -> AttrValue:
        if name not in self:  # indexing a protobuf map would add the key
            raise KeyError(name)
        return decode_attr(self.message.attr[name])

    def get(self, name: str, default: Any = None) -> Any:
        attrs = self.message.attr
        return decode_attr(attrs[name]) if name in attrs else default

    def __contains__(self, name: object) -> bool:
        return name in self.message.attr

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self.message.attr))

    def __len__(self) -> int:
        return len(self.message.attr)


class LazyDescriptors(Sequence[Descriptor]):
    """One repeated descriptor field of an op."""

    __slots__ = ("field", "op")

    def __init__(self, op: Message, field: str) -> None:
        self.op, self.field = op, field

    @overload
    def __getitem__(self, index: int) -> Descriptor: ...
    @overload
    def __getitem__(self, index: slice) -> list[Descriptor]: ...
    def __getitem__(self, index: int | slice) -> Descriptor | list[Descriptor]:
        found = getattr(self.op, self.field)[index]
        return list(map(decode_descriptor, found)) if isinstance(index, slice) else decode_descriptor(found)

    def __iter__(self) -> Iterator[Descriptor]:
        return map(decode_descriptor, getattr(self.op, self.field))

    def __len__(self) -> int:
        return len(getattr(self.op, self.field))


def field_extras(message: Message, interpreted: frozenset[str], prefix: str = "ge.") -> dict[str, AttrValue]:
    """The uninterpreted fields, and the attributes that must be kept whole."""
    extras = other_fields(message, interpreted, prefix)
    for name in sorted(message.attr):
        attr = message.attr[name]
        if not _is_reproducible(name, attr):
            extras[f"{prefix}attr.{name}"] = attr.SerializeToString(deterministic=True)
    return extras


def _is_reproducible(name: str, attr: Message) -> bool:
    kind = attr.WhichOneof("value")
    if (kind in ("s", "i", "b", "bt") or (kind == "t" and attr.t.HasField("desc"))) and not len(UnknownFieldSet(attr)):
        return True
    again = AttrDef()
    encode_attr(name, decode_attr(attr), again)
    return bool(again == attr)


def decode_attr(attr: Message) -> AttrValue:
    kind = attr.WhichOneof("value")
    if kind is None:
        return None
    value = getattr(attr, kind)
    if kind == "list":
        filled = [(field.name, items) for field, items in value.ListFields() if field.is_repeated]
        if not filled:
            return []
        if len(filled) == 1 and filled[0][0] in _LIST_TYPES:
            return [_decode_item(filled[0][0], item) for item in filled[0][1]]
    elif kind == "list_list_int":
        return [list(row.list_i) for row in value.list_list_i]
    elif kind == "list_list_float":
        return [list(row.list_f) for row in value.list_list_f]
    elif kind not in ("g", "expression"):
        return _decode_item(kind, value)
    return Opaque(_OPAQUE_ATTR, attr.SerializeToString(deterministic=True))


def _decode_item(kind: str, value: Any) -> AttrValue:
    if kind == "td":
        return decode_descriptor(value)
    if kind == "t":
        return Tensor(decode_descriptor(value.desc), lambda: value.data)
    if kind in ("func", "na"):
        return NamedAttrs(value.name, LazyAttrs(value))
    return decode_scalar(kind, value)


def encode_attrs(attrs: Attrs, extras: Attrs, message: Message, prefix: str = "ge.") -> None:
    if isinstance(attrs, LazyAttrs):
        message.attr.MergeFrom(attrs.message.attr)
        return
    for name, value in attrs.items():
        target = message.attr[name]
        try:
            encode_attr(name, value, target)
            if isinstance(exact := extras.get(f"{prefix}attr.{name}"), bytes):
                kept, plain = AttrDef.FromString(exact), AttrDef()
                encode_attr(name, decode_attr(kept), plain)
                # The kept form holds only as long as nobody has edited the value.
                if plain.SerializeToString(deterministic=True) == target.SerializeToString(deterministic=True):
                    target.CopyFrom(kept)
        except (TypeError, ValueError, OverflowError, DecodeError) as error:
            raise FormatError(f"attribute {name!r} has no form in GE: {error}") from error


def encode_attr(name: str, value: AttrValue, target: Message) -> None:
    if isinstance(value, Opaque) and value.kind == _OPAQUE_ATTR:
        target.ParseFromString(value.data)
    elif isinstance(value, list | tuple):
        _encode_list(name, list(value), target)
    elif value is not None:
        kind = kind_of(value)
        if kind in ("td", "t", "na"):
            _encode_message(value, getattr(target, "func" if kind == "na" else kind))
        else:
            setattr(target, kind, encode_scalar(value))


def _encode_list(name: str, items: list[Any], target: Message) -> None:
    if items and all(isinstance(row, list | tuple) for row in items):
        if any(isinstance(number, float) for row in items for number in row):
            for row in items:
                target.list_list_float.list_list_f.add(list_f=row)
        else:
            for row in items:
                target.list_list_int.list_list_i.add(list_i=row)
        return
    if not items and name.endswith("shape_range"):
        target.list_list_int.SetInParent()
        return
    kinds = set(map(kind_of, items)) or {"i"}
    if len(kinds) > 1 and kinds != {"i", "f"}:
        raise ValueError("the items of a list must be of one type")
    kind = min(kinds)
    target.list.SetInParent()
    if not name.startswith(_UNTYPED_LISTS):
        target.list.val_type = _LIST_TYPES[kind]
    for item in items:
        if kind in ("td", "t", "na"):
            _encode_message(item, getattr(target.list, kind).add())
        else:
            getattr(target.list, kind).append(encode_scalar(item))


def _encode_message(value: AttrValue, target: Message) -> None:
    target.SetInParent()
    if isinstance(value, Descriptor):
        encode_descriptor(value, target)
    elif isinstance(value, Tensor):
        encode_descriptor(value.descriptor, target.desc)
        target.data = value.read()
    elif isinstance(value, NamedAttrs):
        target.name = value.name
        encode_attrs(dict(value.attrs), {}, target)
    elif isinstance(value, dict):
        encode_attrs(value, {}, target)


class _DescriptorExtras(LazyExtras):
    __slots__ = ()

    def _decode(self) -> dict[str, AttrValue]:
        return field_extras(self.message, tensor_type.FIELDS) | tensor_type.overruled_fields(self.message)

    def get(self, name: str, default: Any = None) -> Any:
        # The memory rules ask every descriptor for these, which must not cost a pass over its attributes.
        if name in ("ge.reuse_input", "ge.reuse_input_index", "ge.size"):
            return getattr(self.message, name.removeprefix("ge.")) or default
        return super().get(name, default)


def decode_descriptor(message: Message) -> Descriptor:
    return Descriptor(
        message.name,
        tensor_type.dtype_of(message),
        tensor_type.shape_of(message),
        tensor_type.layout_of(message) or None,
        LazyAttrs(message),
        _DescriptorExtras(message),
    )


def encode_descriptor(descriptor: Descriptor, message: Message) -> None:
    tensor_type.encode_fields(descriptor, message)
    encode_attrs(descriptor.attrs, descriptor.extras, message)
    tensor_type.honour_edits(descriptor, message)
