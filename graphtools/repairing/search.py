"""Find few segments whose restoring brings a twin to its goal.

First what is plainly broken is restored. Then segments are ranked by the noise that each makes alone in the model, for
the bytes that it costs, and restored in that order until the goal is met. Restoring is not monotonic, so the set is
then pruned, and each step is judged by a run.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import accumulate

from graphtools.comparing.experiments import first_turn
from graphtools.comparing.figures import IDENTICAL_DB
from graphtools.comparing.setting import Outcome
from graphtools.model import Port
from graphtools.repairing.mixes import OPTIMISED, Mixes, Restored

_MOST_SOLOS, _MOST_PRUNINGS, _MOST_ROUNDS = 80, 64, 4
_SOLO_SAMPLES = 2
_NODE_PRICE = 0.1
"""What one more node counts for, as a share of the mean bytes that restoring one adds."""

Group = tuple[Port, ...]


class Search:
    """`best` is the cheapest set so far that meets the goal, or until there is one, the closest."""

    def __init__(self, mixes: Mixes, goal_db: float | None) -> None:
        self._mixes, self._goal_db = mixes, goal_db
        self.best: Restored = frozenset()
        self.gains: dict[Port, float] = {}
        """How many dB the outputs lose without each. Infinite if they then break."""
        self._ranked: dict[str, list[tuple[Group, float]]] = {}
        self._price = 1 + _NODE_PRICE * sum(map(mixes.added_bytes, mixes.units)) / max(len(mixes.units), 1)

    def is_sound(self, outcome: Outcome) -> bool:
        if any(each.doubt and not each.is_blank for each in outcome.outputs):
            return False
        return not self._mixes.setting.with_target(None if self._goal_db is None else -1e9).is_broken(outcome)

    def meets(self, outcome: Outcome) -> bool:
        return self.is_sound(outcome) and (self._goal_db is None or outcome.db >= self._goal_db)

    def run(self, required: Restored = frozenset()) -> None:
        """`required` is restored in any case."""
        self.best = required
        binding: list[str] = []
        for _ in range(_MOST_ROUNDS):
            if not (way := self._failing(self.best)):
                break
            binding = [*(each for each in binding if each != way), way]
            self._mend(way)
            self._grow(way)
        if binding and not self._failing(self.best):
            self._prune(binding, required)

    def explore(self, steps_db: Sequence[float]) -> None:
        """Judge the sets that should gain so many dB, without choosing any."""
        way = self._mixes.ways[0]
        if math.isfinite(now := self._mixes.outcome(self.best, way).db):
            ranked = self._ranking(way, now + max(steps_db))
            for step in steps_db:
                self._mixes.outcome(self._with(ranked[: _predicted(ranked, step)]), way)

    def _failing(self, restored: Restored) -> str | None:
        """A way in which this set misses the goal, the worst of those already run."""
        mixes = self._mixes
        known = sorted(mixes.ways, key=lambda way: mixes.judged.get((restored, way), Outcome()).db)
        return next((way for way in known if not self.meets(mixes.outcome(restored, way))), None)

    def _with(self, ranked: Sequence[tuple[Group, float]]) -> Restored:
        return self.best.union(*(group for group, _ in ranked))

    def _mend(self, way: str) -> None:
        """Restore what overflows or does something else, and then one by one whatever still breaks the outputs."""
        mixes, rows = self._mixes, self._mixes.sweep.rows
        mixes.stage = 0.1, "Mending what is broken"
        if self.is_sound(mixes.outcome(self.best, way)) and self._goal_db is None:
            return
        too_large = {port for port, row in rows.items() if row.range.overflows_float16 and not row.is_mask}
        for port in mixes.units:
            is_near = port in too_large or not too_large.isdisjoint(mixes.twin.anchors_before(port))
            if (rows[port].is_unexplained and not rows[port].is_mask) or (
                is_near and rows[port].precision.name == "float16"
            ):
                self.best |= {port}
        while not self.is_sound(whole := mixes.outcome(self.best, way)):
            if not (rest := [port for port in mixes.units if port not in self.best]):
                return
            turn = first_turn(self._only(way), rest, lambda outcome: not self.is_sound(outcome), whole)
            self.best |= set(turn.anchors)

    def _only(self, way: str) -> Callable[[Sequence[Port]], Outcome]:
        """Judges the model with only some segments from the twin."""
        return lambda taken: self._mixes.outcome(set(self._mixes.units).difference(taken), way)

    def _grow(self, way: str) -> None:
        """The fewest from the head of the ranking that meet the goal."""
        mixes = self._mixes
        if self._goal_db is None or self.meets(now := mixes.outcome(self.best, way)):
            return
        ranked = self._ranking(way, self._goal_db)
        mixes.stage = 0.6, "Restoring the noisiest"
        short, enough, count = 0, len(ranked), _predicted(ranked, self._goal_db - now.db)
        while enough - short > 1:
            count = min(max(count, short + 1), enough - 1)
            if self.meets(mixes.outcome(self._with(ranked[:count]), way)):
                enough, count = count, max((short + count) // 2, count - 1 - count // 4)
            else:
                short, count = count, min((count + enough) // 2, count + 1 + count // 2)
        self.best = self._with(ranked[:enough])

    def _ranking(self, way: str, goal_db: float) -> list[tuple[Group, float]]:
        """What is not yet restored, with the noise that it makes alone, by noise for each byte."""
        # The optimiser's own errors come on top of those that the ranking without it has shown.
        key = next(iter(self._ranked), way) if way == OPTIMISED else way
        if key not in self._ranked:
            self._ranked[key] = self._solos(key, goal_db)
        left = ((tuple(p for p in group if p not in self.best), noise) for group, noise in self._ranked[key])
        return sorted((each for each in left if each[0]), key=lambda each: -each[1] / self._cost(each[0]))

    def _cost(self, group: Group) -> float:
        return sum(self._mixes.added_bytes(port) + self._price for port in group)

    def _solos(self, way: str, goal_db: float) -> list[tuple[Group, float]]:
        """Each segment alone, or if there are too many, the noisiest runs of them, halved again and again."""
        mixes = self._mixes
        units = tuple(port for port in mixes.units if port not in self.best)
        setting = mixes.setting.on(range(min(_SOLO_SAMPLES, len(mixes.setting.samples))))
        noises: dict[Group, float] = {}

        def measure(group: Group) -> None:
            mixes.stage = 0.2 + 0.4 * len(noises) / min(len(units), _MOST_SOLOS), "Trying each alone"
            outcome = mixes.run(set(mixes.units).difference(group), way, setting)
            noises[group] = min(10 ** (-outcome.db / 10), 1e6)

        for group in [(port,) for port in units] if len(units) <= _MOST_SOLOS else _halves(units):
            measure(group)
        for _ in range(_MOST_SOLOS // 2):
            groups = [group for group in noises if len(group) > 1]
            if sum(noises[group] for group in groups) < 10 ** (-goal_db / 10) * 0.8:
                break
            del noises[noisiest := max(groups, key=noises.__getitem__)]
            for group in _halves(noisiest):
                measure(group)
        return list(noises.items())

    def _prune(self, binding: list[str], required: Restored) -> None:
        """Give back to the twin what the goal does not need: like segments together, then the dearest first."""
        mixes, history = self._mixes, [self.best]
        noise = {p: each / len(group) for ranked in self._ranked.values() for group, each in ranked for p in group}
        singles = sorted(self.best - required, key=lambda p: (noise.get(p, 1) / self._cost((p,)), p))
        alike: defaultdict[str, list[Port]] = defaultdict(list)
        for port in (each for each in singles if each not in noise):
            alike[re.sub(r"\d+", "", f"{mixes.twin.model.node(port.node).type} {port.node}")].append(port)
        trials = [*(tuple(group) for group in alike.values() if len(group) > 1), *((port,) for port in singles)]
        for number, group in enumerate(trials[:_MOST_PRUNINGS]):
            if not self.best.issuperset(group):
                continue
            mixes.stage = 0.7 + 0.25 * number / len(trials), "Pruning"
            fewer = self.best.difference(group)
            # What was restored as broken fails in the first way that bound, and what was noisy in the last.
            ways = binding if group[0] not in noise else binding[::-1]
            if not (way := next((each for each in ways if not self.meets(mixes.outcome(fewer, each))), None)):
                history.append(fewer)
                self.best = fewer
            elif len(group) == 1:
                without = mixes.outcome(fewer, way)
                now = next(mixes.judged[each, way] for each in reversed(history) if (each, way) in mixes.judged)
                self.gains[group[0]] = min(now.db, IDENTICAL_DB) - without.db if self.is_sound(without) else math.inf
        low, high = 0, len(history) - 1  # the other ways were last judged before the pruning
        while low < high:
            middle = high if high == len(history) - 1 else (low + high + 1) // 2
            low, high = (low, middle - 1) if self._failing(history[middle]) else (middle, high)
        self.best = history[low]


def _halves(group: Group) -> list[Group]:
    return [group[: len(group) // 2], group[len(group) // 2 :]]


def _predicted(ranked: Sequence[tuple[Group, float]], gain_db: float) -> int:
    """How many from the head gain so much, if noises simply add up."""
    total = sum(noise for _, noise in ranked)
    removed = accumulate(noise for _, noise in ranked)
    return next((n for n, gone in enumerate(removed, 1) if total - gone <= total * 10 ** (-gain_db / 10)), len(ranked))
