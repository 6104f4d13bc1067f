"""Why protobuf refused a message. Its own words change from release to release, so the cause is found in the input."""

import codecs
import re
import signal
from pathlib import Path
from typing import Any

from google.protobuf import message_factory
from google.protobuf.message import DecodeError

from graphtools import limits
from graphtools.errors import FormatError, LimitError
from graphtools.formats.plumbing.wire import SIZED, Span, fields, mapped

STRING = rb"""(?:"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"|'[^'\\\n]*+(?:\\.[^'\\\n]*+)*+')"""
"""A string literal of protobuf text."""

_TOO_DEEP = f"its messages are too deep: past the limit of {limits.MAX_NESTING} levels of nesting."
_PROTOBUF_DEPTH = 100


class PlacedError(FormatError):
    """Protobuf text goes wrong at a known byte, or just before it."""

    offset = 0


def binary_error(message_class: Any, data: bytes | memoryview) -> Exception:
    """Follows the field that does not parse inwards, until the cause shows."""
    damaged = FormatError(f"not a whole {message_class.DESCRIPTOR.name}: it is damaged or cut short.")
    content = memoryview(data)
    for _ in range(_PROTOBUF_DEPTH):
        start = 0
        for number, wire_type, span in fields(content, Span(0, len(content))):  # noqa: B007 (used after the loop)
            if span.end > len(content):
                return damaged
            if not _parses(message_class, content[start : span.end]):
                break
            start = span.end
        else:
            # Fields that are each sound can fail together only for want of memory.
            return MemoryError() if start == len(content) else damaged
        field, content = message_class.DESCRIPTOR.fields_by_number.get(number), content[span.start : span.end]
        if not field or wire_type != SIZED:
            return damaged
        if field.type == field.TYPE_STRING and not _is_utf8(content):
            return FormatError("a name in it is not UTF-8. The file is damaged, or in another encoding.")
        if not field.message_type:
            return MemoryError() if field.type in (field.TYPE_STRING, field.TYPE_BYTES) else damaged
        message_class = message_factory.GetMessageClass(field.message_type)
        if _parses(message_class, content):  # sound by itself, but not one level further in
            break
    return LimitError(_TOO_DEEP)


def _parses(message_class: Any, data: memoryview) -> bool:
    try:
        message_class.FromString(data)
    except DecodeError:
        return False
    return True


def _is_utf8(data: memoryview) -> bool:
    try:
        str(data, "utf-8")
    except UnicodeDecodeError:
        return False
    return True


def text_error(complaint: str, exit_code: int, path: Path) -> Exception:
    """Of protoc's complaint, only the line and column count, and the names of exceptions. The rest is passed on."""
    if exit_code == -signal.SIGSEGV:  # protoc overflows its stack on the deepest nesting
        return LimitError(_TOO_DEEP)
    found = re.search(r"^input:(\d+):(\d+): (.*)", complaint, re.MULTILINE)
    if not found:
        if "bad_alloc" in complaint or "MemoryError" in complaint:
            return MemoryError()
        return FormatError(f"not readable as protobuf text: {complaint.strip()[:300] or 'the parser was stopped.'}")
    line, column, cause = int(found[1]), int(found[2]), re.sub(r'"graphtools\.\w+\.', '"', found[3][:300].strip())
    with mapped(path) as text:
        start = len(codecs.BOM_UTF8) if text[:3] == codecs.BOM_UTF8 else 0
        for _ in range(line - 1):
            start = text.find(b"\n", start) + 1
        # protoc counts a tab as up to eight columns, so the column may lie past the line's end.
        line_end = text.find(b"\n", start)
        offset = min(start + column - 1, len(text) if line_end < 0 else line_end)
        if _depth(memoryview(text)[:offset]) > limits.MAX_NESTING:
            return LimitError(_TOO_DEEP)
        if offset == len(text):
            return FormatError(f"line {line}: the text is cut short. Copy or dump the file again.")
    error = PlacedError(f"line {line}, column {column}: {cause}")
    error.offset = offset
    return error


def _depth(text: memoryview) -> int:
    """How many messages are open at the end of this text."""
    brackets = re.sub(rb"""(?:[^{}<>"'#]++|%b|\#.*+)++""" % STRING, b"", text)
    return brackets.count(b"{") + brackets.count(b"<") - brackets.count(b"}") - brackets.count(b">")
