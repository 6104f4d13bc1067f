"""Descriptors, and the kinds of value that an attribute can hold."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from graphtools.errors import GraphToolsError
from graphtools.limits import MAX_ELEMENTS
from graphtools.model.dtypes import BITS

if TYPE_CHECKING:
    from numpy.typing import NDArray

Dim: TypeAlias = int | str
"""A size, -1 if unknown, or the name of a symbolic size."""

AttrValue: TypeAlias = (
    "bool | int | float | str | bytes | DType | Tensor | Descriptor | NamedAttrs | Opaque"
    " | list[Any] | dict[str, Any] | None"
)
Attrs: TypeAlias = Mapping[str, AttrValue]
"""Any read-only mapping, so that a reader can decode each value when it is asked for."""

NO_ATTRS: Attrs = MappingProxyType({})


def no_attrs() -> Attrs:
    return NO_ATTRS


class Immutable:
    """A deep copy is the object itself: its parts may be views of a file, which cannot be copied."""

    __slots__ = ()

    def __deepcopy__(self, _: object) -> Self:
        return self


@dataclass(frozen=True, slots=True)
class Descriptor(Immutable):
    """What is known of the tensor at one port. A shape of None is an unknown rank.

    >>> descriptor = Descriptor(dtype="float32", shape=(1, 8))
    >>> str(descriptor), descriptor.nbytes
    ('float32[1, 8]', 32)
    """

    name: str = ""
    dtype: str | None = None
    shape: tuple[Dim, ...] | None = None
    layout: str | None = None
    attrs: Attrs = field(default_factory=no_attrs)
    extras: Attrs = field(default_factory=no_attrs, compare=False, repr=False)

    @property
    def is_blank(self) -> bool:
        return self.dtype is None and self.shape is None

    @property
    def elements(self) -> int | None:
        """The element count, if every dimension is a known number, and the count is within `MAX_ELEMENTS`."""
        if self.shape is None:
            return None
        count = 1
        for dim in self.shape:
            if isinstance(dim, str) or dim < 0:
                return None
            if count <= MAX_ELEMENTS or not dim:
                count *= dim
        return count if count <= MAX_ELEMENTS else None

    @property
    def nbytes(self) -> int | None:
        bits, elements = BITS.get(self.dtype or ""), self.elements
        return None if bits is None or elements is None else (elements * bits + 7) // 8

    @property
    def shape_text(self) -> str:
        if self.shape is None:
            return "[*]"
        return "[" + ", ".join("?" if dim == -1 else str(dim) for dim in self.shape) + "]"

    def __str__(self) -> str:
        return f"{self.dtype or '?'}{self.shape_text}" + (f" {self.layout}" if self.layout else "")


BLANK = Descriptor()


class LazyDescriptors(Sequence[Descriptor]):
    """The descriptors of named tensors, which are worked out only when more than the names is asked for."""

    __slots__ = ("_describe", "_described", "names")

    def __init__(self, names: Sequence[str], describe: Callable[[str], Descriptor]) -> None:
        self.names, self._describe = names, describe
        self._described: tuple[Descriptor, ...] | None = None

    def _items(self) -> tuple[Descriptor, ...]:
        if self._described is None:
            self._described = tuple(map(self._describe, self.names))
        return self._described

    def __getitem__(self, index: Any) -> Any:
        return self._items()[index]

    def __iter__(self) -> Iterator[Descriptor]:
        return iter(self._items())

    def __len__(self) -> int:
        return len(self.names)


@dataclass(frozen=True, slots=True)
class DType:
    """An element type as an attribute's value."""

    name: str

    def __str__(self) -> str:
        return self.name


class RawString(bytes):
    """A string attribute whose bytes are not UTF-8."""


@dataclass(frozen=True, slots=True)
class NamedAttrs(Immutable):
    name: str
    attrs: Attrs = field(default_factory=no_attrs)


@dataclass(frozen=True, slots=True)
class Opaque:
    """A value carried without being understood: a serialised message of the named kind."""

    kind: str
    data: bytes = field(repr=False)


@dataclass(frozen=True, slots=True, eq=False)
class Tensor(Immutable):
    """A constant. Its little-endian bytes are fetched by `read` only when asked for.

    >>> import numpy
    >>> Tensor.from_numpy(numpy.array([1, 2], "int8")).to_numpy().tolist()
    [1, 2]
    """

    descriptor: Descriptor
    read: Callable[[], bytes] = field(repr=False)

    @classmethod
    def from_bytes(cls, descriptor: Descriptor, data: bytes) -> Tensor:
        return cls(descriptor, lambda: data)

    @classmethod
    def from_numpy(cls, array: NDArray[Any]) -> Tensor:
        return cls.from_bytes(Descriptor(dtype=array.dtype.name, shape=array.shape), array.tobytes())

    def to_numpy(self) -> NDArray[Any]:
        import ml_dtypes  # noqa: F401  (teaches numpy bfloat16 and the 8-bit floats)
        import numpy

        described = self.descriptor
        try:
            values = numpy.frombuffer(self.read(), numpy.dtype(described.dtype or "unknown"))
            return values.reshape([int(dim) for dim in described.shape] if described.shape is not None else -1)
        except (TypeError, ValueError) as error:
            raise GraphToolsError(f"the data of a {described} tensor is not an array: {error}") from error

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tensor):
            return NotImplemented
        return self is other or (self.descriptor == other.descriptor and self.read() == other.read())

    def __str__(self) -> str:
        return f"tensor {self.descriptor}"


def int_attr(attrs: Attrs, name: str) -> int | None:
    """The attribute if it is there and is an integer."""
    value = attrs.get(name)
    return value if isinstance(value, int) and not isinstance(value, bool) else None
