"""The cheapest sliced set between two bounds, as a minimum cut of a flow network."""

from graphtools.errors import LimitError
from graphtools.model import topology
from graphtools.search.cost import Cost
from graphtools.search.sizes import Sizes
from graphtools.search.tensors import tensor_uses

_SLICED, _REMAINING, _SUPPLY = 0, 1, 2
_EXACT_IN_FLOATS = 2**53

_Arc = tuple[int, int]


def cheapest_set(sizes: Sizes, sliced: bytes | bytearray, remaining: bytes | bytearray) -> bytes:
    """A flag per node for the cheapest set that holds `sliced` and none of `remaining`; of equals, the smallest.

    `sliced` must hold its own ancestors, and `remaining` its own descendants.
    """
    import igraph

    vertex = [
        _SLICED if first else _REMAINING if last else _SUPPLY + 1 + position
        for position, (first, last) in enumerate(zip(sliced, remaining, strict=True))
    ]
    priced, uncuttable, vertices = _network(sizes, vertex)
    # The solver keeps its target's side smallest, so the flow runs backwards.
    costly, fixed = [(head, tail) for (tail, head), _ in priced], [(head, tail) for tail, head in uncuttable]
    side = [int(number == _SLICED) for number in range(vertices)]
    if any(counts := [cost.unknown for _, cost in priced]):
        # The cuts with the fewest unknown sizes are those that cut no arc along which more could flow.
        arcs, capacities = _supplied(costly, counts, fixed, side)
        fewest = igraph.Graph(vertices, arcs, directed=True).maxflow(_SUPPLY, _SLICED, capacities)
        side, flows = fewest.membership, list(zip(arcs, fewest.flow, capacities, strict=True))[1:]
        fixed = [arc for arc, flow, most in flows if flow < most] + [arc[::-1] for arc, flow, _ in flows if flow]
    arcs, capacities = _supplied(costly, [cost.bytes for _, cost in priced], fixed, side)
    side = igraph.Graph(vertices, arcs, directed=True).st_mincut(_SUPPLY, _SLICED, capacities).membership
    return bytes(side[own] == side[_SLICED] for own in vertex)


def _supplied(
    costly: list[_Arc], prices: list[int], fixed: list[_Arc], side: list[int]
) -> tuple[list[_Arc], list[int]]:
    """All arcs and their capacities, the supply first. `side` is any legal cut, which bounds the cheapest."""
    inner = side[_SLICED]
    cut = (price for (tail, head), price in zip(costly, prices, strict=True) if side[tail] != inner == side[head])
    # No more than this is supplied, so no sum in the solver, which counts in floats, exceeds it.
    if (infinite := 1 + sum(cut)) >= _EXACT_IN_FLOATS:
        raise LimitError("the tensors are past the limit of 8 PiB a cut, up to which cuts are compared exactly.")
    capacities = [infinite] * (1 + len(fixed)) + [min(price, infinite) for price in prices]
    return [(_SUPPLY, _REMAINING), *fixed, *costly], capacities


def _network(sizes: Sizes, vertex: list[int]) -> tuple[list[tuple[_Arc, Cost]], list[_Arc], int]:
    """Arcs that cost something to cut, arcs that must not be cut, and the number of vertices."""
    uncuttable = [
        (own, vertex[producer])
        for own, producers in zip(vertex, topology(sizes.graph).producers, strict=True)
        if own > _SUPPLY
        for producer in producers
        if vertex[producer] != _SLICED
    ]
    priced, vertices = [], _SUPPLY + 1 + len(vertex)
    for port, use in tensor_uses(sizes.graph).items():
        own = vertex[use.producer]
        readers = {vertex[consumer] for consumer in use.consumers} - {own}
        if _REMAINING in readers:
            if own != _SLICED:  # or else it crosses whatever is chosen
                priced.append(((own, _REMAINING), sizes.costs[port]))
        elif len(readers) == 1:
            priced.append(((own, readers.pop()), sizes.costs[port]))
        elif readers:
            # A vertex for the tensor itself, so that it is paid for once however many read it.
            priced.append(((own, vertices), sizes.costs[port]))
            uncuttable += [(vertices, reader) for reader in readers]
            vertices += 1
    return priced, uncuttable, vertices
