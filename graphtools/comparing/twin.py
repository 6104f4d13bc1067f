"""A model and its twin, divided into segments that can stand in for each other.

An *anchor* is a tensor that both compute. Its *segment* is, on each side, the nodes that compute it from the anchors
before it. Local errors, experiments and repairs all deal in segments.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest

from graphtools.comparing.pairing import Pairs, graph_outputs, input_ports, looking_back, ports_by_tensor
from graphtools.comparing.tolerance import is_rounded
from graphtools.errors import GraphToolsError
from graphtools.formats.onnx.meaning import Meaning
from graphtools.matching.content import pieces_of
from graphtools.model import AttrValue, Graph, Node, Port, Tensor, reads, topology
from graphtools.model.ports import tensor_name
from graphtools.runtime import Side, fit_feeds
from graphtools.runtime.values import Values
from graphtools.slicing.node_sets import SOURCES, in_order, needed
from graphtools.vocabulary import ops
from graphtools.vocabulary.carriers import CARRIERS


@dataclass(frozen=True, eq=False)
class Twin:
    """`counterparts` holds, for each tensor of the model that has one, the tensor of `side` with its real value."""

    model: Graph
    side: Side
    given: Graph
    """The twin as the user gave it. That of `side` also shows its integer tensors dequantised."""
    counterparts: Pairs

    @property
    def graph(self) -> Graph:
        return self.side.graph

    @property
    def is_runtime(self) -> bool:
        """Whether this is the model itself, run in another way."""
        return self.given is self.model

    def without(self, wrong: Collection[Port]) -> Twin:
        return replace(
            self, counterparts={own: theirs for own, theirs in self.counterparts.items() if own not in wrong}
        )

    @cached_property
    def standing_for(self) -> dict[Port, Port]:
        """For each tensor that the twin computes, and the model too, the model's. Of several, the last to run."""
        return {
            self.counterparts[own]: own
            for own in self._in_order(self.counterparts)
            if self.model.node(own.node).type not in SOURCES
            and self.graph.node(self.counterparts[own].node).type not in SOURCES
        }

    @cached_property
    def anchors(self) -> Pairs:
        """In running order, each with the twin's tensor. Every output is one."""
        own = self._in_order({*self.standing_for.values(), *graph_outputs(self.model)})
        return {port: self.counterparts[port] for port in own}

    def _in_order(self, ports: Iterable[Port]) -> list[Port]:
        positions = self.model.positions
        place = {position: number for number, position in enumerate(topology(self.model).order)}
        return sorted(ports, key=lambda port: (place[positions[port.node]], port.number))

    def own_segment(self, anchor: Port) -> list[int]:
        """The positions of the model's nodes in it, with their constants and inputs."""
        return segment(self.model, anchor, self.anchors)

    def their_segment(self, anchor: Port) -> list[int]:
        return segment(self.graph, self.anchors[anchor], self.standing_for)

    def anchors_before(self, anchor: Port) -> list[Port]:
        """Those that its segment reads, on either side."""
        theirs = looking_back(self.graph, self.anchors[anchor].node, self.standing_for)[1]
        own = looking_back(self.model, anchor.node, self.anchors)[1]
        return list(dict.fromkeys([*own, *map(self.standing_for.__getitem__, theirs)]))

    def circular(self) -> set[Port]:
        """The anchors that one side needs for another anchor, from which the other side computes them.

        A hybrid could then wait for itself. It takes a pair that is wrong, though its values may be equal.
        """
        order = {port: number for number, port in enumerate(self.anchors)}
        edges = [(before, port) for port in self.anchors for before in self.anchors_before(port)]
        if all(order[before] < order[port] for before, port in edges):
            return set()
        import networkx

        rings = (each for each in networkx.strongly_connected_components(networkx.DiGraph(edges)) if len(each) > 1)
        ring_of = {port: number for number, ring in enumerate(rings) for port in ring}
        late = {a for a, b in edges if order[a] > order[b] and a in ring_of and ring_of[a] == ring_of.get(b)}
        return late.difference(graph_outputs(self.model))

    def working_nodes(self, anchor: Port) -> list[Node]:
        """The model's nodes in a segment that work on its data: no constants, nor what is computed from them alone."""
        model, fed = self.model, self._fed_by_inputs
        nodes = [model.nodes[p] for p in self.own_segment(anchor) if fed[p] and model.nodes[p].type not in SOURCES]
        return [node for node in nodes if node.type not in CARRIERS] or nodes or [model.node(anchor.node)]

    @cached_property
    def _fed_by_inputs(self) -> bytearray:
        return topology(self.model).descendants(topology(self.model).of_type([ops.DATA]))

    def feeds(self, samples: Sequence[Values]) -> list[Values]:
        """The samples under the twin's names and in its dtypes."""
        graph, ports, inputs = self.graph, ports_by_tensor(self.model), set(input_ports(self.graph))
        paired = ((name, self.counterparts.get(ports[name])) for sample in samples for name in sample)
        names = {name: tensor_name(graph, port) for name, port in paired if port and port in inputs}
        try:
            return [fit_feeds(graph, {names[n]: v for n, v in sample.items() if n in names}) for sample in samples]
        except GraphToolsError as error:
            raise GraphToolsError(f"the twin does not take the model's inputs: {error}") from error

    def output_name(self, output: Port) -> str:
        """What the twin, as it was given, calls an output of the model."""
        return tensor_name(self.graph, self.counterparts[output])

    def is_copy(
        self, anchor: Port, *, bypass: Callable[[Node, Node], Port | None] | None = None, may_round: bool = False
    ) -> bool:
        """Whether the twin's segment has the model's nodes, attributes and constants. Types are not looked at.

        `bypass` gets a node of the model and the twin's in its place. It may return an input to go on from instead.
        With `may_round`, the twin may hold a constant in 16 bits.
        """
        if self.is_runtime or not self._means_the_same:
            return False
        queue, seen = [(anchor, self.anchors[anchor])], set()
        for own, theirs in queue:
            mine, other = self.model.node(own.node), self.graph.node(theirs.node)
            while bypass and (source := bypass(mine, other)):
                other = self.graph.node((theirs := source).node)
            if own != anchor and (own in self.anchors or theirs in self.standing_for):
                if self.counterparts.get(own) != theirs:
                    return False
            elif (own, theirs) not in seen:
                seen.add((own, theirs))
                is_miswired = mine.type == ops.DATA and self.counterparts.get(own) != theirs
                if is_miswired or own.number != theirs.number or not _is_same_node(mine, other, may_round):
                    return False
                queue += ((a, b) for a, b in zip(mine.inputs, other.inputs, strict=True) if a and b)
        return True

    @cached_property
    def _means_the_same(self) -> bool:
        own, theirs = (Meaning(graph).of_the_model for graph in (self.model, self.given))
        return all(own[key] == theirs[key] for key in own.keys() & theirs.keys())

    def weight_pairs(self, name: str) -> list[tuple[str, AttrValue, AttrValue]]:
        """The weights that this node reads: each one's name, and its value in the model and in the twin."""
        model = self.model
        pairs: list[tuple[str, AttrValue, AttrValue]] = []
        for port in dict.fromkeys(reads(model.node(name))):
            if port and port in self.counterparts and model.node(port.node).type in ops.CONSTANTS:
                own = model.node(port.node).attrs.get("value")
                theirs = self.graph.node(self.counterparts[port].node).attrs.get("value")
                if own is not None and theirs is not None:
                    pairs.append((tensor_name(model, port), own, theirs))
        return pairs


