"""The tree of blocks: modules where the file names them, and stretches of its structure where it does not."""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass
from itertools import groupby
from os.path import commonprefix
from typing import NamedTuple

from graphtools.model import Graph, per_graph, topology
from graphtools.outline.block import MOST_BOXES, Block, group_of
from graphtools.outline.flow import flow
from graphtools.outline.modules import Modules, node_modules, provenances
from graphtools.outline.plumbing import Role, roles
from graphtools.outline.screen import fit_to_screen
from graphtools.outline.structure import Stretch, divide, is_worth_a_block
from graphtools.vocabulary import carriers

_MOST_UNDIVIDED, _SERIES, _GROUP, _MOST_DIVISIONS = 30, 4, 10, 8
_NEARLY_ALL = 0.8


@dataclass(frozen=True, eq=False)
class Outline:
    root: Block
    blocks: dict[str, Block]
    """By path, each before its children, without the root."""
    block_of: list[Block]
    """The innermost block of each node, by position."""
    scope_of: list[str | None]
    """The innermost module of each node, though it be too small for a block, or else its block. None at the top."""
    opened: frozenset[str]
    """The paths of the blocks that a picture opens with. Of a small graph, none."""


@per_graph
def outline(graph: Graph) -> Outline:
    """The blocks of a graph's top level.

    >>> from graphtools import load_sample
    >>> list(outline(load_sample("residual_network")).blocks)
    ['stem', 'block1', 'head']
    """
    modules = _with_neighbours_modules(graph)
    root, by_module = _module_tree(graph, modules)
    named = list(root.walk())
    _put_in_order(named, flow(graph).rank)
    around_series = {each for block in filter(_has_series, named) for each in (root, *block.lineage)}
    for block in named:
        _divide(graph, block, around_series, _MOST_DIVISIONS)
    opened = fit_to_screen(graph, root)
    for block in list(root.walk()):
        _thin_out(block)
    blocks = _with_paths(graph, root, set(by_module))
    block_of = [root] * len(graph.nodes)
    for block in blocks.values():
        for entry in block.entries:
            if isinstance(entry, int):
                block_of[entry] = block
    _place_serving(graph, root, block_of, by_module)
    homes = {block: block.home.path or None for block in (root, *blocks.values())}
    scopes = [own[-1] if own else homes[block] for own, block in zip(modules, block_of, strict=True)]
    return Outline(root, blocks, block_of, scopes, frozenset(block.path for block in opened))


def _with_neighbours_modules(graph: Graph) -> list[Modules | None]:
    """A working node of which nothing is said lies in the module that holds both its source and its first reader.

    An exporter or a compiler that made the node did so for a neighbour: it converts its source, or serves its reader.
    Where modules are recorded, all that the author wrote has one, so a node without goes with its readers.
    """
    known, given = flow(graph), node_modules(graph)
    found = list(given)
    unknown = [position for position in known.order if given[position] is None]
    if len(unknown) == len(known.order):
        return found
    above: dict[int, Modules | None] = {}
    for position in unknown:
        paths = (above.get(source, given[source]) for source in known.sources[position])
        above[position] = next((path for path in paths if path is not None), None)
    is_recorded = any(provenances(graph))
    below: dict[int, Modules] = {}
    nearest: dict[int, Modules] = {}
    for position in reversed(known.order):
        if (own := given[position]) is None:
            before, own = above[position], below.get(position)
            is_conversion = graph.nodes[position].type in carriers.CARRIERS
            if is_conversion and before and all(map(given.__getitem__, known.sources[position])):
                found[position] = before
            elif own is not None:
                found[position] = own if is_recorded else _shared(before, nearest[position])
        for source in known.sources[position] if own is not None else ():
            if given[source] is None:
                below[source] = _shared(below.get(source, own), own or ())
                nearest[source] = nearest.get(position, own or ())
    return found


def _shared(one: Modules | None, other: Modules) -> Modules:
    return tuple(commonprefix([one or (), other]))  # noqa: RUF071 (tuples, not paths)


def _module_tree(graph: Graph, modules: list[Modules | None]) -> tuple[Block, dict[str, Block]]:
    """The root, and the block of each module. One of a single node, or that is all of its parent, has no own."""
    order, root = flow(graph).order, Block()
    chains = Counter(modules[position] or () for position in order)
    sizes: dict[str, int] = {}
    for paths, count in chains.items():
        for path in paths:
            sizes[path] = sizes.get(path, 0) + count
    classes = {
        path: name
        for each in {id(each.modules): each for each in provenances(graph) if each}.values()
        for path, name in zip(each.modules, each.classes, strict=False)
    }
    by_module: dict[str, Block] = {}
    for position in order:
        block, paths = root, modules[position] or ()
        if paths and paths[-1] in by_module:
            block = by_module[paths[-1]]
        else:
            for level, path in enumerate(paths):
                if path not in by_module:
                    if sizes[path] > 1 and (not level or sizes[path] < sizes[paths[level - 1]]):
                        title = path.removeprefix(paths[level - 1] if level else "").strip("/.") or path
                        block.entries.append(block := Block(path, title, classes.get(path), parent=block))
                    by_module[path] = block
                block = by_module[path]
        block.entries.append(position)
    return root, by_module


