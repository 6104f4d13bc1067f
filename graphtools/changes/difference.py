"""The difference between two graphs."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import islice

from graphtools.changes.change import Change, Detail, Difference, Kind
from graphtools.changes.details import PairReader, attribute_details
from graphtools.errors import listing
from graphtools.matching import Matching, NodeRef, match_graphs
from graphtools.matching.content import Weight
from graphtools.matching.flat import CONSTANT, Flat
from graphtools.matching.pairing import FREE, A, B, Pairing
from graphtools.model import Graph, topology
from graphtools.model.arguments import checks_graphs
from graphtools.model.origins import passes
from graphtools.navigation.excerpt import MOST_NODES, Excerpt, excerpt

_MOST_TYPES, _MOST_DETAILS = 8, 3


@checks_graphs
def diff_graphs(a: Graph, b: Graph, *, bookkeeping: bool = False, matching: Matching | None = None) -> Difference:
    """What was added, removed, fused or changed on the way from `a` to `b`, in running order.

    Ids, offsets and the like are compared only with `bookkeeping`. Give `matching` if you have it already.

    >>> from graphtools import GraphBuilder
    >>> one, other = (
    ...     GraphBuilder().set_input_output(["x"], ["y"]).add_operation(kind, ["x"], ["y"], name="act").build()
    ...     for kind in ("Relu", "Tanh")
    ... )
    >>> [change.summary for change in diff_graphs(one, other).changes]
    ['type: Relu → Tanh']
    """
    matching = matching or match_graphs(a, b)
    pairing = matching.pairing
    (a_side, b_side), reader = pairing.sides, PairReader(pairing, bookkeeping=bookkeeping)
    same, renamed = 0, {}
    found: list[tuple[Kind, Sequence[int], Sequence[int], Sequence[Detail]]] = []
    for own, theirs in pairing.pairs():
        if details := reader.details(own, theirs):
            found.append(("changed", [own], [theirs], details))
            continue
        same += 1
        if own >= len(a.nodes):
            if (old := a_side.ref(own)) != (new := b_side.ref(theirs)):
                renamed[old] = new
        elif a.nodes[own].name != b.nodes[theirs].name:
            renamed[NodeRef(a.nodes[own].name)] = NodeRef(b.nodes[theirs].name)
    for leader, members in pairing.groups.items():
        own_count, their_count = (sum(pairing.sides[s].kinds[n] != CONSTANT for n in members[s]) for s in (A, B))
        kind: Kind = (
            "folded" if pairing.reasons[leader] == "folded" else "split" if own_count < their_count else "fused"
        )
        found.append((kind, *members, ()))
    found += (("removed", [number], [], ()) for number in pairing.free(A))
    found += (("added", [], [number], ()) for number in pairing.free(B))
    if len(found) > 1:
        a_ranks, b_ranks = _ranks(pairing)
        found.sort(key=lambda each: max(map(a_ranks.__getitem__, each[1])) if each[1] else b_ranks[each[2][0]])
    changes = tuple(_change(matching, *each) for each in found)
    # Beside other changes, those of the outputs would mostly repeat them.
    whole = (*_of_the_whole(pairing, reader, bookkeeping), *(() if changes else reader.declared_outputs()))
    excerpts = (_around(a, (each.a for each in changes)), _around(b, (each.b for each in changes))) if changes else ()
    return Difference(same, changes, renamed, whole, _notes(reader.unread), excerpts)


def _around(graph: Graph, changed: Iterable[Sequence[NodeRef]]) -> Excerpt:
    centres = (graph.positions[node.name] for nodes in changed for node in nodes if node.graph is None)
    return excerpt(graph, list(islice(centres, MOST_NODES)), "around the first changes").bare()


def _change(matching: Matching, kind: Kind, a: Sequence[int], b: Sequence[int], details: Sequence[Detail]) -> Change:
    a_side, b_side = matching.pairing.sides
    types: tuple[str, ...] = ()
    if kind == "changed":
        more = f"; and {len(details) - _MOST_DETAILS} more" if len(details) > _MOST_DETAILS else ""
        summary = "; ".join(map(str, details[:_MOST_DETAILS])) + more
    else:
        types = tuple(_types(side, numbers) for side, numbers in ((a_side, a), (b_side, b)) if numbers)
        summary = " → ".join(types)
    earlier = {name for number in a for name in passes(a_side.nodes[number])}
    return Change(
        kind,
        tuple(map(a_side.ref, a)),
        tuple(map(b_side.ref, b)),
        summary,
        tuple(details),
        tuple(dict.fromkeys(name for number in b for name in passes(b_side.nodes[number]) if name not in earlier)),
        matching.at(a[0]).why if a and b else "",
        frozenset(s.ref(n) for s, numbers in ((a_side, a), (b_side, b)) for n in numbers if s.kinds[n] == CONSTANT),
        (_types(a_side, a), _types(b_side, b), *(_likeness(a_side, b_side, a, b, each) for each in details)),
        types,
    )


def _likeness(a_side: Flat, b_side: Flat, a: Sequence[int], b: Sequence[int], detail: Detail) -> Hashable:
    """A detail without what differs from place to place: the names of neighbours, and the values of weights."""
    if detail.what == "weight":
        one, other = a_side.attrs[a[0]][detail.subject], b_side.attrs[b[0]][detail.subject]
        if isinstance(one, Weight) and isinstance(other, Weight):
            return one.dtype, other.dtype, one.shape == other.shape
    return detail[:2] if detail.what in ("edge", "shape", "graph", "bookkeeping") else detail


def _types(nodes: Flat, numbers: Sequence[int]) -> str:
    """Such as `Div + Erf + 2 Mul`."""
    shown = [number for number in numbers if nodes.kinds[number] != CONSTANT] or numbers
    counts = Counter(nodes.nodes[number].type for number in shown)
    terms = [kind if count == 1 else f"{count} {kind}" for kind, count in counts.items()]
    return " + ".join(terms[:_MOST_TYPES]) + (" + …" if len(terms) > _MOST_TYPES else "")


def _ranks(pairing: Pairing) -> tuple[list[float], list[float]]:
    """Where the nodes of A, and those added in B, stand in A's running order. A constant stands before its reader."""
    a_side, b_side = pairing.sides
    a_ranks, b_ranks = [0.0] * len(a_side.nodes), [0.0] * len(b_side.nodes)
    for rank, number in enumerate(_running_order(a_side)):
        a_ranks[number] = rank
    for number in _running_order(b_side):
        if (place := pairing.place(B, number)) != FREE:
            b_ranks[number] = a_ranks[place]
        else:
            b_ranks[number] = max((b_ranks[each] for each, _ in b_side.inputs[number] if each >= 0), default=0) + 1e-3
    for nodes, ranks in ((a_side, a_ranks), (b_side, b_ranks)):
        for number, kind in enumerate(nodes.kinds):
            if kind == CONSTANT and nodes.readers[number]:
                ranks[number] = ranks[nodes.readers[number][0]] - 1e-4
    return a_ranks, b_ranks


def _running_order(nodes: Flat) -> Iterator[int]:
    return (first + position for scope, first in nodes.first.items() for position in topology(scope.graph).order)


def _of_the_whole(pairing: Pairing, reader: PairReader, bookkeeping: bool) -> Iterator[Detail]:
    a_side, b_side = pairing.sides
    yield from attribute_details(a_side.root.attrs, b_side.root.attrs, " of the graph", bookkeeping)
    for scope, first in a_side.first.items():
        if scope.parent and scope.graph.nodes and (partner := pairing.partners[A][a_side.owner(first)]) >= 0:
            for other in b_side.nodes[partner].subgraphs[scope.slot : scope.slot + 1]:
                yield from attribute_details(scope.graph.attrs, other.attrs, f" of {scope.label}", bookkeeping)
    if reader.meanings:
        own, theirs = (meaning.of_the_model for meaning in reader.meanings)
        # A domain or a function that only one of them uses shows in its nodes.
        yield from (Detail("graph", key, own[key], theirs[key]) for key in own if theirs.get(key, own[key]) != own[key])


def _notes(unread: list[str]) -> tuple[str, ...]:
    if not unread:
        return ()
    return (f"The values of {listing(unread, 3)} were not compared: one file or both lack their bytes.",)
