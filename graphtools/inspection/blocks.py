"""A graph's outline as plain data, and as rows in which repeats are said once."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from graphtools.model import Graph, per_graph
from graphtools.outline import Block, contents, likeness, outline
from graphtools.slicing.weights import weight_bytes


class BlockRow(NamedTuple):
    """A block, or the `paths` of several of one series that are alike. The figures are those of one."""

    depth: int
    title: str
    kind: str
    nodes: int
    parameters: int
    weight_bytes: int
    same_as: str | None
    difference: str | None
    paths: tuple[str, ...]


def outline_data(graph: Graph) -> list[dict[str, Any]]:
    """What `info --outline --json` prints: the outermost blocks, each with its `children`.

    >>> from graphtools import load_sample
    >>> [(block["path"], block["nodes"]) for block in outline_data(load_sample("residual_network"))][:1]
    [('stem', 3)]
    """
    known, alike, sizes = contents(graph), likeness(graph), _weight_bytes(graph)

    def data(block: Block) -> dict[str, Any]:
        facts = {"path": block.path, **known[block]._asdict(), **alike[block]._asdict(), "weight_bytes": sizes[block]}
        return facts | {"children": list(map(data, block.members))}

    return list(map(data, outline(graph).root.members))


def outline_rows(graph: Graph) -> Iterator[BlockRow]:
    """Each block before its children. Those of a block that repeats an earlier one are left out."""
    known, like, sizes = contents(graph), likeness(graph), _weight_bytes(graph)

    def rows(parent: Block, depth: int) -> Iterator[BlockRow]:
        while parent.children and parent.children[0].is_whole:
            parent = parent.children[0]
        alike: dict[tuple[str, str], list[Block]] = {}
        for child in parent.members:
            alike.setdefault((child.stem, like[child].same_as or child.path), []).append(child)
        for first, *others in alike.values():
            (kind, nodes, parameters), (same_as, difference) = known[first], like[first]
            title = f"{first.stem or first.title} × {len(others) + 1}" if others else first.title
            paths = tuple(each.path for each in (first, *others))
            yield BlockRow(depth, title, kind, nodes, parameters, sizes[first], same_as, difference, paths)
            if not same_as:
                yield from rows(first, depth + 1)

    return rows(outline(graph).root, 0)


@per_graph
def _weight_bytes(graph: Graph) -> dict[Block, int]:
    own = weight_bytes(graph)
    return {block: sum(map(own.__getitem__, block.positions())) for block in outline(graph).blocks.values()}
