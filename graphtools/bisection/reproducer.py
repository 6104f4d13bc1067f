"""The smallest part of a graph that still shows the fault: the culprit alone, or with the nodes that it needs."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from graphtools.bisection.probes import Probe
from graphtools.bisection.search import Bisection, Judge, Judgement, Verdict, ask
from graphtools.errors import GraphToolsError, listing
from graphtools.model import Descriptor, Graph, Port, topology
from graphtools.model.inferred import produced_at
from graphtools.model.ports import tensor_name
from graphtools.slicing.node_sets import SOURCES, entering, leaving, region_of, with_sources
from graphtools.slicing.steps import steps

if TYPE_CHECKING:
    from graphtools.runtime.evaluation import Evaluation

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
        return region_of(self.source, self.members, self.outputs, self._describe).build()

    def real(self, ports: list[Port]) -> dict[str, Any] | None:
        """The first sample's values by tensor name, if they can be computed."""
        if self.values:
            with suppress(GraphToolsError):
                return {tensor_name(self.source, port): each[0] for port, each in self.values.compute(ports).items()}
        return None

    def _described(self, feeds: Mapping[str, Any] | None) -> Graph:
        return self.graph

    def _describe(self, port: Port) -> Descriptor:
        return self.values.describe(port) if self.values else produced_at(self.source, port)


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
    values = _evaluation(graph, feeds) if run and graph.traits.can_run else None
    suspects = frozenset(graph.positions[name] for name in search.suspects)
    step = max(steps(graph).joins_at[position] for position in suspects)
    part = Part(graph, step, suspects, values)
    trials: list[tuple[int, Judgement]] = []
    reproduces, summary = None, f"The reproducer holds {listing(part.names)}. It has not been judged."
    if judge:
        retrial = _Retrial(part, judge)
        part, reproduces, summary = retrial.conclude(search.suspects)
        trials = retrial.answers

    inputs = None
    if values and part.real(entering(graph, part.members)) is not None:
        inputs = values.feeds(part.members)[0]
    elif run and graph.traits.can_run:
        summary += " Its inputs could not be computed."
    return Reproducer(part.graph, part.names, summary, reproduces, tuple(trials), inputs, part.real(part.outputs))


def _evaluation(graph: Graph, feeds: Mapping[str, Any] | None) -> Evaluation | None:
    from graphtools.runtime import CannotRun, fit_feeds, make_feeds
    from graphtools.runtime.evaluation import Evaluation
    from graphtools.runtime.samples import seeded_samples

    if feeds is not None:
        return Evaluation(graph, [fit_feeds(graph, feeds)])
    with suppress(CannotRun):
        return Evaluation(graph, seeded_samples(graph, 1))
    # The whole model does not run, which may be the very fault; what comes before the culprit still can.
    with suppress(CannotRun):
        return Evaluation(graph, [make_feeds(graph)])
    return None


class _Retrial:
    """Judges the suspects' part, and larger ones if it passes, in at most `_MOST_TRIALS` answers."""

    def __init__(self, part: Part, judge: Judge) -> None:
        self._part, self._judge = part, judge
        self.answers: list[tuple[int, Judgement]] = []

    def conclude(self, suspects: tuple[str, ...]) -> tuple[Part, bool | None, str]:
        """The part to keep, whether it shows the fault, and a sentence that says so."""
        part, names = self._part, listing(self._part.names)
        verdict = self._verdict([])
        if verdict == "bad":
            return part, True, f"The fault shows in {names} alone."
        if verdict == "skip":
            return part, None, f"The reproducer holds {names}. The judge could not tell whether it shows the fault."
        if not (accomplices := self._accomplices()):
            return part, False, "No part of the graph shows the fault when it is taken out; only the probe does."
        grown = self._with(accomplices)
        others = listing(name for name in grown.names if name not in suspects)
        return grown, True, f"The fault shows only in combination: {listing(suspects)} with {others}."

    def _with(self, others: list[int]) -> Part:
        return replace(self._part, chosen=self._part.chosen.union(others))

    def _verdict(self, others: list[int]) -> Verdict:
        part = self._with(others)
        said = ask(self._judge, part)
        self.answers.append((len(part.chosen), said))
        return said.verdict

    def _accomplices(self) -> list[int]:
        """Few enough other nodes to make the part bad. Each round finds the furthest candidate that is needed."""
        candidates = self._candidates()
        # With the first `good` candidates the part passes, and with the first `bad` it fails.
        good, bad = 0, 1
        while candidates and self._verdict(candidates[:bad]) != "bad":
            if bad == len(candidates):
                return []
            good, bad = bad, min(2 * bad, len(candidates))
        needed: list[int] = []
        while candidates and bad and len(self.answers) < _MOST_TRIALS:
            if bad - good > 1:
                middle = (good + bad) // 2
                is_bad = self._verdict(needed + candidates[:middle]) == "bad"
                good, bad = (good, middle) if is_bad else (middle, bad)
            else:
                needed.append(candidates[bad - 1])
                good, bad = -1, bad - 1
        return needed + candidates[:bad]

    def _candidates(self) -> list[int]:
        """The rest of the bad probe, likeliest first: the suspects' ancestors, latest first, then the other nodes."""
        graph, suspects = self._part.source, self._part.chosen
        joins_at, is_ancestor = steps(graph).joins_at, topology(graph).ancestors(suspects)
        rest = (p for p, node in enumerate(graph.nodes) if joins_at[p] <= self._part.step and node.type not in SOURCES)
        return sorted((p for p in rest if p not in suspects), key=lambda p: (not is_ancestor[p], -joins_at[p]))
