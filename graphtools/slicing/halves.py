"""The two sides of a boundary, each as a region."""

from itertools import compress

from graphtools.model import Graph
from graphtools.model.inferred import produced_at
from graphtools.model.ports import listed_outputs
from graphtools.model.values import BLANK
from graphtools.slicing.region import NewInput, Region
from graphtools.slicing.stages import Boundary


def sliced_region(graph: Graph, chosen: bytes, boundary: Boundary) -> Region:
    """The chosen nodes, with a new NetOutput for all that the other half needs of them."""
    return Region(
        graph,
        members=list(compress(range(len(chosen)), chosen)),
        outputs=boundary.outputs,
        described=boundary.produced,
        awaited=(*boundary.copied, *(source for source, _ in boundary.control)),
    )


def remaining_region(graph: Graph, chosen: bytes, boundary: Boundary) -> Region:
    """The other nodes, with a new Data for each crossing, and a NetOutput if the graph only lists its outputs."""
    listed = listed_outputs(graph)
    return Region(
        graph,
        members=[position for position, is_sliced in enumerate(chosen) if not is_sliced],
        new_inputs=[
            NewInput(f"Data_{index}", source, consumers, boundary.consumed.get(source, BLANK))
            for index, (source, consumers) in enumerate(boundary.feeds)
        ],
        copied=boundary.copied,
        dropped_control=boundary.control,
        outputs=listed or None,
        described={port: produced_at(graph, port) for port in listed},
    )
