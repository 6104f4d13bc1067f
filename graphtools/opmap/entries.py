"""What a mapping library holds. Each rule keeps its `label`, such as `attrsMapDesc[0]`, for the report."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from graphtools.errors import GraphToolsError
from graphtools.model import Attrs, AttrValue

Direction: TypeAlias = Literal["tf", "ir"]
Side: TypeAlias = Literal["input", "output"]

SECTIONS: dict[Direction, str] = {"tf": "IR2TF", "ir": "TF2IR"}


class MappingError(GraphToolsError):
    """A graph or a node cannot be converted."""


class MissingAttribute(MappingError):
    def __init__(self, name: str) -> None:
        super().__init__(f"attribute {name!r} is missing")
        self.name = name


class NoCounterpart(MappingError):
    """The node is sound, but TensorFlow has no operator that calls its subgraphs."""


class FieldRule(NamedTuple):
    label: str
    source: str
    target: str
    expression: str


class PortRule(NamedTuple):
    source: str
    target: str
    is_ref: bool


class DynamicPort(NamedTuple):
    side: Side
    number: int
    name: str


class Default(NamedTuple):
    """`value` is None where the library's text is not of the type that it names."""

    label: str
    name: str
    value: AttrValue


@dataclass(frozen=True)
class Entry:
    source_type: str
    target_type: str
    label: str = ""
    blacklist: frozenset[str] = frozenset()
    attr_rules: tuple[FieldRule, ...] = ()
    list_rules: Mapping[Side, tuple[FieldRule, ...]] = field(default_factory=dict)
    to_inputs: tuple[FieldRule, ...] = ()
    to_outputs: tuple[FieldRule, ...] = ()
    port_rules: Mapping[Side, tuple[PortRule, ...]] = field(default_factory=dict)
    dynamic: tuple[DynamicPort, ...] = ()
    defaults: tuple[Default, ...] = ()
    source_defaults: Attrs = field(default_factory=dict)
    rewrite: str = ""
    text: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """The entry as the file has it."""


@dataclass(frozen=True, eq=False)
class Library:
    """`entries` is by direction, then by source op type. `warnings` has what GE would pass over in silence."""

    name: str
    entries: Mapping[Direction, Mapping[str, Entry]] = field(repr=False)
    warnings: tuple[str, ...] = field(default=(), repr=False)
