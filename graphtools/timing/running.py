"""Time an ONNX model on this machine's CPU."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy

from graphtools.errors import GraphToolsError, LimitError
from graphtools.formats.data.profiles import Kernels, from_events
from graphtools.formats.plumbing.json_file import read_json
from graphtools.formats.plumbing.progress import Progress
from graphtools.formats.plumbing.scratch import Scratch, require_room
from graphtools.model import Graph
from graphtools.runtime import Runner, Runtime, Side, fit_feeds
from graphtools.runtime.feeds import feeds_to_try, refuse_sizes
from graphtools.runtime.optimiser import optimised
from graphtools.runtime.samples import first_runs

MAX_EVENTS = 900_000
"""onnxruntime drops all events past a million, without a word."""


def timed_run(
    graph: Graph,
    compiled: Graph | None,
    inputs: Mapping[str, Any] | None,
    sizes: Mapping[str, int] | None,
    runs: int,
    progress: Progress | None,
) -> tuple[Graph, Kernels]:
    """The model as it ran, which is optimised unless `compiled` is given, and its times after one run to warm up."""
    if not (graph.traits.can_run and (compiled or graph).traits.can_run):
        raise GraphToolsError("only an ONNX model can be run here. For any other, give the profile that msprof wrote.")
    if runs < 1:
        raise GraphToolsError("the number of runs must be at least 1.")
    if inputs:
        refuse_sizes(sizes)
    report = progress or (lambda share, doing: None)
    report(0, "Optimising")
    side = Side(graph)
    if side.runtime.name not in ("onnxruntime", "optimized"):  # only that runtime knows what it will fuse
        ran = compiled or graph
    else:
        ran, side = (
            compiled or optimised(graph, side.runtime.option),
            Side(graph, Runtime(timeout=side.runtime.timeout)),
        )
    if (most := MAX_EVENTS // (len(ran.nodes) + 2) - 1) < runs:
        raise LimitError(f"{runs:,} runs is past the limit of {MAX_EVENTS:,} timed kernels. This model allows {most}.")
    with Scratch() as folder, Runner(side.part(ran), trace=folder / "times") as runner:
        [(feeds, _)] = first_runs(runner, [fit_feeds(ran, inputs)] if inputs else feeds_to_try(ran, sizes=sizes), 1)
        for done in range(runs):
            report(done / runs, "Running the model")
            runner.run(feeds)
        trace = runner.end_profiling()
        require_room(trace.parent)
        kernels = from_events(read_json(trace), last_runs=runs)
    shapes = ", ".join(
        f"{name} {list(value.shape)}" for name, value in feeds.items() if isinstance(value, numpy.ndarray)
    )
    who = "onnxruntime ran it on this machine's CPU" if side.runtime.is_plain else f"It ran in {side.runtime}"
    note = f"{who}, with {'the given' if inputs else 'made-up'} inputs: {shapes:.300}."
    return ran, replace(kernels, notes=(*kernels.notes, note, *runner.notes))
