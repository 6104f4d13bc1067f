"""Protobuf's refusals as our errors. Its words change from release to release, so they are passed on and not read."""

import codecs
import re
import signal
from pathlib import Path
from typing import Any

from graphtools import limits
from graphtools.errors import FormatError, LimitError
from graphtools.formats.plumbing.wire import mapped

STRING = rb"""(?:"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"|'[^'\\\n]*+(?:\\.[^'\\\n]*+)*+')"""
"""A string literal of protobuf text."""

_TOO_DEEP = f"its messages are too deep: past the limit of {limits.MAX_NESTING} levels of nesting."


class PlacedError(FormatError):
    """Protobuf text goes wrong at a known byte, or just before it."""

    offset = 0


def binary_error(message_class: Any, error: Exception) -> FormatError:
    return FormatError(
        f"not a whole {message_class.DESCRIPTOR.name}: it is damaged or cut short, has a name that is not UTF-8, or is"
        f" past the limit of {limits.MAX_NESTING} levels of nesting. Protobuf says: {error}"
    )


def text_error(complaint: str, exit_code: int, path: Path) -> Exception:
    """Of protoc's complaint, only the line and column count. The rest is passed on."""
    if exit_code == -signal.SIGSEGV:  # protoc overflows its stack on the deepest nesting
        return LimitError(_TOO_DEEP)
    found = re.search(r"^input:(\d+):(\d+): (.*)", complaint, re.MULTILINE)
    if not found:
        return FormatError(f"not readable as protobuf text: {complaint.strip()[:300] or 'the parser was stopped.'}")
    line, column, cause = int(found[1]), int(found[2]), re.sub(r'"graphtools\.\w+\.', '"', found[3][:300].strip())
    with mapped(path) as text:
        start = len(codecs.BOM_UTF8) if text[:3] == codecs.BOM_UTF8 else 0
        for _ in range(line - 1):
            start = text.find(b"\n", start) + 1
        # protoc counts a tab as up to eight columns, so the column may lie past the line's end.
        line_end = text.find(b"\n", start)
        offset = min(start + column - 1, len(text) if line_end < 0 else line_end)
        if offset == len(text):
            return FormatError(f"line {line}: the text is cut short. Copy or dump the file again.")
    error = PlacedError(f"line {line}, column {column}: {cause}")
    error.offset = offset
    return error
