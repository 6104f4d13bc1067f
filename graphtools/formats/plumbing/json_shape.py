"""Check that parsed JSON has the expected shape, with errors that name the place."""

import json
import re
from collections.abc import Collection
from typing import Any, TypeVar

from graphtools.errors import FormatError, did_you_mean

T = TypeVar("T")

_SURROGATE = re.compile(r"[\ud800-\udfff]")
_JSON_NAMES = {
    dict: "an object",
    list: "a list",
    str: "a string",
    bool: "true or false",
    int: "a whole number",
}


def shown(value: Any) -> str:
    """A value that is out of place, briefly and as the file spells it."""
    return _JSON_NAMES[type(value)] if isinstance(value, dict | list) else json.dumps(value, ensure_ascii=False)[:60]


def expect(value: Any, kind: type[T], place: str) -> T:
    if type(value) is not kind:
        raise FormatError(f"{place} must be {_JSON_NAMES[kind]}, not {shown(value)}.")
    if isinstance(value, str) and not value.isascii() and _SURROGATE.search(value):
        raise FormatError(f"{place} holds half of a surrogate pair, which is not text.")
    return value


def expect_object(value: Any, keys: Collection[str], place: str) -> dict[str, Any]:
    """The object without its null members, which mean the same as absent ones."""
    for key in expect(value, dict, place):
        if key not in keys:
            hint = f"{did_you_mean(key, keys)} The keys are {', '.join(keys)}."
            raise FormatError(f"{place} has an unknown key {key!r}.{hint}")
    return {key: member for key, member in value.items() if member is not None}
