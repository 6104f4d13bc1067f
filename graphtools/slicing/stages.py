"""The four stages. Each turns one description of the boundary into the next; none builds a graph.

>>> inputs = (Port("x"), Port("x"), Port("w"))
>>> graph = Graph("g", (Node("x", "Data"), Node("w", "Const"), Node("y", "Sum", inputs)))
>>> mapped = map_boundary(graph, bytes([1, 1, 0]))
>>> replaced = replace_sources(graph, mapped)
>>> merged = merge_inputs(graph, replaced)
>>> len(mapped.feeds), len(replaced.feeds), len(merged.feeds), list(describe_ports(graph, merged).produced)
(3, 2, 1, [Port(node='x', number=0)])
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import compress
from operator import attrgetter, not_
from typing import Literal, NamedTuple, TypeAlias, get_args

from graphtools.model import Descriptor, Graph, Node, Port, reads, topology
from graphtools.model.arguments import checks_graphs
from graphtools.model.inferred import produced_at, unless_default
from graphtools.model.ports import VIEW_OF, listed_outputs
from graphtools.model.values import BLANK
from graphtools.vocabulary import ops

Stage: TypeAlias = Literal["map", "replace", "merge", "describe"]
STAGES: tuple[Stage, ...] = get_args(Stage)


class Crossing(NamedTuple):
    """An output of the sliced graph, and the inputs beyond the cut that read it. It becomes one Data there.

    One that only the graph's `output` list asks for has no consumers.
    """

    source: Port
    consumers: tuple[Port, ...]


@dataclass(frozen=True)
class Boundary:
    """All that passes between the halves."""

    feeds: tuple[Crossing, ...] = ()
    """The crossings. The position of each is its `input_index`."""
    control: tuple[tuple[str, str], ...] = ()
    copied: tuple[str, ...] = ()
    produced: Mapping[Port, Descriptor] = field(default_factory=dict)
    """The descriptors of the sliced graph's outputs, once described."""
    consumed: Mapping[Port, Descriptor] = field(default_factory=dict)
    """The descriptors of the remaining graph's inputs, once described."""

    @property
    def outputs(self) -> tuple[Port, ...]:
        """The sliced graph's outputs. A port's position is its `output_index`."""
        return tuple(dict.fromkeys(source for source, _ in self.feeds))


@checks_graphs
def map_boundary(graph: Graph, chosen: bytes) -> Boundary:
    """Stage 1: a crossing for each edge that is cut. `chosen` flags the nodes of the sliced graph."""
    beyond = compress(enumerate(topology(graph).producers), map(not_, chosen))
    readers = {position for position, producers in beyond for producer in producers if chosen[producer]}
    # In name order, so that only the sources are left to sort.
    in_name_order = sorted((graph.nodes[position] for position in readers), key=attrgetter("name"))
    consumers, control = edges_into(graph, in_name_order, chosen.__getitem__)
    feeds = [Crossing(source, (consumer,)) for source in sorted(consumers) for consumer in consumers[source]]
    listed = {port for port in listed_outputs(graph) if port.node in graph.positions} if 0 in chosen else set()
    if early := [Crossing(port, ()) for port in listed if chosen[graph.positions[port.node]]]:
        feeds = sorted([*feeds, *early], key=attrgetter("source"))
    return Boundary(feeds=tuple(feeds), control=tuple(sorted(control)))


def edges_into(
    graph: Graph, readers: Iterable[Node], is_outside: Callable[[int], object]
) -> tuple[dict[Port, list[Port]], set[tuple[str, str]]]:
    """The edges that reach these nodes from outside: the inputs that read each output, and the control edges."""
    positions = graph.positions
    consumers: dict[Port, list[Port]] = {}
    control = set()
    for node in readers:
        for number, port in enumerate(reads(node)):
            if port and (producer := positions.get(port.node)) is not None and is_outside(producer):
                consumers.setdefault(port, []).append(Port(node.name, number))
        for name in node.control_inputs:
            if name in positions and is_outside(positions[name]):
                control.add((name, node.name))
    return consumers, control


@checks_graphs
def replace_sources(graph: Graph, boundary: Boundary) -> Boundary:
    """Stage 2: constants and variables are copied instead of passed."""
    copied = {name for name in {source.node for source, _ in boundary.feeds} if graph.node(name).type in ops.COPYABLE}
    feeds = tuple(each for each in boundary.feeds if each.source.node not in copied) if copied else boundary.feeds
    if not feeds and graph.traits.can_run and not topology(graph).of_type(ops.GRAPH_INPUTS):
        return boundary  # a model with neither inputs nor outputs does not load, so here the constants cross
    return replace(boundary, feeds=feeds, copied=tuple(sorted(copied)))


@checks_graphs
def merge_inputs(graph: Graph, boundary: Boundary) -> Boundary:
    """Stage 3: one crossing for each output."""
    consumers: dict[Port, list[Port]] = {}
    for source, ports in boundary.feeds:
        consumers.setdefault(source, []).extend(ports)
    return replace(boundary, feeds=tuple(Crossing(source, tuple(ports)) for source, ports in consumers.items()))


@checks_graphs
def describe_ports(graph: Graph, boundary: Boundary) -> Boundary:
    """Stage 4: outputs take the producer's descriptor; inputs the first consumer's, else the producer's."""
    produced, consumed = {}, {}
    for source, consumers in boundary.feeds:
        produced[source] = given = produced_at(graph, source)
        expected = expected_by(graph, consumers[0]) if consumers else BLANK
        # A consumer that reads a reshaped view still has to be given the tensor itself.
        consumed[source] = given if expected.is_blank or VIEW_OF in expected.attrs else expected
    return replace(boundary, produced=produced, consumed=consumed)


def expected_by(graph: Graph, consumer: Port) -> Descriptor:
    """The descriptor of an input. What a subgraph reads from outside is numbered after the inputs, and has none."""
    node = graph.node(consumer.node)
    return (
        unless_default(graph, node, node.input_desc(consumer.number)) if consumer.number < len(node.inputs) else BLANK
    )


def run_stages(graph: Graph, chosen: bytes, last: Stage) -> Boundary:
    boundary = map_boundary(graph, chosen)
    for stage in (replace_sources, merge_inputs, describe_ports)[: STAGES.index(last)]:
        boundary = stage(graph, boundary)
    return boundary
