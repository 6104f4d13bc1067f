"""Every format's record, in one place. Another package adds its own `Format` through an entry point.

This lies below the model, so that any algorithm can ask for a trait. It imports no reader or writer until one is used.
"""

from collections.abc import Iterator

from graphtools.errors import FormatError, listing
from graphtools.registry.built_in import BUILT_IN
from graphtools.registry.plugins import plugins
from graphtools.registry.record import Format
from graphtools.registry.traits import Traits

__all__ = ["Format", "Traits"]

_BUILT_IN_BY_NAME = {record.name: record for record in BUILT_IN if record.read}
_UNKNOWN = Format(name="")


def all_formats() -> Iterator[Format]:
    """The built-in formats, then those of other packages, which are looked for only if the caller gets that far."""
    yield from BUILT_IN
    yield from plugins().formats


def format_named(name: str) -> Format:
    """The record for a `Graph.format`. An unknown name gets a blank one: such a graph can still be cut and checked."""
    return _BUILT_IN_BY_NAME.get(name) or next(
        (record for record in plugins().formats if record.read and record.name == name), _UNKNOWN
    )


def known_format(name: str) -> Format:
    """As `format_named`, for a caller that must not guess."""
    if (record := format_named(name)) is _UNKNOWN:
        names = listing([each.name for each in all_formats() if each.read], 30)
        raise refusal(
            f"the graph's format, {name!r}, is unknown, so its parts cannot be written. "
            f"Install the package that adds it, or give the graph one of {names}."
        )
    return record


def format_writing(ending: str) -> Format:
    """The format that writes files with this ending, in any letter case."""
    for record in all_formats():
        if record.write and record.ending == ending.lower():
            return record
    endings = ", ".join(record.ending for record in all_formats() if record.write)
    raise refusal(f"the ending does not name a format. Use one of {endings}.")


def refusal(message: str) -> FormatError:
    """The error for when no format fits. It names any that failed to load, since that may be the one wanted."""
    return FormatError(" ".join([message, *plugins().failures]))
