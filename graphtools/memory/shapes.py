"""The shape of each tensor in numbers."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from graphtools.formats.plumbing.operators import is_tensorflow
from graphtools.model import Descriptor, Dim, Graph, Node, Port
from graphtools.model.formulas import sized
from graphtools.model.inferred import unless_default
from graphtools.model.values import BLANK


@dataclass(frozen=True, eq=False)
class Shapes:
    """A graph's tensors as its file describes them at the symbolic dimensions `dims`, or as a run showed them."""

    graph: Graph = field(repr=False)
    dims: Mapping[str, int] = field(default_factory=dict)
    measured: Mapping[Port, Descriptor] = field(default_factory=dict, repr=False, kw_only=True)
    varying: Collection[Port] = field(default=frozenset(), repr=False, kw_only=True)
    """The outputs whose size depends on the data. Another run may measure another."""
    outer: "Shapes | None" = field(default=None, repr=False, kw_only=True)
    """Those of the enclosing graph, whose tensors a subgraph may read."""

    def at(self, port: Port | None) -> Descriptor:
        """The tensor at an output, with a number for each dimension that is known."""
        if port is None:
            return BLANK
        if (position := self.graph.positions.get(port.node)) is None:
            return self.outer.at(port) if self.outer else BLANK
        return self.measured.get(port) or sized(self._described(self.graph.nodes[position], port.number), self.dims)

    def nbytes(self, port: Port) -> int | None:
        """The bytes of one of the graph's own outputs, if they are known."""
        known = self.measured.get(port) or self._described(self.graph.node(port.node), port.number)
        form, sizes = (known.dtype, known.shape), self._bytes_by_form
        if form not in sizes:
            sizes[form] = sized(known, self.dims).nbytes
        return sizes[form]

    def inside(self, subgraph: Graph) -> "Shapes":
        """Those of a subgraph, which no run shows."""
        return Shapes(subgraph, self.dims, outer=self)

    @cached_property
    def worked_out(self) -> Mapping[Port, Descriptor]:
        """A GraphDef has no names for its open sizes, so its shapes are inferred again from those of its inputs."""
        if not self.dims or not is_tensorflow(self.graph):
            return {}
        from graphtools.formats.tensorflow.shapes import outputs_at  # loads protobuf

        return outputs_at(self.graph, self.dims)

    def _described(self, node: Node, number: int) -> Descriptor:
        if self.worked_out and (found := self.worked_out.get(Port(node.name, number))):
            return found
        known = node.output_desc(number)
        return unless_default(self.graph, node, known) if known.shape == () else known

    @cached_property
    def _bytes_by_form(self) -> dict[tuple[str | None, tuple[Dim, ...] | None], int | None]:
        """Even a large graph has few types and shapes."""
        return {}
