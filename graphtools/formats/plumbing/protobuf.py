"""Schemas from .proto files, and protobuf text through protoc.

Python's own text parser is ten times slower, and needs about 100 bytes of memory for each byte of a literal.
"""

import codecs
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any, TypeAlias

from google.protobuf import descriptor_pb2, message_factory
from google.protobuf.message import DecodeError, EncodeError

from graphtools import limits
from graphtools.errors import FormatError, LimitError
from graphtools.formats.plumbing.carried_text import is_carrying, unwrapped
from graphtools.formats.plumbing.parse_errors import binary_error, text_error
from graphtools.formats.plumbing.progress import report
from graphtools.formats.plumbing.scratch import Scratch, require_room, writing_scratch
from graphtools.model import RawString

Message: TypeAlias = Any
"""Message classes are made at run time, so their fields have no static types."""

_PROTOC = "import sys; from grpc_tools.protoc import main; sys.exit(main(sys.argv))"
_CHUNK = 1 << 20


@cache
def message_classes(schema: Path) -> dict[str, Any]:
    """The top-level messages of a self-contained .proto file, by their short names."""
    from grpc_tools import protoc

    with Scratch() as scratch:
        require_room(scratch, 2 * schema.stat().st_size)
        compiled = Path(scratch, "schema")
        protoc.main(["protoc", f"-I{schema.parent}", f"--descriptor_set_out={compiled}", schema.name])
        files = descriptor_pb2.FileDescriptorSet.FromString(compiled.read_bytes()).file
    return {name.rpartition(".")[2]: cls for name, cls in message_factory.GetMessages(files).items()}


def parse_binary(message_class: Any, data: bytes | memoryview) -> Message:
    try:
        return message_class.FromString(data)
    except DecodeError as error:
        raise binary_error(message_class, error) from error


def serialise(message: Message) -> bytes:
    try:
        data: bytes = message.SerializeToString(deterministic=True)
    except EncodeError as error:
        raise LimitError(f"protobuf cannot hold it: {error}.") from error
    if len(data) >= 2**31:
        raise LimitError("it is past protobuf's limit of 2 GiB a message.")
    return data


def string_value(data: bytes) -> str | RawString:
    """A string attribute may hold any bytes, even a whole message, and they must be written back as they were."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return RawString(data)


def parse_text(message_class: Any, path: Path) -> Message:
    _check_node_count(path)
    with path.open("rb", buffering=0) as text, _complaints() as complaints:
        size = max(path.stat().st_size, 1)
        text.seek(len(codecs.BOM_UTF8) if text.read(3) == codecs.BOM_UTF8 else 0)
        with _protoc("encode", message_class, stdin=text, stdout=subprocess.PIPE, stderr=complaints) as process:
            binary = None
            while binary is None:
                # protoc shares the file's position with this process.
                report(os.lseek(text.fileno(), 0, os.SEEK_CUR) / size, "Parsing")
                with suppress(subprocess.TimeoutExpired):
                    binary = process.communicate(timeout=0.2)[0]
        if process.returncode:
            complaints.seek(0)
            raise text_error(complaints.read(_CHUNK).decode(errors="replace"), process.returncode, path)
    return parse_binary(message_class, binary)


def write_text(message: Message, path: Path) -> None:
    """The text passes through this process, because protoc exits with 0 when its own last write fails."""
    binary, pipe = serialise(message), subprocess.PIPE
    with path.open("wb") as text, _complaints() as complaints:
        with _protoc("decode", type(message), stdin=pipe, stdout=pipe, stderr=complaints) as process:
            assert process.stdin and process.stdout
            with suppress(BrokenPipeError), process.stdin:  # protoc reads it all before it writes
                process.stdin.write(binary)
            if is_carrying(binary):
                text.writelines(unwrapped(process.stdout))
            else:
                shutil.copyfileobj(process.stdout, text)
            process.wait()
        if process.returncode:
            complaints.seek(0)
            cause = complaints.read(300).decode(errors="replace").strip() or "protoc was stopped."
            raise FormatError(f"cannot be written as protobuf text: {cause}")


def _complaints() -> IO[bytes]:
    with writing_scratch():
        return tempfile.TemporaryFile()


@contextmanager
def _protoc(action: str, message_class: Any, **streams: Any) -> Iterator[subprocess.Popen[bytes]]:
    """protoc converts only between standard input and output, so it needs a process of its own."""
    descriptor = message_class.DESCRIPTOR
    files = descriptor_pb2.FileDescriptorSet()
    descriptor.file.CopyToProto(files.file.add())
    with Scratch() as scratch:
        with writing_scratch():
            Path(scratch, "schema").write_bytes(files.SerializeToString())
        arguments = [f"--{action}={descriptor.full_name}", "--descriptor_set_in=schema", descriptor.file.name]
        with subprocess.Popen([sys.executable, "-P", "-c", _PROTOC, *arguments], cwd=scratch, **streams) as process:
            try:
                yield process
            finally:
                # A listener can abandon the read by raising, as the page does when the user moves on.
                process.kill()


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(_CHUNK) + file.readline(100), b"")


def _check_node_count(path: Path) -> None:
    """Counting the nodes' openings is a hundred times quicker than parsing them."""
    if path.stat().st_size > 4 * limits.MAX_NODES:
        tight = (chunk.translate(None, b" :") for chunk in _chunks(path) if b"{" in chunk)
        limits.check_node_count(sum(chunk.count(b"op{") + chunk.count(b"node{") for chunk in tight))
