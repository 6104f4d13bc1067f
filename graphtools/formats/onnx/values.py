"""Tensors and attributes as the model's values, and back."""

import math
import struct
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import Any

from google.protobuf.message import DecodeError
from onnx import AttributeProto, TensorProto, numpy_helper

from graphtools.errors import FormatError
from graphtools.formats.onnx.descriptors import CODES, tensor_descriptor, unpacked
from graphtools.formats.onnx.storage import LARGE, Blob, Blobs, joined, with_weights
from graphtools.formats.plumbing.protobuf import Message, string_value
from graphtools.model import AttrValue, Opaque, Tensor

_TENSOR, _EXTERNAL = "onnx.tensor", "onnx.external"
_SINGLE = {"FLOAT": "f", "INT": "i", "STRING": "s", "TENSOR": "t"}
_VALUE_FIELDS = {getattr(AttributeProto, kind): field for kind, field in _SINGLE.items()} | {
    getattr(AttributeProto, f"{kind}S"): f"{kind.lower()}s" for kind in _SINGLE
}
_KINDS: tuple[tuple[Any, str], ...] = ((int, "INT"), (int | float, "FLOAT"), (str | bytes, "STRING"))


def without(message: Message, fields: Iterable[str]) -> Message:
    rest = type(message)()
    rest.CopyFrom(message)
    for field in fields:
        rest.ClearField(field)
    return rest


def only(message: Message, fields: Container[str]) -> Message:
    return without(message, [field.name for field, _ in message.ListFields() if field.name not in fields])


def packed(message: Message, blobs: Blobs) -> Opaque:
    """A message that stands alone: its weights are inside it."""
    return Opaque(message.DESCRIPTOR.full_name, joined(with_weights(message, blobs, lambda _: None)))


def read_tensor(tensor: Message, blobs: Blobs) -> Tensor | Opaque:
    """Strings, and whatever else has no plain bytes, stay opaque."""
    described = tensor_descriptor(tensor)
    if described.nbytes is None or tensor.HasField("segment"):
        return packed(tensor, blobs)
    blob = blobs.of(tensor)
    extras: dict[str, AttrValue] = {_EXTERNAL: True} if blob is not None and blob.is_external else {}
    if tensor.doc_string or tensor.metadata_props:
        extras[_TENSOR] = packed(only(tensor, ("doc_string", "metadata_props")), blobs)
    described = tensor_descriptor(tensor, extras) if extras else described
    return Tensor(described, (lambda: _raw_data(tensor)) if blob is None else blob)


def _raw_data(tensor: Message) -> bytes:
    if tensor.data_type == TensorProto.FLOAT and LARGE > (count := len(tensor.float_data)) == math.prod(tensor.dims):
        return struct.pack(f"<{count}f", *tensor.float_data)  # a fifth of the time that NumPy takes on a small one
    try:
        plain = tensor if tensor.HasField("raw_data") else numpy_helper.from_array(numpy_helper.to_array(tensor))
    except (ValueError, TypeError) as error:
        raise FormatError(f"the data of tensor {tensor.name!r} does not fit its type and shape: {error}.") from error
    return bytes(plain.raw_data)


def packed_array(array: Any) -> tuple[int, bytes]:
    """An array's type code, and its bytes as ONNX lays them out: types of under 8 bits share bytes."""
    tensor = numpy_helper.from_array(array)
    return tensor.data_type, tensor.raw_data


def unpacked_array(code: int, shape: Iterable[int], data: bytes) -> Any:
    return numpy_helper.to_array(TensorProto(data_type=code, dims=shape, raw_data=data))


def read_tensor_file(file: Path) -> tuple[str, Any]:
    """The name and the array of a file that holds one tensor, as those of ONNX's test data sets do."""
    try:
        tensor = TensorProto.FromString(file.read_bytes())
        if tensor.data_location == TensorProto.EXTERNAL:
            raise FormatError(f"the data of {file.name} lies in another file, which is not read.")
        return tensor.name, numpy_helper.to_array(tensor)
    except (DecodeError, TypeError, ValueError, KeyError) as error:
        raise FormatError(f"{file.name} holds no ONNX tensor ({error}).") from error


