"""Read a native file, refusing what is misspelt or of the wrong type by its place."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, TypeAlias

from graphtools import limits
from graphtools.errors import FormatError
from graphtools.formats.native.values import read_attrs, read_descriptor
from graphtools.formats.plumbing.edges import parse_port
from graphtools.formats.plumbing.json_file import read_json
from graphtools.formats.plumbing.json_shape import expect, expect_object, shown
from graphtools.model import Descriptor, Graph, Node, Port

VERSION = 1

_GRAPH_KEYS = ("name", "nodes", "attrs", "extras", "missing", "rewired")
ROOT_KEYS = ("format", "version", "detached", *_GRAPH_KEYS)
_NODE_KEYS = ("name", "type", "inputs", "control_inputs", "attrs", "outputs", "input_descs", "subgraphs", "extras")


_Names: TypeAlias = tuple[set[str], ...]
"""The node names of a graph, then of each graph around it."""


def read(path: Path) -> Graph:
    document = expect(read_json(path), dict, "the top level")
    # Before the keys are checked: a later version may well have new ones.
    _check_header(document)
    return _Reader().graph(document, "the top level", (), 0, ROOT_KEYS)


def _check_header(document: dict[str, Any]) -> None:
    if document.get("format") not in (None, "graphtools"):
        raise FormatError(f"'format' is {shown(document['format'])}, but a native graph file has \"graphtools\".")
    version = document.get("version")
    may_be_ours = isinstance(version, int) or document.keys() & {"format", "nodes"}
    if may_be_ours and version not in (None, VERSION, str(VERSION)):
        remedy = " Upgrade graph-slicer to open it." if isinstance(version, int) and version > VERSION else ""
        raise FormatError(f"the file has version {shown(version)}, and this release reads version {VERSION}.{remedy}")


class _Reader:
    def __init__(self) -> None:
        self._node_count = 0
        self._descriptors: dict[str, Descriptor] = {}

    def graph(self, value: Any, place: str, outer: _Names, depth: int, keys: Collection[str] = _GRAPH_KEYS) -> Graph:
        limits.check_nesting(depth, place)
        body = expect_object(value, keys, place)
        if "nodes" not in body:
            called = "this is JSON, but not a graph: " if keys is ROOT_KEYS else ""
            raise FormatError(f"{called}{place} has no 'nodes'.")
        entries = expect(body["nodes"], list, f"'nodes' of {place}")
        self._node_count += len(entries)
        limits.check_node_count(self._node_count)
        own = (entry.get("name") for entry in entries if isinstance(entry, dict))
        names = ({name for name in own if isinstance(name, str)}, *outer)
        within = f" in {place}" if keys is _GRAPH_KEYS else ""
        return Graph(
            name=expect(body.get("name", ""), str, f"'name' of {place}"),
            nodes=tuple(self._node(entry, f"nodes[{n}]", within, names, depth) for n, entry in enumerate(entries)),
            attrs=read_attrs(body.get("attrs"), f"{place}: attrs"),
            extras=read_attrs(body.get("extras"), f"{place}: extras"),
            detached=tuple(
                self.graph(child, f"detached[{n}]", (), 0)
                for n, child in enumerate(expect(body.get("detached", []), list, "'detached'"))
            ),
            missing=expect(body.get("missing", False), bool, f"'missing' of {place}"),
            rewired=expect(body.get("rewired", False), bool, f"'rewired' of {place}"),
        )

    def _node(self, value: Any, entry: str, within: str, names: _Names, depth: int) -> Node:
        known_as = value.get("name") if isinstance(value, dict) else None
        place = f"{entry} ({known_as!r:.200}){within}" if known_as else entry + within
        body = expect_object(value, _NODE_KEYS, place)
        for key in ("name", "type"):
            if key not in body:
                raise FormatError(f"{place} has no {key!r}.")
        name = expect(body["name"], str, f"{place}: name")

        fields: dict[str, Any] = {}
        for key, member in body.items():
            if key in ("attrs", "extras"):
                fields[key] = read_attrs(member, f"{place}: {key}")
            elif key not in ("name", "type"):
                items = expect(member, list, f"{place}: {key}")
                if key == "inputs":
                    fields[key] = tuple([_port(item, name, place, names) for item in items])
                elif key == "control_inputs":
                    fields[key] = tuple([expect(item, str, f"{place}: a control input") for item in items])
                elif key == "subgraphs":
                    fields[key] = tuple(
                        self.graph(child, f"subgraphs[{n}] of {name!r}", names, depth + 1)
                        for n, child in enumerate(items)
                    )
                else:
                    fields[key] = tuple(
                        [self._descriptor(item, f"{place}: {key}[{n}]") for n, item in enumerate(items)]
                    )
        return Node(name, expect(body["type"], str, f"{place}: type"), **fields)

    def _descriptor(self, value: Any, place: str) -> Descriptor:
        """Most descriptors of a large graph are alike, so each spelling is read and kept once."""
        if (spelling := repr(value)) not in self._descriptors:
            self._descriptors[spelling] = read_descriptor(value, place)
        return self._descriptors[spelling]


def _is_visible(name: str, names: _Names) -> bool:
    return name in names[0] or any(name in outer for outer in names[1:])


def _port(value: Any, consumer: str, place: str, names: _Names) -> Port | None:
    if value is None or not expect(value, str, f"{place}: an input"):
        return None
    name, colon, number = value.rpartition(":")
    # A name may itself end in a colon and digits.
    if not colon or (not _is_visible(name, names) and _is_visible(value, names)):
        return Port(value)
    if number == "-1":
        raise FormatError(f"{place}: input {value!r} is a control edge. List {name!r} in 'control_inputs'.")
    return parse_port(value, consumer)
