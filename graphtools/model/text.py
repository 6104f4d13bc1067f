"""An attribute's value as one short line, for a table or a message."""

from collections.abc import Iterable, Mapping
from itertools import islice

from graphtools.model.values import AttrValue, Descriptor, NamedAttrs, Opaque

_MOST_ITEMS, _MOST_CHARACTERS = 16, 400


def value_text(value: AttrValue) -> str:
    """Long strings and lists are cut short, and no tensor's data is fetched.

    >>> value_text([0.10000000149, 2.0, "a", True, b"abc"])
    "[0.1, 2.0, 'a', true, 3 bytes]"
    """
    return shortened(_text(value))


def shortened(text: str) -> str:
    return text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS] + "…"


def _text(value: AttrValue) -> str:
    match value:
        case bool():
            return str(value).lower()
        case float():
            return repr(value) if value.is_integer() else f"{value:.7g}"
        case str():
            return repr(value)
        case bytes():
            return f"{len(value):,} bytes"
        case Opaque():
            return f"{value.kind}, {len(value.data):,} bytes"
        case Descriptor(dtype=None, layout=None):
            return f"shape {value.shape_text}"
        case NamedAttrs():
            return value.name + (_text(dict(value.attrs)) if value.attrs else "")
        case list():
            return f"[{_first(map(value_text, value), len(value))}]"
        case Mapping():
            return "{" + _first((f"{key}: {value_text(item)}" for key, item in value.items()), len(value)) + "}"
    return str(value)


def _first(texts: Iterable[str], count: int) -> str:
    return ", ".join(islice(texts, _MOST_ITEMS)) + (f", … {count:,} in all" if count > _MOST_ITEMS else "")
