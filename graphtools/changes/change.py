"""A difference as plain data. It holds names and text but no whole graph, so a long history of them stays small."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from graphtools.matching import NodeRef
from graphtools.model.graph import notebook_html
from graphtools.navigation.excerpt import Excerpt

Kind: TypeAlias = Literal["removed", "added", "changed", "fused", "split", "folded"]
What: TypeAlias = Literal["type", "attribute", "dtype", "shape", "layout", "edge", "weight", "graph", "bookkeeping"]


class Detail(NamedTuple):
    """One fact that differs, as text. It is None on the side that lacks it.

    >>> print(Detail("attribute", "strides", "[1, 1]", None))
    strides: [1, 1] → none
    """

    what: What
    subject: str
    a: str | None
    b: str | None

    def __str__(self) -> str:
        return f"{self.subject}: {'none' if self.a is None else self.a} → {'none' if self.b is None else self.b}"


@dataclass(frozen=True, slots=True)
class Change:
    """What became of some nodes of A, or where some of B came from. A group's own constants follow its operations."""

    kind: Kind
    a: tuple[NodeRef, ...]
    b: tuple[NodeRef, ...]
    summary: str
    details: tuple[Detail, ...] = ()
    passes: tuple[str, ...] = ()
    why: str = ""
    """Why the nodes were paired."""
    constants: frozenset[NodeRef] = frozenset()
    """Which of the nodes are constants."""
    likeness: Hashable = None
    """Equal for changes that are alike: the same edit to the same types of node, in another place."""
    types: tuple[str, ...] = ()
    """The op types in A and then in B, as the summary has them. Empty for a changed node."""

    @property
    def what(self) -> list[What]:
        return list(dict.fromkeys(detail.what for detail in self.details))

    def main_nodes(self, nodes: Iterable[NodeRef]) -> list[NodeRef]:
        """Of `a` or `b`, those that are not constants; all of them if all are."""
        every = list(nodes)
        return [node for node in every if node not in self.constants] or every


@dataclass(frozen=True)
class Difference:
    """`same` counts the pairs in which nothing but the name differs."""

    same: int
    changes: tuple[Change, ...] = field(default=(), repr=False)
    renamed: Mapping[NodeRef, NodeRef] = field(default_factory=dict, repr=False)
    """Those of the same that have another name in B."""
    of_the_whole: tuple[Detail, ...] = ()
    """What differs outside the nodes, such as an ONNX operator set."""
    notes: tuple[str, ...] = ()
    """What could not be compared."""
    excerpts: tuple[Excerpt, ...] = field(default=(), repr=False, compare=False)
    """A and B around their first changes, for the picture in a notebook."""

    def _repr_html_(self) -> str:
        return notebook_html("difference", self)

    @property
    def differs(self) -> bool:
        return bool(self.changes or self.of_the_whole)

    @property
    def verdict(self) -> str:
        """The number of changes of each kind, in one sentence."""
        if self.differs:
            found = Counter(change.kind for change in self.changes)
            counts = {"same": self.same} | {kind: found[kind] for kind in get_args(Kind)}
            counted = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
            return f"The graphs differ{'' if self.changes else ', but not in their nodes'}: {counted}."
        renamed = f", {len(self.renamed):,} of them renamed" if self.renamed else ""
        hedge = " as far as they can be compared" if self.notes else ""
        return f"The graphs are the same{hedge}: {self.same:,} nodes{renamed}."

    def rarest_first(self) -> list[list[Change]]:
        """The changes in groups of like ones, the smallest group first, and otherwise in running order."""
        groups: dict[Hashable, list[Change]] = {}
        for change in self.changes:
            groups.setdefault((change.kind, change.likeness), []).append(change)
        # Among equally rare ones, an edit to a node says more than that a node came or went.
        return sorted(groups.values(), key=lambda group: (len(group), group[0].kind != "changed"))

    def counts(self) -> dict[str, int]:
        """Splits count among the `fused`. Nodes folded into a constant count as removed, and the constant as added."""
        found = Counter(change.kind for change in self.changes)
        removed, added = map(len, self._removed_and_added())
        groups = found["fused"] + found["split"]
        return {"same": self.same, "removed": removed, "added": added, "changed": found["changed"], "fused": groups}

    def _removed_and_added(self) -> tuple[list[str], list[str]]:
        unpaired = [each for each in self.changes if each.kind in ("removed", "added", "folded")]
        return [node.name for each in unpaired for node in each.a], [node.name for each in unpaired for node in each.b]

    def to_json(self) -> dict[str, Any]:
        """What `graphtools diff --json` prints."""
        removed, added = self._removed_and_added()
        nested = (node for each in self.changes for node in (*each.a, *each.b) if node.graph is not None)
        return {
            "same": self.same,
            "removed": removed,
            "added": added,
            "changed": [
                {"a": each.a[0].name, "b": each.b[0].name, "what": each.what, "why": each.why}
                | {"details": [detail._asdict() for detail in each.details]}
                for each in self.changes
                if each.kind == "changed"
            ],
            "fused": [
                {"a": [node.name for node in each.a], "b": [node.name for node in each.b], "passes": list(each.passes)}
                | {"kind": each.kind, "summary": each.summary, "why": each.why}
                for each in self.changes
                if each.kind in ("fused", "split")
            ],
            "in_subgraphs": [node._asdict() for node in dict.fromkeys(nested)],
            "renamed": [[old.name, new.name] for old, new in self.renamed.items()],
            "whole": [detail._asdict() for detail in self.of_the_whole],
            "notes": list(self.notes),
        }
