"""Look into binary protobuf without parsing it: which fields are there, and where."""

import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeAlias

Buffer: TypeAlias = bytes | mmap.mmap

VARINT, SIZED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}


class Span(NamedTuple):
    start: int
    end: int


@contextmanager
def mapped(path: Path) -> Iterator[mmap.mmap]:
    """The bytes of a file that is not empty, read from disk only where they are touched."""
    with path.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    yield data
    # After an error, a pattern's matches may still refer to the map; it then closes with the last of them.
    data.close()


def fields(data: Buffer | memoryview, message: Span) -> Iterator[tuple[int, int, Span]]:
    """Each field's number, wire type and content, up to the first that makes no sense.

    The last one may claim to end past the message's end.
    """
    position, end = message.start, min(message.end, len(data))
    while position < end:
        tag, start = (data[position], position + 1) if data[position] < 0x80 else _varint(data, position, end)
        number, wire_type = tag >> 3, tag & 7
        if number <= 0:
            return
        if wire_type in _FIXED_SIZES:
            position = start + _FIXED_SIZES[wire_type]
        elif wire_type in (VARINT, SIZED):
            value, position = _varint(data, start, end)
            if value < 0:
                return
            if wire_type == SIZED:
                start, position = position, position + value
        else:
            return
        yield number, wire_type, Span(start, position)


def parts(data: Buffer, message: Span, wanted: int) -> Iterator[Span]:
    """The content of each string or message field with this number."""
    return (span for number, wire_type, span in fields(data, message) if number == wanted and wire_type == SIZED)


def _varint(data: Buffer | memoryview, start: int, end: int) -> tuple[int, int]:
    """The number, or -1 if there is none, and the position after it."""
    value = shift = 0
    while start < end and shift < 70:
        byte = data[start]
        value, shift, start = value | (byte & 0x7F) << shift, shift + 7, start + 1
        if byte < 0x80:
            return value, start
    return -1, end
