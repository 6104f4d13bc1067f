"""One node's life, read off the differences of a history. No graph is needed for it."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from graphtools.changes.change import Change, Difference
from graphtools.errors import GraphToolsError, did_you_mean
from graphtools.matching import NodeRef
from graphtools.matching.flat import flat
from graphtools.model import Graph
from graphtools.model.origins import origins


class Start(NamedTuple):
    """The nodes of the first dump, and those that each original had already become by then."""

    nodes: list[NodeRef]
    made_from: dict[str, list[NodeRef]]


class Event(NamedTuple):
    """A change on the way to the dump at position `step` of its history."""

    step: int
    change: Change

    def to_json(self) -> dict[str, Any]:
        change = self.change
        before, after = ([node.name for node in change.main_nodes(side)] for side in (change.a, change.b))
        return {
            "event": "removed" if change.kind == "folded" else change.kind,
            "names": list(dict.fromkeys(before + after)),
            "passes": list(change.passes),
            "before": before,
            "after": after,
            "summary": change.summary,
        }


def start_of(graph: Graph) -> Start:
    nodes = flat(graph)
    start = Start([nodes.ref(number) for number in range(len(nodes.nodes))], {})
    for ref, node in zip(start.nodes, nodes.nodes, strict=True):
        for name in origins(node) or ():
            start.made_from.setdefault(name, []).append(ref)
    return start


def life_of(start: Start, steps: Sequence[Difference], name: str, at: int | None, graph: str | None) -> list[Event]:
    at, nodes = _first_seen(start, steps, name) if at is None else (at, {NodeRef(name, graph)})
    earlier = list(_follow(steps, range(at, 0, -1), nodes, is_forward=False))
    later = _follow(steps, range(at + 1, len(steps)), nodes, is_forward=True)
    return [*sorted(earlier, key=lambda event: event.step), *later]


def arrivals(start: Start, steps: Sequence[Difference]) -> Iterator[tuple[int, NodeRef]]:
    """Each node of the first dump, and each that a later step made or renamed, with the number of its dump."""
    yield from ((0, node) for node in start.nodes)
    for number, step in enumerate(steps[1:], 1):
        yield from ((number, node) for node in (*step.renamed.values(), *(n for each in step.changes for n in each.b)))


def _first_seen(start: Start, steps: Sequence[Difference], name: str) -> tuple[int, set[NodeRef]]:
    known: set[str] = set(start.made_from)
    for number, arrived in groupby(arrivals(start, steps), itemgetter(0)):
        nodes = [node for _, node in arrived]
        if found := {node for node in nodes if node.name == name}:
            return number, found
        known.update(node.name for node in nodes)
    if name in start.made_from:
        return 0, set(start.made_from[name])
    raise GraphToolsError(f"no dump has a node named {name!r}.{did_you_mean(name, known)}")


def _follow(steps: Sequence[Difference], numbers: range, nodes: set[NodeRef], *, is_forward: bool) -> Iterator[Event]:
    way = 1 if is_forward else -1
    for number in numbers:
        renamed = (pair for pair in steps[number].renamed.items() if pair[::way][0] in nodes)
        renames = [Change("changed", (old,), (new,), "renamed") for old, new in renamed]
        gone: set[NodeRef] = set()
        come: set[NodeRef] = set()
        for change in (*steps[number].changes, *renames):
            left, reached = (change.a, change.b)[::way]
            if not nodes.isdisjoint(left):
                yield Event(number, change)
                gone.update(left)
                come.update(change.main_nodes(reached))
        nodes = nodes - gone | come
