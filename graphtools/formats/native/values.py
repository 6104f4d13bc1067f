"""Attribute values and descriptors as JSON. What JSON lacks is an object with one key that starts with `$`."""

import base64
import math
from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from graphtools import limits
from graphtools.errors import FormatError
from graphtools.formats.plumbing.json_shape import expect, expect_object, shown
from graphtools.model import Attrs, AttrValue, Descriptor, Dim, DType, NamedAttrs, Opaque, RawString, Tensor
from graphtools.model.dtypes import BITS, UNSIZED
from graphtools.model.values import NO_ATTRS
from graphtools.vocabulary.ge_dtypes import BY_GE_NAME

_DESCRIPTOR_KEYS = ("name", "dtype", "shape", "layout", "attrs", "extras")
_TAGS = ("$bytes", "$string", "$float", "$dtype", "$descriptor", "$tensor", "$named", "$opaque", "$object")
_DTYPE_ALIASES = {"float": "float32", "double": "float64", "half": "float16"} | {
    ge_name.lower(): name for ge_name, name in BY_GE_NAME.items()
}


def read_attrs(value: Any, place: str, depth: int = 0) -> Attrs:
    if value is None:
        return NO_ATTRS
    members = expect(value, dict, place).items()
    return {expect(name, str, place): _read_value(item, f"{place}.{name}", depth + 1) for name, item in members}


def _read_value(value: Any, place: str, depth: int) -> AttrValue:
    limits.check_nesting(depth, place[:200])
    if isinstance(value, list):
        return [_read_value(item, place, depth + 1) for item in value]
    if isinstance(value, dict):
        if (tag := _tag(value)) in _TAGS:
            return _read_tagged(tag, value[tag], place, depth)
        if tag and (near := get_close_matches(tag.lower(), _TAGS, n=1, cutoff=0.8)):
            raise FormatError(f"{place} has an unknown key {tag!r}. Did you mean {near[0]!r}?")
        return dict(read_attrs(value, place, depth))
    plain: AttrValue = expect(value, str, place) if isinstance(value, str) else value
    return plain


def _tag(value: Mapping[str, Any]) -> str:
    """The only key, if it starts with `$`."""
    return next((key for key in value if key.startswith("$")), "") if len(value) == 1 else ""


def _read_tagged(tag: str, body: Any, place: str, depth: int) -> AttrValue:
    match tag:
        case "$bytes":
            return _read_bytes(body, place)
        case "$string":
            return RawString(_read_bytes(body, place))
        case "$float" if body in ("nan", "inf", "-inf"):
            return float(body)
        case "$dtype":
            return DType(_read_dtype(body, place))
        case "$descriptor":
            return read_descriptor(body, place, depth)
        case "$tensor":
            return _read_tensor(expect_object(body, (*_DESCRIPTOR_KEYS, "data", "values"), place), place, depth)
        case "$named":
            body = expect_object(body, ("name", "attrs"), place)
            return NamedAttrs(expect(body.get("name", ""), str, place), read_attrs(body.get("attrs"), place, depth))
        case "$opaque":
            body = expect_object(body, ("kind", "data"), place)
            return Opaque(expect(body.get("kind"), str, f"{place}.kind"), _read_bytes(body.get("data"), place))
        case "$object":
            return dict(read_attrs(expect(body, dict, place), place, depth))
    raise FormatError(f"{place}: $float must be 'nan', 'inf' or '-inf'.")


def _read_bytes(text: Any, place: str) -> bytes:
    try:
        return base64.b64decode(expect(text, str, place), validate=True)
    except ValueError as error:
        raise FormatError(f"{place} is not base64: {error}.") from error


def _read_tensor(body: dict[str, Any], place: str, depth: int) -> Tensor:
    if "data" in body and "values" in body:
        raise FormatError(f"{place} has both 'data' and 'values'. Keep one.")
    data, values = body.pop("data", ""), body.pop("values", None)
    if values is None:
        return Tensor.from_bytes(read_descriptor(body, place, depth), _read_bytes(data, f"{place}.data"))
    described = read_descriptor({"dtype": "float32", **body}, place, depth)
    try:
        array = _typed_array(values, described)
    except (TypeError, ValueError, ArithmeticError) as error:
        raise FormatError(f"{place}.values do not make a {described} tensor: {error}.") from error
    return Tensor.from_bytes(replace(described, shape=array.shape), array.tobytes())


