"""Which blocks stand open: on a first screen, and on the way to a node."""

from collections.abc import Iterable

from graphtools.model import Graph, per_graph, topology
from graphtools.outline.plumbing import Role, roles
from graphtools.outline.tree import MOST_BOXES, Block, outline
from graphtools.vocabulary import ops

_SCREEN = 18
"""About as many blocks as stand one above another on a laptop. A node, with its rows, counts as two."""
_MOST_OF = 0.6


def is_large(graph: Graph) -> bool:
    """Whether the graph is more than a screenful, and so opens on its outline."""
    edges = topology(graph)
    boxes = roles(graph).count(Role.WORK) + len(edges.of_type(ops.GRAPH_INPUTS))
    return boxes > MOST_BOXES or any(len(producers) > MOST_BOXES for producers in edges.producers)


@per_graph
def first_screen(graph: Graph) -> frozenset[str]:
    """The paths of the blocks that a picture opens with. Of a small graph, none.

    A block that holds most of the model is opened, and then the largest for as long as all fits on a screen, or on
    half of one unless that shows a series.
    One of a series stays shut, since its siblings would then have to be opened too.
    """
    tree = outline(graph)
    if not is_large(graph):
        return frozenset()
    work: dict[Block, int] = {}
    for block in (*reversed(tree.blocks.values()), tree.root):
        work[block] = sum(work[entry] if isinstance(entry, Block) else 1 for entry in block.entries)
    opened, shown, shut = set(), tree.root.entries, _alone(tree.root)
    while shut:
        shut.remove(block := max(shut, key=work.__getitem__))
        share = work[block] / work[tree.root]
        then = [*(entry for entry in shown if entry is not block), *block.entries]
        room = _SCREEN if len(_alone(block)) < len(block.children) else _SCREEN // 2
        fits = sum(1 if isinstance(entry, Block) else 2 for entry in then) <= room
        if block.is_whole or (share > _MOST_OF and len(then) <= MOST_BOXES) or (share > 1 / _SCREEN and fits):
            opened.add(block.path)
            shown, shut = then, shut + _alone(block)
    return frozenset(opened)


def _alone(parent: Block) -> list[Block]:
    """The children that belong to no series."""
    stems = [child.stem for child in parent.children]
    return [each for each in parent.children if stems.count(each.stem) == 1 or each.stem == "part"]


def ways_to(graph: Graph, positions: Iterable[int]) -> frozenset[str]:
    """The paths of the blocks that must be open for these nodes to be seen."""
    block_of = outline(graph).block_of
    return frozenset(each.path for block in {block_of[position] for position in positions} for each in block.lineage)
