"""A process point as a typed value, and the form in which a native file spells it out."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple, TypeVar

from graphtools.errors import FormatError
from graphtools.formats.plumbing.edges import split_port
from graphtools.formats.plumbing.json_shape import expect, expect_object
from graphtools.model import Attrs, Port

T = TypeVar("T")

PROCESS_POINTS = "_dflow_process_points"
TYPES = ("FUNCTION", "GRAPH", "INNER", "FLOW_GRAPH", "INVALID")


class Function(NamedTuple):
    """One function of a process point, with the process point's ports that it uses."""

    name: str
    in_index: tuple[int, ...]
    out_index: tuple[int, ...]


class ProcessPoint(NamedTuple):
    """What a FlowNode runs. An edge's position is a port of the process point; its value, a port of the node."""

    name: str
    type: str
    compile_cfg_file: str
    funcs: tuple[Function, ...]
    graphs: tuple[str, ...]
    invoke_pps: Mapping[str, ProcessPoint]
    in_edges: tuple[Port, ...]
    out_edges: tuple[Port, ...]
    attrs: Attrs
    is_built_in: bool
    pp_extend_attrs: Mapping[str, str]


def from_spelt(value: Any, place: str) -> ProcessPoint:
    body = _object(value, ProcessPoint._fields, place)

    def member(key: str, kind: type[Any]) -> Any:
        return _typed(body.get(key, kind()), kind, f"{place}.{key}")

    kind = member("type", str).upper() or TYPES[0]
    if kind not in TYPES:
        raise FormatError(f"{place}.type is {body['type']!r:.60}. The types are {', '.join(TYPES[:-1])}.")
    return ProcessPoint(
        name=member("name", str),
        type=kind,
        compile_cfg_file=member("compile_cfg_file", str),
        funcs=tuple(_function(each, f"{place}.funcs") for each in member("funcs", list)),
        graphs=tuple(_typed(each, str, f"{place}.graphs") for each in member("graphs", list)),
        invoke_pps={
            key: from_spelt(each, f"{place}.invoke_pps.{key}") for key, each in member("invoke_pps", dict).items()
        },
        in_edges=tuple(_edge(each, f"{place}.in_edges") for each in member("in_edges", list)),
        out_edges=tuple(_edge(each, f"{place}.out_edges") for each in member("out_edges", list)),
        attrs=member("attrs", dict),
        is_built_in=member("is_built_in", bool),
        pp_extend_attrs={
            key: _typed(each, str, f"{place}.pp_extend_attrs.{key}")
            for key, each in member("pp_extend_attrs", dict).items()
        },
    )


def _function(value: Any, place: str) -> Function:
    body = _object(value, Function._fields, place)
    inputs, outputs = (
        tuple(_index(each, f"{place}.{key}") for each in _typed(body.get(key, []), list, f"{place}.{key}"))
        for key in ("in_index", "out_index")
    )
    return Function(_typed(body.get("name", ""), str, f"{place}.name"), inputs, outputs)


def _edge(value: Any, place: str) -> Port:
    if isinstance(value, str):
        name, number = split_port(value)
        return Port(name, _index(number, place))
    body = _object(value, ("node_name", "index"), place)
    return Port(_typed(body.get("node_name", ""), str, f"{place}.node_name"), _index(body.get("index", 0), place))


def _index(value: Any, place: str) -> int:
    number = _typed(value, int, place)
    if not 0 <= number < 2**32:
        raise FormatError(f"{place} holds {number}, which is not a port number.")
    return number


def _typed(value: Any, kind: type[T], place: str) -> T:
    """An attribute can hold kinds of value that JSON, and so `expect`, does not know."""
    if not isinstance(value, dict | list | str | int | float | None):
        raise FormatError(f"{place} cannot be a {type(value).__name__}.")
    return expect(value, kind, place)


def _object(value: Any, keys: Collection[str], place: str) -> dict[str, Any]:
    return expect_object(_typed(value, dict, place), keys, place)
