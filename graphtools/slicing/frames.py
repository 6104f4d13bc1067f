"""Cuts inside TensorFlow 1 control flow: an Enter/Exit frame, or between a Switch and its Merge."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from graphtools.model import Finding, Graph, per_graph, topology
from graphtools.slicing.stages import Boundary
from graphtools.vocabulary import ops


class _Span(NamedTuple):
    depth: int
    border: int
    outer: _Span | None


class _Spans(NamedTuple):
    """The innermost span of one kind: at each node's outputs by its start, at each node's inputs by its end."""

    rule: str
    what: str
    starts: dict[int, _Span]
    ends: dict[int, _Span]


def frame_warnings(graph: Graph, boundary: Boundary) -> Iterator[Finding]:
    nodes, positions = graph.nodes, graph.positions
    for rule, what, starts, ends in _spans(graph):
        crossings = [(source.node, port.node) for source, consumers in boundary.feeds for port in consumers]
        # A constant belongs to its span by a control edge, which its copy lacks.
        crossings += [(name, name) for name in boundary.copied]
        parted: dict[int, int] = {}
        for producer, consumer in (*crossings, *boundary.control):
            if (start := starts.get(positions[producer])) and (end := ends.get(positions[consumer])):
                parted.setdefault(start.border, end.border)
        for first, last in parted.items():
            message = (
                f"The cut lies inside {what}, between {nodes[first].name!r} and {nodes[last].name!r}."
                " Neither half can run its part of that alone."
            )
            yield Finding(rule, "warning", nodes[first].name, message)


def inside_control_flow(graph: Graph) -> set[int]:
    """The nodes whose outputs lie in a loop or a branch, and so have many values in one run, or none."""
    return {position for spans in _spans(graph) for position in spans.starts}


@per_graph
def _spans(graph: Graph) -> list[_Spans]:
    edges = topology(graph)
    enters, exits, switches, merges = (set(edges.of_type(k)) for k in (ops.ENTER, ops.EXIT, ops.SWITCH, ops.MERGE))
    # A loop is itself built of Merge and Switch nodes, which open and close no branch.
    loop_merges = {merge for merge in merges if not enters.isdisjoint(edges.producers[merge])}
    conditions = set(edges.of_type(["LoopCond"]))
    loop_switches = {switch for switch in switches if not conditions.isdisjoint(edges.producers[switch])}
    kinds = (
        ("frame-parted", "a loop frame", enters, exits),
        ("branch-parted", "a conditional branch", switches - loop_switches, merges - loop_merges),
    )
    return [
        _Spans(
            rule,
            what,
            _trace(edges.order, edges.producers, openers, closers),
            # Twice, because a loop's body reaches its Exit only by the back edge.
            _trace(edges.order[::-1] * 2, edges.consumers, closers, openers),
        )
        for rule, what, openers, closers in kinds
        if openers and closers
    ]


def _trace(
    order: Iterable[int], before: Sequence[Sequence[int]], openers: set[int], closers: set[int]
) -> dict[int, _Span]:
    """Walking in `order`, the innermost span that is open after each node."""
    open_after: dict[int, _Span] = {}
    for position in order:
        around = [open_after[other] for other in before[position] if other in open_after]
        span = max(around, key=lambda each: each.depth) if around else None
        if position in openers:
            span = _Span(span.depth + 1 if span else 1, position, span)
        elif span and position in closers:
            span = span.outer
        if span:
            open_after[position] = span
    return open_after