def write_tensor(value: AttrValue, blobs: Blobs, place: str) -> Message:
    if isinstance(value, Opaque):
        return unpacked(TensorProto, value)
    if not isinstance(value, Tensor) or value.descriptor.dtype not in CODES or value.descriptor.nbytes is None:
        raise FormatError(f"{place} is not a tensor with a fixed shape and a dtype that ONNX has.")
    described, size = value.descriptor, value.descriptor.nbytes

    def chunks() -> Iterator[bytes]:
        if len(data := value.read()) != size:
            raise FormatError(f"{place} holds {len(data):,} bytes, but a {described} tensor has {size:,}.")
        yield data

    tensor = unpacked(TensorProto, described.extras.get(_TENSOR))
    tensor.MergeFrom(TensorProto(name=described.name or None, data_type=CODES[str(described.dtype)]))
    tensor.dims.extend(described.shape)
    blob = value.read if isinstance(value.read, Blob) else Blob(size, chunks, _EXTERNAL in described.extras)
    if blob.is_external or size >= LARGE:
        blobs.attach(tensor, blob)
    else:
        tensor.raw_data = blob()
    return tensor


def read_attribute(attribute: Message, blobs: Blobs) -> AttrValue:
    def plain(item: Any) -> AttrValue:
        if isinstance(item, bytes):
            return string_value(item)
        return item if isinstance(item, int | float) else read_tensor(item, blobs)

    if attribute.type not in _VALUE_FIELDS or attribute.ref_attr_name:
        return packed(attribute, blobs)
    field = _VALUE_FIELDS[attribute.type]
    return plain(getattr(attribute, field)) if len(field) == 1 else list(map(plain, getattr(attribute, field)))


def attribute_shell(attribute: Message) -> Message | None:
    """The attribute without its value, if the value alone would not bring it back."""
    field = _VALUE_FIELDS.get(attribute.type, "")
    is_empty_list = len(field) > 1 and not getattr(attribute, field)
    if attribute.doc_string or is_empty_list or attribute.type == AttributeProto.GRAPHS:
        return only(attribute, ("name", "type", "doc_string"))
    return None


def write_attribute(attribute: Message, value: AttrValue, blobs: Blobs, place: str) -> None:
    """Fill in an attribute that has its name, and perhaps its shell."""
    if isinstance(value, Opaque) and value.kind == AttributeProto.DESCRIPTOR.full_name:
        attribute.MergeFrom(without(unpacked(AttributeProto, value), ["name"]))
        return
    items: list[Any] = value if isinstance(value, list) else [value]
    kind = next((kind for types, kind in _KINDS if all(isinstance(item, types) for item in items)), "TENSOR")
    if kind == "TENSOR":
        items = [write_tensor(item, blobs, place) for item in items]
    items = [item.encode() if isinstance(item, str) else int(item) if kind == "INT" else item for item in items]
    if items or not attribute.type:
        attribute.type = getattr(AttributeProto, f"{kind}S" if isinstance(value, list) else kind)
    try:
        content: dict[str, Any] = {
            _VALUE_FIELDS.get(attribute.type, "ints"): items if isinstance(value, list) else items[0]
        }
        attribute.MergeFrom(AttributeProto(**content))
    except ValueError as error:
        raise FormatError(f"{place} does not fit an ONNX attribute: {error}.") from error


def subgraphs_of(node: Message) -> Iterator[tuple[Message, Message]]:
    """Each graph that a node holds, after its attribute. An If's `then_branch` comes first."""
    for attribute in sorted(node.attribute, key=lambda each: each.name != "then_branch"):
        for graph in [attribute.g] if attribute.HasField("g") else attribute.graphs:
            yield attribute, graph


def with_subgraphs(*bodies: Message) -> list[Message]:
    """These graphs or functions, then every graph inside them."""
    found = list(bodies)
    for body in found:
        found += [child for node in body.node if node.attribute for _, child in subgraphs_of(node)]
    return found
