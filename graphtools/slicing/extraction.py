"""Any region of a graph, taken out as a graph of its own."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from graphtools.errors import SliceError, listing
from graphtools.model import Descriptor, Finding, Graph, Port, Scope, find_scope
from graphtools.model.arguments import checks_graphs
from graphtools.model.dtypes import is_container
from graphtools.model.graph import notebook_html
from graphtools.model.inferred import produced_at
from graphtools.model.ports import tensor_name
from graphtools.navigation.functions import inlined_for
from graphtools.slicing import selection
from graphtools.slicing.choose import require_unique_names
from graphtools.slicing.coupled import coupled_nodes
from graphtools.slicing.inherited import inherited_faults
from graphtools.slicing.node_sets import SOURCES, output_ports, region_of
from graphtools.slicing.region import Region
from graphtools.slicing.result import cut_target
from graphtools.slicing.stages import Boundary, Crossing, describe_ports
from graphtools.slicing.weights import weight_bytes
from graphtools.vocabulary import ops

_FRAME_OPS = ops.ENTER | ops.EXIT | ops.SWITCH | ops.MERGE | ops.NEXT_ITERATION


@dataclass(frozen=True, eq=False)
class Extraction:
    """A region of `source`, which is `root` itself or the subgraph at `scope`. Ports are those of `source`."""

    root: Graph = field(repr=False)
    scope: Scope = field(repr=False)
    source: Graph = field(repr=False)
    selected: selection.Selection = field(repr=False)
    recovered: Mapping[Port, Descriptor] = field(default_factory=dict, repr=False)
    """Better descriptors than the file's, such as a runtime gives."""
    notes: tuple[Finding, ...] = ()

    @cached_property
    def graph(self) -> Graph:
        """The region as a graph that runs on its own."""
        return self._region.build()

    @cached_property
    def _region(self) -> Region:
        source, (members, outputs, given) = self.source, self.selected
        region = region_of(source, members, outputs, lambda port: self.recovered.get(port) or produced_at(source, port))
        places = {port: place for place, port in enumerate(given)}
        entries = sorted(region.new_inputs, key=lambda new: places.get(new.source, len(places)))
        # As at a cut, an input is described as its first consumer expects it.
        crossings = tuple(Crossing(new.source, tuple(new.consumers)) for new in entries)
        expected = {**describe_ports(source, Boundary(crossings)).consumed, **self.recovered}
        silent = (p for p in region.members if source.nodes[p].type not in SOURCES and not output_ports(source, p))
        return replace(
            region,
            own_inputs=sorted(region.own_inputs, key=lambda p: places.get(Port(source.nodes[p].name), len(places))),
            new_inputs=[new._replace(descriptor=expected[new.source]) for new in entries],
            awaited=[source.nodes[position].name for position in silent],
        )

    @cached_property
    def inputs(self) -> dict[Port, Descriptor]:
        """What the region takes, in the order of its inputs."""
        own = [Port(self.source.nodes[position].name) for position in self._region.own_inputs]
        new = {each.source: each.descriptor for each in self._region.new_inputs}
        return {port: produced_at(self.source, port) for port in own} | new

    @property
    def outputs(self) -> dict[Port, Descriptor]:
        """What the region gives, in the order of its outputs."""
        return dict(self._region.described)

    @property
    def added_inputs(self) -> list[Port]:
        """Of a region with named starts, the inputs that it needs besides."""
        given = self.selected.given
        return [port for port in self.inputs if port not in given] if given else []

    @property
    def border(self) -> list[tuple[str, str, Descriptor]]:
        """A row for each input and then each output: its role, its name and its type."""
        added = set(self.added_inputs)
        return [
            ("added input" if side == "input" and port in added else side, tensor_name(self.source, port), described)
            for side, ports in (("input", self.inputs), ("output", self.outputs))
            for port, described in ports.items()
        ]

    @property
    def nodes(self) -> list[str]:
        """The names of the nodes taken, its constants included, without its inputs."""
        return [self.source.nodes[position].name for position in self._region.members]

    @property
    def weight_bytes(self) -> int:
        return sum(weight_bytes(self.graph))

    def names(self, ports: Iterable[Port]) -> list[str]:
        """What users call these tensors: their own names in ONNX, and `node:port` elsewhere."""
        return [tensor_name(self.source, port) for port in ports]

    @cached_property
    def warnings(self) -> tuple[Finding, ...]:
        return (*inherited_faults(self.graph), *self._border_warnings(), *self._parting_warnings(), *self.notes)

    def _border_warnings(self) -> Iterator[Finding]:
        if added := self.names(self.added_inputs):
            yield _warning("added-input", f"The region also needs {listing(added, 20)}, which it takes as input.")
        if unread := self.names(port for port in self.selected.given if port not in self.inputs):
            yield _warning("dropped-input", f"The region does not take {listing(unread)} from outside: left out.")
        border = {**self.inputs, **self.outputs}
        if vague := self.names(p for p, each in border.items() if each.shape is None and not is_container(each.dtype)):
            yield _warning("unknown-rank", f"The rank of {listing(vague)} is unknown.")
        untyped = self.names(port for port, each in self.inputs.items() if not each.dtype)
        if untyped and self.source.traits.can_run:
            yield _warning("unknown-type", f"The type of {listing(untyped)} is unknown, so no runtime will load this.")

    def _parting_warnings(self) -> Iterator[Finding]:
        nodes, members = self.source.nodes, self.selected.members
        if waited := sorted({name for name, _ in self._region.dropped_control}):
            yield _warning("dropped-control", f"The region no longer waits for {listing(waited)}, which it leaves out.")
        for rule, _, coupled, what, _ in coupled_nodes(self.source):
            if 0 < len(outside := [nodes[each].name for each in coupled if each not in members]) < len(coupled):
                yield _warning(rule, f"The region parts {what}: it leaves out {listing(outside)}.")
        steering = [position for position, node in enumerate(nodes) if node.type in _FRAME_OPS]
        if 0 < len(inside := [nodes[each].name for each in steering if each in members]) < len(steering):
            message = (
                f"The region holds {listing(inside)}, but not all control flow. Part of a loop or branch cannot run."
            )
            yield _warning("control-flow", message)

    def _repr_html_(self) -> str:
        return notebook_html("graph", self.graph)

    def to_json(self) -> dict[str, Any]:
        """What `graphtools extract --json` prints."""
        border = {**self.outputs, **self.inputs}
        return {
            "nodes": self.nodes,
            "inputs": self.names(self.inputs),
            "outputs": self.names(self.selected.outputs),
            "added_inputs": self.names(self.added_inputs),
            "tensors": {
                name: {"dtype": each.dtype, "shape": None if each.shape is None else list(each.shape)}
                for name, each in zip(self.names(border), border.values(), strict=True)
            },
            "weight_bytes": self.weight_bytes,
            "warnings": [warning.message for warning in self.warnings],
        }


