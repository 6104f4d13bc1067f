"""Short ways to write library entries and native nodes."""


def entry(source="Op", target="TfOp", **keys):
    return {"srcOpType": source, "dstOpType": target, **keys}


def field(source="", target="", expression=None):
    return {"srcFieldName": source, "dstFieldName": target, "parserExpress": expression}


def default(name, kind, value):
    return {"fieldName": name, "dataType": kind, "defaultValue": value}


def dynamic(index, side, name):
    return {"index": index, "type": side, "name": name}


def ref(source, target, is_ref=False):
    return {"srcInOutputName": source, "dstInOutputName": target, "isRef": is_ref}


def data(name, dtype="float32", **attrs):
    return {"name": name, "type": "Data", "attrs": attrs, "outputs": [{"dtype": dtype}]}


def op(name, op_type, *inputs, **attrs):
    return {"name": name, "type": op_type, "inputs": inputs, "attrs": attrs}
