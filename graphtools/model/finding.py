"""What checks and slicing have to report about a graph."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Severity: TypeAlias = Literal["error", "warning", "note"]


@dataclass(frozen=True, slots=True)
class Finding:
    """`graph` is the label of the graph or subgraph concerned; `port` is an input number of `node`."""

    rule: str
    severity: Severity
    node: str | None
    message: str
    graph: str | None = None
    port: int | None = None
