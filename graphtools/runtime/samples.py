"""Find made-up inputs on which a model runs."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any, Protocol

import numpy

from graphtools import limits
from graphtools.model import Graph
from graphtools.runtime.feeds import feeds_to_try, make_feeds
from graphtools.runtime.runner import CannotRun, Runner
from graphtools.runtime.values import Values, is_text


class Runs(Protocol):
    """A loaded model, in any runtime."""

    def run(self, feeds: Mapping[str, Any]) -> Values:
        """Every output by its name. Raises `CannotRun`."""


def first_runs(runner: Runs, trials: Iterable[Values], most: int) -> list[tuple[Values, Values]]:
    """The inputs and outputs of the first trials that run. If none does, the first one's error is raised."""
    runs, errors = [], []
    for feeds in trials:
        try:
            runs.append((feeds, runner.run(feeds)))
        except CannotRun as error:
            errors.append(error)
        if len(runs) == most:
            break
    if not runs:
        raise CannotRun(f"{errors[0]} Other inputs or dimensions may suit the model better.")
    return runs


def seeded_samples(graph: Graph, count: int, seed: int = 0, sizes: Mapping[str, int] | None = None) -> list[Values]:
    """Up to `count` sets of made-up inputs on which the model runs. The same seed gives the same ones.

    The last sequence of each batch is padded, or nothing that handles a mask could go wrong.
    """
    limits.check_samples(count, sum(getattr(each, "size", 1) for each in make_feeds(graph, sizes=sizes).values()))
    rounds = (feeds_to_try(graph, seed=seed + 100 * number, sizes=sizes) for number in range(count))
    trials = (with_padding(feeds) for feeds in chain.from_iterable(rounds))
    with Runner(graph, keep_shapes=False) as runner:
        return [feeds for feeds, _ in first_runs(runner, trials, count)]


def with_padding(feeds: Values) -> Values:
    """The feeds with the last third of the last sequence masked out, by a mask or by a length."""
    padded = dict(feeds)
    for name, value in feeds.items():
        if not _is_numeric(value) or not value.size:
            continue
        if "mask" in name.lower() and value.ndim and (value == 1).all():
            padded[name] = value.copy()
            last = padded[name][-1] if value.ndim > 1 else padded[name]
            last[..., value.shape[-1] - value.shape[-1] // 3 :] = 0
        elif "len" in name.lower() and value.dtype.kind in "iu" and value.ndim == 1 and value.size > 1:
            padded[name] = value.copy()
            padded[name][-1] -= value[-1] // 3
    return padded


def _is_numeric(value: object) -> bool:
    return isinstance(value, numpy.ndarray) and not is_text(value)
