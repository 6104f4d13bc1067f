"""The fields of a GE message that the model has no place for, as extras named `ge.FIELD`."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping

from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from graphtools.errors import FormatError
from graphtools.formats.protobuf import Message
from graphtools.model import Attrs, AttrValue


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
        # Rules ask every descriptor for a flag or two, which must not cost a pass over its attributes.
        field = name.removeprefix("ge.")
        if field in ("reuse_input", "reuse_input_index"):
            if value := getattr(self.message, field, None):
                return bool(value) if field == "reuse_input" else int(value)
            raise KeyError(name)
        return self._all()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all())

    def __len__(self) -> int:
        return len(self._all())


def other_fields(message: Message, interpreted: frozenset[str], prefix: str) -> dict[str, AttrValue]:
    extras: dict[str, AttrValue] = {}
    for field, value in message.ListFields():
        if field.name in interpreted or field.name == "attr":
            continue
        if field.message_type:
            extras[prefix + field.name] = value.SerializeToString(deterministic=True)
        else:
            extras[prefix + field.name] = list(value) if field.is_repeated else value
    if len(UnknownFieldSet(message)):
        unknown = type(message)()
        unknown.CopyFrom(message)
        for field, _ in unknown.ListFields():
            unknown.ClearField(field.name)
        extras[f"{prefix}unknown"] = unknown.SerializeToString()
    return extras


def restore_fields(extras: Attrs, message: Message, prefix: str = "ge.") -> None:
    """The inverse of `other_fields`."""
    fields = message.DESCRIPTOR.fields_by_name
    for key, value in extras.items():
        name = key.removeprefix(prefix) if key.startswith(prefix) else ""
        try:
            if name == "unknown":
                message.MergeFromString(value)
            elif name not in fields:
                continue
            elif fields[name].message_type:
                getattr(message, name).ParseFromString(value)
            elif fields[name].is_repeated:
                getattr(message, name)[:] = value
            else:
                setattr(message, name, value)
        except (TypeError, ValueError, AttributeError, DecodeError) as error:
            raise FormatError(f"extra {key!r} does not fit GE's field: {error}") from error
