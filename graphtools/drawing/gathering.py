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
    in_rows: tuple[frozenset[int], ...] = ()
    """Sets of inputs or constants that each share one row."""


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
    roles: Sequence[Role]
    """Of each node, where plumbing is folded, and else empty."""


def gather(graph: Graph, view: View, visible: Collection[int]) -> Gathering:
    groups: dict[int, Group] = {}
    frames: list[Block | None] = []
    role = _roles_in_whole(graph, view.part_of) if view.folds_plumbing or view.opened is not None else []
    if view.opened is not None:
        frames = _shut_blocks(graph, view, view.opened, visible, groups)
        for row in view.in_rows:
            groups.update(dict.fromkeys(row, Group(Form.ROW, min(row))))
            frames[min(row)] = None
        _side_inputs(graph, view, role, groups)
        _many_constants(graph, view, groups)
    if view.folds_plumbing:
        shown = {*visible} - view.unfolded if view.only is not None or view.unfolded else visible
        _roundings(graph, shown, groups)
        _static_values(graph, role, shown, visible, groups)
    return Gathering(groups, frames, role if view.folds_plumbing else ())


def _roles_in_whole(graph: Graph, whole: Graph | None) -> list[Role]:
    """Arithmetic on shapes stays plumbing in a half, though it now gives an output or reads an input."""
    if whole is None:
        return roles(graph)
    theirs, places = roles(whole), (whole.positions.get(node.name) for node in graph.nodes)
    is_static = (place is not None and theirs[place] == Role.STATIC for place in places)
    return [Role.STATIC if stays else own for stays, own in zip(is_static, roles(graph), strict=True)]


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


def _side_inputs(graph: Graph, view: View, role: list[Role], groups: dict[int, Group]) -> None:
    """Of many inputs, such as a cache's, those that one shut block reads beside its main input become its row.

    So do those of any box that has many to itself. Those that blocks share are a row of the first, if still many.
    """
    edges = topology(graph)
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
    for position in (each for each in inputs if each not in view.unfolded and each not in groups):
        readers = {groups.get(each, each) for each in edges.consumers[position] if role[each] != Role.STATIC}
        if len(readers) > 1:  # a half also passes its inputs on
            readers = {each for each in readers if not isinstance(each, int) or role[each] != Role.BORDER}
        if len(readers) == 1:
            by_reader.setdefault(readers.pop(), []).append(position)
        elif readers and readers <= fed:
            shared.append(position)
    for reader, own in by_reader.items():
        is_passed_on = isinstance(reader, int) and role[reader] == Role.BORDER
        if reader in fed or is_passed_on or len(own) > MOST_INPUT_BOXES:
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


def _static_values(
    graph: Graph, role: list[Role], shown: Collection[int], visible: Collection[int], groups: dict[int, Group]
) -> None:
    """A value that a box reads is a row. One that only plumbing or a shut block reads goes with its first reader."""
    edges = topology(graph)
    for position in reversed(edges.order):
        if role[position] == Role.STATIC and position not in groups and position in shown:
            readers = [groups.get(reader) for reader in edges.consumers[position] if reader in visible]
            if readers:
                groups[position] = readers[0] if readers[0] and all(readers) else Group(Form.ROW, position)
