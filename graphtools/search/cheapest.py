"""The cuts that the fewest bytes cross."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from graphtools.errors import SliceError, listing
from graphtools.model import Graph, topology
from graphtools.model.arguments import checks_graphs
from graphtools.search.sizes import Sizes, sizes_of
from graphtools.search.suggestion import Suggestion, suggestions_for
from graphtools.search.walk import walk
from graphtools.slicing.choose import cut_position
from graphtools.vocabulary import ops

_MIDDLE = "near the middle"
_PLACES = ("near the start", "before the middle", _MIDDLE, "after the middle", "near the end")


@checks_graphs
def suggest_by_bytes(
    graph: Graph,
    after: str | Iterable[str] = (),
    before: str | Iterable[str] = (),
    *,
    count: int = 5,
    sizes: Sizes | None = None,
) -> list[Suggestion]:
    """The one cheapest cut that slices the `after` nodes and leaves the `before` nodes.

    With neither, the cheapest cut in each of `count` stretches of the graph, cheapest first.

    >>> from graphtools import load_sample
    >>> [best] = suggest_by_bytes(load_sample("data_dependent_shape"), after="probability")
    >>> best.cut, best.bytes
    (('probability',), 2000)
    """
    first, last = ([names] if isinstance(names, str) else list(names) for names in (after, before))
    if not first and not last:
        return _along(sizes_of(graph, sizes), count)
    sliced, remaining = _bounds(graph, first, last)
    sizes = sizes_of(graph, sizes)
    limits = [f"{word} {listing(names)}" for word, names in (("after", first), ("before", last)) if names]
    return _cheapest(sizes, [(sliced, remaining, " and ".join(limits))])


def _bounds(graph: Graph, after: list[str], before: list[str]) -> tuple[bytearray, bytearray]:
    """The nodes that must be sliced, and those that must remain."""
    edges, line = topology(graph), walk(graph)
    first = [cut_position(graph, name) for name in after] + edges.of_type(ops.GRAPH_INPUTS)
    last = [cut_position(graph, name) for name in before] + edges.of_type([ops.NET_OUTPUT])
    sliced, remaining = edges.ancestors(first), edges.descendants(last)
    if (clash := next((position for position in last if sliced[position]), None)) is not None:
        raise SliceError(_contradiction(graph, first, clash))
    # Without a NetOutput or an input, one half could be empty. The graph's loose ends stand in for them.
    if not last:
        remaining = edges.descendants(_loose_ends(graph, edges.consumers, sliced))
    if not first:
        sliced = edges.ancestors(_loose_ends(graph, edges.producers, remaining))
    if sum(sliced) in (0, len(line.rank)):
        raise SliceError(f"a cut {'after' if after else 'before'} {listing(after or before)} leaves one half empty.")
    return sliced, remaining


def _contradiction(graph: Graph, first: list[int], clash: int) -> str:
    node, following = graph.nodes[clash], topology(graph).descendants([clash])
    if node.type in ops.GRAPH_INPUTS:
        return f"no cut lies before {node.name!r}: a graph input is always in the sliced graph."
    if clash in first:
        cause = "it is the graph's output" if node.type == ops.NET_OUTPUT else "it is also to remain"
        return f"no cut lies after {node.name!r}: {cause}."
    needy = graph.nodes[next(position for position in first if following[position])].name
    return f"no cut lies after {needy!r} and before {node.name!r}: {needy!r} depends on {node.name!r}."


def _loose_ends(graph: Graph, neighbours: list[list[int]], taken: bytearray) -> list[int]:
    """The free nodes that have no neighbour beyond their own cycle; sources only if there is nothing else."""
    line = walk(graph)
    ends = [
        block[0]
        for number, block in enumerate(line.blocks)
        if not taken[block[0]] and all(line.rank[other] == number for own in block for other in neighbours[own])
    ]
    return [position for position in ends if graph.nodes[position].type not in ops.COPYABLE] or ends[:1]


def _along(sizes: Sizes, count: int) -> list[Suggestion]:
    cheapest = _cheapest(sizes, _stretches(sizes.graph, count))
    # A cut that no tensor crosses only sorts independent branches, and would always come first.
    sending = [found for found in cheapest if found.tensors] or cheapest
    ranked = sorted(sending, key=lambda found: (found.cost, found.sliced_nodes))
    if len(ranked) > count > 1 and ranked[-1].is_middle:
        del ranked[-2]
    return ranked[:count]


def middle_first(found: Iterable[Suggestion]) -> list[Suggestion]:
    """The order for a person: the cheapest cuts of all tend to lie at the very ends, where they divide nothing."""
    return sorted(found, key=lambda each: not each.is_middle)


def _stretches(graph: Graph, count: int) -> Iterator[tuple[bytes, bytes, str]]:
    """Bounds for the whole graph, since its cheapest cut may run through several stretches, then for each."""
    line = walk(graph)
    stops, place = line.stops, "of the whole graph"
    if not stops and 0 < line.head <= line.tail < len(line.blocks):
        stops, place = [line.head, line.tail], "of the graph"

    def bounds(first: int, last: int) -> tuple[bytes, bytes]:
        return line.prefix(stops[first]), bytes(rank >= stops[last] for rank in line.rank)

    if stops:
        yield *bounds(0, -1), place
    parts = min(count, len(line.stops))
    for part in range(parts):
        first, end = len(stops) * part // parts, len(stops) * (part + 1) // parts
        yield *bounds(first, end - 1), _place_name(part, parts)


def _place_name(part: int, parts: int) -> str:
    if part == parts // 2 and (parts % 2 or parts > len(_PLACES)):
        return _MIDDLE
    if parts > len(_PLACES):
        return f"from {part / parts:.0%} to {(part + 1) / parts:.0%} of the way"
    return _PLACES[len(_PLACES) * (2 * part + 1) // (2 * parts)]


def _cheapest(sizes: Sizes, searches: Iterable[tuple[bytes | bytearray, bytes | bytearray, str]]) -> list[Suggestion]:
    """The cheapest cut of each search: the nodes to be sliced, those to remain, and words for that place."""
    from graphtools.search.min_cut import cheapest_set  # scipy loads only now

    places: dict[bytes, list[str]] = {}
    for sliced, remaining, place in searches:
        chosen = cheapest_set(sizes, sliced, remaining)
        if chosen not in places or place == _MIDDLE:
            places.setdefault(chosen, []).append(place)
    explained = []
    for found, own in zip(suggestions_for(sizes, list(places)), places.values(), strict=True):
        flag = f" Size not known until run time: {listing(found.unknown, 3)}." if found.unknown else ""
        reason = f"The cheapest cut {', and '.join(dict.fromkeys(own))}.{flag}"
        explained.append(replace(found, reason=reason, is_middle=_MIDDLE in own))
    return explained
