"""Which blocks stand open: on a first screen, and on the way to a node."""

from collections.abc import Iterable

from graphtools.model import Graph
from graphtools.outline.tree import outline


def first_screen(graph: Graph) -> frozenset[str]:
    """The paths of the blocks that a picture opens with. Of a small graph, none."""
    return outline(graph).opened


def ways_to(graph: Graph, positions: Iterable[int]) -> frozenset[str]:
    """The paths of the blocks that must be open for these nodes to be seen."""
    block_of = outline(graph).block_of
    return frozenset(each.path for block in {block_of[position] for position in positions} for each in block.lineage)
