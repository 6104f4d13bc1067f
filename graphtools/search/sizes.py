"""How large each tensor is: as recorded, at assumed dimensions, or as seen in a run."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from graphtools.errors import GraphToolsError, did_you_mean, listing
from graphtools.model import Descriptor, Finding, Graph, Port, per_graph
from graphtools.model.arguments import checks_graphs
from graphtools.model.formulas import size_at
from graphtools.search.cost import ASSUMED_LENGTH, Cost
from graphtools.search.tensors import tensor_uses


@dataclass(frozen=True, eq=False)
class Sizes:
    """What `tensor_sizes` found. `dims` holds the size taken for each symbolic dimension."""

    graph: Graph = field(repr=False)
    dims: Mapping[str, int]
    costs: Mapping[Port, Cost] = field(repr=False)
    may_run: bool = False
    feeds: Mapping[str, Any] | None = field(default=None, repr=False)
    warnings: tuple[Finding, ...] = ()
    given: Mapping[str, int] = field(default_factory=dict, repr=False)
    """Those of `dims` that the caller set."""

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
    taken = dims_at(graph, given)
    costs = {port: _cost(use.descriptor, taken) for port, use in tensor_uses(graph).items()}
    if not may_run:
        return Sizes(graph, taken, costs)
    from graphtools.runtime import CannotRun
    from graphtools.search.measuring import measure_costs

    try:
        taken, costs = measure_costs(graph, costs, given, feeds) or (taken, costs)
    except CannotRun as error:
        message = f"The model was not run, so some sizes stay unknown: {error}"
        return Sizes(graph, taken, costs, may_run, feeds, (Finding("not-measured", "warning", None, message),), given)
    return Sizes(graph, taken, costs, may_run, feeds, given=given)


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
    shapes = dict.fromkeys(use.descriptor.shape or () for use in tensor_uses(graph).values())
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
