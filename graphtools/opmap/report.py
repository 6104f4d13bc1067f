"""What a mapping did: per node, each attribute's fate and the rule that decided it."""

import math
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from graphtools.errors import listing
from graphtools.formats.tensorflow import is_tensorflow
from graphtools.model import AttrValue, Finding, Graph, NamedAttrs, Node, Severity
from graphtools.model.text import value_text
from graphtools.opmap.entries import Direction, Entry, Library, Side

REPORT_VERSION = 1

Fate: TypeAlias = Literal["copied", "renamed", "converted", "derived", "assumed", "added", "moved", "used", "dropped"]


class AttrFate(NamedTuple):
    """`source` is None for an attribute that only the result has, and `target` for one that it lacks."""

    fate: Fate
    rule: str
    source: str | None = None
    source_value: AttrValue = None
    target: str | None = None
    value: AttrValue = None
    note: str = ""


def assumption(name: str) -> str:
    """The note on an assumed value."""
    return f"The node does not state its {name}."


class NamedPorts(NamedTuple):
    """The ports from `start` up to `stop` that the target operator knows by one name."""

    side: Side
    source: str
    name: str
    start: int
    stop: int
    is_ref: bool


class Problem(NamedTuple):
    """`cause` does not name the node, so that one message can serve for all nodes that share it."""

    severity: Severity
    rule: str
    cause: str


@dataclass(eq=False)
class NodeReport:
    """`nodes` is what `source` became; `target` is the one of them whose attributes `attrs` explains.

    `how` is "entry", "no entry", or "built in" for graph inputs, outputs, constants and calls.
    """

    source: Node
    how: Literal["entry", "no entry", "built in"]
    entry: Entry | None = None
    subgraph: str | None = None
    target: Node | None = None
    nodes: list[Node] = field(default_factory=list)
    attrs: list[AttrFate] = field(default_factory=list)
    ports: list[NamedPorts] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    assumed: dict[str, AttrValue] = field(default_factory=dict)
    """The values taken for source attributes that the node lacks."""

    @property
    def decided_by(self) -> str:
        return self.entry.label if self.entry else self.how

    @property
    def result_types(self) -> str:
        """The op types that the node became, leaving out the constants that only feed the others."""
        types = [node.type for node in self.nodes if node.type != "Const" or node is self.target]
        return ", ".join(dict.fromkeys(types))

    @property
    def severity(self) -> Severity | None:
        """That of its worst problem."""
        return min((problem.severity for problem in self.problems), key=get_args(Severity).index, default=None)

    def warn(self, rule: str, cause: str) -> None:
        self.problems.append(Problem("warning", rule, cause))

    def fail(self, rule: str, cause: str, remedy: str) -> None:
        """The node blocks the result, so the message ends with the ways on."""
        way_round = "cut the graph before this node and map the sliced half"
        self.problems.append(Problem("error", rule, f"{cause}. To go on, {remedy}, or {way_round}."))

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.source.name,
            "graph": self.subgraph,
            "source_type": self.source.type,
            "target_type": self.target and self.target.type,
            "how": self.how,
            "entry": self.entry and self.entry.label,
            "nodes": [{"name": node.name, "type": node.type} for node in self.nodes],
            "attrs": [
                {**each._asdict(), "source_value": _json_value(each.source_value), "value": _json_value(each.value)}
                for each in self.attrs
            ],
            "ports": [each._asdict() for each in self.ports],
            "problems": [each._asdict() for each in self.problems],
        }


@dataclass(frozen=True, eq=False)
class OpMapping:
    """`graph` is the result; `inputs` and `outputs` name the tensors to feed and to fetch, in order."""

    source: Graph
    graph: Graph
    to: Direction
    library: Library
    nodes: tuple[NodeReport, ...] = field(repr=False)
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]

    @property
    def is_from_tensorflow(self) -> bool:
        return is_tensorflow(self.source)

    def matching(self, text: str) -> list[NodeReport]:
        """The nodes with this text in their name, or in their op type on either side."""
        wanted = text.strip().casefold()
        return [
            each
            for each in self.nodes
            if not wanted or wanted in f"{each.source.name}\n{each.source.type}\n{each.result_types}".casefold()
        ]

    @cached_property
    def unmapped(self) -> dict[str, int]:
        """The op types that the library lacks, with their node counts, commonest first."""
        return dict(Counter(each.source.type for each in self.nodes if each.how == "no entry").most_common())

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """Errors first. Nodes of one type with the same problem share a finding, which names the first as `node`."""
        groups: dict[tuple[Problem, str], list[NodeReport]] = {}
        for report in self.nodes:
            for problem in report.problems:
                groups.setdefault((problem, report.source.type), []).append(report)
        findings = (
            Finding(
                problem.rule,
                problem.severity,
                reports[0].source.name,
                f"{op_type} {listing((report.source.name for report in reports), 3)}: {problem.cause}",
                reports[0].subgraph,
            )
            for (problem, op_type), reports in groups.items()
        )
        return tuple(sorted(findings, key=lambda finding: finding.severity != "error"))

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    def to_json(self) -> dict[str, Any]:
        """What `map-ops --json` prints."""
        return {
            "version": REPORT_VERSION,
            "to": self.to,
            "library": self.library.name,
            "inputs": list(self.inputs),
            "outputs": list(self.outputs),
            "unmapped": self.unmapped,
            "warnings": [*self.library.warnings, *(finding.message for finding in self.findings)],
            "nodes": [report.to_json() for report in self.nodes],
        }


def _json_value(value: AttrValue) -> Any:
    if isinstance(value, list):
        return list(map(_json_value, value))
    if value is None or isinstance(value, int | str) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return f"function {value.name}" if isinstance(value, NamedAttrs) else value_text(value)
