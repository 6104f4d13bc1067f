"""Protobuf text from a newer writer: whatever the schema lacks is left out or carried along, and named in a warning."""

import codecs
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from graphtools import limits
from graphtools.errors import FormatError, listing
from graphtools.formats.plumbing.carried_text import carrying_class, wrapped
from graphtools.formats.plumbing.parse_errors import STRING, PlacedError
from graphtools.formats.plumbing.progress import phase, report
from graphtools.formats.plumbing.protobuf import Message, parse_binary, parse_text, serialise
from graphtools.formats.plumbing.scratch import Scratch, writing_scratch
from graphtools.formats.plumbing.wire import Buffer, mapped

_VALUE = rb"""(?:\s*+%b)++|[\w.+-]++|\[(?:%b|[^]{<"'])*+\]""" % (STRING, STRING)
_FIELD = re.compile(rb"(?:[\s,;]++|\#.*+)*+(?:[}>]|(\w++)\s*+(?::?\s*+([{<])|:\s*+(%b)[,;]?))" % _VALUE)
_LONGEST_SNIPPET = 100_000


def parse_newer_text(message_class: Any, path: Path, unknown: set[str], *, carries: bool = False) -> Message:
    """As `parse_text`, but it adds the names that the schema lacks to `unknown` and goes on.

    With `carries` those fields stay in the message, for `write_text` to put back.
    """
    try:
        return parse_text(message_class, path)
    except PlacedError as error:
        first_error = error
    with Scratch() as scratch:
        known = Path(scratch, "known")
        with mapped(path) as text, writing_scratch(), known.open("wb") as out, phase(0, 0.6):
            if not _copy_known(text, message_class.DESCRIPTOR, out.write, unknown, first_error.offset, carries):
                raise first_error
        with phase(0.6, 1):
            if not carries:
                return parse_text(message_class, known)
            return parse_binary(message_class, serialise(parse_text(carrying_class(message_class), known)))


def lost_in_text(message_class: Any, path: Path, *, carries: bool = False) -> list[str]:
    """What a text file holds that reading it and writing it again would lose."""
    lost: set[str] = set()
    with mapped(path) as text:
        _copy_known(text, message_class.DESCRIPTOR, len, set(), len(text), carries, lost)
        if re.match(rb"""(?:[^"'#]++|%b)*+\#""" % STRING, text):
            lost.add("comments")
    return sorted(lost)


def parse_snippet(message_class: Any, text: bytes, unknown: set[str]) -> Message:
    """Text held in a string of another message. Most are too short to be worth a process."""
    if len(text) > _LONGEST_SNIPPET:
        with Scratch() as scratch:
            with writing_scratch():
                Path(scratch, "snippet").write_bytes(text)
            return parse_newer_text(message_class, Path(scratch, "snippet"), unknown)
    from google.protobuf import text_format

    pieces: list[bytes] = []
    _copy_known(text, message_class.DESCRIPTOR, pieces.append, unknown, len(text))
    try:
        return text_format.Parse(b"".join(pieces), message_class())
    except (text_format.ParseError, ValueError, RecursionError) as error:
        raise FormatError(f"not the text of a {message_class.DESCRIPTOR.name}: {str(error)[:200]}") from error


def unknown_warnings(unknown: Collection[str], *, carries: bool = False) -> list[str]:
    if not unknown:
        return []
    start, names = "unknown fields or values, perhaps from a newer release,", listing(sorted(unknown), 20)
    if carries:
        return [f"{start} are not shown: {names}. They are kept in ge_proto text, and left out of .air files."]
    return [f"{start} were left out: {names}. Files written from this graph will lack them."]


def _copy_known(
    text: Buffer,
    root: Any,
    write: Callable[[bytes], object],
    unknown: set[str],
    first_by: int,
    carries: bool = False,
    lost: set[str] | None = None,
) -> bool:
    """Copy the text without what the schema lacks, and say whether there was any. Every line keeps its number.

    With `carries` it is wrapped instead, where a message can hold it. The names of the rest go into `lost`.
    It gives up if there is none by the byte `first_by`. From where the text makes no sense, it is copied for the
    parser to refuse.
    """
    enclosing = [root]  # None stands for a message that is being left out
    position = len(codecs.BOM_UTF8) if text[:3] == codecs.BOM_UTF8 else 0
    copied = skip_from = reported = 0
    is_carried = False
    while enclosing and (token := _FIELD.match(text, position)):
        if position > first_by and not copied and enclosing[-1] is not None:
            return False
        position, owner = token.end(), enclosing[-1]
        if position > reported + 2**20:
            reported = position
            report(position / len(text), "Leaving out unknown fields")
        if not token[1]:
            ends_skip = enclosing.pop() is None and enclosing[-1] is not None
        else:
            field = owner and owner.fields_by_name.get(token[1].decode())
            lacking = owner and _lacking(owner, field, token)
            if lacking:
                unknown.add(lacking)
                skip_from, is_carried = token.start(1), carries and not owner.GetOptions().map_entry
                if lost is not None and not is_carried:
                    lost.add(lacking)
            ends_skip = bool(lacking) and not token[2]
            if token[2]:
                if field and not field.message_type:
                    break
                enclosing.append(field and field.message_type)
                limits.check_nesting(len(enclosing) - 1, "a message")
        if ends_skip:
            write(text[copied:skip_from])
            if is_carried:
                write(wrapped(text[skip_from:position].rstrip(b",;")))
            write(b"\n" * text[skip_from:position].count(b"\n"))
            copied = position
    if None in enclosing:
        raise FormatError("the text is damaged or cut short inside an unknown field. Copy or dump the file again.")
    write(text[copied:])
    return copied > 0


def _lacking(owner: Any, field: Any, token: re.Match[bytes]) -> str | None:
    if not field:
        return f"{owner.name}.{token[1].decode()}"
    if field.enum_type and token[3]:
        value = token[3].decode(errors="replace")
        if value.isidentifier() and value not in field.enum_type.values_by_name:
            return value
    return None
