"""A cut and all that follows from it. Each part is worked out when it is first asked for."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from graphtools.errors import SliceError
from graphtools.model import Descriptor, Finding, Graph, Port, Scope, find_scope, per_graph, standalone, topology
from graphtools.model.arguments import checks_graphs
from graphtools.model.graph import notebook_html
from graphtools.model.inferred import produced_at
from graphtools.model.ports import listed_outputs, tensor_name
from graphtools.navigation.functions import inlined_for
from graphtools.slicing.choose import choose, require_closed, require_unique_names
from graphtools.slicing.halves import remaining_region, sliced_region
from graphtools.slicing.hazards import cut_warnings
from graphtools.slicing.inherited import inherited_faults
from graphtools.slicing.stages import STAGES, Boundary, Stage, run_stages
from graphtools.symbols import Endpoint, RuleSet, find_symbols, format_symbol
from graphtools.vocabulary import ops

MAPPING_VERSION = 1


@dataclass(frozen=True)
class Link:
    """One row of the IO mapping: an output of the sliced graph that feeds an input of the remaining one."""

    output_index: int
    input_index: int
    source: Port
    tensor: str
    consumers: tuple[Port, ...]
    descriptor: Descriptor
    symbol: int | None

    def to_json(self) -> dict[str, Any]:
        shape = self.descriptor.shape
        return {
            "output_index": self.output_index,
            "input_index": self.input_index,
            "producer": self.source.node,
            "port": self.source.number,
            "tensor": self.tensor,
            "consumers": [list(port) for port in self.consumers],
            "dtype": self.descriptor.dtype,
            "shape": None if shape is None else list(shape),
            "bytes": self.descriptor.nbytes,
            "symbol": None if self.symbol is None else format_symbol(self.symbol),
        }


@dataclass(frozen=True, eq=False)
class Slice:
    """`graph` is what was cut: `root` itself, or the subgraph at `scope` as a graph of its own."""

    root: Graph
    scope: Scope = field(repr=False)
    graph: Graph = field(repr=False)
    chosen: bytes = field(repr=False)
    """A flag per node of `graph`, 1 if it is in the sliced graph."""
    boundary: Boundary = field(repr=False)
    stage: Stage = "describe"
    notes: tuple[Finding, ...] = ()

    @property
    def is_whole(self) -> bool:
        return 0 not in self.chosen

    @cached_property
    def sliced(self) -> Graph:
        """Its last node is the inserted NetOutput, unless the cut took the whole graph."""
        return self.graph if self.is_whole else sliced_region(self.graph, self.chosen, self.boundary).build()

    @cached_property
    def remaining(self) -> Graph | None:
        """It starts with one inserted Data for each link, then the copied sources."""
        return None if self.is_whole else remaining_region(self.graph, self.chosen, self.boundary).build()

    @cached_property
    def links(self) -> tuple[Link, ...]:
        output_indexes = {port: index for index, port in enumerate(self.boundary.outputs)}
        results = self._listed_results()
        return tuple(
            Link(
                output_index=output_indexes[source],
                input_index=input_index,
                source=source,
                tensor=tensor_name(self.graph, source),
                consumers=(*consumers, *results.get(input_index, ())),
                descriptor=self._descriptor(source),
                symbol=self.symbol(source),
            )
            for input_index, (source, consumers) in enumerate(self.boundary.feeds)
        )

    def _listed_results(self) -> dict[int, list[Port]]:
        """By input index, the inputs of the NetOutput that the remaining graph gets in place of an `output` list."""
        results: dict[int, list[Port]] = {}
        if (listed := listed_outputs(self.graph)) and self.remaining:
            indexes = {source: index for index, (source, _) in enumerate(self.boundary.feeds)}
            for number, port in enumerate(listed):
                if port in indexes:
                    results.setdefault(indexes[port], []).append(Port(self.remaining.nodes[-1].name, number))
        return results

    def _descriptor(self, source: Port) -> Descriptor:
        """The producer's view of a crossing tensor, with its gaps filled from the consumer's."""
        produced = self.boundary.produced.get(source) or produced_at(self.graph, source)
        if produced.dtype and produced.shape is not None:
            return produced
        consumed = self.boundary.consumed.get(source, produced)
        shape = consumed.shape if produced.shape is None else produced.shape
        return replace(produced, dtype=produced.dtype or consumed.dtype, shape=shape)

    def symbol(self, source: Port, rules: RuleSet = "edges") -> int | None:
        """The symbol that an output of the cut graph has in the original file."""
        symbols = find_symbols(self.root, rules, strict=False)
        scope, position, number = self.scope, self.graph.positions[source.node], source.number
        if position >= len(scope.graph.nodes):  # a node that stands for a value of an enclosing graph
            scope, position, number = scope.borrowed[position - len(scope.graph.nodes)]
        return symbols.symbol(Endpoint(symbols.ids.ids[scope][position], number, "out"))

    def parted_symbols(self, rules: RuleSet = "edges") -> set[int]:
        """The classes that the cut runs through: those of crossing tensors, and those with outputs on both sides."""
        sources = run_stages(self.graph, self.chosen, "map").outputs
        parted = {self.symbol(source, rules) for source in sources}
        symbols = find_symbols(self.root, rules, strict=False)
        for outputs in symbols.joined_outputs:
            owners = (symbols.ids.position_in(self.scope, output.node_id) for output in outputs)
            if len({self.chosen[owner] for owner in owners if owner is not None}) == 2:
                parted.add(symbols.symbol(outputs[0]))
        return {symbol for symbol in parted if symbol is not None}

    @cached_property
    def warnings(self) -> tuple[Finding, ...]:
        return (*inherited_faults(self.graph), *cut_warnings(self.graph, self.chosen, self.boundary), *self.notes)

    @cached_property
    def crossing_bytes(self) -> int:
        """The size of the crossing tensors whose size is known, each counted once."""
        return sum({link.output_index: link.descriptor.nbytes or 0 for link in self.links}.values())

    def with_descriptors(self, better: Mapping[Port, Descriptor], notes: Iterable[Finding] = ()) -> Slice:
        """The same cut with better knowledge of some crossing tensors, such as a runtime gives."""
        known = {port: descriptor for port, descriptor in better.items() if port in self.boundary.produced}
        boundary = replace(
            self.boundary,
            produced={**self.boundary.produced, **known},
            consumed={**self.boundary.consumed, **known},
        )
        return replace(self, boundary=boundary, notes=(*self.notes, *notes))

    def _repr_html_(self) -> str:
        return notebook_html("slice", self)

    def to_json(self) -> dict[str, Any]:
        """The IO mapping. `io_mapping.json` holds this and the totals in bytes."""
        return {
            "version": MAPPING_VERSION,
            "sliced_nodes": [node.name for node in self.sliced.nodes],
            "remaining_nodes": [node.name for node in self.remaining.nodes] if self.remaining else None,
            "links": [link.to_json() for link in self.links],
            "copied": list(self.boundary.copied),
            "control": [list(edge) for edge in self.boundary.control],
            "warnings": [warning.message for warning in self.warnings],
        }


@checks_graphs
def slice_graph(
    graph: Graph,
    cut: str | Iterable[str],
    *,
    exact: bool = False,
    stop_after: Stage = "describe",
    subgraph: str | None = None,
) -> Slice:
    """Cut after the named nodes or blocks: they, their ancestors and the graph's inputs make the sliced graph.

    With `exact`, the named nodes alone do. `subgraph` names a subgraph to cut instead of the root.
    Raises `SliceError` for a cut that cannot be made.

    >>> from graphtools import Graph, Node, Port
    >>> chain = Graph("g", (Node("x", "Data"), Node("a", "Relu", (Port("x"),)), Node("b", "Neg", (Port("a"),))))
    >>> print(slice_graph(chain, "a").remaining)
    graph g
      Data_0 = Data()
      b = Neg(Data_0:0)
    """
    names = [cut] if isinstance(cut, str) else list(cut)
    graph = inlined_for(graph, names) if subgraph is None else graph
    scope = find_scope(graph, subgraph)
    target = cut_target(graph, scope)
    require_unique_names(target)
    chosen = choose(target, names, exact)
    if exact:
        require_closed(target, chosen)
    return _slice(graph, scope, chosen, stop_after)


def slice_flagged(graph: Graph, chosen: bytes) -> Slice:
    """An exact cut of the root graph, given as a flag per node. For callers that search over many cuts.

    >>> from graphtools import Node
    >>> pair = Graph("g", (Node("x", "Data"), Node("y", "Relu", (Port("x"),))))
    >>> [link.tensor for link in slice_flagged(pair, bytes([1, 0])).links]
    ['x:0']
    """
    if len(chosen) != len(graph.nodes):
        raise SliceError(f"{len(chosen)} flags were given for {len(graph.nodes)} nodes.")
    require_unique_names(graph)
    require_closed(graph, chosen)
    return _slice(graph, find_scope(graph, None), bytes(map(bool, chosen)), "describe")


def _slice(root: Graph, scope: Scope, chosen: bytes, stage: Stage) -> Slice:
    if stage not in STAGES:
        raise SliceError(f"there is no stage {stage!r}. Choose from {', '.join(STAGES)}.")
    target = cut_target(root, scope)
    if any(chosen[position] for position in topology(target).of_type([ops.NET_OUTPUT])):
        chosen = b"\1" * len(chosen)
    return Slice(root, scope, target, chosen, run_stages(target, chosen, stage), stage)


def cut_target(root: Graph, scope: Scope) -> Graph:
    """The graph that a cut in this scope divides.

    >>> from graphtools import load_sample
    >>> root = load_sample("control_flow")
    >>> cut_target(root, find_scope(root, "then_branch")).name
    'then_branch'
    """
    if scope.graph is root:
        return root
    known = _standalones(root)
    if scope not in known:
        known[scope] = standalone(root, scope)
    return known[scope]


@per_graph
def _standalones(graph: Graph) -> dict[Scope, Graph]:
    return {}
