"""Make the top of the outline fit one screen: choose the blocks that stand open, and bundle what is then too much."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, groupby, pairwise
from typing import TypeGuard

from graphtools.model import Graph, topology
from graphtools.outline.block import MOST_BOXES, Block, group_of
from graphtools.outline.flow import flow
from graphtools.outline.plumbing import Role, roles
from graphtools.outline.stored import parameters, stored_source
from graphtools.vocabulary import ops

SCREEN_HEIGHT = 760
"""How tall a picture may be, in the points of its layout, to be read whole on a laptop."""
MOST_INPUT_BOXES = 4
_NODE, _BLOCK, _REPEAT, _ROW, _FRAME, _LAST = 62, 52, 38, 16, 36, 38
"""What the layout gives each, with the gap beneath it."""
_MOST_OF, _WORTH_OPENING = 0.6, 0.05
_FEWEST_SHOWN = 4
"""Of a series whose middle is bundled."""

Entry = Block | int


def fit_to_screen(graph: Graph, root: Block) -> list[Block]:
    """The blocks that a picture opens with. Groups are put in where it would otherwise be too tall."""
    if not is_large(graph):
        return []
    screen = _Screen(graph, root)
    screen.open_blocks()
    # From what hides the least to what hides the most.
    for step in (screen.join_loose_nodes, screen.fold_series, screen.attach_loose_nodes, screen.fold_series):
        if not screen.fits():
            step()
    screen.join_smallest()
    return screen.opened[1:]


def is_large(graph: Graph) -> bool:
    """Whether the graph is more than a screenful, and so opens on its outline."""
    edges = topology(graph)
    boxes = roles(graph).count(Role.WORK) + len(edges.of_type(ops.GRAPH_INPUTS))
    return boxes > MOST_BOXES or any(len(producers) > MOST_BOXES for producers in edges.producers)


class _Screen:
    def __init__(self, graph: Graph, root: Block) -> None:
        self._graph, self._root = graph, root
        self.opened = [root]
        self._work: dict[Block, int] = {}
        self._weights: dict[Block, list[int]] = {}

    def open_blocks(self) -> None:
        """One that holds most of the model, and then the largest while all fits the screen.

        Unless that shows a series, it must fit half the screen. One of a series stays shut, as its siblings do.
        """
        shut, total = _alone(self._root), self._size(self._root)
        while shut and (share := self._size(block := max(shut, key=self._size)) / total) > _WORTH_OPENING:
            shut.remove(block)
            self.opened.append(block)
            inner = _alone(block)
            shows_series = len(inner) < len(block.children)
            if share > _MOST_OF or self.fits(SCREEN_HEIGHT if shows_series else SCREEN_HEIGHT // 2 + _NODE):
                shut += inner
            else:
                self.opened.pop()

    def fits(self, height: int = SCREEN_HEIGHT) -> bool:
        """Branches count as if they stood one above another. That bounds the width too, and the tangle."""
        return all(total <= height for total in accumulate(self._heights(), initial=_NODE + _LAST))

    def _heights(self) -> Iterator[int]:
        producers, role = topology(self._graph).producers, roles(self._graph)
        for block in self.opened:
            for entry, following in pairwise([*block.entries, None]):
                if isinstance(entry, int):
                    yield _NODE + _ROW * sum(role[each] == Role.STATIC for each in set(producers[entry]))
                elif entry in self.opened:
                    yield 0 if self._size(entry) == self._size(self._root) else _FRAME
                elif entry:
                    yield _REPEAT if isinstance(following, Block) and self._are_alike(entry, following) else _BLOCK
                    yield _ROW if self._input_readers and not self._input_readers.isdisjoint(entry.positions()) else 0

    def join_loose_nodes(self) -> None:
        """Make one box of each run of nodes between blocks, the longest run first."""
        runs = [
            (block, list(run))
            for block in self.opened
            for is_loose, run in groupby(block.entries, lambda entry: isinstance(entry, int))
            if is_loose
        ]
        self._bundle_until_fit(sorted(runs, key=lambda pair: -len(pair[1])))

    def fold_series(self) -> None:
        """Of several series, each becomes one box. A lone one keeps its last block, and its first while they fit."""
        for block in self.opened:
            self._gather_independent(block)
        series = [(block, run) for block in self.opened for run in self._series(block) if len(run) > 1]
        total = sum(len(run) for _, run in series)
        block, longest = max(series, key=lambda pair: len(pair[1]), default=(self._root, []))
        if len(longest) <= _MOST_OF * total or self._is_independent(longest[-1]):
            self._bundle(series)
            return
        self._bundle([pair for pair in series if pair[1] is not longest])
        entries = block.entries
        for shown in range(min(len(longest) - 3, MOST_BOXES // 2), _FEWEST_SHOWN - 1, -1):
            if not self.fits():
                block.entries = entries
                self._bundle([(block, longest[shown:-1])])

    def attach_loose_nodes(self) -> None:
        """Nodes between two blocks go with the one above, or with the one below if they have weights for it."""
        runs: list[tuple[Block, list[Entry]]] = []
        for block in self.opened:
            for above, entry, below in zip(block.entries, block.entries[1:], block.entries[2:], strict=False):
                if _is_loose(entry) and self._is_shut(above) and self._is_shut(below):
                    is_leading = isinstance(entry, Block) and any(self._weights_of(entry))
                    pair = [entry, below] if is_leading else [above, entry]
                    if runs and runs[-1][1][-1] == pair[0]:
                        runs[-1][1].append(pair[1])
                    else:
                        runs.append((block, pair))
        self._bundle(runs)

    def join_smallest(self) -> None:
        """Join the two neighbours that hold the least, until all fits."""
        for block in self.opened:
            if len(block.entries) > MOST_BOXES:
                length = len(block.entries) // (SCREEN_HEIGHT // _NODE) + 1
                runs = [list(run) for is_open, run in groupby(block.entries, self.opened.__contains__) if not is_open]
                self._bundle([(block, run[n : n + length]) for run in runs for n in range(0, len(run), length)])
        while not self.fits():
            pairs = [
                (block, list(pair))
                for block in self.opened
                for pair in pairwise(block.entries)
                if len(block.entries) > 2 and not any(each in self.opened for each in pair)
            ]
            if not pairs:
                return
            self._bundle([min(pairs, key=lambda pair: sum(map(self._size, pair[1])))])

    def _bundle_until_fit(self, runs: list[tuple[Block, list[Entry]]]) -> None:
        self._bundle(runs[MOST_BOXES:])
        for run in runs[:MOST_BOXES]:
            if not self.fits():
                self._bundle([run])

    def _bundle(self, runs: list[tuple[Block, list[Entry]]]) -> None:
        """Put a group in the place of each run of a block's entries, unless it is all of them."""
        groups: dict[Entry, Entry] = {}
        for block, run in runs:
            if 1 < len(run) < len(block.entries):
                members = [each for entry in run for each in (entry.entries if _is_group(entry) else [entry])]
                groups.update(dict.fromkeys(run, group_of(members)))
        for block in {block for block, _ in runs}:
            block.entries = list(dict.fromkeys(groups.get(entry, entry) for entry in block.entries))

    def _series(self, block: Block) -> Iterator[list[Entry]]:
        """The runs of blocks with one name but for its number, or if they have none, with weights of one size."""
        run: list[Entry] = []
        for entry in block.entries:
            if run and not (self._is_shut(run[-1]) and self._is_shut(entry) and self._are_kin(run[-1], entry)):
                yield run
                run = []
            run.append(entry)
        yield run

    def _gather_independent(self, block: Block) -> None:
        """Blocks that read nothing, such as those that set up each layer's variables, can stand in any order."""
        alone = {each for each in filter(self._is_shut, block.entries) if each.is_named and self._is_independent(each)}
        if len(alone) > _FEWEST_SHOWN:
            by_name = sorted(alone, key=lambda each: (each.stem, len(each.title), each.title))
            block.entries = [*by_name, *(entry for entry in block.entries if entry not in alone)]

    def _is_independent(self, block: Entry) -> bool:
        sources, first = flow(self._graph).sources, block
        while isinstance(first, Block):
            first = first.entries[0]
        if isinstance(block, int) or sources[first]:
            return False
        own = set(block.positions())
        return all(own.issuperset(sources[each]) for each in own)

    def _are_kin(self, one: Block, other: Block) -> bool:
        one, other = _leader(one), _leader(other)
        if one.is_named or other.is_named or one.stem == other.stem == "layer":
            return one.stem == other.stem
        return 0 < max(self._weights_of(one), default=0) == max(self._weights_of(other), default=0)

    def _are_alike(self, one: Block, other: Block) -> bool:
        is_like = one.stem == other.stem and not one.is_group and self._size(one) == self._size(other)
        return is_like and sum(self._weights_of(one)) == sum(self._weights_of(other))

    def _is_shut(self, entry: Entry) -> TypeGuard[Block]:
        return isinstance(entry, Block) and entry not in self.opened and not _is_loose(entry)

    def _size(self, entry: Entry) -> int:
        """How many working nodes it holds."""
        if isinstance(entry, int):
            return 1
        if entry not in self._work:
            self._work[entry] = sum([1 if isinstance(each, int) else self._size(each) for each in entry.entries])
        return self._work[entry]

    def _weights_of(self, block: Block) -> list[int]:
        """The parameters of each value that its nodes read."""
        if block not in self._weights:
            graph, stored, producers = self._graph, parameters(self._graph), topology(self._graph).producers
            reads = (each for position in block.positions() for each in producers[position])
            self._weights[block] = [stored[stored_source(graph, each)] for each in reads]
        return self._weights[block]

    @cached_property
    def _input_readers(self) -> set[int]:
        """Of many inputs, most become rows of the blocks that read them."""
        edges = topology(self._graph)
        inputs = edges.of_type(ops.GRAPH_INPUTS)
        return {each for one in inputs for each in edges.consumers[one]} if len(inputs) > MOST_INPUT_BOXES else set()


def _alone(parent: Block) -> list[Block]:
    """The children that belong to no series."""
    children = parent.children
    stems = Counter(child.stem for child in children)
    return [each for each in children if stems[each.stem] == 1 or each.stem == "part"]


def _is_group(entry: Entry) -> TypeGuard[Block]:
    return isinstance(entry, Block) and entry.is_group


def _is_loose(entry: Entry) -> bool:
    """Whether it is a node, or a group of nothing but nodes."""
    return isinstance(entry, int) or (entry.is_group and not entry.children)


def _leader(block: Block) -> Block:
    """The block to which a group has only added nodes."""
    return block.children[0] if block.is_group and len(block.children) == 1 else block
