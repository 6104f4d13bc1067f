"""Attributes and extras that stay in their protobuf message until they are needed."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping

from graphtools.model import Attrs, AttrValue


class DecodedOnce(Mapping[str, AttrValue]):
    """A mapping whose values are all decoded when the first is asked for."""

    __slots__ = ("_decoded",)
    _decoded: Attrs

    @abstractmethod
    def _decode(self) -> Attrs: ...

    def _items(self) -> Attrs:
        if not hasattr(self, "_decoded"):
            self._decoded = self._decode()
        return self._decoded

    def __getitem__(self, key: str) -> AttrValue:
        return self._items()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._items())

    def __len__(self) -> int:
        return len(self._items())
