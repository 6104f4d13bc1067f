"""Attribute values in a form that can be hashed and compared, whatever format they were read from."""

import hashlib
import struct
from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple

from graphtools.errors import GraphToolsError
from graphtools.model import Attrs, AttrValue, Descriptor, Dim, NamedAttrs, Opaque, RawString, Tensor
from graphtools.vocabulary.bookkeeping import is_bookkeeping


class Weight(NamedTuple):
    """A tensor with its bytes reduced to a digest, which is None if the file does not hold them."""

    dtype: str | None
    shape: tuple[Dim, ...] | None
    digest: bytes | None


def significant(attrs: Attrs) -> dict[str, Hashable]:
    """The comparable form of each attribute that is not bookkeeping."""
    return {name: comparable(attrs[name]) for name in attrs if not is_bookkeeping(name)}


def comparable(value: AttrValue) -> Hashable:
    """Equal for equal values. A float counts at 32 bits, which is all that GE, ONNX and TensorFlow store of it.

    >>> comparable([0.1, float("nan")]) == comparable([0.10000000149, float("nan")])
    True
    """
    match value:
        case int() | str() | None:
            return value
        case Tensor():
            return Weight(value.descriptor.dtype, value.descriptor.shape, _digest(value))
        case list() | tuple():
            return tuple(map(comparable, value))
        case float():
            return _narrowed(value)
        case Descriptor():
            return value.dtype, value.shape, value.layout
        case NamedAttrs():
            return (value.name, comparable(dict(value.attrs))) if value.name else comparable(dict(value.attrs))
        case Mapping():
            return frozenset((key, comparable(item)) for key, item in value.items())
        case Opaque():
            return value.kind, hashlib.sha256(value.data).digest()
        case RawString():
            return bytes(value)
    return value


def _narrowed(number: float) -> Hashable:
    if number != number:
        return "float", "nan"
    try:
        return float(struct.unpack("f", struct.pack("f", number))[0])
    except OverflowError:
        return number


def _digest(tensor: Tensor) -> bytes | None:
    digest, size = hashlib.sha256(), 0
    try:
        for piece in pieces_of(tensor):
            digest.update(piece)
            size += len(piece)
    except GraphToolsError:  # its weight file is missing
        return None
    return digest.digest() if size or tensor.descriptor.elements == 0 else None


def pieces_of(tensor: Tensor) -> Iterable[bytes]:
    """A weight's bytes piece by piece, since it may be gigabytes."""
    return tensor.read.chunks() if hasattr(tensor.read, "chunks") else [tensor.read()]
