"""TensorFlow's attribute values, to the model's and back.

A shape is a `Descriptor` with no dtype. What the model has no form for, such as a tensor of strings, is `Opaque`.
"""

from typing import Any, TypeGuard

from graphtools.errors import FormatError
from graphtools.formats.plumbing.protobuf import Message, parse_binary, string_value
from graphtools.formats.tensorflow import schema
from graphtools.model import Attrs, AttrValue, Descriptor, Dim, DType, NamedAttrs, Opaque, Tensor

_SPELLINGS = {"float": "float32", "double": "float64", "half": "float16"}
_OPAQUE_ATTR = "tf.AttrValue"
_MOST_REPEATED_BYTES = 2**26
"""One stored number can stand for a tensor of any size. Past this, the tensor stays as it is stored."""

_VALUE_FIELDS = {
    "float32": ("float_val", "<f4"),
    "float64": ("double_val", "<f8"),
    "float16": ("half_val", "<u2"),
    "bfloat16": ("half_val", "<u2"),
    "complex64": ("scomplex_val", "<f4"),
    "complex128": ("dcomplex_val", "<f8"),
    "bool": ("bool_val", "?"),
    "int64": ("int64_val", "<i8"),
    "uint32": ("uint32_val", "<u4"),
    "uint64": ("uint64_val", "<u8"),
    **{name: ("int_val", name) for name in ("int8", "uint8", "int16", "uint16", "int32")},
    **{f"q{name}": ("int_val", name) for name in ("int8", "uint8", "int16", "uint16", "int32")},
}


def dtype_name(enum_name: str) -> str:
    """The model's name for a value of TensorFlow's `DataType`.

    >>> dtype_name("DT_HALF"), dtype_name("DT_FLOAT_REF")
    ('float16', 'float32_ref')
    """
    base, ref, _ = enum_name.removeprefix("DT_").lower().partition("_ref")
    return _SPELLINGS.get(base, base) + ref


_DTYPES: dict[int, str] = {
    value.number: dtype_name(value.name)
    for value in schema.GraphDef.DESCRIPTOR.file.enum_types_by_name["DataType"].values
}
DTYPE_NUMBERS = {name: number for number, name in _DTYPES.items()}


class _NoPlainFormError(Exception):
    pass


def is_shape(value: AttrValue) -> TypeGuard[Descriptor]:
    """Whether an attribute holds a TensorFlow shape.

    >>> is_shape(Descriptor(shape=(2, 3))), is_shape([2, 3])
    (True, False)
    """
    return isinstance(value, Descriptor) and value.dtype is None


def decode_attrs(message: Message) -> dict[str, AttrValue]:
    attrs = message.attr
    return {name: _decode_attr(attrs[name]) for name in sorted(attrs)}


def _decode_attr(attr: Message) -> AttrValue:
    kind = attr.WhichOneof("value")
    try:
        if kind != "list":
            return _decode_item(kind, getattr(attr, kind)) if kind else None
        filled = attr.list.ListFields()
        if len(filled) < 2:
            return [_decode_item(field.name, item) for field, items in filled for item in items]
    except _NoPlainFormError:
        pass
    return Opaque(_OPAQUE_ATTR, attr.SerializeToString(deterministic=True))


def _decode_item(kind: str, value: Any) -> AttrValue:
    match kind:
        case "s":
            return string_value(value)
        case "type" if value in _DTYPES:
            return DType(_DTYPES[value])
        case "shape" if not any(dim.name and dim.size != -1 for dim in value.dim):
            return Descriptor(shape=decode_shape(value))
        case "tensor":
            return _decode_tensor(value)
        case "func":
            return NamedAttrs(value.name, decode_attrs(value))
        case "i" | "f" | "b":
            plain: AttrValue = value
            return plain
    raise _NoPlainFormError


def decode_shape(shape: Message) -> tuple[Dim, ...] | None:
    return None if shape.unknown_rank else tuple((dim.size < 0 and dim.name) or dim.size for dim in shape.dim)


