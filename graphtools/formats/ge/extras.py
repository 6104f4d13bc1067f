"""The extras of an op or a descriptor, which stay in its message until they are needed."""

from graphtools.formats.lazy import DecodedOnce
from graphtools.formats.protobuf import Message


class LazyExtras(DecodedOnce):
    __slots__ = ("message",)

    def __init__(self, message: Message) -> None:
        self.message = message
