"""Where the models and their weights lie in an .om file: a header, then tables of partitions.

Both widths of table are read, and the graph may be in any partition or inside a flow model.
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from graphtools import limits
from graphtools.errors import FormatError
from graphtools.formats.plumbing.wire import Buffer, Span, parts

_MAGIC = b"IMOD"
_HEADER = struct.Struct("<4sI68xIB103xQ64x")  # magic, header size, narrow length, encrypted flag, wide length
_NARROW = struct.Struct("<I"), struct.Struct("<III")  # a table's count, and each entry's type, offset and size
_WIDE = struct.Struct("<I4x"), struct.Struct("<I4xQQ")
_MODEL_DEF, _WEIGHTS, _SUBMODEL = 0, 1, 7
_SUBMODEL_FILE = 3


class Model(NamedTuple):
    definition: Span
    weights: Span | None


def find_models(data: Buffer) -> list[Model]:
    """Every `ModelDef`: the file's own first, then those of the files that it holds."""
    models = []
    files = [(Span(0, len(data)), 0)]
    seen = 0
    for file, depth in files:
        limits.check_nesting(depth, "a model inside a model")
        for table in _tables(data, file):
            seen += len(table) + 1
            limits.check_partition_count(seen)
            weights = next((span for kind, span in table if kind == _WEIGHTS), None)
            models += [Model(span, weights) for kind, span in table if kind == _MODEL_DEF and span.end > span.start]
            files += [(inner, depth + 1) for kind, span in table if (inner := _inner_file(data, kind, span))]
    return models


def _inner_file(data: Buffer, kind: int, partition: Span) -> Span | None:
    """A flow model wraps each of its .om files in a message; a bundle holds them bare."""
    span = next(parts(data, partition, _SUBMODEL_FILE), partition) if kind == _SUBMODEL else partition
    if kind == _WEIGHTS or data[span.start : min(span.end, span.start + 4)] != _MAGIC:
        return None
    _require(span.end, partition, "a submodel")
    return span


def _tables(data: Buffer, file: Span) -> Iterator[list[tuple[int, Span]]]:
    position = file.start + _HEADER.size
    _require(position, file, "the header")
    _, header_size, narrow_length, is_encrypted, wide_length = _HEADER.unpack_from(data, file.start)
    if header_size != _HEADER.size:
        raise FormatError(f"the header claims {header_size:,} bytes instead of {_HEADER.size}. The file is damaged.")
    if is_encrypted:
        raise FormatError("the model is encrypted, so its graph cannot be read. Use the unencrypted .om, or a dump.")
    if length := wide_length or narrow_length:
        _require(position + length, file, "the model")
        file = Span(file.start, position + length)
    # Neither the version nor the kind of model tells the width; only which length field is in use.
    counter, entry = _WIDE if wide_length else _NARROW
    while position < file.end:
        _require(position + counter.size, file, "a partition table")
        (count,) = counter.unpack_from(data, position)
        body = position + counter.size + count * entry.size
        _require(body, file, f"a table of {count:,} partitions")
        limits.check_partition_count(count)
        entries = entry.iter_unpack(data[position + counter.size : body])
        table = [(kind, Span(body + offset, body + offset + size)) for kind, offset, size in entries]
        for kind, span in table:
            _require(span.end, file, f"a partition of type {kind}")
        yield table
        position = max((span.end for _, span in table), default=file.end)


def _require(end: int, within: Span, what: str) -> None:
    if end > within.end:
        raise FormatError(f"{what} ends at byte {end:,}, past the end at {within.end:,}. It is damaged or cut short.")
