"""The one place where some of a graph's nodes become a graph of their own.

A `Region` says what goes in, and `Region.build` makes the graph. Halves and chain pieces (`halves.py`), probes and
reproducers (`node_sets.py`) differ only in the region that they ask for.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from graphtools.model import Descriptor, Graph, Node, Port, reads, scopes, topology
from graphtools.model.names import NameAllocator
from graphtools.model.topology import rebind
from graphtools.slicing.batch_nodes import with_batch_mark
from graphtools.vocabulary import ops

_OUTPUT_NAME = "Node_Output"


class NewInput(NamedTuple):
    """A Data that stands for `source`, an output outside the region. Its name gets a suffix if it is taken."""

    name: str
    source: Port
    consumers: Sequence[Port]
    descriptor: Descriptor


@dataclass(frozen=True, eq=False)
class Region:
    """Some nodes of `graph`, and what closes their border. Positions, names and ports are those of `graph`.

    The built graph lists `own_inputs`, `new_inputs`, `copied`, `members` and the new NetOutput, in that order.

    >>> line = Graph("g", (Node("x", "Data"), Node("a", "Relu", (Port("x"),)), Node("b", "Neg", (Port("a"),))))
    >>> entry = NewInput("in", Port("a"), [Port("b", 0)], Descriptor())
    >>> print(Region(line, [2], new_inputs=[entry], outputs=[Port("b")]).build())
    graph g
      in = Data()
      b = Neg(in:0)
      Node_Output = NetOutput(b:0)
    """

    graph: Graph = field(repr=False)
    members: Sequence[int] = field(repr=False)
    """The nodes to keep. A graph input among them keeps its index."""
    own_inputs: Sequence[int] = ()
    """Graph inputs to keep that are numbered anew, from 0. The new inputs continue the count."""
    new_inputs: Sequence[NewInput] = ()
    copied: Sequence[str] = ()
    """Constants and variables from outside, which come without their own incoming edges."""
    dropped_control: Collection[tuple[str, str]] = ()
    """The control edges, as source and target, that come from outside."""
    outputs: Sequence[Port] | None = None
    """What a new NetOutput reads. With None, none is added."""
    described: Mapping[Port, Descriptor] = field(default_factory=dict)
    """A descriptor for each of the outputs, or for none."""
    awaited: Collection[str] = ()
    """The nodes that the new NetOutput waits for by a control edge, so that no compiler prunes them."""
    reserved: Collection[str] = ()
    """Further names that no new node may take."""
    keeps_detached: bool = True
    """Whether the subgraphs that no node owns come along."""

    def build(self) -> Graph:
        """The region as a graph. The nodes that its border does not touch are shared with the original."""
        graph, names = self.graph, NameAllocator(self._taken_names())
        entries = [Port(self._free_name(names, new.name)) for new in self.new_inputs]
        rewired = self._rewired(entries)
        own = (rewired[position] for position in self.own_inputs)
        nodes = [replace(node, attrs={**node.attrs, "index": index}) for index, node in enumerate(own)]
        for new, entry in zip(self.new_inputs, entries, strict=True):
            source = graph.node(new.source.node)
            descriptor = new.descriptor if graph.traits.can_run else with_batch_mark(new.descriptor, source)
            nodes.append(Node(entry.node, ops.DATA, attrs={"index": len(nodes)}, outputs=(descriptor,)))
        for source in map(graph.node, self.copied):
            nodes.append(replace(source, inputs=(None,) * len(source.inputs), control_inputs=()))
        nodes += map(rewired.__getitem__, self.members)
        if self.outputs is not None:
            nodes.append(self._net_output(self._free_name(names, _OUTPUT_NAME), self.outputs, entries))
        detached = graph.detached if self.keeps_detached else ()
        return replace(graph, nodes=tuple(nodes), detached=detached, rewired=True, warnings=())

    def _rewired(self, entries: Sequence[Port]) -> list[Node]:
        """All nodes of the graph, with those at the border reading the new inputs and waiting for nothing outside."""
        nodes, positions = list(self.graph.nodes), self.graph.positions
        sources: dict[str, dict[int, Port]] = {}
        for new, entry in zip(self.new_inputs, entries, strict=True):
            for consumer in new.consumers:
                sources.setdefault(consumer.node, {})[consumer.number] = entry
        for name, ports in sources.items():
            nodes[positions[name]] = rebind(nodes[positions[name]], ports)
        dropped = set(self.dropped_control)
        for name in {target for _, target in dropped}:
            node = nodes[positions[name]]
            kept = tuple(source for source in node.control_inputs if (source, name) not in dropped)
            nodes[positions[name]] = replace(node, control_inputs=kept)
        return nodes

    def _net_output(self, name: str, outputs: Sequence[Port], entries: Sequence[Port]) -> Node:
        moved = {new.source: entry for new, entry in zip(self.new_inputs, entries, strict=True)}
        return Node(
            name,
            ops.NET_OUTPUT,
            inputs=tuple(moved.get(port, port) for port in outputs),
            control_inputs=tuple(sorted(set(self.awaited))),
            input_descs=tuple(self.described[port] for port in outputs) if self.described else (),
        )

    def _free_name(self, names: NameAllocator, wanted: str) -> str:
        """Asking about each new name is quicker than listing those of all the kept nodes."""
        name, positions = names.take(wanted), self.graph.positions
        while name in positions and positions[name] in self._kept:
            name = names.take(wanted)
        return name

    @cached_property
    def _kept(self) -> set[int]:
        return {*self.own_inputs, *self.members}

    def _taken_names(self) -> Iterator[str]:
        """No new node may take a name that a broken edge points to, or that a subgraph which reads it would hide."""
        graph = self.graph
        readers = map(graph.node, {port.node for new in self.new_inputs for port in new.consumers})
        hiding = inner_names([node for node in readers if len(reads(node)) > len(node.inputs)])
        return chain(self.copied, self.reserved, topology(graph).dangling, hiding)


def inner_names(nodes: Sequence[Node]) -> list[str]:
    """The names of all that lies in these nodes' subgraphs, at any depth."""
    inner = (scope.graph for node in nodes for child in node.subgraphs for scope in scopes(child))
    return [name for graph in inner for name in graph.positions]
