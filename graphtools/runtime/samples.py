"""Find made-up inputs on which a model runs."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, Protocol

import numpy

from graphtools import limits
from graphtools.errors import listing
from graphtools.model import Descriptor, Graph
from graphtools.runtime.feeds import feeds_to_try, make_feeds
from graphtools.runtime.input_uses import is_length, masks
from graphtools.runtime.runner import CannotRun, Runner
from graphtools.runtime.values import Values
from graphtools.runtime.worker import TimedOut

_MOST_TOLD = 5


class Runs(Protocol):
    """A loaded model, in any runtime."""

    def run(self, feeds: Mapping[str, Any]) -> Values:
        """Every output by its name. Raises `CannotRun`."""


def first_runs(runner: Runs, trials: Iterable[Values], most: int) -> list[tuple[Values, Values]]:
    """The inputs and outputs of the first trials that run. If none does, `CannotRun` says what was tried."""
    runs: list[tuple[Values, Values]] = []
    first_error, tried = None, dict[str, None]()
    for feeds in trials:
        try:
            runs.append((feeds, runner.run(feeds)))
        except TimedOut:
            raise
        except CannotRun as error:
            first_error = first_error or error
            tried[_shapes_text(feeds)] = None
        if len(runs) == most:
            break
    if not runs:
        raise CannotRun(f"{first_error} {_what_was_tried(list(tried))}", option="inputs") from first_error
    return runs


def _shapes_text(feeds: Values) -> str:
    """Such as `'ids', 'mask' [2, 7]; 'speed' [1]`."""
    by_shape: dict[str, list[str]] = {}
    for name, value in feeds.items():
        shape = Descriptor(shape=value.shape).shape_text if isinstance(value, numpy.ndarray) else "(no tensor)"
        by_shape.setdefault(shape, []).append(name)
    texts = [f"{listing(names, 2)} {shape}" for shape, names in by_shape.items()]
    return "; ".join([*texts[:_MOST_TOLD], "…"] if len(texts) > _MOST_TOLD else texts) or "none"


def _what_was_tried(shapes: Sequence[str]) -> str:
    first, *others = shapes
    more = f" It failed at {len(others)} more sizes too, the last being {others[-1]}." if others else ""
    return f"The inputs were {first}.{more} Other inputs or dimensions may suit the model better."


def seeded_samples(graph: Graph, count: int, seed: int = 0, sizes: Mapping[str, int] | None = None) -> list[Values]:
    """Up to `count` sets of made-up inputs on which the model runs. The same seed gives the same ones.

    The last sequence of each batch is padded, or nothing that handles a mask could go wrong.
    """
    limits.check_samples(count, sum(getattr(each, "size", 1) for each in make_feeds(graph, sizes=sizes).values()))
    rounds = (feeds_to_try(graph, seed=seed + 100 * number, sizes=sizes) for number in range(count))
    trials = (with_padding(graph, feeds) for feeds in chain.from_iterable(rounds))
    with Runner(graph, keep_shapes=False) as runner:
        return [feeds for feeds, _ in first_runs(runner, trials, count)]


def with_padding(graph: Graph, feeds: Values) -> Values:
    """Seeded feeds with the last third of the last sequence masked out, by a mask or by a length."""
    padded = dict(feeds)
    for name, value in feeds.items():
        if not isinstance(value, numpy.ndarray) or not value.ndim or not value.size:
            continue
        if name in masks(graph):
            padded[name] = value.copy()
            last = padded[name][-1] if value.ndim > 1 else padded[name]
            last[..., value.shape[-1] - value.shape[-1] // 3 :] = 1 - masks(graph)[name]
        elif is_length(name) and value.dtype.kind in "iu" and value.ndim == 1 and value.size > 1:
            padded[name] = value.copy()
            padded[name][-1] -= value[-1] // 3
    return padded
