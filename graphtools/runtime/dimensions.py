"""Choose sizes for the symbolic dimensions of a model's inputs."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from graphtools.errors import GraphToolsError, did_you_mean, listing
from graphtools.model import Dim, Graph
from graphtools.model.arguments import checks_graphs
from graphtools.model.formulas import names_in, size_at
from graphtools.runtime import ties
from graphtools.runtime.ties import Tie, input_shapes, symbolic_dims

SIZES = ((2, 7), (3, 12), (1, 7), (1, 12), (1, 32), (1, 64), (1, 224), (1, 1))
"""Batch and length, in the order in which they are tried. Many models take only a batch of 1, or round sizes."""
_LONGEST_BITS = 20
"""No size is worked out beyond two to this power, and no input is grown beyond so many positions."""


@checks_graphs
def input_sizes(
    graph: Graph, batch: int = SIZES[0][0], length: int = SIZES[0][1], sizes: Mapping[str, int] | None = None
) -> dict[str, int]:
    """A size for each symbolic dimension of the inputs. One without a name is called `INPUT[AXIS]`.

    Those in `sizes` are kept. Those that follow from others, or from a weight's shape, are worked out.

    >>> from graphtools import load_sample
    >>> input_sizes(load_sample("text_classifier"))
    {'batch': 2, 'tokens': 7}
    """
    given = _checked(graph, sizes)
    is_settled = _is_plain(graph) or given.keys() >= symbolic_dims(graph).keys()
    return _solved(graph, batch, length, given, () if is_settled else _all_ties(graph))


def sizes_to_try(
    graph: Graph, sizes: Mapping[str, int] | None = None, pairs: Sequence[tuple[int, int]] = SIZES
) -> Iterator[dict[str, int]]:
    """Distinct choices of sizes, the likeliest first. `pairs` are the batches and lengths to build them on."""
    given, seen = _checked(graph, sizes), []
    if given.keys() >= symbolic_dims(graph).keys():
        yield _solved(graph, 1, 1, given, ())
        return
    # A length of 1 hides most faults, so every other way is tried before it.
    for _, run in groupby(pairs, lambda pair: pair[1] == 1):
        alike = list(run)
        for guesses in (_untied, _tied) if _is_plain(graph) else (_tied, _untied):
            for chosen in guesses(graph, given, alike):
                if chosen not in seen:
                    seen.append(chosen)
                    yield chosen


def sizes_fixed_by(twin: Graph, graph: Graph) -> dict[str, int]:
    """The sizes at which a twin has fixed the graph's symbolic dimensions. Inputs pair by name, or else by order."""
    own, theirs = input_shapes(graph), input_shapes(twin)
    shapes = [theirs[name] for name in own] if own.keys() <= theirs.keys() else theirs.values()
    pairs = (pair for pair in zip(own.values(), shapes, strict=False) if len(pair[0]) == len(pair[1]))
    dims = (each for pair in pairs for each in zip(*pair, strict=True))
    return {dim: size for dim, size in dims if isinstance(dim, str) and isinstance(size, int)}


def sizes_in(graph: Graph, feeds: Mapping[str, Any]) -> dict[str, int]:
    """The sizes that these feeds give to the graph's symbolic dimensions."""
    pairs = ((shape, getattr(feeds.get(name), "shape", ())) for name, shape in input_shapes(graph).items())
    return {dim: size for pair in pairs for dim, size in zip(*pair, strict=False) if isinstance(dim, str)}


def own_sizes(graph: Graph, sizes: Mapping[str, int]) -> dict[str, int]:
    """The dimensions of the graph's inputs that these sizes settle. A part of a model may lack some of the model's."""
    return {dim: size for dim in symbolic_dims(graph) if (size := size_at(dim, sizes)) >= 0}


def _checked(graph: Graph, sizes: Mapping[str, int] | None) -> dict[str, int]:
    dims = symbolic_dims(graph)
    for name, size in (sizes or {}).items():
        if name not in dims and not any(name in names_in(dim) for dim in dims):
            hint = did_you_mean(name, dims) or (f" They have {listing(dims)}." if dims else "")
            raise GraphToolsError(f"the inputs have no symbolic dimension {name!r}.{hint}")
        if size < 0:
            raise GraphToolsError(f"dimension {name!r} cannot have size {size}.")
    return own_sizes(graph, sizes or {})


def _is_plain(graph: Graph) -> bool:
    """Whether there is one length at most. Then ties are rare, and not worth inferring every shape at first."""
    return sum(symbolic_dims(graph).values()) < 2


