"""GE attributes and descriptors, to the model's values and back without loss.

A message's uninterpreted fields become extras named `ge.FIELD`. An attribute that its plain value would not
reproduce exactly, such as an empty list of floats, is also kept whole, as the extra `ge.attr.NAME`.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, overload

from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from graphtools.errors import FormatError
from graphtools.formats.ge.schema import AttrDef
from graphtools.formats.protobuf import Message
from graphtools.model import (
    Attrs,
    AttrValue,
    Descriptor,
    Dim,
    DType,
    NamedAttrs,
    Opaque,
    RawString,
    Tensor,
    ge_dtypes,
)

_DTYPE_OVERRIDE = "__tensor_desc_data_type__"
_LAYOUT_NUMBER = "format_for_int"
_LAYOUTS = dict(enumerate(("NCHW", "NHWC", "ND", "NC1HWC0", "FRACTAL_Z")))
_OPAQUE_ATTR = "ge.AttrDef"
_LIST_TYPES = {"s": 1, "i": 2, "f": 3, "b": 4, "bt": 5, "td": 6, "t": 7, "na": 9, "dt": 10}
_UNTYPED_LISTS = ("_input_name_", "_output_name_", "_opt_input", "_ir_")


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


class LazyExtras(Mapping[str, AttrValue]):
    """The fields of a message that the model has no place for."""

    __slots__ = ("_decoded", "message")
    interpreted: frozenset[str] = frozenset()

    def __init__(self, message: Message) -> None:
        self.message = message
        self._decoded: dict[str, AttrValue] | None = None

    def decode(self) -> dict[str, AttrValue]:
        return field_extras(self.message, self.interpreted)

    def _all(self) -> dict[str, AttrValue]:
        if self._decoded is None:
            self._decoded = self.decode()
        return self._decoded

    def __getitem__(self, name: str) -> AttrValue:
        # Rules ask every descriptor for a flag or two, which must not cost a pass over its attributes.
        field = name.removeprefix("ge.")
        if field in ("reuse_input", "reuse_input_index"):
            if value := getattr(self.message, field, None):
                return bool(value) if field == "reuse_input" else int(value)
            raise KeyError(name)
        return self._all()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all())

    def __len__(self) -> int:
        return len(self._all())


def field_extras(message: Message, interpreted: frozenset[str], prefix: str = "ge.") -> dict[str, AttrValue]:
    extras: dict[str, AttrValue] = {}
    for field, value in message.ListFields():
        if field.name in interpreted or field.name == "attr":
            continue
        if field.message_type:
            extras[prefix + field.name] = value.SerializeToString(deterministic=True)
        else:
            extras[prefix + field.name] = list(value) if field.is_repeated else value
    for name in sorted(message.attr):
        attr = message.attr[name]
        if not _is_reproducible(name, attr):
            extras[f"{prefix}attr.{name}"] = attr.SerializeToString(deterministic=True)
    if len(UnknownFieldSet(message)):
        unknown = type(message)()
        unknown.CopyFrom(message)
        for field, _ in unknown.ListFields():
            unknown.ClearField(field.name)
        extras[f"{prefix}unknown"] = unknown.SerializeToString()
    return extras


def _is_reproducible(name: str, attr: Message) -> bool:
    kind = attr.WhichOneof("value")
    if (kind in ("s", "i", "b", "bt") or (kind == "t" and attr.t.HasField("desc"))) and not len(UnknownFieldSet(attr)):
        return True
    again = AttrDef()
    encode_attr(name, decode_attr(attr), again)
    return bool(again == attr)


def restore_fields(extras: Attrs, message: Message, prefix: str = "ge.") -> None:
    """The inverse of `field_extras`, but for the attributes, which `encode_attrs` restores."""
    fields = message.DESCRIPTOR.fields_by_name
    for key, value in extras.items():
        name = key.removeprefix(prefix) if key.startswith(prefix) else ""
        try:
            if name == "unknown":
                message.MergeFromString(value)
            elif name not in fields:
                continue
            elif fields[name].message_type:
                getattr(message, name).ParseFromString(value)
            elif fields[name].is_repeated:
                getattr(message, name)[:] = value
            else:
                setattr(message, name, value)
        except (TypeError, ValueError, AttributeError, DecodeError) as error:
            raise FormatError(f"extra {key!r} does not fit GE's field: {error}") from error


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
    if kind == "s":
        try:
            return str(value, "utf-8")
        except UnicodeDecodeError:
            return RawString(value)
    if kind == "dt":
        return DType(ge_dtypes.BY_RUNTIME_NUMBER.get(value, str(value)))
    if kind == "td":
        return decode_descriptor(value)
    if kind == "t":
        return Tensor(decode_descriptor(value.desc), lambda: value.data)
    if kind in ("func", "na"):
        return NamedAttrs(value.name, LazyAttrs(value))
    plain: AttrValue = value
    return plain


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
        except (TypeError, ValueError, DecodeError) as error:
            raise FormatError(f"attribute {name!r} has no form in GE: {error}") from error


def encode_attr(name: str, value: AttrValue, target: Message) -> None:
    if isinstance(value, Opaque) and value.kind == _OPAQUE_ATTR:
        target.ParseFromString(value.data)
    elif isinstance(value, list | tuple):
        _encode_list(name, list(value), target)
    elif value is not None:
        kind = _kind(value)
        if kind in ("td", "t", "na"):
            _encode_message(value, getattr(target, "func" if kind == "na" else kind))
        else:
            setattr(target, kind, _scalar(value))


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
    kinds = set(map(_kind, items)) or {"i"}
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
            getattr(target.list, kind).append(_scalar(item))


_KINDS: tuple[tuple[Any, str], ...] = (
    (bool, "b"),
    (int, "i"),
    (float, "f"),
    (str | RawString, "s"),
    (bytes | Opaque, "bt"),
    (DType, "dt"),
    (Descriptor, "td"),
    (Tensor, "t"),
    (NamedAttrs | dict, "na"),
)


def _kind(value: AttrValue) -> str:
    for types, kind in _KINDS:
        if isinstance(value, types):
            return kind
    raise ValueError(f"a list cannot hold {value!r}")


def _scalar(value: AttrValue) -> Any:
    if isinstance(value, str):
        return value.encode()
    if isinstance(value, DType):
        if value.name not in ge_dtypes.RUNTIME_NUMBERS and not value.name.lstrip("-").isdigit():
            raise ValueError(f"GE has no dtype {value.name!r}")
        return ge_dtypes.RUNTIME_NUMBERS[value.name] if value.name in ge_dtypes.RUNTIME_NUMBERS else int(value.name)
    if isinstance(value, Opaque):
        return value.data
    return bytes(value) if isinstance(value, bytes) else value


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
    interpreted = frozenset({"name", "dtype", "shape", "layout"})

    def decode(self) -> dict[str, AttrValue]:
        message, extras = self.message, super().decode()
        if not message.HasField("shape"):
            extras["ge.no_shape"] = True
        if _DTYPE_OVERRIDE in message.attr or message.dtype not in ge_dtypes.BY_PROTO_NUMBER:
            extras["ge.dtype"] = message.dtype
        if _layout(message) != message.layout:
            extras["ge.layout"] = message.layout
        return extras


def decode_descriptor(message: Message) -> Descriptor:
    dtype = _dtype(message)
    return Descriptor(
        message.name,
        None if dtype == "undefined" else dtype,
        _shape(message),
        _layout(message) or None,
        LazyAttrs(message),
        _DescriptorExtras(message),
    )


def _dtype(message: Message) -> str | None:
    if _DTYPE_OVERRIDE not in message.attr:
        return ge_dtypes.BY_PROTO_NUMBER.get(message.dtype)
    override = decode_attr(message.attr[_DTYPE_OVERRIDE])
    if isinstance(override, int):
        return ge_dtypes.BY_RUNTIME_NUMBER.get(override)
    return override.name if isinstance(override, DType) else ge_dtypes.BY_GE_NAME.get(str(override))


def _layout(message: Message) -> str:
    """GE trusts the format's number over its name. The bits above the low 8 only refine the format."""
    named: str = message.layout
    attrs = message.attr
    if _LAYOUT_NUMBER not in attrs or not attrs[_LAYOUT_NUMBER].HasField("i"):
        return named
    numbered = _LAYOUTS.get(attrs[_LAYOUT_NUMBER].i & 0xFF)
    return numbered if numbered and numbered != named.partition(":")[0] else named


