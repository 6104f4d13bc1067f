"""Run an ONNX model to learn what its file and static inference leave open."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, compress
from typing import Any

from graphtools.formats.onnx import UNCONFIRMED
from graphtools.model import Descriptor, Finding, Graph, Node, Port, scopes, topology
from graphtools.model.dtypes import BITS
from graphtools.model.names import NameAllocator
from graphtools.runtime import Runner, feeds_to_try, fit_feeds
from graphtools.runtime.dimensions import SIZES, input_sizes, sizes_in
from graphtools.runtime.recovery import recover_outputs
from graphtools.runtime.samples import first_runs
from graphtools.runtime.values import bytes_in
from graphtools.search.cost import ASSUMED_LENGTH, Cost
from graphtools.search.shape_rules import data_dependent
from graphtools.search.tensors import tensor_uses
from graphtools.slicing.region import Region
from graphtools.vocabulary import ops


def measure_costs(
    graph: Graph, assumed: Mapping[Port, Cost], given: Mapping[str, int], feeds: Mapping[str, Any] | None
) -> tuple[dict[str, int], dict[Port, Cost]] | None:
    """Run the model, and return the dimensions at which it ran, and the costs with each open one as the run shows it.

    A size that depends on the data stays flagged as unknown. Returns None if a run would add nothing to the `assumed`
    costs, and raises `CannotRun` if it fails. `given` holds the dimensions that the user has set.
    """
    described = {port: use.descriptor for port, use in tensor_uses(graph).items()}
    wanted = {port: known for port, known in described.items() if known.nbytes is None or UNCONFIRMED in known.extras}
    is_assumable = all(not assumed[port].unknown and UNCONFIRMED not in wanted[port].extras for port in wanted)
    if not wanted or (is_assumable and feeds is None):
        return None
    counting, names = _counting_graph(graph, wanted)
    with Runner(counting, keep_shapes=False) as runner:
        dims, values = _first_run(runner, graph, given, feeds)
    costs, unbounded = dict(assumed), data_dependent(graph)
    for port, known in wanted.items():
        value, bits = values[names[port]], BITS.get(known.dtype or "")
        costs[port] = Cost(int(port in unbounded), (int(value) * bits + 7) // 8 if bits else bytes_in(value))
    return dims, costs


def _counting_graph(graph: Graph, wanted: Mapping[Port, Descriptor]) -> tuple[Graph, dict[Port, str]]:
    """A graph that gives only each tensor's element count, so that no run holds all the tensors at once."""
    every = [node for scope in scopes(graph) for node in scope.graph.nodes]
    free = NameAllocator(name for node in every for name in (node.name, *(output.name for output in node.outputs)))
    nodes = [node for node in graph.nodes if node.type != ops.NET_OUTPUT]
    names, outputs = {}, []
    for port, known in wanted.items():
        if known.dtype in BITS:
            names[port] = free.take("size")
            nodes.append(Node(names[port], "Size", (port,), outputs=(Descriptor(names[port], "int64", ()),)))
            outputs.append(Port(names[port]))
        else:  # its type has to be seen too
            names[port] = known.name
            outputs.append(port)
    nodes.append(Node(free.take(ops.NET_OUTPUT), ops.NET_OUTPUT, tuple(outputs)))
    return replace(graph, nodes=tuple(nodes), rewired=True), names


def _first_run(
    runner: Runner, graph: Graph, given: Mapping[str, int], feeds: Mapping[str, Any] | None
) -> tuple[dict[str, int], dict[str, Any]]:
    """The dimensions at which the model first runs, and its outputs. The user's inputs leave none to assume."""
    if feeds is not None:
        return {}, runner.run(fit_feeds(graph, feeds))
    lengths = dict.fromkeys([ASSUMED_LENGTH, *sorted((length for _, length in SIZES), reverse=True)])
    [(ran, values)] = first_runs(runner, feeds_to_try(graph, sizes=given, pairs=[(1, each) for each in lengths]), 1)
    return input_sizes(graph, 1, ASSUMED_LENGTH, given) | sizes_in(graph, ran), values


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
    edges = topology(graph)
    needed = edges.ancestors([graph.positions[port.node] for port in ports] + edges.of_type(ops.GRAPH_INPUTS))
    known = {port: graph.node(port.node).output_desc(port.number) for port in ports}
    region = Region(graph, list(compress(range(len(needed)), needed)), outputs=list(known), described=known)
    better, notes = recover_outputs(region, feeds, sizes)
    return known | better, notes
