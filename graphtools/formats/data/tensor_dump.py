"""One operator's file in an Ascend tensor dump: a length, a protobuf header, then the inputs' and outputs' bytes."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import ml_dtypes
import numpy
from google.protobuf.message import DecodeError

from graphtools import limits
from graphtools.errors import FormatError
from graphtools.formats.plumbing.protobuf import Message, message_classes
from graphtools.model import Port

_OTHER_CHIP = b"\x5a" * 4
_NUMBERED = "float32 float16 int8 uint8 int16 uint16 int32 int64 uint32 uint64 bool float64"
_DTYPES: dict[int, Any] = dict(enumerate(_NUMBERED.split(), 1)) | {27: ml_dtypes.bfloat16}
_LAYOUTS = dict(enumerate(("NCHW", "NHWC", "ND", "NC1HWC0", "FRACTAL_Z")))
_LAYOUTS |= {16: "HWCN", 27: "NDHWC", 29: "FRACTAL_NZ", 30: "NCDHW", 32: "NDC1HWC0"}


class Stored(NamedTuple):
    """A tensor as the device held it, and what the file says of the tensor that it stands for."""

    array: Any
    layout: str | None = None
    origin_shape: tuple[int, ...] | None = None
    origin_layout: str | None = None


class Slot(NamedTuple):
    """An input or an output. `offset` is where its bytes start, or None if they lie in the header."""

    is_input: bool
    number: int
    offset: int | None
    origin: Port | None


def read_slots(file: Path) -> tuple[str, list[Slot]]:
    """The operator's name, if the header has it, and its tensors, without reading those."""
    header, offset = _header(file)
    slots = []
    for is_input, number, tensor in _tensors(header):
        origin = None if is_input else tensor.original_op
        place = Port(origin.name, origin.output_index) if origin and origin.name else None
        if tensor.size or tensor.data:
            slots.append(Slot(is_input, number, offset, place))
        offset = None if offset is None else offset + tensor.size
    if not slots:
        raise FormatError("it holds no tensor's bytes.")
    return header.op_name, slots


def read_slot(file: Path, slot: Slot) -> Stored:
    header, _ = _header(file)
    tensor = (header.input if slot.is_input else header.output)[slot.number]
    if tensor.data_type not in _DTYPES:
        raise FormatError(f"its data type, number {tensor.data_type}, cannot be read.")
    if tensor.layout not in _LAYOUTS:
        raise FormatError(f"its layout, number {tensor.layout}, cannot be read.")
    dtype, shape = numpy.dtype(_DTYPES[tensor.data_type]), tuple(tensor.shape.dim)
    size = math.prod(shape) * dtype.itemsize
    held = len(tensor.data) if slot.offset is None else min(tensor.size, file.stat().st_size - slot.offset)
    if held < size or len(shape) > 32:
        raise FormatError(f"it has {max(held, 0):,} bytes, too few for {dtype.name}{list(shape)}.")
    if slot.offset is None:
        flat = numpy.frombuffer(tensor.data, dtype, math.prod(shape))
    else:
        flat = numpy.fromfile(file, dtype, math.prod(shape), offset=slot.offset)
    layout = _LAYOUTS[tensor.layout] + (f":{tensor.sub_format}" if tensor.sub_format > 1 else "")
    origin_layout = _LAYOUTS.get(tensor.original_op.layout) if slot.origin else None
    return Stored(flat.reshape(shape), layout, tuple(tensor.original_shape.dim) or None, origin_layout)


def _tensors(header: Message) -> Iterator[tuple[bool, int, Message]]:
    for is_input, tensors in ((True, header.input), (False, header.output)):
        yield from ((is_input, number, tensor) for number, tensor in enumerate(tensors))


def _header(file: Path) -> tuple[Message, int | None]:
    """Also where the bytes after it start. The older kind of file is all header."""
    limits.check_file_size(size := file.stat().st_size)
    with file.open("rb") as stream:
        if (start := stream.read(8)).startswith(_OTHER_CHIP):
            raise FormatError("it is the dump of another kind of chip, which cannot be read.")
        length = int.from_bytes(start, "little")
        is_framed = 0 < length <= size - 8
        data = stream.read(length) if is_framed else start + stream.read()
    try:
        header = message_classes(Path(__file__).with_suffix(".proto"))["Header"].FromString(data)
    except DecodeError as error:
        raise FormatError("it is damaged, or no tensor dump.") from error
    return header, 8 + length if is_framed else None