def _typed_array(values: Any, described: Descriptor) -> Any:
    import ml_dtypes  # noqa: F401  (teaches numpy bfloat16 and the 8-bit floats)
    import numpy

    # numpy would give a narrower element a byte of its own, where a tensor packs them.
    if BITS.get(described.dtype or "", 0) < 8:
        raise TypeError("give a numeric dtype of 8 bits or more, or base64 in 'data'")
    if not all(isinstance(item, int | float) for item in numpy.array(values, dtype=object).ravel()):
        raise TypeError("they must all be numbers, in rows of equal length")
    with numpy.errstate(over="ignore"):
        array = numpy.array(values, dtype=described.dtype)
    if array.dtype.kind in "biu" and array.tolist() != values:
        raise ValueError("not all of them are values of that type")
    if (numpy.isfinite(numpy.array(values, dtype=float)) & ~numpy.isfinite(array)).any():
        raise ValueError("some of them overflow that type")
    return array if described.shape is None else array.reshape([int(dim) for dim in described.shape])


def _read_dtype(value: Any, place: str) -> str:
    """Other formats bring types of their own, so an unknown name is kept; `check` points it out."""
    name = expect(value, str, place)
    folded = name.strip().lower()
    return folded if folded in BITS or folded in UNSIZED else _DTYPE_ALIASES.get(folded, name)


def read_descriptor(value: Any, place: str, depth: int = 0) -> Descriptor:
    body = expect_object({} if value is None else value, _DESCRIPTOR_KEYS, place)
    shape = None
    if "shape" in body:
        shape = tuple(_read_dim(dim, place) for dim in expect(body["shape"], list, f"{place}.shape"))
    dtype = _read_dtype(body["dtype"], f"{place}.dtype") if "dtype" in body else None
    return Descriptor(
        name=expect(body["name"], str, f"{place}.name") if "name" in body else "",
        dtype=None if dtype == "undefined" else dtype,
        shape=None if shape == (-2,) else shape,
        layout=expect(body["layout"], str, f"{place}.layout") if "layout" in body else None,
        attrs=read_attrs(body.get("attrs"), f"{place}.attrs", depth),
        extras=read_attrs(body.get("extras"), f"{place}.extras", depth),
    )


def _read_dim(dim: Any, place: str) -> Dim:
    if dim is None:
        return -1
    if isinstance(dim, str):
        return expect(dim, str, f"{place}.shape")
    if type(dim) in (int, float) and abs(dim) < 2**63 and dim == int(dim):
        return int(dim)
    raise FormatError(f"{place}.shape holds {shown(dim)}. A dimension is a whole number, null or a name.")


def write_attrs(attrs: Mapping[str, AttrValue]) -> dict[str, Any]:
    return {str(name): _write_value(value) for name, value in attrs.items()}


def _write_value(value: AttrValue) -> Any:
    match value:
        case str() | int() | None:
            return value
        case float() if not math.isfinite(value):
            return {"$float": str(value)}
        case bytes():
            return {"$string" if isinstance(value, RawString) else "$bytes": _write_bytes(value)}
        case list() | tuple():
            return list(map(_write_value, value))
        case Mapping():
            members = write_attrs(value)
            return {"$object": members} if _tag(members) else members
        case DType():
            return {"$dtype": value.name}
        case Descriptor():
            return {"$descriptor": write_descriptor(value)}
        case Tensor():
            return {"$tensor": {**write_descriptor(value.descriptor), "data": _write_bytes(value.read())}}
        case NamedAttrs():
            return {"$named": {"name": value.name, "attrs": write_attrs(value.attrs)}}
        case Opaque():
            return {"$opaque": {"kind": value.kind, "data": _write_bytes(value.data)}}
    return value


def _write_bytes(data: bytes) -> str:
    return base64.b64encode(data).decode()


def write_descriptor(descriptor: Descriptor) -> dict[str, Any]:
    members = {
        "name": descriptor.name or None,
        "dtype": descriptor.dtype,
        "shape": descriptor.shape,
        "layout": descriptor.layout,
        "attrs": write_attrs(descriptor.attrs) or None,
        "extras": write_attrs(descriptor.extras) or None,
    }
    return {key: member for key, member in members.items() if member is not None}
