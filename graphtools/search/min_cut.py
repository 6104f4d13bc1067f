"""The cheapest sliced set between two bounds, as a minimum cut of a flow network."""

from graphtools.model import topology
from graphtools.search.cost import Cost
from graphtools.search.flow import SINK, SOURCE, Network, minimum_cut
from graphtools.search.sizes import Sizes
from graphtools.search.tensors import tensor_uses


def cheapest_set(sizes: Sizes, sliced: bytes | bytearray, remaining: bytes | bytearray) -> bytes:
    """A flag per node for the cheapest set that holds `sliced` and none of `remaining`; of equals, the smallest.

    `sliced` must hold its own ancestors, and `remaining` its own descendants.
    """
    vertex = [
        SOURCE if first else SINK if last else SINK + 1 + position
        for position, (first, last) in enumerate(zip(sliced, remaining, strict=True))
    ]
    network, costs = _network(sizes, vertex)
    side = minimum_cut(network, [cost.unknown for cost in costs], [cost.bytes for cost in costs])
    return bytes(side[own] for own in vertex)


def _network(sizes: Sizes, vertex: list[int]) -> tuple[Network, list[Cost]]:
    """The network, given each node's vertex, and the cost of each of its priced arcs."""
    # A sliced node needs its producers sliced too.
    uncuttable = [
        (own, vertex[producer])
        for own, producers in zip(vertex, topology(sizes.graph).producers, strict=True)
        if own > SINK
        for producer in producers
        if vertex[producer] != SOURCE
    ]
    priced, costs, vertices = [], [], SINK + 1 + len(vertex)
    for port, use in tensor_uses(sizes.graph).items():
        own = vertex[use.producer]
        readers = {*(vertex[consumer] for consumer in use.consumers), *([SINK] if use.is_listed else ())} - {own}
        if not readers or (own == SOURCE and SINK in readers):  # it crosses never, or whatever is chosen
            continue
        if SINK in readers:
            head = SINK
        elif len(readers) == 1:
            head = readers.pop()
        else:  # a vertex for the tensor itself, so that it is paid for once however many read it
            head, vertices = vertices, vertices + 1
            uncuttable += [(head, reader) for reader in readers]
        priced.append((own, head))
        costs.append(sizes.costs[port])
    return Network(vertices, priced, uncuttable), costs
