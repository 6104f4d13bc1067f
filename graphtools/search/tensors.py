"""Every tensor that a cut could have to send."""

from dataclasses import replace
from typing import NamedTuple

from graphtools.model import Descriptor, Graph, Port, per_graph, reads
from graphtools.model.inferred import produced_at
from graphtools.model.ports import listed_outputs
from graphtools.slicing.stages import expected_by
from graphtools.vocabulary import ops


class TensorUse(NamedTuple):
    """An output that some node reads. `descriptor` is the producer's, its gaps filled from the consumers'."""

    producer: int
    consumers: list[int]
    descriptor: Descriptor
    is_listed: bool = False
    """It is in the `output` list of a graph without a NetOutput, so it crosses every later cut."""


@per_graph
def tensor_uses(graph: Graph) -> dict[Port, TensorUse]:
    """All but the outputs of copyable sources, which never cross a cut."""
    found: dict[Port, TensorUse] = {}
    for consumer, node in enumerate(graph.nodes):
        for number, port in enumerate(reads(node)):
            producer = graph.positions.get(port.node) if port else None
            if port is None or producer is None or graph.nodes[producer].type in ops.COPYABLE:
                continue
            use = found.get(port) or TensorUse(producer, [], produced_at(graph, port))
            known = use.descriptor
            if known.dtype is None or known.shape is None:
                read = expected_by(graph, Port(node.name, number))
                shape = read.shape if known.shape is None else known.shape
                if not read.is_blank:
                    use = use._replace(descriptor=replace(known, dtype=known.dtype or read.dtype, shape=shape))
            if use.consumers[-1:] != [consumer]:
                use.consumers.append(consumer)
            found[port] = use
    for port in listed_outputs(graph):
        if port.node in graph.positions and graph.node(port.node).type not in ops.COPYABLE:
            use = found.get(port) or TensorUse(graph.positions[port.node], [], produced_at(graph, port))
            found[port] = use._replace(is_listed=True)
    return found
