"""How large each tensor is: as recorded, at assumed dimensions, or as seen in a run."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from graphtools.errors import GraphToolsError, did_you_mean, listing
from graphtools.formats.plumbing.operators import is_tensorflow
from graphtools.memory.buffers import buffers
from graphtools.memory.shapes import Shapes
from graphtools.model import Descriptor, Finding, Graph, Port, per_graph
from graphtools.model.arguments import checks_graphs
from graphtools.model.formulas import size_at
from graphtools.search.cost import ASSUMED_LENGTH, Cost
from graphtools.search.shape_rules import data_dependent
from graphtools.search.tensors import tensor_uses
from graphtools.search.walk import walk
from graphtools.vocabulary import ops


@dataclass(frozen=True, eq=False)
class Sizes(Shapes):
    """What `tensor_sizes` found. `dims` holds the size taken for each symbolic dimension."""

    may_run: bool = False
    feeds: Mapping[str, Any] | None = field(default=None, repr=False)
    warnings: tuple[Finding, ...] = ()
    given: Mapping[str, int] = field(default_factory=dict, repr=False)
    """Those of `dims` that the caller set."""

    @cached_property
    def costs(self) -> Mapping[Port, Cost]:
        """What it costs to send each tensor. A size that depends on the data stays flagged as unknown."""
        uses, known = tensor_uses(self.graph), self.worked_out
        costs = {port: _cost(known.get(port) or use.descriptor, self.dims) for port, use in uses.items()}
        for port in costs.keys() & self.measured.keys():
            costs[port] = Cost(int(port in self.varying), self.measured[port].nbytes or 0)
        return costs

    def nbytes(self, port: Port) -> int | None:
        """As its producer describes it, or else as its readers do."""
        if (size := super().nbytes(port)) is None and not (cost := self.costs.get(port, Cost(1, 0))).unknown:
            return cost.bytes
        return size

    @cached_property
    def has_gaps(self) -> bool:
        """Whether some tensor, or what a node holds inside, has no size, so that a peak is only a lower bound."""
        return any(each.size is None for each in buffers(self, walk(self.graph).rank))

    @property
    def assumptions(self) -> tuple[Finding, ...]:
        """A warning if some dimension was not set, for an answer that holds only at one size."""
        unset = ", ".join(f"{name} = {size}" for name, size in self.dims.items() if size_at(name, self.given) < 0)
        message = f"These figures hold only at {unset}, which is assumed. Set the dimensions for your own sizes."
        return (Finding("assumed-dims", "warning", None, message),) if unset else ()

    def total(self, crossing: Iterable[tuple[Port, Descriptor]]) -> Cost:
        """The cost of some outputs, as a boundary describes them."""
        costs = [
            self.costs.get(port, Cost(1, 0)) if seen.nbytes is None else Cost(0, seen.nbytes) for port, seen in crossing
        ]
        return Cost(sum(cost.unknown for cost in costs), sum(cost.bytes for cost in costs))

    def recovered(self, boundaries: Sequence[Sequence[Port]]) -> tuple[dict[Port, Descriptor], tuple[Finding, ...]]:
        """What a run adds to the descriptors at these boundaries, which come in running order, and its warnings."""
        if not self.may_run:
            return {}, ()
        from graphtools.search.measuring import recover_boundaries

        return recover_boundaries(self.graph, boundaries, self.feeds, self.given)


@checks_graphs
def tensor_sizes(
    graph: Graph, dims: Mapping[str, int] | None = None, *, feeds: Mapping[str, Any] | None = None, probe: bool = True
) -> Sizes:
    """Size every tensor, taking symbolic dimensions from `dims`: by default 1 for a batch, else 64.

    With `probe`, an ONNX model whose sizes cannot all be inferred is run, on `feeds` or on seeded inputs.

    >>> from graphtools import Descriptor, Graph, Node, Port
    >>> x = Node("x", "Data", outputs=(Descriptor(dtype="int8", shape=("batch", "length")),))
    >>> tensor_sizes(Graph("g", (x, Node("y", "Relu", (Port("x"),)))), {"length": 7}).dims
    {'batch': 1, 'length': 7}
    """
    given, may_run = dict(dims or {}), probe and graph.traits.can_run
    if feeds is not None and not may_run:
        raise GraphToolsError("inputs serve only to run an ONNX model, and none is run here. Leave them out.")
    if feeds is not None:
        from graphtools.runtime.feeds import refuse_sizes

        refuse_sizes(given)
    check_dims(graph, given, least=1)
    if not may_run:
        return Sizes(graph, dims_at(graph, given), given=given)
    return measured_sizes(graph, given, feeds)


def measured_sizes(
    graph: Graph, given: Mapping[str, int], feeds: Mapping[str, Any] | None, only: Collection[Port] | None = None
) -> Sizes:
    """Run an ONNX model if the dimensions leave a size open: all of it, or as much as makes `only` these outputs."""
    assumed = Sizes(graph, dims_at(graph, given), True, feeds, given=given)
    if not (wanted := only or _to_measure(assumed)):
        return assumed
    from graphtools.runtime import CannotRun
    from graphtools.search.measuring import measure_shapes

    try:
        dims, measured = measure_shapes(graph, wanted, given, feeds)
    except CannotRun as error:
        message = f"The model was not run, so some sizes stay unknown: {error}"
        return replace(assumed, warnings=(Finding("not-measured", "warning", None, message),))
    return replace(assumed, dims=dims, measured=measured, varying=data_dependent(graph))


def _to_measure(assumed: Sizes) -> list[Port]:
    """Nothing, or every output of no fixed size: the model may run only at other dimensions than those assumed."""
    from graphtools.formats.onnx import UNCONFIRMED

    nodes = [node for node in assumed.graph.nodes if node.type not in ops.COPYABLE]
    forms = {
        (each.dtype, each.shape, UNCONFIRMED in each.extras) for node in nodes for each in node.outputs if each.name
    }
    unfixed = {form for form in forms if form[2] or Descriptor("", *form[:2]).nbytes is None}
    is_assumable = all(not form[2] and not _cost(Descriptor("", *form[:2]), assumed.dims).unknown for form in unfixed)
    if is_assumable and assumed.feeds is None:
        return []
    outputs = ((Port(node.name, number), each) for node in nodes for number, each in enumerate(node.outputs))
    return [
        port for port, each in outputs if each.name and (each.dtype, each.shape, UNCONFIRMED in each.extras) in unfixed
    ]


def check_dims(graph: Graph, dims: Mapping[str, int], least: int = 0) -> None:
    """Refuse a size for a dimension that the graph lacks, or one below `least`."""
    for name, size in dims.items():
        if name not in (known := assumed_dims(graph)):
            hint = did_you_mean(name, known) or f" The graph has {listing(known) or 'none'}."
            raise GraphToolsError(f"no symbolic dimension is named {name!r}.{hint}")
        if size < least:
            raise GraphToolsError(f"dimension {name!r} must be at least {least}, not {size}.")


_default_sizes = per_graph(tensor_sizes)


def sizes_of(graph: Graph, given: Sizes | None) -> Sizes:
    """The sizes that a caller gave for this graph, or else the default ones."""
    if given and given.graph is not graph:
        raise GraphToolsError("the sizes given are those of another graph. Call tensor_sizes on this one.")
    return given or _default_sizes(graph)


def dims_at(graph: Graph, given: Mapping[str, int]) -> Mapping[str, int]:
    """Each symbolic dimension's size: as given, as follows from those given, or else as assumed."""
    if given and graph.traits.infers_shapes:
        from graphtools.runtime.dimensions import input_sizes

        return input_sizes(graph, 1, ASSUMED_LENGTH, given)
    return {**assumed_dims(graph), **given}


