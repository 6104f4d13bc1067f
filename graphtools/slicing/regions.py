"""Cuts inside TensorFlow 1 control flow: an Enter/Exit frame, or between a Switch and its Merge."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from graphtools.model import Finding, Graph, ops, per_graph, topology
from graphtools.slicing.stages import Boundary

_KINDS = (
    ("frame-parted", ops.ENTER, ops.EXIT, "inside the loop frame from {!r} to {!r}"),
    ("branch-parted", ops.SWITCH, ops.MERGE, "in a branch between {!r} and {!r}"),
)


class _Region(NamedTuple):
    depth: int
    opener: int
    outer: _Region | None


def region_warnings(graph: Graph, boundary: Boundary) -> Iterator[Finding]:
    crossings = [(feed.source.node, port.node) for feed in boundary.feeds for port in feed.consumers]
    for (rule, _, _, place), (open_after, closer_from) in zip(_KINDS, _regions(graph), strict=True):
        parted = {}
        for producer, consumer in (*crossings, *boundary.control):
            region, closer = (
                open_after.get(graph.positions[producer]),
                closer_from.get(graph.positions[consumer]),
            )
            if region and closer is not None:
                parted[graph.nodes[region.opener].name] = graph.nodes[closer].name
        for opener_name, closer_name in parted.items():
            message = f"The cut lies {place.format(opener_name, closer_name)}; neither half can run that alone."
            yield Finding(rule, "warning", opener_name, message)


@per_graph
def _regions(graph: Graph) -> list[tuple[dict[int, _Region], dict[int, int]]]:
    return [_trace(graph, openers, closers) for _, openers, closers, _ in _KINDS]


def _trace(graph: Graph, openers: frozenset[str], closers: frozenset[str]) -> tuple[dict[int, _Region], dict[int, int]]:
    """For each node, the innermost region open at its outputs, and the nearest closer at or after it."""
    edges = topology(graph)
    open_after: dict[int, _Region] = {}
    closer_from = {position: position for position in edges.of_type(closers)}
    if not closer_from:
        return {}, {}
    for position in edges.order:
        around = (open_after[producer] for producer in edges.producers[position] if producer in open_after)
        region = max(around, key=lambda each: each.depth, default=None)
        op_type = graph.nodes[position].type
        if op_type in openers:
            region = _Region(region.depth + 1 if region else 1, position, region)
        elif region and (op_type in closers or op_type in ops.EXIT):  # Exit also ends its loop's Switch
            region = region.outer
        if region:
            open_after[position] = region
    queue = list(closer_from)
    for position in queue:
        for producer in edges.producers[position]:
            if producer not in closer_from:
                closer_from[producer] = closer_from[position]
                queue.append(producer)
    return open_after, closer_from
