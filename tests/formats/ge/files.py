"""Small GE files of our own making, built with protobuf and `struct` alone."""

import struct

import pytest
from google.protobuf import text_format

from graphtools import FormatError, load
from graphtools.formats.ge.schema import ModelDef
from graphtools.model import scopes

WEIGHTS = struct.pack("<2f", 1.5, -2.0)
DESC = 'dtype: DT_FLOAT shape { dim: 2 } layout: "ND"'
DUMP = f"""name: "model"
graph {{
  name: "g"
  input: "x:0"
  output: "y:0"
  op {{
    name: "x" type: "Data" input: "" id: 0
    attr {{ key: "index" value {{ i: 0 }} }}
    input_desc {{ {DESC} }} output_desc {{ {DESC} }}
  }}
  op {{
    name: "w" type: "Const" id: 1
    attr {{ key: "value" value {{ t {{ desc {{ {DESC} weight_size: 8 data_offset: 4 }} }} }} }}
    output_desc {{ {DESC} }}
  }}
  op {{
    name: "scale" type: "Mul" input: "x:0" input: "w:0" id: 2
    input_desc {{ {DESC} }} input_desc {{ {DESC} }} output_desc {{ {DESC} }}
  }}
  op {{
    name: "y" type: "Add" input: "scale:0" input: "w:0" input: "x:-1" id: 3
    input_desc {{ {DESC} }} input_desc {{ {DESC} }} output_desc {{ {DESC} }}
  }}
  op {{ name: "out" type: "NetOutput" input: "y:0" id: 4 input_desc {{ {DESC} }} }}
}}
"""
WIRING = [
    "x = Data(_)",
    "w = Const()",
    "scale = Mul(x:0, w:0)",
    "y = Add(scale:0, w:0, ^x)",
    "out = NetOutput(y:0)",
]


def model(text=DUMP):
    return text_format.Parse(text, ModelDef())


def wiring(graph):
    return [str(node) for scope in scopes(graph) for node in scope.graph.nodes]


def sized(number, content):
    """One length-delimited protobuf field."""
    length, rest = b"", len(content)
    while rest > 127:
        length, rest = length + bytes([rest & 127 | 128]), rest >> 7
    return bytes([number << 3 | 2]) + length + bytes([rest]) + content


def partitions(message=None, weights=WEIGHTS):
    return [(0, (message or model()).SerializeToString()), (1, b"\0" * 4 + weights)]


def om(*tables, wide=False, encrypted=False):
    """An .om file. Each table is a list of (type, bytes)."""
    body = b""
    for table in tables:
        body += struct.pack("<Q" if wide else "<I", len(table))
        offset = 0
        for kind, content in table:
            body += struct.pack("<QQQ" if wide else "<III", kind, offset, len(content))
            offset += len(content)
        body += b"".join(content for _, content in table)
    header = bytearray(256)
    struct.pack_into("<4sII", header, 0, b"IMOD", 256, 0x20000000)
    struct.pack_into("<Q" if wide else "<I", header, 184 if wide else 76, len(body))
    header[80] = encrypted
    return bytes(header) + body


def saved(folder, content, name="graph"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def opened(folder, content):
    return load(saved(folder, content))


def refusal(folder, content):
    """The message with which the content is refused, which must name the file."""
    with pytest.raises(FormatError) as caught:
        opened(folder, content)
    file, _, cause = str(caught.value).partition(": ")
    assert file == str(folder / "graph")
    return cause
