"""Attribute values as the other side wants them."""

from collections.abc import Callable
from typing import Any, TypeGuard

from graphtools.formats.tensorflow import is_shape
from graphtools.model import AttrValue, Descriptor, DType, ge_dtypes
from graphtools.opmap.entries import Direction

_UNKNOWN_RANK = [-2]


def is_ints(value: AttrValue) -> TypeGuard[list[int]]:
    return isinstance(value, list) and all(type(item) is int for item in value)


def as_dtype(value: AttrValue) -> DType | None:
    """GE writes a dtype as such, by its number or by its name."""
    if isinstance(value, DType):
        return value
    numbers, names = ge_dtypes.BY_RUNTIME_NUMBER, ge_dtypes.BY_GE_NAME
    name = numbers.get(value) if type(value) is int else names.get(value) if isinstance(value, str) else None
    return DType(name) if name else None


def _as_shape(value: AttrValue) -> Descriptor | None:
    return Descriptor(shape=None if value == _UNKNOWN_RANK else tuple(value)) if is_ints(value) else None


def translated(value: AttrValue, to: Direction) -> AttrValue:
    """TensorFlow has shapes and no nested lists; GE has nested lists and no shapes."""
    if to == "tf":
        return list(map(_as_shape, value)) if value and isinstance(value, list) and all(map(is_ints, value)) else value
    if is_shape(value):
        return _UNKNOWN_RANK[:] if value.shape is None else [dim if isinstance(dim, int) else -1 for dim in value.shape]
    return [translated(item, to) for item in value] if isinstance(value, list) else value


_CASTS: dict[str, Callable[[Any], AttrValue]] = {
    "type": as_dtype,
    "shape": _as_shape,
    "bool": lambda value: bool(value) if type(value) is int else None,
    "int": lambda value: int(value) if type(value) is bool else None,
    "float": lambda value: float(value) if type(value) is int else None,
}
_KINDS: dict[str, Any] = {
    "type": (DType,),
    "shape": (Descriptor,),
    "bool": (bool,),
    "int": (int,),
    "float": (float,),
    "string": (str, bytes),
}


def fitted(value: AttrValue, kind: str) -> AttrValue:
    """The value as the kind that a TensorFlow operator declares, such as `list(type)`; None if it cannot be one."""
    if kind.startswith("list("):
        if not isinstance(value, list):
            return None
        items = [fitted(item, kind[5:-1]) for item in value]
        return None if None in items else value if all(a is b for a, b in zip(items, value, strict=True)) else items
    if kind not in _KINDS or (isinstance(value, _KINDS[kind]) and (kind == "bool" or type(value) is not bool)):
        return value
    return _CASTS[kind](value) if kind in _CASTS else None
