"""The smallest part of a graph that still shows the fault: the culprit alone, or with the nodes that it needs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from graphtools.bisection.extract import SOURCES, entering, extract, leaving, with_sources
from graphtools.bisection.probes import Probe
from graphtools.bisection.search import Bisection, Judge, Judgement, ask
from graphtools.bisection.steps import steps
from graphtools.errors import GraphToolsError, listing
from graphtools.model import Descriptor, Graph, Port, topology
from graphtools.model.ports import tensor_name

if TYPE_CHECKING:
    from graphtools.bisection.evaluation import Evaluation

_MOST_TRIALS = 40


@dataclass(frozen=True, eq=False)
class Part(Probe):
    """A probe of some nodes only. It takes what they read, with the real values in `values` if it can be run."""

    chosen: frozenset[int]
    values: Evaluation | None = field(repr=False)

    @property
    def is_whole(self) -> bool:
        return False

    @property
    def size(self) -> int:
        return len(self.members)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(
            self.source.nodes[p].name for p in sorted(self.chosen, key=steps(self.source).joins_at.__getitem__)
        )

    @cached_property
    def members(self) -> set[int]:
        return with_sources(self.source, self.chosen)

    @cached_property
    def outputs(self) -> list[Port]:
        return leaving(self.source, self.members)

    @cached_property
    def graph(self) -> Graph:
        # The outputs come last: if the culprit cannot run, its inputs are known all the same.
        self.real(entering(self.source, self.members))
        self.real(self.outputs)
        return extract(self.source, self.members, self.outputs, self._describe)

    def real(self, ports: list[Port]) -> dict[str, Any] | None:
        """The first sample's values by tensor name, if they can be computed."""
        if self.values:
            with suppress(GraphToolsError):
                return {tensor_name(self.source, port): each[0] for port, each in self.values.compute(ports).items()}
        return None

    def _described(self, feeds: Mapping[str, Any] | None) -> Graph:
        return self.graph

    def _describe(self, port: Port) -> Descriptor:
        return self.values.describe(port) if self.values else self.source.node(port.node).output_desc(port.number)


@dataclass(frozen=True, eq=False)
class Reproducer:
    """`inputs` and `outputs` are real values, of an ONNX model that runs. `twin` is the twin's side of the fault."""

    graph: Graph
    nodes: tuple[str, ...]
    summary: str
    reproduces: bool | None
    """None if it was not judged, or the judge could not tell."""
    trials: tuple[tuple[int, Judgement], ...] = ()
    """How many nodes each candidate had, and what the judge said."""
    inputs: Mapping[str, Any] | None = field(default=None, repr=False)
    outputs: Mapping[str, Any] | None = field(default=None, repr=False)
    twin: Graph | None = None
    twin_inputs: Mapping[str, Any] | None = field(default=None, repr=False)

    def to_json(self) -> dict[str, Any]:
        return {
            "nodes": list(self.nodes),
            "reproduces": self.reproduces,
            "summary": self.summary,
            "trials": [{"nodes": count, **said._asdict()} for count, said in self.trials],
        }


def reproduce(
    search: Bisection, judge: Judge | None = None, feeds: Mapping[str, Any] | None = None, *, run: bool = True
) -> Reproducer:
    """The suspects of a finished search as a graph of their own, grown until the judge, if any, calls it bad.

    With `run`, an ONNX model is run on `feeds`, or on seeded inputs, for the values that the suspects really get.

    >>> from graphtools import load_sample
    >>> from graphtools.bisection import bisect
    >>> def two_sums(probe):
    ...     return "bad" if sum(node.type == "Add" for node in probe.graph.nodes) > 1 else "good"
    >>> reproduce(bisect(load_sample("transformer_block"), two_sums), two_sums).nodes
    ('attention/masked', 'attention/add')
    """
    if not search.has_fault:
        raise GraphToolsError(f"there is nothing to reproduce. {search.summary}")
    graph = search.graph
    values = _evaluation(graph, feeds) if run and graph.format == "onnx" else None
    suspects = frozenset(graph.positions[name] for name in search.suspects)
    step = max(steps(graph).joins_at[position] for position in suspects)
    trials: list[tuple[int, Judgement]] = []
    part = Part(graph, step, suspects, values)
    reproduces, summary = None, f"The reproducer holds {listing(part.names)}. It has not been judged."

    def is_bad(chosen: Collection[int]) -> bool:
        if judge and len(trials) < _MOST_TRIALS:
            trials.append((len(chosen), ask(judge, Part(graph, step, frozenset(chosen), values))))
            return trials[-1][1].verdict == "bad"
        return False

    if is_bad(suspects):
        reproduces, summary = True, f"The fault shows in {listing(part.names)} alone."
    elif judge and trials[0][1].verdict == "skip":
        summary = f"The reproducer holds {listing(part.names)}. The judge could not tell whether it shows the fault."
    elif judge and (found := _accomplices(suspects, _candidates(graph, suspects, step), is_bad)):
        part = Part(graph, step, frozenset(found), values)
        others = listing(name for name in part.names if name not in search.suspects)
        reproduces, summary = True, f"The fault shows only in combination: {listing(search.suspects)} with {others}."
    elif judge:
        reproduces, summary = False, "No part of the graph shows the fault when it is taken out; only the probe does."

    has_inputs = values and part.real(entering(graph, part.members)) is not None
    if graph.format == "onnx" and run and not has_inputs:
        summary += " Its inputs could not be computed."
    inputs = values.feeds(part.members)[0] if values and has_inputs else None
    return Reproducer(part.graph, part.names, summary, reproduces, tuple(trials), inputs, part.real(part.outputs))


def _evaluation(graph: Graph, feeds: Mapping[str, Any] | None) -> Evaluation | None:
    from graphtools.bisection.evaluation import Evaluation, seeded_samples
    from graphtools.runtime import CannotRun, fit_feeds, make_feeds

    if feeds is not None:
        return Evaluation(graph, [fit_feeds(graph, feeds)])
    with suppress(CannotRun):
        return Evaluation(graph, seeded_samples(graph, 1))
    # The whole model does not run, which may be the very fault; what comes before the culprit still can.
    with suppress(CannotRun):
        return Evaluation(graph, [make_feeds(graph)])
    return None


def _candidates(graph: Graph, suspects: Collection[int], step: int) -> list[int]:
    """The rest of the bad probe, likeliest first: the suspects' ancestors, latest first, then the other nodes."""
    joins_at, is_ancestor = steps(graph).joins_at, topology(graph).ancestors(suspects)
    rest = (p for p, node in enumerate(graph.nodes) if joins_at[p] <= step and node.type not in SOURCES)
    return sorted((p for p in rest if p not in suspects), key=lambda p: (not is_ancestor[p], -joins_at[p]))


def _accomplices(
    suspects: Collection[int], candidates: list[int], is_bad: Callable[[Collection[int]], bool]
) -> list[int] | None:
    """The suspects with few enough candidates to be bad. Each round finds the furthest candidate that is needed."""
    needed, good, bad = list(suspects), 0, 1
    while candidates and not is_bad(needed + candidates[:bad]):
        if bad >= len(candidates):
            return None
        good, bad = bad, min(2 * bad, len(candidates))
    while candidates:
        while bad - good > 1:
            middle = (good + bad) // 2
            good, bad = (good, middle) if is_bad(needed + candidates[:middle]) else (middle, bad)
        if not bad:
            break
        needed.append(candidates[bad - 1])
        candidates, good, bad = candidates[: bad - 1], -1, bad - 1
    return needed if len(needed) > len(suspects) else None
