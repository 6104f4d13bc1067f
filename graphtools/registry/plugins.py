"""The formats that other installed packages add, through the entry point group `graphtools.formats`."""

import re
from functools import cache
from typing import NamedTuple

from graphtools.registry.built_in import BUILT_IN
from graphtools.registry.record import Format


class Plugins(NamedTuple):
    formats: list[Format]
    failures: list[str]
    """A sentence for each entry point that gave no usable format."""


@cache
def plugins() -> Plugins:
    """Looking through the installed packages is slow, so ask only when no built-in format will do."""
    from importlib.metadata import entry_points

    found = Plugins([], [])
    for entry in sorted(entry_points(group="graphtools.formats"), key=lambda entry: (entry.name, entry.value)):
        try:
            found.formats.append(_checked(entry.load(), [*BUILT_IN, *found.formats]))
        except Exception as error:  # one broken package must not take the other formats with it
            found.failures.append(f"The format {entry.name!r} ({entry.value}) is installed but unusable: {error}.")
    return found


def _checked(record: object, others: list[Format]) -> Format:
    if not isinstance(record, Format):
        raise TypeError("it is not a graphtools.registry.Format")
    if bool(record.recognise) != bool(record.read):
        raise ValueError("it needs both `recognise` and `read`, or neither")
    if not re.fullmatch(r"\.[a-z0-9_-]+", record.ending):
        raise ValueError("its ending must be a dot and one lower-case word")
    if any(other.name == record.name for other in others):
        raise ValueError(f"another format is named {record.name!r}")
    is_written = any(other.write and other.ending == record.ending for other in others)
    if record.write and is_written:
        raise ValueError(f"another format writes {record.ending} files")
    if not record.write and not is_written:
        raise ValueError(f"no format writes {record.ending} files")
    return record
