"""The extras of an op or a descriptor, which stay in its message until they are needed."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping

from graphtools.formats.protobuf import Message
from graphtools.model import AttrValue


class LazyExtras(Mapping[str, AttrValue]):
    """A message's extras, decoded when the first is asked for."""

    __slots__ = ("_decoded", "message")

    def __init__(self, message: Message) -> None:
        self.message = message
        self._decoded: dict[str, AttrValue] | None = None

    @abstractmethod
    def decode(self) -> dict[str, AttrValue]: ...

    def _all(self) -> dict[str, AttrValue]:
        if self._decoded is None:
            self._decoded = self.decode()
        return self._decoded

    def __getitem__(self, name: str) -> AttrValue:
        return self._all()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all())

    def __len__(self) -> int:
        return len(self._all())
