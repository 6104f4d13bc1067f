"""What each block holds: its kind, its nodes and its parameters."""

from functools import lru_cache
from typing import NamedTuple

from graphtools.model import Graph, per_graph, topology
from graphtools.outline.block import Block
from graphtools.outline.plumbing import LOOK_UPS, is_embedding
from graphtools.outline.stored import parameters
from graphtools.outline.tree import outline
from graphtools.vocabulary.kinds import is_matrix, kind_of

_EMBEDDING = "embedding"
_MOST_NAMED = 2


class Contents(NamedTuple):
    kind: str
    """Its module's class, or a word on what it holds."""
    nodes: int
    parameters: int


@per_graph
def contents(graph: Graph) -> dict[Block, Contents]:
    """For each block of the outline, and its root.

    >>> from graphtools import load_sample
    >>> graph = load_sample("residual_network")
    >>> contents(graph)[outline(graph).blocks["block1"]].kind
    '2 Conv2D, Add'
    """
    nodes, stored = graph.nodes, parameters(graph)
    words = [node.type for node in nodes]
    for position in topology(graph).of_type(LOOK_UPS):
        words[position] = _EMBEDDING if is_embedding(graph, position) else words[position]
    types: dict[Block, dict[str, int]] = {}
    found: dict[Block, Contents] = {}
    for block in (*reversed(outline(graph).blocks.values()), outline(graph).root):
        own = types.setdefault(block, {})
        count, total = len(block.serving), sum(map(stored.__getitem__, block.serving))
        for entry in block.entries:
            if isinstance(entry, int):
                own[words[entry]] = own.get(words[entry], 0) + 1
                count, total = count + 1, total + stored[entry]
            else:
                for word, number in types.pop(entry).items():
                    own[word] = own.get(word, 0) + number
                count, total = count + found[entry].nodes, total + found[entry].parameters
        found[block] = Contents(block.module_class or _kind(block, own), count, total)
    return found


def parameters_text(count: int) -> str:
    """A count of parameters as people say it.

    >>> parameters_text(768), parameters_text(1_774_464), parameters_text(999_999)
    ('768', '1.77M', '1M')
    """
    rounded = round(count, 3 - len(str(count)))
    power = min(4, (len(str(rounded)) - 1) // 3)
    return f"{rounded / 1000**power:g}{' kMBT'[power]}".strip()


def _kind(block: Block, types: dict[str, int]) -> str:
    """A series by its length, and any other block by the commonest operators of its weightiest kinds."""
    if not block.is_group and (members := block.members):
        stems = [each.stem for each in members if each.is_named or each.stem == "layer"]
        count, stem = max(((stems.count(each), each) for each in set(stems)), default=(0, ""))
        if stem and count > 1 and count * 2 > len(block.ungrouped):
            return f"{stem} × {count}"
    return _weightiest(tuple(types.items()))


@lru_cache(maxsize=4096)
def _weightiest(counts: tuple[tuple[str, int], ...]) -> str:
    types = dict(counts)
    commonest = {_weight_of(name): name for name in sorted(types, key=types.__getitem__)}
    ranked = [commonest[weight] for weight in sorted(commonest)[:_MOST_NAMED]]
    return ", ".join(f"{types[name]:,} {name}" if types[name] > 1 else name for name in ranked)


@lru_cache(maxsize=4096)
def _weight_of(op_type: str) -> int:
    """How much an operator says about its block: the least for the most."""
    if is_matrix(op_type):
        return 0
    if "Softmax" in op_type or op_type == _EMBEDDING:
        return 1
    order = ("norm, reduce, pool", "other", "elementwise", "activation", "shape, copy", "conversion", None)
    return 2 + order.index(kind_of(op_type))
