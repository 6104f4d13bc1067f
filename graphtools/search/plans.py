"""The ways to say where a chain's boundaries go."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from graphtools.errors import LimitError, SliceError, listing
from graphtools.memory.buffers import buffers
from graphtools.model import Finding, Graph, topology
from graphtools.model.arguments import checks_graphs
from graphtools.model.ports import tensor_name
from graphtools.navigation.functions import function_calls
from graphtools.search.balance import balanced_pieces
from graphtools.search.breaks import shape_breaks
from graphtools.search.budget import fitting_pieces
from graphtools.search.chain import Chain, build_chain
from graphtools.search.sizes import Sizes, sizes_of
from graphtools.search.walk import walk
from graphtools.slicing.choose import cut_position
from graphtools.slicing.weights import size_text, weight_bytes

MAX_PIECES = 1000


@checks_graphs
def chain_at(graph: Graph, cuts: Iterable[str | Sequence[str]], *, sizes: Sizes | None = None) -> Chain:
    """A boundary after each cut, which is a name or several. Cuts that are out of order are put in order.

    >>> from graphtools import load_sample
    >>> chain = chain_at(load_sample("data_dependent_shape"), ["indices", "probability"])
    >>> [joint.cut for joint in chain.joints], len(chain.pieces)
    ([('probability',), ('indices',)], 3)
    """
    line = walk(graph)
    named = list(dict.fromkeys((cut,) if isinstance(cut, str) else tuple(cut) for cut in cuts))
    if not named or not all(named):
        raise SliceError("a cut is empty. Name at least one node.")
    _check_count(len(named) + 1)
    starts = {names: [cut_position(graph, name) for name in names] for names in named}
    numbers, used = _pieces_after(graph, starts)
    if len(used) < len(starts):
        in_order = sorted(starts.items(), key=lambda cut: max(line.rank[position] for position in cut[1]))
        numbers, used = _pieces_after(graph, dict(in_order))
    notes = [
        Finding(
            "empty-piece", "warning", None, f"A cut at {listing(names)} would make an empty piece, and is left out."
        )
        for names in named
        if names not in used
    ]
    return build_chain(sizes_of(graph, sizes), numbers, [f"After {listing(names)}." for names in used], notes)


@checks_graphs
def chain_by_shape(graph: Graph, *, sizes: Sizes | None = None) -> Chain:
    """A boundary at every shape break. A graph without one is a single piece.

    >>> from graphtools import load_sample
    >>> [joint.cut for joint in chain_by_shape(load_sample("data_dependent_shape")).joints]
    [('indices',)]
    """
    found = shape_breaks(graph)
    _check_count(len(found.causes) + 1)
    reasons = [found.reason(number) for number in range(len(found.causes))]
    notes = [] if reasons else [Finding("no-break", "warning", None, "No shape breaks the graph, so it is one piece.")]
    return build_chain(sizes_of(graph, sizes), found.pieces, reasons, notes)


@checks_graphs
def chain_in_parts(
    graph: Graph, parts: int, *, sizes: Sizes | None = None, times_us: Mapping[str, float] | None = None
) -> Chain:
    """Pieces that hold about equal bytes of weights, or equal numbers of nodes if the graph has no weights.

    With `times_us`, by node name, they take about equal time instead.

    >>> from graphtools import load_sample
    >>> len(chain_in_parts(load_sample("residual_network"), 3).pieces)
    3
    """
    _check_count(parts)
    if not 1 <= parts <= most_parts(graph):
        raise SliceError(f"this graph can be cut into 1 to {most_parts(graph):,} parts, not {parts:,}.")
    sizes = sizes_of(graph, sizes)
    reasons = [f"Ends part {part} of {parts}." for part in range(1, parts)]
    if times_us is None:
        return build_chain(sizes, balanced_pieces(sizes, parts, weight_bytes(graph), copied=True), reasons)
    times = [times_us.get(node.name, 0.0) for node in graph.nodes]
    if not any(times):
        raise SliceError("no node of this graph has a measured time to balance by.")
    whole = sum(times)
    numbers = balanced_pieces(sizes, parts, [round(1e12 * time / whole) for time in times])
    sums = [0.0] * parts
    for number, time in zip(numbers, times, strict=True):
        sums[number] += time
    return replace(build_chain(sizes, numbers, reasons), times_us=tuple(sums))


@checks_graphs
def chain_within(graph: Graph, max_bytes: int, *, sizes: Sizes | None = None) -> Chain:
    """The fewest pieces of which each fits, weights and peak together, and of those the cheapest boundaries.

    Raises `SliceError` if a node fits in no piece, or if a tensor has no size, so that nothing can be promised.

    >>> from graphtools import load_sample
    >>> chain = chain_within(load_sample("residual_network"), 210_000)
    >>> len(chain.pieces), max(chain.needs) <= 210_000
    (4, True)
    """
    sizes = sizes_of(graph, sizes)
    held = buffers(sizes, walk(graph).rank)
    if unsized := [each.name(graph) for each in held if each.size is None]:
        why = "".join(f" {warning.message}" for warning in sizes.warnings)
        if function_calls(graph):
            why += " Open the calls of functions first, so that what they hold is counted."
        raise SliceError(f"what fits cannot be told, since there is no size for {listing(unsized, 3)}.{why}")
    numbers = fitting_pieces(sizes, held, max_bytes)
    _check_count(count := max(numbers, default=0) + 1)
    notes = list(sizes.assumptions)
    if varying := [tensor_name(graph, port) for port in sizes.measured if port in sizes.varying]:
        message = f"The pieces fit at the sizes of one run. Other data give other sizes to {listing(varying, 3)}."
        notes.append(Finding("data-dependent", "warning", None, message))
    reasons = [f"Ends piece {part} of {count} that fit in {size_text(max_bytes)}." for part in range(1, count)]
    return build_chain(sizes, numbers, reasons, notes)


@checks_graphs
def most_parts(graph: Graph) -> int:
    """The most parts that `chain_in_parts` can make: each holds an operation of its own.

    >>> from graphtools import load_sample
    >>> most_parts(load_sample("data_dependent_shape"))
    6
    """
    return min(len(walk(graph).stops) + 1, MAX_PIECES)


def _check_count(pieces: int) -> None:
    if pieces > MAX_PIECES:
        raise LimitError(f"{pieces:,} pieces is past the limit of {MAX_PIECES:,} pieces a chain.")


def _pieces_after(graph: Graph, cuts: dict[tuple[str, ...], list[int]]) -> tuple[list[int], list[tuple[str, ...]]]:
    """A piece number per node, and the cuts that leave a piece on each side."""
    line, producers = walk(graph), topology(graph).producers
    inputs = [position for block in line.blocks[: line.head] for position in block]
    placed: dict[int, int] = {}
    used: list[tuple[str, ...]] = []
    for names, starts in cuts.items():
        piece = {position for position in (*starts, *inputs) if position not in placed}
        queue = list(piece)
        for position in queue:
            fresh = {other for other in producers[position] if other not in placed} - piece
            piece |= fresh
            queue += fresh
        is_last = len(placed) + len(piece) == len(producers) or any(line.rank[own] >= line.tail for own in starts)
        if piece and not is_last:
            placed |= dict.fromkeys(piece, len(used))
            used.append(names)
    return [placed.get(position, len(used)) for position in range(len(producers))], used
