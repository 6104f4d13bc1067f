"""GE's two numberings of element types."""

_SHARED = (
    *("string", "dual_sub_int8", "dual_sub_uint8", "complex64", "complex128", "qint8", "qint16", "qint32"),
    *("quint8", "quint16", "resource", "string_ref", "dual", "variant", "bfloat16"),
)
_LATER = (
    *("int4", "uint1", "int2", "uint2", "complex32", "hifloat8", "float8_e5m2", "float8_e4m3fn"),
    *("float8_e8m0fnu", "float6_e3m2fn", "float6_e2m3fn", "float4_e2m1fn", "float4_e1m2", "hifloat4"),
)
_PROTO = (
    *("undefined", "float32", "float16", "int8", "uint8", "int16", "uint16"),
    *("int32", "int64", "uint32", "uint64", "bool", "float64", *_SHARED, *_LATER),
)
_RUNTIME = (
    *("float32", "float16", "int8", "int32", "uint8", "", "int16", "uint16"),
    *("uint32", "int64", "uint64", "float64", "bool", *_SHARED, "undefined", *_LATER),
)
_GE_SPELLINGS = {
    "float32": "FLOAT",
    "float64": "DOUBLE",
    "bfloat16": "BF16",
    "float8_e8m0fnu": "FLOAT8_E8M0",
    "float6_e3m2fn": "FLOAT6_E3M2",
    "float6_e2m3fn": "FLOAT6_E2M3",
    "float4_e2m1fn": "FLOAT4_E2M1",
}

BY_PROTO_NUMBER = dict(enumerate(_PROTO))
"""As in a descriptor's `dtype`."""
BY_RUNTIME_NUMBER = {number: name for number, name in enumerate(_RUNTIME) if name}
"""`ge::DataType`, as in `dt` attributes and Cast's `dst_type`."""
BY_GE_NAME = {f"DT_{_GE_SPELLINGS.get(name, name.upper())}": name for name in _PROTO}

PROTO_NUMBERS = {name: number for number, name in BY_PROTO_NUMBER.items()}
RUNTIME_NUMBERS = {name: number for number, name in BY_RUNTIME_NUMBER.items()}
