"""The four stages. Each turns one description of the boundary into the next; none builds a graph.

>>> from graphtools import Node
>>> inputs = (Port("x"), Port("x"), Port("w"))
>>> graph = Graph("g", (Node("x", "Data"), Node("w", "Const"), Node("y", "Sum", inputs)))
>>> mapped = map_boundary(graph, bytes([1, 1, 0]))
>>> replaced = replace_sources(graph, mapped)
>>> merged = merge_inputs(graph, replaced)
>>> len(mapped.feeds), len(replaced.feeds), len(merged.feeds), list(describe_ports(graph, merged).produced)
(3, 2, 1, [Port(node='x', number=0)])
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Literal, NamedTuple, TypeAlias, get_args

from graphtools.model import Descriptor, Graph, Port, reads, topology
from graphtools.model.ports import VIEW_OF
from graphtools.model.values import BLANK
from graphtools.vocabulary import ops

Stage: TypeAlias = Literal["map", "replace", "merge", "describe"]
STAGES: tuple[Stage, ...] = get_args(Stage)


class Feed(NamedTuple):
    """One Data of the remaining graph: the output it stands for, and the inputs it feeds."""

    source: Port
    consumers: tuple[Port, ...]


@dataclass(frozen=True)
class Boundary:
    """All that passes between the halves. A feed's position is its `input_index`."""

    feeds: tuple[Feed, ...] = ()
    control: tuple[tuple[str, str], ...] = ()
    copied: tuple[str, ...] = ()
    produced: Mapping[Port, Descriptor] = field(default_factory=dict)
    """The descriptors of the sliced graph's outputs, once described."""
    consumed: Mapping[Port, Descriptor] = field(default_factory=dict)
    """The descriptors of the remaining graph's inputs, once described."""

    @property
    def outputs(self) -> tuple[Port, ...]:
        """The sliced graph's outputs. A port's position is its `output_index`."""
        return tuple(dict.fromkeys(feed.source for feed in self.feeds))


def map_boundary(graph: Graph, chosen: bytes) -> Boundary:
    """Stage 1: a feed for each crossing edge. `chosen` flags the nodes of the sliced graph."""
    crossing = {
        position
        for position, producers in enumerate(topology(graph).producers)
        if not chosen[position]
        for producer in producers
        if chosen[producer]
    }
    positions = graph.positions
    consumers: dict[Port, list[Port]] = {}
    control = set()
    # In name order, so that only the sources are left to sort.
    for node in sorted((graph.nodes[position] for position in crossing), key=attrgetter("name")):
        for number, port in enumerate(reads(node)):
            if port and (producer := positions.get(port.node)) is not None and chosen[producer]:
                consumers.setdefault(port, []).append(Port(node.name, number))
        for name in node.control_inputs:
            if name in positions and chosen[positions[name]]:
                control.add((name, node.name))
    feeds = tuple(Feed(source, (consumer,)) for source in sorted(consumers) for consumer in consumers[source])
    return Boundary(feeds=feeds, control=tuple(sorted(control)))


def replace_sources(graph: Graph, boundary: Boundary) -> Boundary:
    """Stage 2: constants and variables are copied instead of passed."""
    copied = {name for name in {feed.source.node for feed in boundary.feeds} if graph.node(name).type in ops.COPYABLE}
    feeds = tuple(feed for feed in boundary.feeds if feed.source.node not in copied) if copied else boundary.feeds
    return replace(boundary, feeds=feeds, copied=tuple(sorted(copied)))


def merge_inputs(graph: Graph, boundary: Boundary) -> Boundary:
    """Stage 3: one feed for each output."""
    consumers: dict[Port, list[Port]] = {}
    for source, ports in boundary.feeds:
        consumers.setdefault(source, []).extend(ports)
    return replace(boundary, feeds=tuple(Feed(source, tuple(ports)) for source, ports in consumers.items()))


def describe_ports(graph: Graph, boundary: Boundary) -> Boundary:
    """Stage 4: outputs take the producer's descriptor; inputs the first consumer's, else the producer's."""
    produced, consumed = {}, {}
    for source, consumers in boundary.feeds:
        produced[source] = given = graph.node(source.node).output_desc(source.number)
        expected = expected_by(graph, consumers[0])
        # A consumer that reads a reshaped view still has to be given the tensor itself.
        consumed[source] = given if expected.is_blank or VIEW_OF in expected.attrs else expected
    return replace(boundary, produced=produced, consumed=consumed)


def expected_by(graph: Graph, consumer: Port) -> Descriptor:
    """The descriptor of an input. What a subgraph reads from outside is numbered after the inputs, and has none."""
    node = graph.node(consumer.node)
    return node.input_desc(consumer.number) if consumer.number < len(node.inputs) else BLANK


def run_stages(graph: Graph, chosen: bytes, last: Stage) -> Boundary:
    boundary = map_boundary(graph, chosen)
    for stage in (replace_sources, merge_inputs, describe_ports)[: STAGES.index(last)]:
        boundary = stage(graph, boundary)
    return boundary
