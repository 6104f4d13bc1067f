"""Run an ONNX model to learn what its file and static inference leave open."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from graphtools.formats.onnx import UNCONFIRMED
from graphtools.model import Descriptor, Finding, Graph, Node, Port, scopes, topology
from graphtools.model.dtypes import BITS
from graphtools.model.names import NameAllocator
from graphtools.runtime import CannotRun, Runner, fit_feeds, input_sizes, make_feeds, probe_boundary
from graphtools.runtime.values import bytes_in
from graphtools.search.shape_rules import data_dependent
from graphtools.search.sizes import LENGTHS, Cost, Sizes
from graphtools.search.wires import wires
from graphtools.slicing import Boundary, slice_flagged
from graphtools.slicing.stages import Feed
from graphtools.vocabulary import ops


def measured(sizes: Sizes, given: Mapping[str, int]) -> Sizes:
    """The sizes with each open one replaced by what a run shows. One that depends on the data stays flagged."""
    graph = sizes.graph
    described = {port: wire.descriptor for port, wire in wires(graph).items()}
    wanted = {port: known for port, known in described.items() if known.nbytes is None or UNCONFIRMED in known.extras}
    is_assumable = all(not sizes.costs[port].unknown and UNCONFIRMED not in wanted[port].extras for port in wanted)
    if not wanted or (is_assumable and sizes.feeds is None):
        return sizes
    counting, names = _counting_graph(graph, wanted)
    try:
        with Runner(counting, keep_shapes=False) as runner:
            dims, values = _first_run(runner, sizes, given)
    except CannotRun as error:
        message = f"The model was not run, so some sizes stay unknown: {error}"
        return replace(sizes, warnings=(Finding("not-measured", "warning", None, message),))
    costs, unbounded = dict(sizes.costs), data_dependent(graph)
    for port, known in wanted.items():
        value, bits = values[names[port]], BITS.get(known.dtype or "")
        costs[port] = Cost(int(port in unbounded), (int(value) * bits + 7) // 8 if bits else bytes_in(value))
    return replace(sizes, dims=dims, costs=costs)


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


def _first_run(runner: Runner, sizes: Sizes, given: Mapping[str, int]) -> tuple[dict[str, int], dict[str, Any]]:
    """The dimensions at which the model first runs, and its outputs. The user's inputs leave none to assume."""
    if sizes.feeds is not None:
        return {}, runner.run(fit_feeds(sizes.graph, sizes.feeds))
    errors = []
    for dims in dict.fromkeys(tuple({**input_sizes(sizes.graph, 1, length), **given}.items()) for length in LENGTHS):
        try:
            return dict(dims), runner.run(make_feeds(sizes.graph, sizes=dict(dims)))
        except CannotRun as error:
            errors.append(error)
    raise errors[0]


def probe_boundaries(
    graph: Graph, boundaries: Sequence[Sequence[Port]], feeds: Mapping[str, Any] | None
) -> tuple[dict[Port, Descriptor], tuple[Finding, ...]]:
    """`probe_boundary` for many boundaries, with one loading of the model where all of it runs."""
    found, failures = _probed(graph, list(chain.from_iterable(boundaries)), feeds)
    for ports in boundaries[:-1] if failures else ():
        earlier, fails_too = _probed(graph, ports, feeds)
        if fails_too:
            break
        found |= earlier
    return found, failures


def _probed(
    graph: Graph, ports: Sequence[Port], feeds: Mapping[str, Any] | None
) -> tuple[dict[Port, Descriptor], tuple[Finding, ...]]:
    if not ports:
        return {}, ()
    edges = topology(graph)
    needed = edges.ancestors([graph.positions[port.node] for port in ports] + edges.of_type(ops.GRAPH_INPUTS))
    known = {port: graph.node(port.node).output_desc(port.number) for port in ports}
    exposing = Boundary(tuple(Feed(port, ()) for port in known), produced=known, consumed=known)
    cut = probe_boundary(replace(slice_flagged(graph, bytes(needed)), boundary=exposing), feeds)
    return dict(cut.boundary.produced), cut.notes
