"""Local values: what the twin's nodes give when they are fed the model's values, so that they inherit no error."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy

from graphtools.comparing.twin import Twin
from graphtools.model import Descriptor, Graph, Node, Port, reads
from graphtools.model.ports import tensor_name
from graphtools.runtime import CannotRun, Runner
from graphtools.runtime.evaluation import Evaluation
from graphtools.runtime.values import is_text
from graphtools.slicing.node_sets import in_order, needed
from graphtools.slicing.region import NewInput, Region
from graphtools.vocabulary import ops


class Local(NamedTuple):
    """A tensor's local value in each sample, the twin's nodes that compute it, and what of the twin they are fed."""

    values: list[Any]
    nodes: list[Node]
    fed: dict[Port, list[Any]]


def local_values(twin: Twin, own: Evaluation, theirs: Evaluation, ports: list[Port]) -> dict[Port, Local]:
    """For these tensors of the model, in one run. A tensor is left out if the twin's nodes cannot take the values."""
    wanted = {port: twin.counterparts[port] for port in ports if twin.counterparts.get(port) in twin.computed}
    if not wanted:
        return {}
    try:
        return _run(twin, own, theirs, wanted)
    except CannotRun:
        if len(wanted) == 1:
            return {}
    halves = list(wanted)[: len(wanted) // 2], list(wanted)[len(wanted) // 2 :]
    return {port: found for half in halves for port, found in local_values(twin, own, theirs, half).items()}


def _run(twin: Twin, own: Evaluation, theirs: Evaluation, wanted: Mapping[Port, Port]) -> dict[Port, Local]:
    graph, given = twin.graph, twin.computed
    segments = {}
    for port in wanted.values():
        position = graph.positions[port.node]
        segments[port] = {position, *needed(graph, filter(None, reads(graph.nodes[position])), given)}
    members = in_order(graph, set().union(*segments.values()))
    readers: dict[Port, list[Port]] = {}
    for node in map(graph.nodes.__getitem__, members):
        for number, source in enumerate(reads(node)):
            if source and source in given:
                readers.setdefault(source, []).append(Port(node.name, number))
    values = own.compute([given[port] for port in readers])
    fed = {port: [_cast(value, theirs.dtype(port)) for value in values[given[port]]] for port in readers}
    entries = [
        NewInput(name, port, consumers, Descriptor(name, theirs.dtype(port)))
        for port, consumers in readers.items()
        for name in [f"{tensor_name(graph, port)}/from the model"]
    ]
    inputs = [position for position in members if graph.nodes[position].type == ops.DATA]
    names = [graph.nodes[position].output_desc(0).name for position in inputs]
    with Runner(_severed(theirs, members, inputs, entries, list(segments)), keep_shapes=False) as runner:
        runs = [
            runner.run({n: sample[n] for n in names if n in sample} | {e.name: fed[e.source][number] for e in entries})
            for number, sample in enumerate(theirs.samples)
        ]
    found = {}
    for port, counterpart in wanted.items():
        nodes = [graph.nodes[position] for position in segments[counterpart]]
        read = {source: fed[source] for node in nodes for source in reads(node) if source in fed}
        found[port] = Local([run[tensor_name(graph, counterpart)] for run in runs], nodes, read)
    return found


def _severed(
    theirs: Evaluation, members: list[int], inputs: list[int], entries: list[NewInput], outputs: list[Port]
) -> Graph:
    """The members, none of which reads another's paired tensor: that comes from a new input."""
    graph = theirs.graph
    computing = [position for position in members if graph.nodes[position].type != ops.DATA]
    built = Region(graph, computing, own_inputs=inputs, new_inputs=entries, keeps_detached=False).build()
    described = tuple(Descriptor(tensor_name(graph, port), theirs.dtype(port)) for port in outputs)
    exit_node = Node("local values", ops.NET_OUTPUT, tuple(outputs), input_descs=described)
    return replace(built, nodes=(*built.nodes, exit_node))


def _cast(value: Any, dtype: str | None) -> Any:
    if not isinstance(value, numpy.ndarray) or is_text(value) or not dtype:
        return value
    with numpy.errstate(all="ignore"):
        return value.astype(dtype, copy=False)
