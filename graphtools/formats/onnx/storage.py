"""Keep weights on disk between reading and writing.

A model is parsed without its large or external tensor data: each such tensor holds the key of a `Blob` instead.
Writing splices the blobs back in, so a weight is never in memory whole.
"""

import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from onnx import ModelProto, TensorProto

from graphtools.errors import FormatError, StorageError
from graphtools.formats.plumbing.protobuf import Message
from graphtools.formats.plumbing.wire import SIZED, Buffer, Span, fields

LARGE = 4096
"""Smaller tensors stay in memory, where shape inference can read them."""

_CHUNK = 4 << 20
_MAX_DEPTH = 100  # protobuf's own
_RAW_DATA_TAG = TensorProto.RAW_DATA_FIELD_NUMBER << 3 | SIZED
_LOCATION = b"\x0a\x08location"
# Random, so that no file can name a blob.
_MARK = secrets.token_hex(8)


@dataclass(frozen=True, eq=False)
class Blob:
    """A tensor's bytes, wherever they are. Calling it reads them all."""

    size: int
    chunks: Callable[[], Iterator[bytes]]
    is_external: bool
    place: Callable[[], tuple[Path, int]] | None = None
    """For bytes on disk: gives their file and offset, or raises if that file is no longer as it was."""

    def __call__(self) -> bytes:
        return b"".join(self.chunks())

    def __len__(self) -> int:
        return self.size


Parts: TypeAlias = list[bytes | Blob]


class Blobs(dict[str, Blob]):
    def attach(self, tensor: Message, blob: Blob) -> None:
        key = str(len(self))
        self[key] = blob
        del tensor.external_data[:]
        tensor.external_data.add(key=_MARK, value=key)
        tensor.data_location = TensorProto.EXTERNAL

    def of(self, tensor: Message) -> Blob | None:
        return next((self[entry.value] for entry in tensor.external_data if entry.key == _MARK), None)


def file_blob(path: Path, offset: int, size: int, *, is_external: bool) -> Blob:
    """A stretch of a file, which is read only if the file is still as it is now."""
    path, stamp = path.absolute(), _stamp(path)
    changed = f"{path} has changed since it was opened. Open the model again."

    def place() -> tuple[Path, int]:
        if (now := _stamp(path)) is None:
            raise FormatError(f"the weight file {path} is missing. Put or upload it beside the model.")
        if now != stamp:
            raise StorageError(changed)
        if offset + size > now[0]:
            raise FormatError(f"the weight file {path} has {now[0]:,} bytes of {offset + size:,}. Is it cut short?")
        return path, offset

    def chunks() -> Iterator[bytes]:
        place()
        try:
            with path.open("rb") as file:
                file.seek(offset)
                for done in range(0, size, _CHUNK):
                    chunk = file.read(wanted := min(_CHUNK, size - done))
                    if len(chunk) < wanted or _stamp(path) != stamp:
                        raise StorageError(changed)
                    yield chunk
        except OSError as error:
            raise StorageError(f"the weight file {path} cannot be read: {error.strerror}.") from error

    return Blob(size, chunks, is_external, place)


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_size, path.stat().st_mtime_ns) if path.is_file() else None


def without_weights(data: Buffer, file: Path | None, blobs: Blobs, locate: Callable[[Message], Blob]) -> bytes:
    """A serialised model with blobs in place of its weights. `file` is where `data` lies, if it lies anywhere."""

    def detach(start: int, end: int) -> Parts:
        kept, blob = data[:0], None
        for tag, first, body, last in _fields(data, start, end):
            if file and tag == _RAW_DATA_TAG and last - body >= LARGE:
                kept, start = kept + data[start:first], last
                blob = file_blob(file, body, last - body, is_external=False)
        tensor = TensorProto.FromString(kept + data[start:end])
        if tensor.data_location == TensorProto.EXTERNAL:
            blob = locate(tensor)
        if blob is not None:
            blobs.attach(tensor, blob)
        return [tensor.SerializeToString()]

    return joined(_rewrite(data, 0, len(data), ModelProto.DESCRIPTOR, _LOCATION, LARGE, detach))


def with_weights(message: Message, blobs: Blobs, place: Callable[[Blob], dict[str, str] | None]) -> Parts:
    """A message, serialised, with each blob inline, or at the external place that `place` gives it."""
    data: bytes = message.SerializeToString()

    def restore(start: int, end: int) -> Parts:
        tensor = TensorProto.FromString(data[start:end])
        blob = blobs.of(tensor)
        if blob is None:
            return [data[start:end]]
        del tensor.external_data[:]
        if entries := place(blob):
            for key, value in entries.items():
                tensor.external_data.add(key=key, value=value)
            return [tensor.SerializeToString()]
        tensor.ClearField("data_location")
        return [tensor.SerializeToString() + _header(_RAW_DATA_TAG, blob.size), blob]

    if _MARK.encode() not in data:
        return [data]
    return _rewrite(data, 0, len(data), message.DESCRIPTOR, _MARK.encode(), len(data), restore)


def joined(parts: Parts) -> bytes:
    return b"".join(part() if isinstance(part, Blob) else part for part in parts)


def _rewrite(
    data: Buffer,
    start: int,
    end: int,
    kind: Any,
    needle: bytes,
    large: int,
    change: Callable[[int, int], Parts],
    depth: int = 0,
) -> Parts:
    """Pass the tensors that are `large` or hold the needle through `change`, and mend the lengths around them."""
    if kind is TensorProto.DESCRIPTOR:
        return change(start, end)
    if depth > _MAX_DEPTH:
        raise FormatError(f"its messages nest deeper than the {_MAX_DEPTH} levels that protobuf reads.")
    inner_kinds = {field.number << 3 | SIZED: field.message_type for field in kind.fields if field.message_type}
    parts: Parts = []
    plain_until = _past_small_fields(data, start, end, large)
    if (found := data.find(needle, start, plain_until)) >= 0:  # no further, or every weight would be read
        plain_until = _past_small_fields(data, start, found, large)
    for tag, first, body, last in _fields(data, plain_until, end):
        if tag in inner_kinds and (last - body >= large or data.find(needle, body, last) >= 0):
            inner = _rewrite(data, body, last, inner_kinds[tag], needle, large, change, depth + 1)
            parts += [data[start:first], _header(tag, sum(map(len, inner))), *inner]
            start = last
    return [*parts, data[start:end]]


def _past_small_fields(data: Buffer, at: int, end: int, large: int) -> int:
    """Skip the leading run of small fields numbered 1. In a graph those are its nodes, of which there are many."""
    while at + 3 <= end and data[at] == 1 << 3 | SIZED:
        low, high = data[at + 1], data[at + 2]
        size = 2 + low if low < 128 else 3 + (low & 127 | high << 7)
        if (low >= 128 and high >= 128) or size >= large or at + size > end:
            break
        at += size
    return at


def _fields(data: Buffer, at: int, end: int) -> Iterator[tuple[int, int, int, int]]:
    """Each length-delimited field's tag, its start, its content's start, and its end."""
    for number, wire_type, (body, last) in fields(data, Span(at, end)):
        if last > end:
            break
        if wire_type == SIZED:
            yield number << 3 | SIZED, at, body, last
        at = last
    if at != end:
        raise FormatError(f"not a whole ONNX model: the field at byte {at:,} has no end. Is the file cut short?")


def _header(tag: int, size: int) -> bytes:
    encoded = bytearray()
    for number in (tag, size):
        while number >= 0x80:
            encoded.append(number & 0x7F | 0x80)
            number >>= 7
        encoded.append(number)
    return bytes(encoded)
