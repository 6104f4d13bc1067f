"""The dtype, shape and layout of a GE descriptor, where an attribute may overrule the field."""

from graphtools.errors import FormatError
from graphtools.formats.plumbing.extras import restore_fields
from graphtools.formats.plumbing.protobuf import Message
from graphtools.model import AttrValue, Descriptor, Dim
from graphtools.vocabulary import ge_dtypes

FIELDS = frozenset({"name", "dtype", "shape", "layout"})

_DTYPE_OVERRIDE = "__tensor_desc_data_type__"
_LAYOUT_NUMBER = "format_for_int"
_LAYOUTS = dict(enumerate(("NCHW", "NHWC", "ND", "NC1HWC0", "FRACTAL_Z")))


def dtype_of(message: Message) -> str | None:
    dtype = ge_dtypes.BY_PROTO_NUMBER.get(message.dtype)
    if _DTYPE_OVERRIDE in message.attr:
        override = message.attr[_DTYPE_OVERRIDE]
        if override.WhichOneof("value") in ("i", "dt"):
            dtype = ge_dtypes.BY_RUNTIME_NUMBER.get(override.i or override.dt)
        else:
            dtype = ge_dtypes.BY_GE_NAME.get(override.s.decode(errors="replace"))
    return None if dtype == "undefined" else dtype


def layout_of(message: Message) -> str:
    """GE trusts the format's number over its name. The bits above the low 8 only refine the format."""
    named: str = message.layout
    attrs = message.attr
    if _LAYOUT_NUMBER not in attrs or not attrs[_LAYOUT_NUMBER].HasField("i"):
        return named
    numbered = _LAYOUTS.get(attrs[_LAYOUT_NUMBER].i & 0xFF)
    return numbered if numbered and numbered != named.partition(":")[0] else named


def shape_of(message: Message) -> tuple[Dim, ...] | None:
    dims = tuple(message.shape.dim)
    if dims == (-2,) or not (dims or message.HasField("shape")):
        return None
    for group in message.attr_groups.attr_group_def if -1 in dims else ():
        symbols = group.tensor_attr_group.origin_symbol_shape
        if len(symbols) == len(dims):
            pairs = zip(dims, symbols, strict=True)
            return tuple(symbol if dim == -1 and symbol not in ("", "-1") else dim for dim, symbol in pairs)
    return dims


def overruled_fields(message: Message) -> dict[str, AttrValue]:
    """What the fields hold where the three functions above say otherwise, as extras."""
    extras: dict[str, AttrValue] = {}
    if not message.HasField("shape"):
        extras["ge.no_shape"] = True
    if _DTYPE_OVERRIDE in message.attr or message.dtype not in ge_dtypes.BY_PROTO_NUMBER:
        extras["ge.dtype"] = message.dtype
    if layout_of(message) != message.layout:
        extras["ge.layout"] = message.layout
    return extras


def encode_fields(descriptor: Descriptor, message: Message) -> None:
    """All of a descriptor but its attributes."""
    extras, shape = descriptor.extras, descriptor.shape
    message.SetInParent()
    message.name, message.layout = descriptor.name, descriptor.layout or ""
    if (descriptor.dtype or "undefined") not in ge_dtypes.PROTO_NUMBERS:
        raise FormatError(f"GE has no dtype {descriptor.dtype!r}.")
    message.dtype = ge_dtypes.PROTO_NUMBERS[descriptor.dtype or "undefined"]
    restore_fields(extras, message, "ge.")
    if shape is not None or not extras.get("ge.no_shape"):
        message.shape.SetInParent()
        message.shape.dim[:] = [-2] if shape is None else [dim if isinstance(dim, int) else -1 for dim in shape]
    if shape and any(isinstance(dim, str) for dim in shape) and not message.HasField("attr_groups"):
        message.attr_groups.attr_group_def.add().tensor_attr_group.origin_symbol_shape.extend(map(str, shape))


def honour_edits(descriptor: Descriptor, message: Message) -> None:
    """What was kept from the file must not overrule a dtype or a layout that has been changed since."""
    dtype, layout = descriptor.dtype or "undefined", descriptor.layout or ""
    if (dtype_of(message) or "undefined") != dtype:
        message.dtype = ge_dtypes.PROTO_NUMBERS[dtype]
        message.attr.pop(_DTYPE_OVERRIDE, None)
    if layout_of(message) != layout:
        message.layout = layout
        message.attr.pop(_LAYOUT_NUMBER, None)