def _shape(message: Message) -> tuple[Dim, ...] | None:
    dims = tuple(message.shape.dim)
    if dims == (-2,) or not (dims or message.HasField("shape")):
        return None
    for group in message.attr_groups.attr_group_def if -1 in dims else ():
        symbols = group.tensor_attr_group.origin_symbol_shape
        if len(symbols) == len(dims):
            pairs = zip(dims, symbols, strict=True)
            return tuple(symbol if dim == -1 and symbol not in ("", "-1") else dim for dim, symbol in pairs)
    return dims


def encode_descriptor(descriptor: Descriptor, message: Message) -> None:
    extras, shape = descriptor.extras, descriptor.shape
    message.SetInParent()
    message.name, message.layout = descriptor.name, descriptor.layout or ""
    if (descriptor.dtype or "undefined") not in ge_dtypes.PROTO_NUMBERS:
        raise FormatError(f"GE has no dtype {descriptor.dtype!r}.")
    message.dtype = ge_dtypes.PROTO_NUMBERS[descriptor.dtype or "undefined"]
    restore_fields(extras, message)
    encode_attrs(descriptor.attrs, extras, message)
    if shape is not None or not extras.get("ge.no_shape"):
        message.shape.SetInParent()
        message.shape.dim[:] = [-2] if shape is None else [dim if isinstance(dim, int) else -1 for dim in shape]
    if shape and any(isinstance(dim, str) for dim in shape) and not message.HasField("attr_groups"):
        message.attr_groups.attr_group_def.add().tensor_attr_group.origin_symbol_shape.extend(map(str, shape))
