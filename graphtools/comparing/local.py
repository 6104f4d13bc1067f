"""Local values: what the twin's segments give when they are fed the model's values, so that they inherit no error."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import ml_dtypes
import numpy

from graphtools.comparing.tolerance import is_float
from graphtools.comparing.twin import Twin
from graphtools.model import Descriptor, Graph, Node, Port, reads
from graphtools.model.ports import tensor_name
from graphtools.runtime import CannotRun, Runner
from graphtools.runtime.evaluation import Evaluation
from graphtools.runtime.values import is_text
from graphtools.runtime.worker import TimedOut
from graphtools.slicing.node_sets import in_order
from graphtools.slicing.region import NewInput, Region
from graphtools.vocabulary import ops

Disturbance = tuple[Callable[[Port, Any], Any], Callable[[Node], Node]]
"""What to do to each value that a segment is fed, and to each of its nodes."""


def severed(
    graph: Graph,
    members: Collection[int],
    fed: Collection[Port],
    outputs: Sequence[Port],
    describe: Callable[[Port], Descriptor],
) -> tuple[Graph, dict[Port, str]]:
    """The members as a graph in which every read of a `fed` tensor is a new input, even if a member computes it.

    Also gives the names of those inputs.
    """
    ordered = in_order(graph, members)
    taking: dict[Port, list[Port]] = {}
    for node in map(graph.nodes.__getitem__, ordered):
        for number, source in enumerate(reads(node)):
            if source and source in fed:
                taking.setdefault(source, []).append(Port(node.name, number))
    names = {port: f"{tensor_name(graph, port)}/from the other side" for port in taking}
    entries = [NewInput(names[p], p, taking[p], replace(describe(p), name=names[p])) for p in taking]
    inputs = [position for position in ordered if graph.nodes[position].type == ops.DATA]
    computing = [position for position in ordered if graph.nodes[position].type != ops.DATA]
    built = Region(graph, computing, own_inputs=inputs, new_inputs=entries, keeps_detached=False).build()
    exit_node = Node("the segments' results", ops.NET_OUTPUT, tuple(outputs), input_descs=tuple(map(describe, outputs)))
    return replace(built, nodes=(*built.nodes, exit_node)), names


def local_values(
    twin: Twin, own: Evaluation, theirs: Evaluation, anchors: list[Port], disturbance: Disturbance | None = None
) -> dict[Port, list[Any]]:
    """For each of these anchors, in one run. One is left out if its segment cannot take the model's values."""
    if not anchors:
        return {}
    try:
        return _run(twin, own, theirs, anchors, disturbance)
    except TimedOut:
        return {}
    except CannotRun:
        if len(anchors) == 1:
            return {}
    halves = anchors[: len(anchors) // 2], anchors[len(anchors) // 2 :]
    return {p: found for half in halves for p, found in local_values(twin, own, theirs, half, disturbance).items()}


def _run(
    twin: Twin, own: Evaluation, theirs: Evaluation, anchors: list[Port], disturbance: Disturbance | None
) -> dict[Port, list[Any]]:
    graph, outputs = twin.graph, [twin.anchors[port] for port in anchors]
    members = {position for port in anchors for position in twin.their_segment(port)}
    read = {port for position in members for port in reads(graph.nodes[position]) if port and port in twin.standing_for}
    values = own.compute(sorted(twin.standing_for[port] for port in read))

    def describe(port: Port) -> Descriptor:
        shape = own.describe(twin.standing_for[port]).shape if port in read else None
        return Descriptor(tensor_name(graph, port), theirs.dtype(port), shape)

    part, names = severed(graph, members, read, list(dict.fromkeys(outputs)), describe)
    change_value, change_node = disturbance or (lambda port, value: value, None)
    if change_node:
        part = replace(part, nodes=tuple(map(change_node, part.nodes)))
    inputs = [Port(graph.nodes[position].name) for position in members if graph.nodes[position].type == ops.DATA]
    runs = []
    with Runner(twin.side.part(part), keep_shapes=False) as runner:
        for number, sample in enumerate(theirs.samples):
            feeds: dict[Port, Any] = {
                p: sample[tensor_name(graph, p)] for p in inputs if tensor_name(graph, p) in sample
            }
            feeds |= {p: saturated(values[twin.standing_for[p]][number], theirs.dtype(p)) for p in read}
            runs.append(runner.run(_by_name(graph, names, {p: change_value(p, v) for p, v in feeds.items()})))
    return {port: [run[tensor_name(graph, twin.anchors[port])] for run in runs] for port in anchors}


def _by_name(graph: Graph, names: Mapping[Port, str], feeds: Mapping[Port, Any]) -> dict[str, Any]:
    return {names.get(port) or tensor_name(graph, port): value for port, value in feeds.items()}


def saturated(value: Any, dtype: str | None) -> Any:
    """The value in another type. A finite one that is too large becomes the largest, as a mask does in a converter."""
    if not isinstance(value, numpy.ndarray) or is_text(value) or not dtype or value.dtype.name == dtype:
        return value
    with numpy.errstate(all="ignore"):
        cast = value.astype(dtype)
        if is_float(value) and is_float(cast) and cast.itemsize < value.itemsize:
            most = float(ml_dtypes.finfo(cast.dtype).max)  # type: ignore[no-untyped-call]
            if not -most <= value.min(initial=0) <= value.max(initial=0) <= most:
                return numpy.where(numpy.isfinite(value), value.clip(-most, most), value).astype(dtype)
    return cast
