"""Times by node, by operator type and by name scope."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import fsum
from typing import Any, NamedTuple

from graphtools.errors import GraphToolsError
from graphtools.model import Graph
from graphtools.model.scopes import find_scope, scopes
from graphtools.navigation import scopes_around

COLUMNS = ("names", "type", "count", "median_us", "total_us", "share", "graph", "ran_as", "matched")


class Timed(NamedTuple):
    """Nodes that ran as one, in running order: their time cannot be divided. Unmatched, it has the row's own name."""

    names: tuple[str, ...]
    type: str
    times_run: int
    median_us: float | None
    total_us: float
    ran_as: tuple[str, ...]
    """The names in the profile."""
    graph: str | None = None
    """The label of their subgraph."""

    @property
    def typical_us(self) -> float:
        """The total, had each run taken the median."""
        return self.total_us if self.median_us is None else self.median_us * self.times_run


class Sum(NamedTuple):
    name: str
    total_us: float
    share: float


def time_text(microseconds: float | None) -> str:
    """For a person.

    >>> time_text(6.7), time_text(1234), time_text(2.5e6)
    ('6.7 µs', '1.23 ms', '2.5 s')
    """
    if microseconds is None:
        return "unknown"
    unit, size = ("s", 1e6) if microseconds >= 999_500 else ("ms", 1e3) if microseconds >= 999.5 else ("µs", 1)
    return f"{microseconds / size:.3g} {unit}" if microseconds < 999.5e6 else f"{microseconds / size:,.0f} s"


@dataclass(frozen=True, eq=False)
class TimeReport:
    """`nodes` and `unmatched` are slowest first. Ranks, shares and sums go by medians, so one slow run is no matter."""

    graph: Graph
    nodes: tuple[Timed, ...]
    unmatched: tuple[Timed, ...]
    runs: int
    mismatch: str | None = None
    """Why this does not seem to be a profile of the graph."""
    notes: tuple[str, ...] = ()

    @cached_property
    def total_us(self) -> float:
        return fsum(each.typical_us for each in (*self.nodes, *self.unmatched))

    def share(self, microseconds: float) -> float:
        return microseconds / self.total_us if self.total_us else 0.0

    @property
    def unmatched_share(self) -> float:
        return self.share(fsum(each.typical_us for each in self.unmatched))

    @property
    def summary(self) -> str:
        if self.mismatch or not self.nodes:
            return self.mismatch or "No row of the profile names a node."
        first = self.nodes[0]
        fused = f" and the {len(first.names) - 1} fused with it" if len(first.names) > 1 else ""
        rest = f" Rows that match no node take {self.unmatched_share:.1%}." if self.unmatched else ""
        return (
            f"The slowest is {first.names[-1]!r}{fused}, with {self.share(first.typical_us):.1%} of the"
            f" {time_text(self.total_us / self.runs)} that a "
            f"typical run's kernels take.{rest}"
        )

    @property
    def by_type(self) -> list[Sum]:
        """By the type of what ran, unmatched rows included."""
        return self._sums((each.type, each.typical_us) for each in (*self.nodes, *self.unmatched))

    @property
    def by_name_scope(self) -> list[Sum]:
        """By block of the outline and by name scope. Fused nodes count in those that hold them all."""
        graphs = {scope.label: scope.graph for scope in scopes(self.graph)}

        def around(name: str, label: str | None) -> list[str]:
            home = self.graph if label is None else graphs[label]
            return scopes_around(home, home.positions[name]) if name in home.positions else []

        def shared(each: Timed) -> list[str]:
            first, *others = (around(name, each.graph) for name in each.names)
            return [path for path in first if all(path in paths for paths in others)]

        return self._sums((path, each.typical_us) for each in self.nodes for path in shared(each))

    def _sums(self, amounts: Iterator[tuple[str, float]]) -> list[Sum]:
        totals: defaultdict[str, float] = defaultdict(float)
        for name, amount in amounts:
            totals[name] += amount
        return [Sum(name, total, self.share(total)) for name, total in sorted(totals.items(), key=lambda t: -t[1])]

    def times_us(self, graph: str | None = None) -> dict[str, float]:
        """A typical run's time by node of one graph of the file, from medians, since a first run is slow.

        Fused nodes have theirs on the last, and the owner of a subgraph has all that ran in it.
        A profile of another graph has no times to give.
        """
        if self.mismatch:
            raise GraphToolsError(self.mismatch)
        wanted, labelled = find_scope(self.graph, graph), {scope.label: scope for scope in scopes(self.graph)}
        times: defaultdict[str, float] = defaultdict(float)
        for each in self.nodes:
            scope, name = labelled[each.graph or scopes(self.graph)[0].label], each.names[-1]
            while scope is not wanted and scope.parent:
                name, scope = scope.parent.graph.nodes[scope.owner_position].name, scope.parent
            if scope is wanted:
                times[name] += each.typical_us / self.runs
        return dict(times)

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """In the order of `COLUMNS`."""
        for is_matched, entries in ((True, self.nodes), (False, self.unmatched)):
            for entry in map(self._entry, entries):
                cells = (" + ".join(cell) if isinstance(cell, list) else cell for cell in entry.values())
                yield (*cells, is_matched)

    def _entry(self, each: Timed) -> dict[str, Any]:
        figures = each.times_run, each.median_us, each.total_us, self.share(each.typical_us)
        return dict(zip(COLUMNS, (list(each.names), each.type, *figures, each.graph, list(each.ran_as)), strict=False))

    def to_json(self) -> dict[str, Any]:
        """What `graphtools profile --json` prints."""
        return {
            "summary": self.summary,
            "runs": self.runs,
            "total_us": self.total_us,
            "nodes": list(map(self._entry, self.nodes)),
            "unmatched": list(map(self._entry, self.unmatched)),
            "types": [each._asdict() for each in self.by_type],
            "scopes": [each._asdict() for each in self.by_name_scope],
            "of_another_graph": self.mismatch is not None,
            "notes": list(self.notes),
        }