def _put_in_order(blocks: list[Block], rank: list[int]) -> None:
    """A block stands where the middle one of its nodes runs, since a side branch may run long before or after."""
    ranks: dict[Block, list[int]] = {}
    for block in reversed(blocks):
        ranks[block] = own = []
        middles = []
        for entry in block.entries:
            inner = [rank[entry]] if isinstance(entry, int) else ranks.pop(entry)
            own += inner
            middles.append(inner[len(inner) // 2])
        own.sort()
        if middles != sorted(middles):
            block.entries = [entry for _, entry in sorted(zip(middles, block.entries, strict=True))]


def _divide(graph: Graph, block: Block, around_series: Container[Block], divisions_left: int) -> None:
    """Give a crowded block fewer entries. Around a series of layers, loose nodes are gathered however few."""
    if len(block.entries) <= _MOST_UNDIVIDED and block not in around_series:
        return
    rank, entries = flow(graph).rank, list[Block | int]()
    # A run ends wherever another block's nodes come between, or the two would each feed the other.
    runs = groupby(
        enumerate(block.entries), lambda pair: None if isinstance(pair[1], Block) else rank[pair[1]] - pair[0]
    )
    for offset, numbered in runs:
        run = [entry for _, entry in numbered]
        if offset is None or not divisions_left:
            entries += run
            continue
        positions = [entry for entry in run if isinstance(entry, int)]
        for stretch in divide(graph, positions) if len(run) == len(block.entries) else [Stretch(positions)]:
            if is_worth_a_block(graph, stretch) and len(stretch.positions) < len(block.entries):
                made = Block(
                    title="layer" if stretch.is_repeat else "part", is_named=False, entries=[*stretch.positions]
                )
                _divide(graph, made, (), divisions_left - 1)
                is_most = made.children and len(stretch.positions) > _NEARLY_ALL * len(block.entries)
                entries += made.entries if is_most else [made]
            else:
                entries += stretch.positions
    block.entries = entries


def _thin_out(block: Block) -> None:
    """Bundle the entries of a block that has too many, by tens."""
    entries = block.entries
    while len(entries) > MOST_BOXES:
        series = groupby(entries, lambda entry: isinstance(entry, Block) and entry.stem)
        fewer = [each for _, alike in series for each in _in_groups(list(alike))]
        entries = fewer if len(fewer) * 2 <= len(entries) or len(fewer) <= MOST_BOXES else _in_groups(entries)
    block.entries = entries


def _has_series(block: Block) -> bool:
    return len(block.entries) >= _SERIES and any(n >= _SERIES for n in Counter(c.stem for c in block.children).values())


def _in_groups(entries: list[Block | int]) -> list[Block | int]:
    if len(entries) <= _GROUP:
        return entries
    return [group_of(entries[start : start + _GROUP]) for start in range(0, len(entries), _GROUP)]


def _with_paths(graph: Graph, root: Block, taken: set[str]) -> dict[str, Block]:
    """Give each block its parent, and a number if it was found in the structure. Groups do not break a series."""
    blocks: dict[str, Block] = {}
    numbers: Counter[str] = Counter()
    homes = {root: ""}
    for block in root.walk():
        if block.parent:
            homes[block] = homes[block.parent]
            is_group, stem = block.is_group, block.title
            home = f"{block.parent.path}/" if is_group and block.parent.parent else homes[block]
            while not block.path:
                path = home + stem
                block.title, numbers[path] = f"{stem}.{numbers[path]}", numbers[path] + 1
                if (path := home + block.title) not in taken and path not in graph.positions:
                    block.path = path
            blocks[block.path] = block
            if not is_group:
                homes[block] = f"{block.path}/"
        for child in block.children:
            child.parent = block
    return blocks


def _place_serving(graph: Graph, root: Block, block_of: list[Block], by_module: dict[str, Block]) -> None:
    """Rounding and signals go with their source. The rest goes with its first reader, or the module it names."""
    edges, role, given = topology(graph), roles(graph), node_modules(graph)
    rank = list(flow(graph).rank)
    for position in edges.order:
        if role[position] == Role.ROUNDING:
            source = edges.producers[position][0]
            block_of[position], rank[position] = block_of[source], rank[source]
    for position in reversed(edges.order):
        if role[position] in (Role.STATIC, Role.STORED):
            readers = edges.consumers[position]
            reader = min(readers, key=rank.__getitem__) if len(readers) > 1 else readers[0]
            block_of[position], rank[position] = block_of[reader], rank[reader]
            if (own := given[position]) is not None and edges.producers[position]:
                named = next((by_module[path] for path in reversed(own) if path in by_module), root)
                if named is not _named_around(block_of[reader]):
                    block_of[position] = named
    for position, own_role in enumerate(role):
        if own_role == Role.SIGNAL:
            block_of[position] = block_of[edges.producers[position][0]]
        if own_role != Role.WORK:
            block_of[position].serving.append(position)


def _named_around(block: Block) -> Block:
    while not block.is_named and block.parent:
        block = block.parent
    return block


class Whereabouts(NamedTuple):
    scope: str | None
    """A node's innermost module, or else its block."""
    source: str | None
    """The Python file and line that made it."""

    def __str__(self) -> str:
        """Such as `in encoder.layer.3.mlp, from /src/model.py:88`, or empty."""
        return ", ".join(f"{word} {text}" for word, text in zip(("in", "from"), self, strict=True) if text)


def whereabouts(graph: Graph, position: int) -> Whereabouts:
    """Where in the author's model a node lies.

    >>> from graphtools import load_sample
    >>> graph = load_sample("residual_network")
    >>> str(whereabouts(graph, graph.positions["stem/relu"]))
    'in stem'
    """
    recorded = provenances(graph)[position]
    return Whereabouts(outline(graph).scope_of[position], recorded.source if recorded else None)
