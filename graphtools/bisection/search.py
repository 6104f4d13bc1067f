"""The search. Its whole state is the list of answers, so a command, a comparison and a person can all drive it."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from graphtools.bisection.probes import Probe
from graphtools.errors import GraphToolsError, listing
from graphtools.model import Graph
from graphtools.model.arguments import checks_graphs
from graphtools.slicing.steps import steps

Verdict: TypeAlias = Literal["good", "bad", "skip"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
Outcome: TypeAlias = Literal["open", "culprit", "range", "passes", "always-bad", "unknown"]

_PATIENCE = 20
"""After this many skips among the suspects, only the two ends of the range are narrowed further."""


class Judgement(NamedTuple):
    verdict: Verdict
    detail: str = ""


Judge: TypeAlias = Callable[[Probe], Verdict | Judgement]


class Trial(NamedTuple):
    """The answer for the probe that ends with the node `after`; None is the probe of the inputs alone."""

    after: str | None
    verdict: Verdict
    detail: str = ""


@checks_graphs
@dataclass(frozen=True, eq=False)
class Bisection:
    """A search for the first faulty node. Each answer gives a new one.

    >>> from graphtools import load_sample
    >>> search = Bisection(load_sample("residual_network"))
    >>> search.probe.is_whole, len(search.suspects)
    (True, 13)
    >>> len(search.answer("bad").answer("good").suspects), search.answer("good").outcome
    (7, 'passes')
    """

    graph: Graph
    trials: tuple[Trial, ...] = ()
    unseen: tuple[str, ...] = ()
    """Nodes before the last good probe that the judge could not look at, and that stay under suspicion."""
    on_passing: str = "The whole graph passes, so there is no fault to find."
    """The summary if it does. A judge that can miss a fault says less."""

    def __post_init__(self) -> None:
        for trial in self.trials:
            if trial.after is not None:
                self.graph.node(trial.after)

    @cached_property
    def probe(self) -> Probe | None:
        """What to judge next, or None once the search is over. The whole graph comes first."""
        last = steps(self.graph).last
        if last not in self._verdicts:
            return Probe(self.graph, last)
        good, bad = self._bounds
        skipped = sorted(step for step in self._verdicts if good < step < bad)
        gaps = list(pairwise([good, *skipped, bad]))
        low, high = max(gaps if len(skipped) < _PATIENCE else (gaps[0], gaps[-1]), key=lambda gap: gap[1] - gap[0])
        return Probe(self.graph, (low + high) // 2) if high - low > 1 else None

    def answer(self, verdict: Verdict, detail: str = "") -> Bisection:
        if verdict not in VERDICTS:
            raise GraphToolsError(f"{verdict!r} is not an answer. Choose from {listing(VERDICTS)}.")
        if self.probe is None:
            raise GraphToolsError("the search is over, so there is no probe to judge.")
        return replace(self, trials=(*self.trials, Trial(self.probe.after, verdict, detail)))

    def undo(self) -> Bisection:
        return replace(self, trials=self.trials[:-1])

    def run(self, judge: Judge, on_trial: Callable[[Bisection], None] | None = None) -> Bisection:
        """Ask the judge until the search is over."""
        search = self
        while search.probe:
            search = search.answer(*ask(judge, search.probe))
            if on_trial:
                on_trial(search)
        return search

    def resume(
        self, judge: Judge, on_trial: Callable[[Bisection], None], on_stale: Callable[[Trial, Trial], None]
    ) -> Bisection:
        """As `run`, from answers that were given earlier, when the graph or the judge may have been different.

        Those that decide the outcome are judged again. If one no longer holds, `on_stale` is told the old and the new
        answer, and the search goes on without any of the earlier ones.
        """
        earlier, search = self.trials, self.run(judge, on_trial)
        for step in search._deciding_steps:
            old = [trial for trial in search.trials if self._step(trial) == step][-1]
            if old not in earlier:
                continue
            new = Trial(old.after, *ask(judge, Probe(self.graph, step)))
            earlier = tuple(trial for trial in earlier if trial != old)
            if new.verdict != old.verdict:
                on_stale(old, new)
                search = replace(search, trials=(*(t for t in search.trials if t != old and t not in earlier), new))
                on_trial(search)
                return search.run(judge, on_trial)
        return search

    @property
    def _deciding_steps(self) -> list[int]:
        """The first bad step, or else the whole graph, and the last good step."""
        good, bad = self._bounds
        return [step for step in dict.fromkeys([min(bad, steps(self.graph).last), good]) if step in self._verdicts]

    @cached_property
    def suspects(self) -> tuple[str, ...]:
        """The nodes after the last good probe, up to the first bad one, in running order."""
        good, bad = self._bounds
        # The inputs are suspects only if the search ended without being able to clear them.
        first = max(good + 1, 1) if self.probe else good + 1
        groups = steps(self.graph).nodes[first : bad + 1] if bad else []
        return (*self.unseen, *(self.graph.nodes[position].name for group in groups for position in group))

    @property
    def outcome(self) -> Outcome:
        good, bad = self._bounds
        last = steps(self.graph).last
        if self.probe:
            return "open"
        if good == last:
            return "passes"
        if bad > last:
            return "unknown"
        if bad == 0:
            return "always-bad"
        return "culprit" if len(self.suspects) == 1 else "range"

    @property
    def has_fault(self) -> bool:
        """Whether the search has ended on a culprit, or on a range that holds one."""
        return self.outcome in ("culprit", "range")

    @property
    def culprit(self) -> str | None:
        """The node whose probe was judged bad, when the probe just before it was judged good."""
        return self.suspects[0] if self.outcome == "culprit" else None

    @property
    def probes_left(self) -> int:
        """At most this many more, unless some are skipped."""
        good, bad = self._bounds
        last = steps(self.graph).last
        return (last not in self._verdicts) + (min(bad, last) - good - 1).bit_length() if self.probe else 0

    @property
    def summary(self) -> str:
        """Where the search stands, in a sentence or two."""
        suspects = self.suspects
        match self.outcome:
            case "open":
                return f"{len(suspects):,} of the nodes are still suspects."
            case "passes":
                return self.on_passing
            case "unknown":
                return "No probe was bad, and the whole graph could not be judged."
            case "always-bad":
                return "Even the probe that holds only the graph's inputs is bad. Check the judge and the inputs."
            case "culprit":
                named = f"{suspects[0]!r} ({self.graph.node(suspects[0]).type})"
                if not self._verdicts.get(self._bounds[0]):  # without inputs, nothing comes before the first node
                    return f"The very first node, {named}, is bad. No probe was good, so check the judge too."
                return f"The first faulty node is {named}: its probe is bad, and the one before it is good."
        good, bad = self._bounds
        if bad - good > 1:
            cause = "Skipped probes leave a range"
        else:
            cause = "Some values could not be compared" if self.unseen else "A loop can only be probed whole"
        return f"{cause}: the fault is in one of {len(suspects):,} nodes, from {suspects[0]!r} to {suspects[-1]!r}."

    def to_json(self) -> dict[str, Any]:
        joining = sorted(steps(self.graph).joins_at)
        return {
            "culprit": self.culprit,
            "outcome": self.outcome,
            "summary": self.summary,
            "suspects": list(self.suspects),
            "trials": [{**t._asdict(), "nodes": bisect_right(joining, self._step(t))} for t in self.trials],
        }

    def _step(self, trial: Trial) -> int:
        return 0 if trial.after is None else steps(self.graph).joins_at[self.graph.positions[trial.after]]

    @cached_property
    def _verdicts(self) -> dict[int, Verdict]:
        return {self._step(trial): trial.verdict for trial in self.trials}

    @cached_property
    def _bounds(self) -> tuple[int, int]:
        """The first bad step and the last good one before it; just outside the steps where there is none."""
        order, verdicts = steps(self.graph), self._verdicts
        bad = min((step for step in verdicts if verdicts[step] == "bad"), default=order.last + 1)
        # Without inputs, step 0 is an empty graph, which cannot be at fault.
        floor = -1 if order.nodes[0] else 0
        return max((step for step in verdicts if verdicts[step] == "good" and step < bad), default=floor), bad


def ask(judge: Judge, probe: Probe) -> Judgement:
    said = judge(probe)
    return Judgement(said) if isinstance(said, str) else said


@checks_graphs
def bisect(graph: Graph, judge: Judge) -> Bisection:
    """Find the first node whose probe the judge calls bad, in at most log2 N + 2 probes if none is skipped.

    >>> from graphtools import load_sample
    >>> def no_pooling(probe):
    ...     return "bad" if any(node.type == "ReduceMeanD" for node in probe.graph.nodes) else "good"
    >>> bisect(load_sample("residual_network"), no_pooling).culprit
    'head/pool'
    """
    return Bisection(graph).run(judge)
