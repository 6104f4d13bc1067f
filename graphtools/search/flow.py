"""An exact minimum cut of a flow network, with scipy's maximum flow.

That solver counts in 32 bits, and is slow on a long network with many different capacities. So it works in rounds, on
the leading bits of each capacity only. After a round, little can still flow. Any arc with more than that to spare can
no longer be in a cheapest cut, so vertices merge along such arcs, and the next round sees finer bits of a far smaller
network. A wide network goes to `waves` instead.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components, maximum_flow

from graphtools.errors import LimitError
from graphtools.search.waves import source_side

SOURCE, SINK = 0, 1
_SOLVER_BITS = 30
"""One fewer than fit, because the solver adds an arc's capacity to the flow that comes the other way."""
_FEW_VERTICES = 500
_EXACT_IN_FLOATS = 2**53

_Matrix: TypeAlias = Any
"""A sparse matrix with the spare capacity of each arc, by tail and head."""
_Numbers: TypeAlias = NDArray[numpy.integer[Any]]


class Network(NamedTuple):
    """Vertices are numbered from 0. An arc is cut when its tail is on the source's side and its head is not."""

    vertices: int
    priced: Sequence[tuple[int, int]]
    uncuttable: Sequence[tuple[int, int]]
    """None of these may start at the source."""


def minimum_cut(network: Network, *prices: Sequence[int]) -> list[bool]:
    """For each vertex, whether it is on the source's side of the cheapest cut; of equals, the smallest such side.

    Each list of `prices` has one for each priced arc. A later list only decides among the cuts that tie on the earlier.

    >>> path = Network(4, priced=[(SOURCE, 2), (2, 3), (3, SINK)], uncuttable=[])
    >>> minimum_cut(path, [1, 0, 0], [1, 2**40 + 1, 2**40])
    [True, False, True, True]
    """
    priced, fixed = (numpy.array(arcs, numpy.int32).reshape(-1, 2).T for arcs in (network.priced, network.uncuttable))
    merged_into: _Numbers = numpy.arange(network.vertices, dtype=numpy.int32)
    side = merged_into == SOURCE
    deciding = list(filter(any, prices))
    for number, own in enumerate(deciding, 1):
        tails, heads = arcs = merged_into[priced]
        # The side found so far is a legal cut, so the cheapest costs no more than it does.
        bound = sum(own[arc] for arc in numpy.flatnonzero(side[tails] & ~side[heads]).tolist())
        if bound + 1 >= _EXACT_IN_FLOATS:
            raise LimitError("the tensors are past the limit of 8 PiB a cut, up to which cuts are compared exactly.")
        capacities = numpy.full(len(own) + fixed.shape[1], bound + 1)
        capacities[: len(own)] = [min(price, bound + 1) for price in own]
        spare, merged = _contracted(_matrix(capacities, numpy.hstack([arcs, fixed]), len(side), bound), bound)
        merged_into = merged[merged_into]
        # Waves find a cut but no whole flow, which a later list would need.
        if number == len(deciding) and (found := source_side(spare, SOURCE, SINK)) is not None:
            return list(found[merged_into].tolist())
        spare, merged = _saturated(spare, bound)
        # The cheapest cuts are exactly those that cut no arc along which more could flow.
        merged_into, side, fixed = merged[merged_into], _reached(spare > 0, SOURCE), numpy.array(spare.nonzero())
    return list(side[merged_into].tolist())


def _saturated(spare: _Matrix, bound: int) -> tuple[_Matrix, _Numbers]:
    """Send all that can flow, which is at most `bound`. Returns the network that is left, and each vertex's in it."""
    merged_into: _Numbers = numpy.arange(spare.shape[0], dtype=numpy.int32)
    width, dropped_bits = 1, bound.bit_length()
    while bound:
        spare, merged = _contracted(spare, bound)
        merged_into = merged[merged_into]
        # On a long network the solver's time grows with the flow, so a round adds just one bit.
        is_long = spare.shape[0] > max(width**2, _FEW_VERTICES)
        wanted = min(dropped_bits, bound.bit_length()) - 1 if is_long else 0
        dropped_bits = max(0, wanted, bound.bit_length() - _SOLVER_BITS)
        coarse = spare.copy()
        coarse.data = (spare.data >> dropped_bits).clip(max=2**_SOLVER_BITS - 1).astype(numpy.int32)
        # Backwards, which is several times faster on wide graphs.
        sent = maximum_flow(coarse.T.tocsr(), SINK, SOURCE)
        spare = spare - sent.flow.T.astype(numpy.int64) * 2**dropped_bits
        # No more can follow than the cut at which this round stopped has to spare.
        side, arcs = ~_reached(sent.flow < coarse.T, SINK), spare.tocoo()
        across = arcs.data[side[arcs.row] & ~side[arcs.col]].tolist()
        bound, width = min(sum(across), bound - (int(sent.flow_value) << dropped_bits)), len(across)
    return spare, merged_into


def _contracted(spare: _Matrix, bound: int) -> tuple[_Matrix, _Numbers]:
    """The network with the vertices merged that no cut of at most `bound` can part, and each vertex's new number."""
    uncuttable = spare > bound
    groups = connected_components(uncuttable, connection="strong")[1] + SINK + 1
    groups[_reached(uncuttable, SOURCE)] = SOURCE
    groups[_reached(uncuttable.T, SINK)] = SINK
    merged, arcs = numpy.unique(groups, return_inverse=True)[1].astype(numpy.int32), spare.tocoo()
    return _matrix(arcs.data, merged[numpy.array([arcs.row, arcs.col])], int(merged.max()) + 1, bound), merged


def _matrix(capacities: _Numbers, arcs: _Numbers, vertices: int, bound: int) -> _Matrix:
    """Parallel arcs are added up: in floats, which cannot overflow, and are exact as far as `bound` + 1."""
    kept = (arcs[0] != arcs[1]) & (capacities > 0)
    matrix = csr_array((capacities[kept].astype(float), tuple(arcs[:, kept])), shape=(vertices, vertices))
    matrix.data = matrix.data.clip(max=bound + 1).astype(numpy.int64)
    return matrix


def _reached(arcs: _Matrix, start: int) -> NDArray[numpy.bool]:
    """A flag for each vertex to which these arcs lead from `start`."""
    reached = numpy.zeros(arcs.shape[0], bool)
    reached[breadth_first_order(arcs, start, return_predecessors=False)] = True
    return reached
