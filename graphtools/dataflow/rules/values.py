"""The rules that the table itself states: names, carriers, types and ranges."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from graphtools.dataflow.attributes import KNOWN, PREFIXES, Carrier
from graphtools.errors import did_you_mean
from graphtools.model import Attrs, Finding, Node, Severity

_HOMES: dict[Carrier, str] = {
    "graph": "the graph",
    "FlowNode": "a FlowNode",
    "input": "an input descriptor of a FlowNode",
    "FlowFunc": "a FlowFunc",
    "function": "an entry of a function list",
    "process point": "a process point",
}


class Place(NamedTuple):
    """What a finding is about. `subject` opens its message."""

    subject: str
    node: str | None = None
    port: int | None = None

    @classmethod
    def of(cls, node: Node, port: int | None = None) -> Place:
        return cls(repr(node.name) if port is None else f"Input {port} of {node.name!r}", node.name, port)

    def part(self, what: str) -> Place:
        return self._replace(subject=f"{what} of {self.subject[0].lower()}{self.subject[1:]}")

    def finding(self, rule: str, predicate: str, severity: Severity = "error") -> Finding:
        return Finding(rule, severity, self.node, f"{self.subject} {predicate}", port=self.port)


GRAPH = Place("The graph")


def value_findings(attrs: Attrs, carrier: Carrier, place: Place) -> Iterator[Finding]:
    for name in attrs:
        attribute = KNOWN.get(name)
        if attribute is None:
            if name.startswith(PREFIXES):
                cause = f"has {name!r}, which is not a dataflow attribute.{_nearest(name)}"
                yield place.finding("attribute-unknown", cause, "warning")
            continue
        value = attrs[name]
        if not attribute.is_read:
            # GE's builder writes these at their defaults beside the real ones.
            if attribute.default is None or value != attribute.default:
                yield place.finding("attribute-unread", f"sets {name}, which GE never reads.", "warning")
        elif not {carrier, "any"} & set(attribute.carriers):
            cause = f"has {name}, which GE reads only on {' or '.join(_HOMES[each] for each in attribute.carriers)}."
            yield place.finding("attribute-misplaced", cause, "warning")
        elif not attribute.fits(value):
            yield place.finding("attribute-type", f"has {name} = {value!r:.60}. It must be {attribute.expected}.")
        elif not attribute.allows(value):
            yield place.finding("attribute-range", f"has {name} = {value!r:.60}. It must be {attribute.allowed}.")


@lru_cache
def _nearest(name: str) -> str:
    return did_you_mean(name, KNOWN)
