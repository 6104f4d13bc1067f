"""Every tensor that a cut could have to send, with its size."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from graphtools.errors import GraphToolsError, did_you_mean, listing
from graphtools.model import Descriptor, Graph, Port, ops, per_graph, reads
from graphtools.slicing.stages import expected_by

ASSUMED_LENGTH = 128


class Wire(NamedTuple):
    """An output that some node reads. `descriptor` is the producer's, its gaps filled from the consumers'."""

    producer: int
    consumers: list[int]
    descriptor: Descriptor


@per_graph
def wires(graph: Graph) -> dict[Port, Wire]:
    """All but the outputs of copyable sources, which never cross a cut."""
    found: dict[Port, Wire] = {}
    for consumer, node in enumerate(graph.nodes):
        for number, port in enumerate(reads(node)):
            producer = graph.positions.get(port.node) if port else None
            if port is None or producer is None or graph.nodes[producer].type in ops.COPYABLE:
                continue
            wire = found.get(port) or Wire(producer, [], graph.nodes[producer].output_desc(port.number))
            known = wire.descriptor
            if known.dtype is None or known.shape is None:
                read = expected_by(graph, Port(node.name, number))
                shape = read.shape if known.shape is None else known.shape
                if not read.is_blank:
                    wire = wire._replace(descriptor=replace(known, dtype=known.dtype or read.dtype, shape=shape))
            if wire.consumers[-1:] != [consumer]:
                wire.consumers.append(consumer)
            found[port] = wire
    return found


class Cost(NamedTuple):
    """What a tensor or a cut sends. Nothing bounds an unknown size, so fewer of those beats fewer bytes."""

    unknown: int
    bytes: int

    def text(self, is_estimate: bool = False) -> str:
        """For a person.

        >>> Cost(0, 512).text(), Cost(0, 3 * 2**19).text(is_estimate=True), Cost(1, 2**40).text()
        ('512 B', 'about 1.5 MiB', 'at least 1.0 TiB')
        """
        power = min(max(self.bytes.bit_length() - 1, 0) // 10, 5)
        amount = f"{self.bytes / 1024**power:.1f} {' KMGTP'[power]}iB" if power else f"{self.bytes} B"
        if self.unknown:
            return f"at least {amount}" if self.bytes else "unknown"
        return f"about {amount}" if is_estimate else amount


@dataclass(frozen=True, eq=False)
class Sizes:
    """What `tensor_sizes` found. `dims` holds the size taken for each symbolic dimension."""

    graph: Graph = field(repr=False)
    dims: Mapping[str, int]
    probed: Mapping[Port, Descriptor] = field(default_factory=dict, repr=False)
    """Descriptors recovered by running the model, with dynamic dimensions left dynamic."""
    measured: Mapping[Port, int] = field(default_factory=dict, repr=False)
    """Bytes seen in a run at `dims`."""
    warnings: tuple[str, ...] = ()

    @cached_property
    def costs(self) -> dict[Port, Cost]:
        return {
            port: Cost(0, self.measured[port]) if port in self.measured else self._cost(wire.descriptor)
            for port, wire in wires(self.graph).items()
        }

    def _cost(self, descriptor: Descriptor) -> Cost:
        if (exact := descriptor.nbytes) is not None:
            return Cost(0, exact)
        if descriptor.shape is None:
            return Cost(1, 0)
        shape = [self.dims[dim] if isinstance(dim, str) else dim for dim in descriptor.shape]
        least = replace(descriptor, shape=tuple(map(abs, shape))).nbytes
        return Cost(int(least is None or min(shape, default=0) < 0), least or 0)

    def total(self, crossing: Iterable[tuple[Port, Descriptor]]) -> Cost:
        """The cost of some outputs, as a boundary describes them."""
        costs = [self.costs[port] if seen.nbytes is None else Cost(0, seen.nbytes) for port, seen in crossing]
        return Cost(sum(cost.unknown for cost in costs), sum(cost.bytes for cost in costs))


def tensor_sizes(graph: Graph, dims: Mapping[str, int] | None = None, *, probe: bool = True) -> Sizes:
    """Size every tensor, taking symbolic dimensions from `dims`: by default 1 for a batch, else 128.

    With `probe`, an ONNX model that does not record all its shapes is run to find them.

    >>> from graphtools import Descriptor, Graph, Node, Port
    >>> x = Node("x", "Data", outputs=(Descriptor(dtype="int8", shape=("batch", "length")),))
    >>> tensor_sizes(Graph("g", (x, Node("y", "Relu", (Port("x"),)))), {"length": 7}).dims
    {'batch': 1, 'length': 7}
    """
    shapes = (wire.descriptor.shape or () for wire in wires(graph).values())
    assumed = {dim: _assumed(dim) for shape in shapes for dim in shape if isinstance(dim, str)}
    for name, size in (dims or {}).items():
        if name not in assumed:
            hint = did_you_mean(name, assumed) or f" The graph has {listing(assumed) or 'none'}."
            raise GraphToolsError(f"no symbolic dimension is named {name!r}.{hint}")
        if size < 1:
            raise GraphToolsError(f"dimension {name!r} must be at least 1, not {size}.")
    return Sizes(graph, {**assumed, **(dims or {})})


def _assumed(dim: str) -> int:
    return 1 if "batch" in dim.lower() or dim.lower() in ("n", "b", "bs") else ASSUMED_LENGTH


default_sizes = per_graph(tensor_sizes)
