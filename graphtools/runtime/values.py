"""What a model takes and gives: tensors, and the sequences, maps and optionals that hold them."""

from typing import Any

import numpy

from graphtools.model import Descriptor

Values = dict[str, Any]
"""By tensor name: an array, a list for a sequence, a dict for a map, or None for an empty optional."""


def arrays_in(value: Any) -> list[Any]:
    """A map counts as two arrays, its keys and its values."""
    if isinstance(value, dict):
        return [numpy.array(list(value)), numpy.array(list(value.values()))]
    if isinstance(value, list):
        return [array for item in value for array in arrays_in(item)]
    return [] if value is None else [numpy.asarray(value)]


def bytes_in(value: Any) -> int:
    """As they are stored and sent: numpy gives a 4-bit number a byte of its own, but a tensor packs them."""
    return sum(map(_array_bytes, arrays_in(value)))


def _array_bytes(array: Any) -> int:
    if is_text(array):  # numpy counts pointers
        return sum(len(each if isinstance(each, bytes) else str(each).encode()) for each in array.flat)
    return int(Descriptor(dtype=array.dtype.name, shape=array.shape).nbytes or array.nbytes)


def is_text(array: Any) -> bool:
    return array.dtype.kind in "USO"
