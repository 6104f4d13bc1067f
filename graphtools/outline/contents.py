"""What each block holds: its kind, its nodes and its parameters."""

from functools import lru_cache
from typing import NamedTuple

from graphtools.model import Descriptor, Graph, Node, Tensor, per_graph, topology
from graphtools.outline.plumbing import LOOK_UPS, Role, is_embedding, roles
from graphtools.outline.tree import Block, outline
from graphtools.vocabulary import carriers, ops
from graphtools.vocabulary.kinds import is_matrix, kind_of

_KEEP_A_WEIGHT = carriers.CARRIERS | {"Transpose", "Reshape"}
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


@per_graph
def parameters(graph: Graph) -> list[int]:
    """The elements of each stored weight, by position. Scalars, indexes and masks are not parameters."""
    counts = [0] * len(graph.nodes)
    for position in topology(graph).of_type(ops.COPYABLE):
        described = stored_descriptor(graph, graph.nodes[position])
        if described.dtype not in ("int64", "bool") and (count := described.elements or 0) > 1:
            counts[position] = count
    return counts


def parameters_text(count: int) -> str:
    """A count of parameters as people say it.

    >>> parameters_text(768), parameters_text(1_774_464), parameters_text(999_999)
    ('768', '1.77M', '1M')
    """
    rounded = round(count, 3 - len(str(count)))
    power = min(4, (len(str(rounded)) - 1) // 3)
    return f"{rounded / 1000**power:g}{' kMBT'[power]}".strip()


def stored_source(graph: Graph, position: int) -> int:
    """The constant of which a node is only a conversion or a rearrangement, or else the node itself."""
    while graph.nodes[position].type in _KEEP_A_WEIGHT and roles(graph)[position] == Role.STATIC:
        position = topology(graph).producers[position][0]
    return position


def stored_descriptor(graph: Graph, node: Node) -> Descriptor:
    """That of a constant or a variable. An ONNX Constant's output would have to be inferred, so its value is asked."""
    if node.type != "Constant" or not graph.traits.infers_shapes:
        return node.output_desc(0)
    return value.descriptor if isinstance(value := node.attrs.get("value"), Tensor) else Descriptor()


def _kind(block: Block, types: dict[str, int]) -> str:
    """A series by its length, and any other block by the commonest operators of its weightiest kinds."""
    children = block.children
    if block.is_group and not (first := _outermost(block, 0)).is_group and not (last := _outermost(block, -1)).is_group:
        return f"{first.title} … {last.title}"
    stems = [child.stem for child in children if child.is_named or child.stem == "layer"]
    count, stem = max(((stems.count(each), each) for each in set(stems)), default=(0, ""))
    if stem and count > 1 and count * 2 > len(block.entries):
        return f"{stem} × {count}"
    commonest = {_weight_of(name): name for name in sorted(types, key=types.__getitem__)}
    ranked = [commonest[weight] for weight in sorted(commonest)[:_MOST_NAMED]]
    return ", ".join(f"{types[name]:,} {name}" if types[name] > 1 else name for name in ranked)


def _outermost(block: Block, end: int) -> Block:
    while block.is_group and isinstance(entry := block.entries[end], Block):
        block = entry
    return block


@lru_cache(maxsize=4096)
def _weight_of(op_type: str) -> int:
    """How much an operator says about its block: the least for the most."""
    if is_matrix(op_type):
        return 0
    if "Softmax" in op_type or op_type == _EMBEDDING:
        return 1
    order = ("norm, reduce, pool", "other", "elementwise", "activation", "shape, copy", "conversion", None)
    return 2 + order.index(kind_of(op_type))
