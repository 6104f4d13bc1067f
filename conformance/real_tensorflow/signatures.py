"""Write graphtools/formats/tensorflow/signatures.json from the installed TensorFlow's op registry.

Run it with the Python of the TensorFlow environment, to teach graphtools a newer TensorFlow's operators.
"""

import json
import math
from pathlib import Path

import tensorflow as tf
from tensorflow.core.framework import op_def_pb2, types_pb2
from tensorflow.python.client import pywrap_tf_session

TABLE = Path(__file__).parents[2] / "graphtools/formats/tensorflow/signatures.json"


def port(arg):
    dtype = arg.type_attr or arg.type_list_attr or types_pb2.DataType.Name(arg.type)
    return f"{arg.name}:{arg.number_attr + '*' if arg.number_attr else ''}{dtype}"


def attribute(attr):
    """The kind alone if the attribute is required; else the kind and the default, null where JSON has no form."""
    if not attr.HasField("default_value"):
        return attr.type
    value = attr.default_value
    plain = {
        "string": value.s.decode(),
        "int": value.i,
        "float": value.f if math.isfinite(value.f) else None,
        "bool": value.b,
        "type": types_pb2.DataType.Name(value.type),
        "list(int)": list(value.list.i),
    }
    return [attr.type, plain.get(attr.type)]


def main():
    registry = op_def_pb2.OpList.FromString(pywrap_tf_session.TF_GetBuffer(pywrap_tf_session.TF_GetAllOpList()))
    lines = [
        json.dumps(op.name)
        + ":"
        + json.dumps(
            [
                " ".join(map(port, op.input_arg)),
                " ".join(map(port, op.output_arg)),
                {a.name: attribute(a) for a in op.attr},
            ],
            separators=(",", ":"),
        )
        for op in sorted(registry.op, key=lambda op: op.name)
        if not op.name.startswith("_")
    ]
    origin = f"Generated from the op registry of TensorFlow {tf.__version__} (Apache-2.0, The TensorFlow Authors)."
    header = f'{{"origin":"{origin}","tensorflow":"{tf.__version__}","ops":{{\n'
    TABLE.write_text(header + ",\n".join(lines) + "\n}}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
