"""The kinds of GE attribute, named as the fields that hold them, and the values of those that are not messages."""

from typing import Any

from graphtools.formats.plumbing.protobuf import string_value
from graphtools.model import AttrValue, Descriptor, DType, NamedAttrs, Opaque, RawString, Tensor
from graphtools.vocabulary import ge_dtypes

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


def kind_of(value: AttrValue) -> str:
    for types, kind in _KINDS:
        if isinstance(value, types):
            return kind
    raise ValueError(f"a list cannot hold {value!r}")


def encode_scalar(value: AttrValue) -> Any:
    if isinstance(value, str):
        return value.encode()
    if isinstance(value, DType):
        return _dtype_number(value.name)
    if isinstance(value, Opaque):
        return value.data
    return bytes(value) if isinstance(value, bytes) else value


def _dtype_number(name: str) -> int:
    """A type of a newer GE was read with its number for a name."""
    if name in ge_dtypes.RUNTIME_NUMBERS:
        return ge_dtypes.RUNTIME_NUMBERS[name]
    if not name.removeprefix("-").isdecimal():
        raise ValueError(f"GE has no dtype {name!r}")
    return int(name)


def decode_scalar(kind: str, value: Any) -> AttrValue:
    if kind == "s":
        return string_value(value)
    if kind == "dt":
        return DType(ge_dtypes.BY_RUNTIME_NUMBER.get(value, str(value)))
    plain: AttrValue = value
    return plain
