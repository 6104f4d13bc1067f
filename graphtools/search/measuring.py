"""Run an ONNX model to learn what its file and static inference leave open."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, compress
from typing import Any

import numpy

from graphtools.model import Descriptor, Finding, Graph, Node, Port, scopes, topology
from graphtools.model.dtypes import BITS
from graphtools.model.names import NameAllocator
from graphtools.model.ports import tensor_names
from graphtools.runtime import Runner, feeds_to_try, fit_feeds
from graphtools.runtime.dimensions import SIZES, input_sizes, sizes_in
from graphtools.runtime.recovery import recover_outputs
from graphtools.runtime.samples import first_runs
from graphtools.runtime.values import bytes_in
from graphtools.search.cost import ASSUMED_LENGTH
from graphtools.slicing.region import Region
from graphtools.vocabulary import ops


def measure_shapes(
    graph: Graph, wanted: Collection[Port], given: Mapping[str, int], feeds: Mapping[str, Any] | None
) -> tuple[dict[str, int], dict[Port, Descriptor]]:
    """Run the model, and return the dimensions at which it ran and these outputs as the run shows them.

    `given` holds the dimensions that the user has set. The user's inputs leave none to assume. Raises `CannotRun`.
    """
    described = {port: graph.node(port.node).output_desc(port.number) for port in wanted}
    asking, names = _asking_graph(graph, described)
    lengths = dict.fromkeys([ASSUMED_LENGTH, *sorted((length for _, length in SIZES), reverse=True)])
    trials = feeds_to_try(graph, sizes=given, pairs=[(1, each) for each in lengths])
    with Runner(asking, keep_shapes=False) as runner:
        if feeds is None:
            [(ran, values)] = first_runs(runner, trials, 1)
            dims = input_sizes(graph, 1, ASSUMED_LENGTH, given) | sizes_in(graph, ran)
        else:
            dims, values = {}, runner.run(fit_feeds(graph, feeds))
    return dims, {port: _seen(known, values[names[port]]) for port, known in described.items()}


def _seen(known: Descriptor, value: Any) -> Descriptor:
    """`value` is the tensor's shape, or the thing itself. Text and sequences are described as so many bytes."""
    if known.dtype in BITS:
        return Descriptor(known.name, known.dtype, tuple(value.tolist()))
    if isinstance(value, numpy.ndarray) and value.dtype.name in BITS:
        return Descriptor(known.name, value.dtype.name, value.shape)
    return Descriptor(known.name, "uint8", (bytes_in(value),))


def _asking_graph(graph: Graph, wanted: Mapping[Port, Descriptor]) -> tuple[Graph, dict[Port, str]]:
    """As much of the graph as makes these tensors. It gives only their shapes, so no run holds them all at once."""
    every = [node for scope in scopes(graph) for node in scope.graph.nodes]
    free = NameAllocator(name for node in every for name in (node.name, *tensor_names(node)))
    nodes = list(compress(graph.nodes, _needed_for(graph, wanted)))
    names, outputs = {}, []
    for port, known in wanted.items():
        if known.dtype in BITS:
            names[port] = free.take("shape")
            nodes.append(Node(names[port], "Shape", (port,), outputs=(Descriptor(names[port], "int64", (-1,)),)))
            outputs.append(Port(names[port]))
        else:  # its type has to be seen too
            names[port] = known.name
            outputs.append(port)
    nodes.append(Node(free.take(ops.NET_OUTPUT), ops.NET_OUTPUT, tuple(outputs)))
    return replace(graph, nodes=tuple(nodes), rewired=True), names


def _needed_for(graph: Graph, ports: Iterable[Port]) -> bytearray:
    edges = topology(graph)
    return edges.ancestors([graph.positions[port.node] for port in ports] + edges.of_type(ops.GRAPH_INPUTS))


def recover_boundaries(
    graph: Graph, boundaries: Sequence[Sequence[Port]], feeds: Mapping[str, Any] | None, sizes: Mapping[str, int]
) -> tuple[dict[Port, Descriptor], tuple[Finding, ...]]:
    """The descriptors at many boundaries, completed as by `recover_outputs`, in one run if all of it runs."""
    found, failures = _recovered(graph, list(chain.from_iterable(boundaries)), feeds, sizes)
    for ports in boundaries[:-1] if failures else ():
        earlier, fails_too = _recovered(graph, ports, feeds, sizes)
        if fails_too:
            break
        found |= earlier
    return found, failures


def _recovered(
    graph: Graph, ports: Sequence[Port], feeds: Mapping[str, Any] | None, sizes: Mapping[str, int]
) -> tuple[dict[Port, Descriptor], tuple[Finding, ...]]:
    if not ports:
        return {}, ()
    needed = _needed_for(graph, ports)
    known = {port: graph.node(port.node).output_desc(port.number) for port in ports}
    region = Region(graph, list(compress(range(len(needed)), needed)), outputs=list(known), described=known)
    better, notes = recover_outputs(region, feeds, sizes)
    return known | better, notes
