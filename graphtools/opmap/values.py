"""Attribute values as the other side wants them."""

from collections.abc import Callable
from typing import Any, TypeGuard

from graphtools.formats.tensorflow import is_shape, string_tensor
from graphtools.model import AttrValue, Descriptor, DType, Tensor
from graphtools.model.text import value_text
from graphtools.opmap.entries import Direction, MappingError
from graphtools.vocabulary import ge_dtypes

_UNKNOWN_RANK = [-2]


def is_ints(value: AttrValue) -> TypeGuard[list[int]]:
    return isinstance(value, list) and all(type(item) is int for item in value)


def as_dtype(value: AttrValue) -> DType | None:
    """GE writes a dtype as such, by its number or by its name."""
    if isinstance(value, DType):
        return value
    if type(value) is int and value in ge_dtypes.BY_RUNTIME_NUMBER:
        return DType(ge_dtypes.BY_RUNTIME_NUMBER[value])
    if isinstance(value, str) and value in ge_dtypes.BY_GE_NAME:
        return DType(ge_dtypes.BY_GE_NAME[value])
    return None


def _as_shape(value: AttrValue) -> Descriptor | None:
    return Descriptor(shape=None if value == _UNKNOWN_RANK else tuple(value)) if is_ints(value) else None


def translated(value: AttrValue, to: Direction) -> AttrValue:
    """TensorFlow has shapes and no nested lists; GE has nested lists and no shapes."""
    if to == "tf":
        return list(map(_as_shape, value)) if value and isinstance(value, list) and all(map(is_ints, value)) else value
    if is_shape(value):
        return _UNKNOWN_RANK[:] if value.shape is None else [dim if isinstance(dim, int) else -1 for dim in value.shape]
    return [translated(item, to) for item in value] if isinstance(value, list) else value


def constant(value: Any, dtype: str | None) -> tuple[AttrValue, Descriptor]:
    """The value of a Const. Without `dtype`, whole numbers are int32 where they fit, and others float32."""
    if isinstance(value, str) or (isinstance(value, list) and value and all(isinstance(text, str) for text in value)):
        return string_tensor(value), Descriptor(dtype="string", shape=() if isinstance(value, str) else (len(value),))
    tensor = value if isinstance(value, Tensor) else _numeric_tensor(value, dtype)
    return tensor, tensor.descriptor


def _numeric_tensor(value: AttrValue, dtype: str | None) -> Tensor:
    import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
    import numpy

    try:
        given = numpy.array(translated(value, "ir"))
        fits_int32 = not given.size or (given.dtype.kind == "i" and -(2**31) <= given.min() <= given.max() < 2**31)
        usual = "int32" if fits_int32 else {"i": "int64", "f": "float32", "b": "bool"}[given.dtype.kind]
        with numpy.errstate(over="ignore", invalid="ignore"):
            held = given.astype(dtype or usual)
    except (KeyError, TypeError, ValueError) as error:
        raise MappingError(f"{value_text(value)} cannot be made a tensor") from error
    if held.dtype.kind in "iu" and not numpy.array_equal(held, given):
        raise MappingError(f"{value_text(value)} does not fit in {held.dtype}")
    return Tensor.from_numpy(held)


_CASTS: dict[str, Callable[[Any], AttrValue]] = {
    "type": as_dtype,
    "shape": _as_shape,
    "bool": lambda value: bool(value) if type(value) is int else None,
    "int": lambda value: int(value) if type(value) is bool else None,
    "float": lambda value: float(value) if type(value) is int else None,
}
_KINDS: dict[str, type | tuple[type, ...]] = {
    "type": DType,
    "shape": Descriptor,
    "bool": bool,
    "int": int,
    "float": float,
    "string": (str, bytes),
}


def fitted(value: AttrValue, kind: str) -> AttrValue:
    """The value as the kind that a TensorFlow operator declares, such as `list(type)`; None if it cannot be one.

    A value that already is of that kind is returned itself, not a copy.
    """
    if kind.startswith("list("):
        if not isinstance(value, list):
            return None
        items = [fitted(item, kind[5:-1]) for item in value]
        if None in items:
            return None
        return value if all(new is old for new, old in zip(items, value, strict=True)) else items
    if kind not in _KINDS or (isinstance(value, _KINDS[kind]) and (kind == "bool" or type(value) is not bool)):
        return value
    return _CASTS[kind](value) if kind in _CASTS else None
