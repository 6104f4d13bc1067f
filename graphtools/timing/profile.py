"""Lay the rows of a profile on the nodes of a graph. Rows join by name, never by type."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from math import fsum
from typing import Any

from graphtools.errors import listing
from graphtools.formats.data.profiles import Kernel, Kernels, read_profile
from graphtools.formats.plumbing.progress import Progress
from graphtools.matching.flat import NodeRef
from graphtools.matching.sources import Sources, nodes_by_name
from graphtools.model import Graph
from graphtools.model.arguments import checks_graphs
from graphtools.timing.report import Timed, TimeReport

_OVERLAP = "Streams overlap, so a sum of times is not a latency."


@checks_graphs
def profile_graph(
    graph: Graph,
    profile: str | os.PathLike[str] | None = None,
    *,
    compiled: Graph | None = None,
    inputs: Mapping[str, Any] | None = None,
    sizes: Mapping[str, int] | None = None,
    runs: int = 10,
    progress: Progress | None = None,
) -> TimeReport:
    """The time of each node, from a profile's file or folder. `compiled` is the graph that ran, if not `graph` itself.

    Without a profile, an ONNX model is optimised and run `runs` times here, on `inputs` or on seeded ones of `sizes`.

    >>> from graphtools import load_sample
    >>> report = profile_graph(load_sample("text_classifier"), runs=2)
    >>> report.nodes[0].times_run, report.mismatch
    (2, None)
    """
    if profile is None:
        from graphtools.timing.running import timed_run

        compiled, kernels = timed_run(graph, compiled, inputs, sizes, runs, progress)
    else:
        kernels = read_profile(profile)
    candidates = [compiled] if compiled else _as_it_may_have_run(graph, kernels)
    ran, names = graph, dict[str, str]()
    for candidate in candidates:
        if len(found := _node_names(candidate, kernels)) > len(names) or candidate is compiled:
            ran, names = candidate, found
        if len(names) == len(kernels.kernels):
            break
    return _report(Sources(graph, ran), kernels, names)


def _as_it_may_have_run(graph: Graph, kernels: Kernels) -> Iterator[Graph]:
    """onnxruntime names the nodes that its optimiser made, and does not say at which level it ran."""
    yield graph
    if kernels.is_onnxruntime and graph.traits.can_run:
        from graphtools.runtime import CannotRun
        from graphtools.runtime.optimiser import optimised
        from graphtools.runtime.side import LEVELS

        with suppress(CannotRun):
            yield from (optimised(graph, level) for level in reversed(LEVELS))


def _node_names(ran: Graph, kernels: Kernels) -> dict[str, str]:
    """For each row that has one, the node that ran."""
    nodes = nodes_by_name(ran)
    if not (kernels.is_onnxruntime and ran.traits.can_run):
        return {each.name: each.name for each in kernels.kernels if kernels.has_names and each.name in nodes}
    from graphtools.formats.onnx import profiled_names

    names = profiled_names(ran)
    # Exporters name nodes by a counter, so another model may well have the same names.
    return {
        each.name: names[each.name]
        for each in kernels.kernels
        if each.name in names and each.type in ("", nodes[names[each.name]][1].type.rpartition("::")[2])
    }


def _report(sources: Sources, kernels: Kernels, names: Mapping[str, str]) -> TimeReport:
    groups: dict[tuple[NodeRef, ...], list[Kernel]] = {}
    unmatched, names, types = [], dict(names), dict[tuple[NodeRef, ...], str]()
    is_by_device_names = sources.compiled is sources.source and kernels.has_names and not kernels.is_onnxruntime
    for kernel in sorted(kernels.kernels, key=lambda each: -each.total_us):
        nodes = sources.of(names[kernel.name]) if kernel.name in names else ()
        if is_by_device_names and (members := sources.on_device.nodes(kernel.name)):
            nodes, names[kernel.name] = tuple(NodeRef(name, None) for name in members), members[-1]
        if nodes:
            types.setdefault(nodes, _type_of(sources, nodes, names[kernel.name]))
            groups.setdefault(nodes, []).append(kernel)
        else:
            unmatched.append(Timed((kernel.name,), *kernel[1:], (kernel.name,)))
    timed = (_as_one(nodes, types[nodes], group) for nodes, group in groups.items())
    notes = [*kernels.notes, *([] if kernels.is_onnxruntime else [_OVERLAP])]
    if made := [each.names[0] for each in unmatched if each.names[0] in names]:
        notes.append(f"No node of the source model is known to stand behind {listing(made, 3)}.")
    return TimeReport(
        sources.source,
        tuple(sorted(timed, key=lambda each: -each.typical_us)),
        tuple(sorted(unmatched, key=lambda each: -each.typical_us)),
        kernels.runs,
        _mismatch(sources, kernels, names, sum(map(len, groups.values()))),
        tuple(notes),
    )


def _type_of(sources: Sources, nodes: tuple[NodeRef, ...], ran: str) -> str:
    """From the graph, since a profile gives a fused kernel its first member's type, or one for all fusions."""
    if len(nodes) > 1 and sources.compiled is not sources.source:
        return nodes_by_name(sources.compiled)[ran][1].type
    return "+".join(nodes_by_name(sources.source)[node.name][1].type for node in nodes)


def _as_one(nodes: tuple[NodeRef, ...], kind: str, kernels: list[Kernel]) -> Timed:
    """One original may run as several kernels."""
    count = max(each.times_run for each in kernels)
    return Timed(
        tuple(node.name for node in nodes if node.graph == nodes[-1].graph),
        kind,
        count,
        fsum((each.median_us or 0) * (each.times_run / count) for each in kernels),
        fsum(each.total_us for each in kernels),
        tuple(each.name for each in kernels),
        nodes[-1].graph,
    )


def _mismatch(sources: Sources, kernels: Kernels, names: Mapping[str, str], laid: int) -> str | None:
    if not kernels.has_names:
        return "This table sums by operator type and names no node, so it fits no graph. Open the op_summary beside it."
    is_compiled = sources.compiled is not sources.source
    if 2 * len(names) >= len(kernels.kernels):
        is_foreign = not laid or (is_compiled and 4 * laid < len(names))
        return "The profile fits the compiled graph, but that was compiled from another graph." if is_foreign else None
    graph_kind = "compiled graph" if is_compiled else "graph"
    found = f"{len(names):,} of its {len(kernels.kernels):,} names are nodes of the {graph_kind}"
    if kernels.is_eager:
        return f"This is a profile of an eager run, not of this graph or any other: {found}."
    remedy = "" if is_compiled or kernels.is_onnxruntime else " If it is of this one compiled, give the compiled graph."
    return f"This seems to be a profile of another graph: {found}.{remedy}"
