"""Read a native file, refusing what is misspelt or of the wrong type by its place."""

from collections import ChainMap
from pathlib import Path
from typing import Any

from graphtools import limits
from graphtools.errors import FormatError
from graphtools.formats.json_file import read_json
from graphtools.formats.native.values import expect, expect_object, read_attrs, read_descriptor
from graphtools.model import Descriptor, Graph, Node, Port

VERSION = 1

_GRAPH_KEYS = ("name", "nodes", "attrs", "extras", "missing", "rewired")
_ROOT_KEYS = ("format", "version", "detached", *_GRAPH_KEYS)
_NODE_KEYS = (
    "name",
    "type",
    "inputs",
    "control_inputs",
    "attrs",
    "outputs",
    "input_descs",
    "subgraphs",
    "extras",
)


def read(path: Path) -> Graph:
    document = expect(read_json(path), dict, "the top level")
    if document.get("format", "graphtools") != "graphtools":
        raise FormatError(f"'format' is {document['format']!r:.60}, but a native graph file has 'graphtools'.")
    # Before the keys are checked: a later version may well have new ones.
    version = expect(document.get("version", VERSION), int, "'version'")
    if version != VERSION:
        remedy = " Upgrade graph-slicer to open it." if version > VERSION else ""
        raise FormatError(f"the file has version {version}, and this release reads version {VERSION}.{remedy}")
    return _Reader().graph(document, "the top level", ChainMap(), 0)


class _Reader:
    def __init__(self) -> None:
        self._node_count = 0

    def graph(self, value: Any, place: str, outer_names: ChainMap[str, None], depth: int) -> Graph:
        limits.check_nesting(depth, place)
        body = expect_object(value, _GRAPH_KEYS if outer_names.maps[1:] else _ROOT_KEYS, place)
        if "nodes" not in body:
            raise FormatError(f"{place} has no 'nodes'.")
        entries = expect(body["nodes"], list, f"'nodes' of {place}")
        self._node_count += len(entries)
        limits.check_node_count(self._node_count)
        own = (entry.get("name") for entry in entries if isinstance(entry, dict))
        names = outer_names.new_child(dict.fromkeys(name for name in own if isinstance(name, str)))
        within = f" in {place}" if depth else ""
        return Graph(
            name=expect(body.get("name", ""), str, f"'name' of {place}"),
            nodes=tuple(self._node(entry, f"nodes[{n}]", within, names, depth) for n, entry in enumerate(entries)),
            attrs=read_attrs(body.get("attrs"), f"{place}: attrs"),
            extras=read_attrs(body.get("extras"), f"{place}: extras"),
            detached=tuple(
                self.graph(child, f"detached[{n}]", ChainMap({}, {}), 0)
                for n, child in enumerate(expect(body.get("detached", []), list, "'detached'"))
            ),
            missing=expect(body.get("missing", False), bool, f"'missing' of {place}"),
            rewired=expect(body.get("rewired", False), bool, f"'rewired' of {place}"),
        )

    def _node(self, value: Any, entry: str, within: str, names: ChainMap[str, None], depth: int) -> Node:
        known_as = value.get("name") if isinstance(value, dict) else None
        place = f"{entry} ({known_as!r:.200}){within}" if known_as else entry + within
        body = expect_object(value, _NODE_KEYS, place)
        for key in ("name", "type"):
            if key not in body:
                raise FormatError(f"{place} has no {key!r}.")
        name = expect(body["name"], str, f"{place}: name")

        def items(key: str) -> list[Any]:
            return expect(body[key], list, f"{place}: {key}") if key in body else []

        def descriptors(key: str) -> tuple[Descriptor, ...]:
            return tuple(read_descriptor(item, f"{place}: {key}[{n}]") for n, item in enumerate(items(key)))

        return Node(
            name=name,
            type=expect(body["type"], str, f"{place}: type"),
            inputs=tuple(_port(item, name, place, names) for item in items("inputs")),
            control_inputs=tuple(expect(item, str, f"{place}: a control input") for item in items("control_inputs")),
            attrs=read_attrs(body.get("attrs"), f"{place}: attrs"),
            outputs=descriptors("outputs"),
            input_descs=descriptors("input_descs"),
            subgraphs=tuple(
                self.graph(child, f"subgraphs[{n}] of {name!r}", names, depth + 1)
                for n, child in enumerate(items("subgraphs"))
            ),
            extras=read_attrs(body.get("extras"), f"{place}: extras"),
        )


def _port(value: Any, consumer: str, place: str, names: ChainMap[str, None]) -> Port | None:
    if value is None or not expect(value, str, f"{place}: an input"):
        return None
    name, colon, number = value.rpartition(":")
    # A name may itself end in a colon and digits.
    if not colon or (name not in names and value in names):
        return Port(value)
    if number == "-1":
        raise FormatError(f"{place}: input {value!r} is a control edge. List {name!r} in 'control_inputs'.")
    if not number.isdecimal() or len(number) >= 20:
        return Port(value)
    limits.check_port_number(int(number), consumer)
    return Port(name, int(number))
