"""Warnings for a legal cut that may still surprise."""

from collections.abc import Iterator

from graphtools.errors import listing
from graphtools.model import Finding, Graph
from graphtools.model.dtypes import is_container
from graphtools.model.ports import disagreements, tensor_name
from graphtools.model.values import BLANK
from graphtools.slicing.coupled import coupled_nodes
from graphtools.slicing.frames import frame_warnings
from graphtools.slicing.stages import Boundary, expected_by


def cut_warnings(graph: Graph, chosen: bytes, boundary: Boundary) -> Iterator[Finding]:
    if 0 in chosen:
        yield from _coupling_warnings(graph, chosen)
        yield from frame_warnings(graph, boundary)
        yield from _descriptor_warnings(graph, boundary)


def _coupling_warnings(graph: Graph, chosen: bytes) -> Iterator[Finding]:
    nodes, is_sliced = graph.nodes, chosen.__getitem__
    for rule, subject, members, what, effect in coupled_nodes(graph):
        if 0 < sum(map(is_sliced, members)) < len(members):
            sliced = listing(nodes[member].name for member in members if chosen[member])
            remaining = listing(nodes[member].name for member in members if not chosen[member])
            message = f"The cut parts {what}: {sliced} in the sliced graph, {remaining} in the remaining one. {effect}"
            yield Finding(rule, "warning", nodes[subject].name, message)


def _descriptor_warnings(graph: Graph, boundary: Boundary) -> Iterator[Finding]:
    for source, consumers in boundary.feeds if boundary.produced else ():
        produced = boundary.produced[source]
        for consumer in consumers:
            expected = expected_by(graph, consumer)
            if expected is not BLANK and (differing := disagreements(produced, expected)):
                tensor = tensor_name(graph, source)
                message = (
                    f"The two sides of {tensor!r} disagree on {' and '.join(differing)}: {source.node!r} gives"
                    f" {produced}, input {consumer.number} of {consumer.node!r} expects {expected}."
                )
                yield Finding("descriptor-mismatch", "warning", source.node, message)
        if produced.shape is None and boundary.consumed[source].shape is None and not is_container(produced.dtype):
            tensor = tensor_name(graph, source)
            message = f"The rank of {tensor!r}, which {source.node!r} sends across the cut, is unknown."
            yield Finding("unknown-rank", "warning", source.node, message)