def _all_ties(graph: Graph) -> list[Tie]:
    return [*ties.inferred_ties(graph), *ties.decoder_ties(graph)]


def _untied(graph: Graph, given: Mapping[str, int], pairs: Sequence[tuple[int, int]]) -> Iterator[dict[str, int]]:
    """The pairs as they are, and then with a size that was given for the dimensions of its kind that were not."""
    yield from (_solved(graph, *pair, given, ()) for pair in pairs)
    by_kind = {symbolic_dims(graph)[name]: size for name, size in given.items()}
    for batch, length in pairs:
        yield _solved(graph, by_kind.get(False, batch), by_kind.get(True, length), given, ())


def _tied(graph: Graph, given: Mapping[str, int], pairs: Sequence[tuple[int, int]]) -> Iterator[dict[str, int]]:
    """The pairs with all ties kept, and then for a decoder that takes only one new token at a time."""
    every, least = _all_ties(graph), _least_length(graph)
    pairs = [(batch, length if length == 1 else max(length, least)) for batch, length in pairs]
    yield from (_solved(graph, *pair, given, every) for pair in pairs)
    if (decoder := ties.decoder_of(graph)) and isinstance(decoder.tokens, str):
        yield from (_solved(graph, *pair, {decoder.tokens: 1, **given}, every) for pair in pairs)


def _least_length(graph: Graph) -> int:
    """The smallest power of two at which no stride shrinks a length to 1, where a window would see only padding."""
    dims = symbolic_dims(graph)
    axes = max((sum(dims.get(str(dim), False) for dim in shape) for shape in input_shapes(graph).values()), default=0)
    lengths = [1 << power for power in range(_LONGEST_BITS // min(max(axes, 1), 2) + 1)]

    def shrunk(length: int) -> int:
        sizes = {dim: length if is_length else 1 for dim, is_length in dims.items()}
        return sum(size_at(formula, sizes) < 2 for formula in ties.inner_formulas(graph))

    return min(lengths, key=shrunk)


def _solved(graph: Graph, batch: int, length: int, given: Mapping[str, int], tied: Sequence[Tie]) -> dict[str, int]:
    """Set the dimensions one at a time, each time working out all that then follows."""
    dims, written = symbolic_dims(graph), ties.written_formulas(graph)
    free = [dim for dim in dims if dim not in written]
    sizes = {dim: given[dim] for dim in free if dim in given}

    def names(*terms: Dim) -> set[str]:
        return {name for term in terms for name in ([str(term)] if term in free else names_in(term))}

    every = [*(Tie(given[dim], (dim,)) for dim in written if dim in given), *tied]
    waiting = {tie: sorted((names(tie.whole), names(*tie.parts)), key=len) for tie in every}
    sums = {name for fewer, more in waiting.values() if len(fewer) < len(more) for name in fewer}
    for dim in sorted(free, key=sums.__contains__):
        while tie := next((tie for tie, sides in waiting.items() if _is_ripe(sides, sizes)), None):
            sizes |= _meeting(tie, sorted(set().union(*waiting[tie]) - sizes.keys()), sizes, length)
            del waiting[tie]
        sizes.setdefault(dim, length if dims[dim] else batch)
    sizes |= {dim: size if (size := size_at(dim, sizes)) >= 0 else length for dim in written}
    return {dim: given.get(dim, sizes[dim]) for dim in dims}


def _is_ripe(sides: Sequence[set[str]], sizes: Mapping[str, int]) -> bool:
    """Whether one side of a tie is known, and the other is not."""
    return (sides[0] <= sizes.keys()) != (sides[1] <= sizes.keys())


def _meeting(tie: Tie, unknown: Sequence[str], sizes: Mapping[str, int], length: int) -> dict[str, int]:
    """Sizes for the unknown dimensions that satisfy a tie, or none. If they can be equal, they are."""
    sign = -1 if size_at(tie.whole, sizes) >= 0 else 1
    for usual in ({}, dict.fromkeys(unknown[:-1], 1), dict.fromkeys(unknown[:-1], length)):

        def excess(size: int, usual: Mapping[str, int] = usual) -> int:
            found = tie.excess({**sizes, **dict.fromkeys(unknown, size), **usual})
            return -1 if found is None else sign * found

        # A size only ever grows with a dimension, so halving finds it.
        size = length if not excess(length) else bisect_left(range(2**_LONGEST_BITS), 0, lo=1, key=excess)
        if not excess(size):
            return dict.fromkeys(unknown, size) | usual
    return {}