def _decode_tensor(tensor: Message) -> Tensor:
    described = Descriptor(dtype=_DTYPES.get(tensor.dtype), shape=decode_shape(tensor.tensor_shape))
    size, elements = described.nbytes, described.elements
    if described.dtype not in _VALUE_FIELDS or size is None or elements is None:
        raise _NoPlainFormError
    field, storage = _VALUE_FIELDS[described.dtype]
    stored = getattr(tensor, field)
    if not stored and (content_size := len(tensor.tensor_content)):
        if content_size != size:
            raise _NoPlainFormError
        return Tensor(described, lambda: tensor.tensor_content)
    parts = 2 if described.dtype.startswith("complex") else 1
    count, odd = divmod(len(stored), parts)
    if odd or count > elements or (count < elements and size > _MOST_REPEATED_BYTES):
        raise _NoPlainFormError

    def read() -> bytes:
        import numpy

        # The last stored value fills the rest of the tensor; with none stored, zero does.
        given = numpy.array(stored[:]).astype(storage).tobytes()
        width = size // (elements or 1)
        return given + (given[-width:] or bytes(width)) * (elements - count)

    return Tensor(described, read)


def encode_attrs(attrs: Attrs, message: Message) -> None:
    for name, value in attrs.items():
        try:
            _encode_attr(value, message.attr[name])
        except (TypeError, ValueError, OverflowError) as error:
            raise FormatError(f"attribute {name!r} has no form in TensorFlow: {error}.") from error


def _encode_attr(value: AttrValue, target: Message) -> None:
    if isinstance(value, Opaque) and value.kind == _OPAQUE_ATTR:
        target.CopyFrom(parse_binary(schema.AttrValue, value.data))
    elif isinstance(value, list):
        kinds = set(map(_kind, value))
        if len(kinds) > 1 and kinds != {"f", "i"}:
            raise ValueError("the items of a list must be of one type")
        target.list.SetInParent()
        for item in value:
            items = getattr(target.list, min(kinds))
            if kinds <= _MESSAGE_KINDS:
                _encode_message(item, items.add())
            else:
                items.append(_scalar(item))
    elif value is not None:
        kind = _kind(value)
        if kind in _MESSAGE_KINDS:
            _encode_message(value, getattr(target, kind))
        else:
            setattr(target, kind, _scalar(value))


_MESSAGE_KINDS = {"shape", "tensor", "func"}
_KINDS: tuple[tuple[Any, str], ...] = (
    (bool, "b"),
    (int, "i"),
    (float, "f"),
    (str | bytes | Opaque, "s"),
    (DType, "type"),
    (Descriptor, "shape"),
    (Tensor, "tensor"),
    (NamedAttrs | dict, "func"),
)


def _kind(value: AttrValue) -> str:
    for types, kind in _KINDS:
        if isinstance(value, types):
            return kind
    raise ValueError(f"a list cannot hold {value!r:.60}")


def _scalar(value: AttrValue) -> Any:
    match value:
        case str():
            return value.encode()
        case bytes():
            return bytes(value)
        case Opaque():
            return value.data
        case DType():
            return _dtype_number(value.name)
    return value


def _dtype_number(name: str | None) -> int:
    if name not in DTYPE_NUMBERS:
        raise ValueError(f"there is no dtype {name!r}")
    return DTYPE_NUMBERS[name]


def _encode_message(value: AttrValue, target: Message) -> None:
    target.SetInParent()
    if isinstance(value, Descriptor):
        target.unknown_rank = value.shape is None
        for dim in value.shape or ():
            target.dim.add(**({"size": -1, "name": dim} if isinstance(dim, str) else {"size": max(dim, -1)}))
    elif isinstance(value, Tensor):
        target.dtype = _dtype_number(value.descriptor.dtype)
        _encode_message(value.descriptor, target.tensor_shape)
        if value.descriptor.dtype == "string":
            raise ValueError("GE lays out a tensor of strings in a way of its own")
        target.tensor_content = value.read()
    elif isinstance(value, NamedAttrs):
        target.name = value.name
        encode_attrs(value.attrs, target)
    elif isinstance(value, dict):
        encode_attrs(value, target)


def string_tensor(value: str | list[str]) -> Opaque:
    """The `value` of a Const that holds one string, or a list of them.

    >>> b"north" in string_tensor(["north", "south"]).data
    True
    """
    attr = schema.AttrValue()
    attr.tensor.dtype = DTYPE_NUMBERS["string"]
    _encode_message(Descriptor(shape=() if isinstance(value, str) else (len(value),)), attr.tensor.tensor_shape)
    attr.tensor.string_val.extend(text.encode() for text in ([value] if isinstance(value, str) else value))
    return Opaque(_OPAQUE_ATTR, attr.SerializeToString())
