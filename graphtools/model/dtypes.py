"""Element types. Names follow numpy and ml_dtypes wherever those have the type."""

_NAMES_BY_BITS = {
    1: "uint1",
    2: "int2 uint2",
    4: "int4 uint4 float4_e2m1fn float4_e1m2 hifloat4",
    6: "float6_e3m2fn float6_e2m3fn",
    8: "bool int8 uint8 qint8 quint8 dual_sub_int8 dual_sub_uint8 hifloat8"
    " float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz float8_e8m0fnu",
    16: "float16 bfloat16 int16 uint16 qint16 quint16",
    32: "float32 int32 uint32 qint32 complex32",
    64: "float64 int64 uint64 complex64",
    128: "complex128",
}

BITS = {name: bits for bits, names in _NAMES_BY_BITS.items() for name in names.split()}
"""Bits per element. Types of no fixed size, such as strings, are absent."""

UNSIZED = frozenset({"string", "string_ref", "resource", "variant", "dual"})


def is_container(name: str | None) -> bool:
    """Whether this is a type such as ONNX's `sequence(float32)`, which has no rank."""
    return "(" in (name or "")


def is_known(name: str) -> bool:
    """Whether this is a type above, GE's `undefined`, or a container."""
    return name in BITS or name in UNSIZED or name == "undefined" or is_container(name)
