"""Which nodes share an item: those of a shut block, of one piece of plumbing, and a block's side inputs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from itertools import takewhile
from operator import attrgetter
from typing import NamedTuple

from graphtools.model import Graph, topology
from graphtools.outline import Block, outline
from graphtools.outline.plumbing import Role, roles
from graphtools.outline.screen import MOST_INPUT_BOXES
from graphtools.vocabulary import ops

MOST_ROWS = 24
"""No box has more."""


@dataclass(frozen=True)
class View:
    """`only` limits the picture to some node positions. `unfolded` nodes keep a box of their own."""

    opened: frozenset[str] | None = None
    """The paths of the blocks that stand open, in frames. Each other block is one box. None is the flat view."""
    only: frozenset[int] | None = None
    unfolded: frozenset[int] = frozenset()
    folds_plumbing: bool = False
    part_of: Graph | None = None
    """A graph with the same node names, whose outline is used. A half is so shown in the blocks of the whole."""


class Form(IntEnum):
    BLOCK = auto()
    ROW = auto()
    """Arithmetic on shapes and constants, or the side inputs of a block: a row of the box that reads it."""
    MARK = auto()
    """A Quantize and Dequantize pair, under the box whose result it rounds."""


class Group(NamedTuple):
    """`position` is the node that stands for it: a block's first, a row's last, a mark's Quantize."""

    form: Form
    position: int
    block: Block | None = None


class Gathering(NamedTuple):
    groups: dict[int, Group]
    """For each node that is not simply a box."""
    frames: Sequence[Block | None]
    """For each node, the innermost open block around it. Empty in the flat view."""


def gather(graph: Graph, view: View, visible: Collection[int]) -> Gathering:
    groups: dict[int, Group] = {}
    frames: list[Block | None] = []
    if view.opened is not None:
        frames = _shut_blocks(graph, view, view.opened, visible, groups)
        _side_inputs(graph, view, groups)
        _many_constants(graph, view, groups)
    if view.folds_plumbing:
        shown = {*visible} - view.unfolded if view.only is not None or view.unfolded else visible
        _roundings(graph, shown, groups)
        _static_values(graph, shown, visible, groups)
    return Gathering(groups, frames)


def _shut_blocks(
    graph: Graph, view: View, opened: frozenset[str], visible: Collection[int], groups: dict[int, Group]
) -> list[Block | None]:
    tree = outline(view.part_of or graph)
    block_of = tree.block_of
    if whole := view.part_of:
        places = (whole.positions.get(node.name) for node in graph.nodes)
        block_of = [tree.root if place is None else tree.block_of[place] for place in places]
    wrappers = [tree.root, *takewhile(attrgetter("is_whole"), tree.blocks.values())]
    shut: dict[Block | None, Block | None] = dict.fromkeys(wrappers)
    frame: dict[Block | None, Block | None] = dict.fromkeys(wrappers)
    for block in tree.blocks.values():
        if block not in shut:
            shut[block] = shut[block.parent] or (None if block.path in opened else block)
            frame[block] = frame[block.parent] if shut[block] else block
    made: dict[Block, Group] = {}
    for position in visible:
        if (outermost := shut[block_of[position]]) and position not in view.unfolded:
            groups[position] = made.get(outermost) or made.setdefault(outermost, Group(Form.BLOCK, position, outermost))
    return [None if position in view.unfolded else frame[block] for position, block in enumerate(block_of)]


def _side_inputs(graph: Graph, view: View, groups: dict[int, Group]) -> None:
    """Of many inputs, such as a cache's, those that one shut block reads beside its main input become its row.

    So do those of any box that has many to itself. Those that blocks share are a row of the first, if still many.
    """
    edges, role = topology(graph), roles(graph)
    if len(inputs := edges.of_type(ops.GRAPH_INPUTS)) <= MOST_INPUT_BOXES or view.only is not None:
        return
    fed = {
        group
        for position, group in groups.items()
        for producer in edges.producers[position]
        if groups.get(producer) != group and role[producer] in (Role.WORK, Role.ROUNDING)
    }
    by_reader: dict[Group | int, list[int]] = {}
    shared = []
    for position in (each for each in inputs if each not in view.unfolded):
        readers = {groups.get(each, each) for each in edges.consumers[position] if role[each] != Role.STATIC}
        if len(readers) == 1:
            by_reader.setdefault(readers.pop(), []).append(position)
        elif readers and readers <= fed:
            shared.append(position)
    for reader, own in by_reader.items():
        if reader in fed or len(own) > MOST_INPUT_BOXES:
            groups.update(dict.fromkeys(own, Group(Form.ROW, own[0])))
    if shared and sum(position not in groups for position in inputs) > MOST_INPUT_BOXES:
        groups.update(dict.fromkeys(shared, Group(Form.ROW, shared[0])))


def _many_constants(graph: Graph, view: View, groups: dict[int, Group]) -> None:
    """More constants than a box has rows for, such as the weights of an If's branches, share one row."""
    if view.only is not None:
        return
    edges, by_reader = topology(graph), dict[int, list[int]]()
    for position in edges.of_type(ops.CONSTANTS):
        readers = edges.consumers[position]
        if len(readers) == 1 and not (edges.producers[position] or position in groups or position in view.unfolded):
            by_reader.setdefault(readers[0], []).append(position)
    for reader, own in by_reader.items():
        if len(own) > MOST_ROWS and reader not in groups:
            groups.update(dict.fromkeys(own, Group(Form.ROW, own[0])))


def _roundings(graph: Graph, shown: Collection[int], groups: dict[int, Group]) -> None:
    """A pair is a mark only where all that leaves its source is rounded."""
    edges, role = topology(graph), roles(graph)
    for position in edges.of_type(["QuantizeLinear"]):
        if role[position] == Role.ROUNDING:
            source, pair = edges.producers[position][0], [position, *edges.consumers[position]]
            is_all = all(each == position or role[each] == Role.STATIC for each in edges.consumers[source])
            is_boxed = role[source] in (Role.WORK, Role.BORDER)
            if is_all and is_boxed and all(each in shown and each not in groups for each in (source, *pair)):
                groups.update(dict.fromkeys(pair, Group(Form.MARK, position)))


def _static_values(graph: Graph, shown: Collection[int], visible: Collection[int], groups: dict[int, Group]) -> None:
    """A value that a box reads is a row. One that only plumbing or a shut block reads goes with its first reader."""
    edges, role = topology(graph), roles(graph)
    for position in reversed(edges.order):
        if role[position] == Role.STATIC and position not in groups and position in shown:
            readers = [groups.get(reader) for reader in edges.consumers[position] if reader in visible]
            if readers:
                groups[position] = readers[0] if readers[0] and all(readers) else Group(Form.ROW, position)
