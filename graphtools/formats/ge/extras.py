"""The extras of an op or a descriptor, which stay in its message until they are needed."""

from graphtools.formats.plumbing.lazy import DecodedOnce
from graphtools.formats.plumbing.protobuf import Message


class LazyExtras(DecodedOnce):
    __slots__ = ("message",)

    def __init__(self, message: Message) -> None:
        self.message = message