@per_graph
def assumed_dims(graph: Graph) -> Mapping[str, int]:
    """Each symbolic dimension, with the size taken where none is set. One that only ever comes first is a batch."""
    if graph.traits.infers_shapes:
        from graphtools.runtime import input_sizes

        # Any other name in an ONNX file stands for a size that follows from these.
        return input_sizes(graph, 1, ASSUMED_LENGTH)
    if is_tensorflow(graph):
        from graphtools.formats.tensorflow.shapes import open_axes

        return {name: ASSUMED_LENGTH if axis else 1 for name, axis in open_axes(graph).items()}
    shapes = dict.fromkeys(each.shape or () for node in graph.nodes for each in (*node.outputs, *node.input_descs))
    inner = {dim for shape in shapes for dim in shape[1:]}
    return {dim: ASSUMED_LENGTH if dim in inner else 1 for shape in shapes for dim in shape if isinstance(dim, str)}


def _cost(descriptor: Descriptor, dims: Mapping[str, int]) -> Cost:
    if (exact := descriptor.nbytes) is not None:
        return Cost(0, exact)
    if descriptor.shape is None:
        return Cost(1, 0)
    shape = [size_at(dim, dims) for dim in descriptor.shape]
    least = replace(descriptor, shape=tuple(1 if dim < 0 else dim for dim in shape)).nbytes
    return Cost(int(least is None or min(shape, default=0) < 0), least or 0)
