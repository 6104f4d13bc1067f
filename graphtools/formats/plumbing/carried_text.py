"""Protobuf text that the schema lacks, carried through a message as an unknown binary field.

Text gives a field's name and not its number, so such a field has no binary form. Its text is wrapped in a field of our
own, which is kept as any unknown field is, and is unwrapped when the message is written as text.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from google.protobuf import descriptor_pb2, message_factory

_NAME, _NUMBER = "graphtools_carried", 536_870_900
# No binary message starts with "g", so protoc prints the field as one string.
_MARK = b"graphtools-carried:"
_PRINTED = re.compile(rb'( *)%d: "%b([0-9a-f]*)"' % (_NUMBER, _MARK))


def wrapped(field_text: bytes) -> bytes:
    """The text of our own field that holds this one."""
    return b' %b: "%b%b" ' % (_NAME.encode(), _MARK, field_text.hex().encode())


def is_carrying(binary: bytes) -> bool:
    return _MARK in binary


@cache
def carrying_class(message_class: Any) -> Any:
    """The same message, in a schema where it and every other has our own field."""
    file = descriptor_pb2.FileDescriptorProto()
    message_class.DESCRIPTOR.file.CopyToProto(file)
    for message in file.message_type:
        field = message.field.add(name=_NAME, number=_NUMBER)
        field.type, field.label = field.TYPE_BYTES, field.LABEL_REPEATED
    return message_factory.GetMessages([file])[message_class.DESCRIPTOR.full_name]


def unwrapped(lines: Iterable[bytes]) -> Iterator[bytes]:
    """protoc's lines, with each carried field as it was read. A field that was given a known value since keeps that."""
    known: list[set[bytes]] = [set()]
    for line in lines:
        if found := _PRINTED.match(line):
            text = bytes.fromhex(found[2].decode())
            if text.partition(b":")[0].strip() not in known[-1]:
                yield found[1] + text + b"\n"
            continue
        if line.endswith(b"{\n"):
            known.append(set())
        elif line.endswith(b"}\n"):
            known.pop()
        elif not line.lstrip()[:1].isdigit():
            known[-1].add(line[: line.find(b":")].strip())
        yield line


def without_carried(message_class: Any, binary: bytes) -> bytes:
    """The binary message without our own fields, which no other program should see."""
    if not is_carrying(binary):
        return binary
    root = carrying_class(message_class).FromString(binary)
    pending = [root]
    while pending:
        message = pending.pop()
        message.ClearField(_NAME)
        for field, value in message.ListFields():
            if not field.message_type:
                continue
            if not field.message_type.GetOptions().map_entry:
                pending += value if field.is_repeated else [value]
            elif field.message_type.fields_by_name["value"].message_type:
                pending += value.values()
    return bytes(root.SerializeToString(deterministic=True))
