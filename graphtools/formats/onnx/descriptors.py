"""ONNX's types as descriptors, and back."""

import re
from collections.abc import Iterable

from onnx import TensorProto, ValueInfoProto

from graphtools.errors import FormatError
from graphtools.formats.plumbing.protobuf import Message, parse_binary
from graphtools.model import Attrs, Descriptor, Dim, Opaque
from graphtools.model.values import NO_ATTRS

VALUE = "onnx.value"
"""In a descriptor's extras: the ValueInfoProto, where it says more than a name, a dtype and a shape."""

_RENAMED = {"float": "float32", "double": "float64", "float8e8m0": "float8_e8m0fnu"}


def dtype_name(word: str) -> str:
    """The model's name for what ONNX calls `FLOAT`, `float8e5m2` and so on."""
    word = word.lower()
    return _RENAMED.get(word) or re.sub(r"^(float\d)e", r"\1_e", re.sub(r"^(float[46]e\dm\d)$", r"\1fn", word))


DTYPES: dict[int, str] = {code: dtype_name(name) for name, code in TensorProto.DataType.items() if code}
CODES = {name: code for code, name in DTYPES.items()}


def tensor_descriptor(tensor: Message, extras: Attrs = NO_ATTRS) -> Descriptor:
    return Descriptor(tensor.name, DTYPES.get(tensor.data_type), tuple(tensor.dims[:]), extras=extras)


def type_name(kind: Message) -> str | None:
    """Such as `float32`, `sequence(int64)` or `map(string, float32)`."""
    match kind.WhichOneof("value"):
        case "tensor_type":
            return DTYPES.get(kind.tensor_type.elem_type)
        case "sequence_type" | "optional_type" as field:
            inner = type_name(getattr(kind, field).elem_type)
            return inner and f"{field.removesuffix('_type')}({inner})"
        case "map_type":
            return f"map({DTYPES.get(kind.map_type.key_type)}, {type_name(kind.map_type.value_type)})"
        case "sparse_tensor_type":
            return f"sparse_tensor({DTYPES.get(kind.sparse_tensor_type.elem_type)})"
        case "opaque_type":
            return f"opaque({kind.opaque_type.domain}, {kind.opaque_type.name})"
    return None


def type_shape(kind: Message) -> tuple[Dim, ...] | None:
    if not kind.tensor_type.HasField("shape"):
        return None
    dims = kind.tensor_type.shape.dim
    return tuple(max(dim.dim_value, -1) if dim.HasField("dim_value") else dim.dim_param or -1 for dim in dims)


def value_descriptor(value: Message) -> Descriptor:
    kind = value.type
    says_more = (
        value.doc_string
        or value.metadata_props
        or kind.denotation
        or kind.WhichOneof("value") not in ("tensor_type", None)
        or any(dim.denotation for dim in kind.tensor_type.shape.dim)
    )
    extras = {VALUE: Opaque("onnx.ValueInfoProto", value.SerializeToString())} if says_more else NO_ATTRS
    return Descriptor(value.name, type_name(kind), type_shape(kind), extras=extras)


def typed_by_name(values: Iterable[Message]) -> dict[str, Message]:
    return {value.name: value for value in values if value.type.WhichOneof("value")}


def item_type(kind: Message) -> Message:
    """The type itself, or that of the items of a sequence or an optional."""
    while (held := kind.WhichOneof("value")) in ("sequence_type", "optional_type"):
        kind = getattr(kind, held).elem_type
    return kind


def item_shape(descriptor: Descriptor) -> tuple[Dim, ...] | None:
    """The shape of a tensor, or of the tensors in a sequence or an optional."""
    if descriptor.shape is not None:
        return descriptor.shape
    return type_shape(item_type(unpacked(ValueInfoProto, descriptor.extras.get(VALUE)).type))


def unpacked(message_class: Message, value: object) -> Message:
    """The message that an `Opaque` holds, or an empty one."""
    return parse_binary(message_class, value.data if isinstance(value, Opaque) else b"")


def value_info(name: str, descriptor: Descriptor) -> Message:
    """What the descriptor does not know is left out."""
    value = unpacked(ValueInfoProto, descriptor.extras.get(VALUE))
    value.name = name
    if descriptor.dtype and descriptor.dtype != type_name(value.type):
        _set_type(value.type, descriptor.dtype, name)
    if value.type.HasField("tensor_type"):
        _set_shape(value.type.tensor_type, descriptor.shape)
    return value


def _set_type(kind: Message, dtype: str, name: str) -> None:
    outer, _, inner = dtype.removesuffix(")").partition("(")
    key, _, item = inner.partition(", ")
    if dtype in CODES:
        kind.tensor_type.elem_type = CODES[dtype]
    elif outer in ("sequence", "optional"):
        _set_type(getattr(kind, f"{outer}_type").elem_type, inner, name)
    elif outer == "map" and key in CODES:
        kind.map_type.key_type = CODES[key]
        _set_type(kind.map_type.value_type, item, name)
    elif outer == "sparse_tensor" and inner in CODES:
        kind.sparse_tensor_type.elem_type = CODES[inner]
    else:
        raise FormatError(f"{name!r} has dtype {dtype!r}, which ONNX lacks.")


def _set_shape(tensor_type: Message, shape: tuple[Dim, ...] | None) -> None:
    denotations = [dim.denotation for dim in tensor_type.shape.dim]
    tensor_type.ClearField("shape")
    if shape is None:
        return
    tensor_type.shape.SetInParent()
    for axis, size in enumerate(shape):
        dim = tensor_type.shape.dim.add()
        if isinstance(size, str):
            dim.dim_param = size
        elif size >= 0:
            dim.dim_value = size
        if len(denotations) == len(shape) and denotations[axis]:
            dim.denotation = denotations[axis]
