"""The objects of a dump, with their types checked. What they mean together is judged later, by `check`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from graphtools import limits
from graphtools.errors import FormatError, did_you_mean
from graphtools.formats.native.values import read_attrs
from graphtools.formats.plumbing.json_shape import expect
from graphtools.model import Attrs

_ID_LISTS = ("inTensorIds", "outTensorIds")
_NAME_LISTS = ("inTensors", "outTensors", "internalTensors", "weightTensors")
_COUNTS = ("inTensorNum", "outTensorNum", "internalTensorNum")
_INTERPRETED = frozenset({"opName", "opType", "modelName", "name", "param", "nodes", *_ID_LISTS, *_NAME_LISTS})


@dataclass
class Entry:
    """An operation, or the model. `ids`, `names` and `counts` hold the members that it has, under their keys."""

    place: str
    name: str
    type: str
    attrs: Attrs
    extras: Attrs
    ids: dict[str, list[int]]
    names: dict[str, list[str]]
    counts: dict[str, int]
    children: list[Entry] | None

    @property
    def reads(self) -> list[str]:
        return self.names.get("inTensors", [])

    @property
    def writes(self) -> list[str]:
        return self.names.get("outTensors", [])

    @property
    def is_numbered(self) -> bool:
        """Whether the operations inside it give their tensors by id."""
        if any(child.ids or child.names for child in self.children or ()):
            return any(child.ids for child in self.children or ())
        return bool(self.counts) and not self.names


class EntryReader:
    def __init__(self) -> None:
        self._node_count = 0

    def entry(self, value: Any, path: str = "", depth: int = 0) -> Entry:
        place = path or "the top level"
        limits.check_nesting(depth - 1, place[:200])
        members = expect({} if value is None and depth else value, dict, place).items()
        body = {key: member for key, member in members if member is not None}

        def text(*keys: str) -> str:
            return next((expect(body[key], str, f"{key!r} of {place}") for key in keys if body.get(key)), "")

        def items(key: str, kind: type[Any]) -> list[Any]:
            listed = expect(body[key], list, f"{key!r} of {place}")
            return [expect(item, kind, f"each of {key!r} of {place}") for item in listed]

        name = text("modelName", "opName", "name")
        place += f" ({name!r:.200})" if name else ""
        param = body.get("param") or {}
        entry = Entry(
            place=place,
            name=name,
            type=text("opType", "name"),
            attrs=read_attrs(param if isinstance(param, dict) else {"param": param}, f"{place}: param"),
            extras=read_attrs({f"atb.{key}": body[key] for key in body if key not in _INTERPRETED}, place),
            ids={key: items(key, int) for key in _ID_LISTS if key in body},
            names={key: items(key, str) for key in _NAME_LISTS if key in body},
            counts={key: _count(body[key], f"{key!r} of {place}") for key in _COUNTS if key in body},
            children=None,
        )
        if depth and body:
            _require_ports(entry, body)
        children = expect(body.get("nodes", []), list, f"'nodes' of {place}")
        if children or ("nodes" in body and (not depth or "internalTensorNum" in body)):
            # A few digits can declare any number of tensors, so they count as nodes before any is made.
            self._node_count += len(children) + sum(entry.counts.values())
            limits.check_node_count(self._node_count)
            prefix = f"{path}.nodes" if path else "nodes"
            entry.children = [self.entry(child, f"{prefix}[{n}]", depth + 1) for n, child in enumerate(children)]
        return entry


def _count(value: Any, place: str) -> int:
    if expect(value, int, place) < 0:
        raise FormatError(f"{place} must not be negative, but is {value}.")
    return int(value)


def _require_ports(entry: Entry, body: dict[str, Any]) -> None:
    """An empty list may be left out, but a misspelt one must not pass for empty."""
    keys = _ID_LISTS if entry.ids else _NAME_LISTS[:2] if entry.names else (*_ID_LISTS, *_NAME_LISTS[:2])
    unknown = [key for key in body if key not in _INTERPRETED and isinstance(body[key], list)]
    for key in keys:
        if key not in body and (near := [other for other in unknown if did_you_mean(key, [other])]):
            raise FormatError(f"{entry.place} has no {key!r}, but has {near[0]!r:.60}. Correct the key.")
