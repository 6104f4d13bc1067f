"""The peak of live bytes in each piece of a graph, when that piece runs alone."""

from collections.abc import Sequence
from itertools import accumulate

from graphtools.memory.buffers import buffers, live_bytes
from graphtools.search.sizes import Sizes
from graphtools.search.tensors import tensor_uses
from graphtools.search.walk import walk
from graphtools.slicing import Slice


def piece_peaks(sizes: Sizes, numbers: Sequence[int], count: int) -> list[int]:
    """`numbers` has a piece per node. A piece's inputs live throughout it, and what it sends on lives to its end."""
    places = sorted({*zip(numbers, walk(sizes.graph).rank, strict=True)})
    place_of = {each: place for place, each in enumerate(places)}
    ends = {number: place for place, (number, _) in enumerate(places)}
    held = buffers(sizes, [place_of[each] for each in zip(numbers, walk(sizes.graph).rank, strict=True)])
    live = live_bytes((each._replace(last=min(each.last, ends[places[each.first][0]])) for each in held), len(places))
    peaks, arriving = [0] * count, [0] * (count + 1)
    for (number, _), size in zip(places, live, strict=True):
        peaks[number] = max(peaks[number], size)
    for port, use in tensor_uses(sizes.graph).items():
        last = count - 1 if use.is_listed else max(numbers[reader] for reader in use.consumers)
        arriving[numbers[use.producer] + 1] += sizes.costs[port].bytes
        arriving[last + 1] -= sizes.costs[port].bytes
    return [peak + inputs for peak, inputs in zip(peaks, accumulate(arriving), strict=False)]


def half_peaks(cut: Slice, sizes: Sizes) -> list[int]:
    """The peaks of the sliced and of the remaining half.

    >>> from graphtools import load_sample, slice_graph
    >>> from graphtools.search import tensor_sizes
    >>> graph = load_sample("text_classifier")
    >>> half_peaks(slice_graph(graph, "hidden"), tensor_sizes(graph, {"batch": 1, "tokens": 10}))
    [1200, 888]
    """
    return piece_peaks(sizes, [1 - flag for flag in cut.chosen], 1 if cut.is_whole else 2) + [0] * cut.is_whole
