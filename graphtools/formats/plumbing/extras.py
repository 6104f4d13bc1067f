"""The fields of a protobuf message that the model has no place for, as extras such as `ge.stream_id`."""

from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from graphtools.errors import FormatError
from graphtools.formats.plumbing.protobuf import Message
from graphtools.model import Attrs, AttrValue


def other_fields(message: Message, interpreted: frozenset[str], prefix: str) -> dict[str, AttrValue]:
    """All but the interpreted fields and the `attr` map. Those that the schema lacks are kept as `unknown`."""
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


def restore_fields(extras: Attrs, message: Message, prefix: str) -> None:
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
            raise FormatError(f"extra {key!r} does not fit its field: {error}") from error