def segment(graph: Graph, port: Port, borders: Collection[Port]) -> list[int]:
    """The nodes that compute a tensor from the nearest of the borders before it, in running order."""
    position = graph.positions[port.node]
    return in_order(graph, {position, *needed(graph, filter(None, reads(graph.nodes[position])), borders)})


def _is_same_node(own: Node, theirs: Node, may_round: bool) -> bool:
    kinds = {own.type, theirs.type}
    is_alike = (len(kinds) == 1 or kinds <= ops.CONSTANTS) and Meaning.domain(own) == Meaning.domain(theirs)
    if not is_alike or own.subgraphs or theirs.subgraphs or [*map(bool, own.inputs)] != [*map(bool, theirs.inputs)]:
        return False
    names = (own.attrs.keys() | theirs.attrs.keys()) - ({"index"} if own.type == ops.DATA else set())
    return all(_is_same_value(own.attrs.get(name), theirs.attrs.get(name), may_round) for name in names)


def _is_same_value(own: AttrValue, theirs: AttrValue, may_round: bool) -> bool:
    if not (isinstance(own, Tensor) and isinstance(theirs, Tensor)):
        return own == theirs
    if str(own.descriptor) != str(theirs.descriptor):
        return may_round and is_rounded(own, theirs)
    return all(a == b for a, b in zip_longest(pieces_of(own), pieces_of(theirs)))