@checks_graphs
def extract(
    graph: Graph,
    *,
    starts: str | Iterable[str] = (),
    ends: str | Iterable[str] = (),
    nodes: str | Iterable[str] = (),
    hops: int = 0,
    name_scope: str | None = None,
    subgraph: str | None = None,
) -> Extraction:
    """Take a region out of a graph, as a graph of its own. Raises `SliceError` if it is empty or impossible.

    Choose it in one way: between `starts` and `ends`, which name tensors, or nodes for their outputs; as `nodes`, with
    all within `hops` edges of them; or as a `name_scope`. `subgraph` says where to look, and alone takes all of it.

    >>> from graphtools import load_sample
    >>> region = extract(load_sample("residual_network"), name_scope="block1")
    >>> region.names(region.inputs), region.names(region.outputs)
    (['stem/relu:0'], ['block1/add:0'])
    """
    first, last, centres = ([names] if isinstance(names, str) else list(names) for names in (starts, ends, nodes))
    if bool(first or last) + bool(centres) + (name_scope is not None) > 1:
        raise SliceError("a region lies between tensors, around nodes or in a name scope. Choose one of these ways.")
    if hops and not centres:
        raise SliceError("hops are counted from a node. Name one.")
    graph = inlined_for(graph, [*first, *last, *centres], name_scope) if subgraph is None else graph
    scope = find_scope(graph, subgraph)
    source = cut_target(graph, scope)
    require_unique_names(source)
    if first or last:
        selected = selection.between(source, first, last)
    elif centres:
        selected = selection.around(source, centres, hops)
    elif name_scope is not None:
        selected = selection.in_name_scope(source, name_scope)
    elif subgraph is not None:
        selected = selection.whole(source)
    else:
        raise SliceError("the region is empty. Name where it starts or ends, some nodes, a name scope or a subgraph.")
    return Extraction(graph, scope, source, selected)


def _warning(rule: str, message: str) -> Finding:
    return Finding(rule, "warning", None, message)
