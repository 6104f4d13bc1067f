"""Schemas from .proto files, and protobuf text through protoc.

Python's own text parser is ten times slower, and needs about 100 bytes of memory for each byte of a literal.
"""

import codecs
import re
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import IO, Any, TypeAlias

from google.protobuf import descriptor_pb2, message_factory
from google.protobuf.message import DecodeError

from graphtools.errors import FormatError

Message: TypeAlias = Any
"""Message classes are made at run time, so their fields have no static types."""


@cache
def message_classes(schema: Path) -> dict[str, Any]:
    """The top-level messages of a self-contained .proto file, by their short names."""
    from grpc_tools import protoc

    with tempfile.TemporaryDirectory() as scratch:
        compiled = Path(scratch, "schema")
        protoc.main(["protoc", f"-I{schema.parent}", f"--descriptor_set_out={compiled}", schema.name])
        files = descriptor_pb2.FileDescriptorSet.FromString(compiled.read_bytes()).file
    return {name.rpartition(".")[2]: cls for name, cls in message_factory.GetMessages(files).items()}


def parse_binary(message_class: Any, data: bytes) -> Message:
    try:
        return message_class.FromString(data)
    except DecodeError as error:
        raise FormatError(f"not a whole {message_class.DESCRIPTOR.name}: {error}. Is it cut short?") from error


def parse_text(message_class: Any, path: Path) -> Message:
    with path.open("rb", buffering=0) as text:
        text.seek(len(codecs.BOM_UTF8) if text.read(3) == codecs.BOM_UTF8 else 0)
        done = _protoc("encode", message_class, stdin=text, stdout=subprocess.PIPE)
    if done.returncode:
        complaint = done.stderr.decode(errors="replace")
        if found := re.search(r"^input:(\d+):(\d+): (.*)", complaint, re.MULTILINE):
            raise FormatError(f"line {found[1]}, column {found[2]}: {found[3][:300]}")
        raise FormatError(f"not readable as protobuf text: {complaint.strip()[:300]}")
    return parse_binary(message_class, done.stdout)


def write_text(message: Message, path: Path) -> None:
    with path.open("wb") as text:
        done = _protoc("decode", type(message), input=message.SerializeToString(), stdout=text)
    if done.returncode:
        raise FormatError(f"cannot be written as protobuf text: {done.stderr.decode(errors='replace').strip()}")


def _protoc(action: str, message_class: Any, **streams: IO[bytes] | bytes | int) -> Any:
    """protoc converts only between standard input and output, so it needs a process of its own."""
    descriptor = message_class.DESCRIPTOR
    files = descriptor_pb2.FileDescriptorSet()
    descriptor.file.CopyToProto(files.file.add())
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "schema").write_bytes(files.SerializeToString())
        arguments = [f"--{action}={descriptor.full_name}", "--descriptor_set_in=schema", descriptor.file.name]
        program = "import sys; from grpc_tools.protoc import main; sys.exit(main(sys.argv))"
        run: Any = subprocess.run
        return run([sys.executable, "-P", "-c", program, *arguments], cwd=scratch, stderr=subprocess.PIPE, **streams)
