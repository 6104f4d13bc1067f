"""What each block holds, which blocks are alike, and how one differs from the others of its series."""

from collections import Counter
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from graphtools.model import Descriptor, Graph, Node, Tensor, per_graph, topology, value_text
from graphtools.outline.flow import flow
from graphtools.outline.plumbing import Role, is_embedding, roles
from graphtools.outline.tree import Block, outline
from graphtools.vocabulary import carriers, ops
from graphtools.vocabulary.kinds import is_matrix, kind_of

# GE's nodes also carry addresses and kernel names, which differ between layers that compute alike.
_GEOMETRY = frozenset({"strides", "pads", "dilations", "groups", "ksize", "padding", "axis", "axes", "perm", "mode"})
_KEEP_A_WEIGHT = carriers.CARRIERS | {"Transpose", "Reshape"}
_EMBEDDING = "embedding"
_MOST_NAMED = 2


class Contents(NamedTuple):
    kind: str
    """Its module's class, or a word on what it holds."""
    nodes: int
    parameters: int
    same_as: str | None
    """The path of the first block with the same operators, attributes, wiring and shapes of weights."""
    difference: str | None
    """How it differs from most of its series."""


class _Make(NamedTuple):
    """All that counts when two working nodes are compared."""

    type: str
    weights: tuple[str, ...]
    attrs: tuple[tuple[str, str], ...]


@per_graph
def contents(graph: Graph) -> dict[Block, Contents]:
    """For each block of the outline, and its root.

    >>> from graphtools import load_sample
    >>> graph = load_sample("residual_network")
    >>> contents(graph)[outline(graph).blocks["block1"]].kind
    '2 Conv2D, Add'
    """
    blocks = list(outline(graph).root.walk())
    makes = {position: _make(graph, position) for position in flow(graph).order}
    signatures, stored = _signatures(graph, blocks, makes), parameters(graph)
    types: dict[Block, Counter[str]] = {}
    sizes: dict[Block, tuple[int, int]] = {}
    for block in reversed(blocks):
        own = [entry for entry in block.entries if isinstance(entry, int)]
        types[block] = Counter([_EMBEDDING if is_embedding(graph, each) else makes[each].type for each in own])
        count, total = len(own) + len(block.serving), sum(map(stored.__getitem__, (*own, *block.serving)))
        for child in block.children:
            types[block].update(types[child])
            count, total = count + sizes[child][0], total + sizes[child][1]
        sizes[block] = count, total
    differences = {odd: text for block in blocks for odd, text in _odd_children(block, signatures, makes)}
    first: dict[int, Block] = {}
    found = {}
    for block in blocks:
        original = first.setdefault(signatures[block], block) if block.parent else block
        same_as = None if original is block else original.path
        kind = block.module_class or _kind(block, types[block])
        found[block] = Contents(kind, *sizes[block], same_as, differences.get(block))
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


def _make(graph: Graph, position: int) -> _Make:
    node, stored, weights = graph.nodes[position], parameters(graph), []
    for producer in topology(graph).producers[position]:
        if stored[producer := stored_source(graph, producer)]:
            described = stored_descriptor(graph, graph.nodes[producer])
            weights.append(f"{described.dtype or ''}{described.shape_text}")
    names = node.attrs if graph.traits.own_operators else _GEOMETRY.intersection(node.attrs)
    return _Make(node.type, tuple(weights), tuple((name, value_text(node.attrs[name])) for name in sorted(names)))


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


def _signatures(graph: Graph, blocks: list[Block], makes: dict[int, _Make]) -> dict[Block, int]:
    """A sum of hashes over a block's nodes and inner edges, so that a parent's follows from its children's."""
    block_of, sources = outline(graph).block_of, flow(graph).sources
    numbers: dict[Hashable, int] = {}
    label = {position: numbers.setdefault(make, len(numbers)) for position, make in makes.items()}
    depth: dict[Block | None, int] = {None: 0}
    for block in blocks:
        depth[block] = depth[block.parent] + 1
    sums = dict.fromkeys(blocks, 0)
    for position, own in label.items():
        sums[block_of[position]] += hash(f"{own}")
        for source in sources[position]:
            one, other = block_of[position], block_of[source]
            while one is not other:
                one, other = (one, other) if depth[one] >= depth[other] else (other, one)
                one = one.parent or other
            sums[one] += hash(f"{label[source]} {own}")
    for block in reversed(blocks):
        if block.parent:
            sums[block.parent] += sums[block]
    return sums


def _odd_children(block: Block, signatures: dict[Block, int], makes: dict[int, _Make]) -> Iterator[tuple[Block, str]]:
    series: dict[str, list[Block]] = {}
    for child in block.children:
        if child.is_named or child.stem == "layer":
            series.setdefault(child.stem, []).append(child)
    for members in series.values():
        usual, count = Counter(map(signatures.__getitem__, members)).most_common(1)[0]
        if count * 2 > len(members):
            model = next(each for each in members if signatures[each] == usual)
            odd = [each for each in members if signatures[each] != usual]
            theirs = _tally(model, makes) if odd else Counter()
            yield from ((each, f"{_difference(_tally(each, makes), theirs)} than {model.title}") for each in odd)


def _tally(block: Block, makes: dict[int, _Make]) -> Counter[_Make]:
    return Counter(makes[entry] for each in block.walk() for entry in each.entries if isinstance(entry, int))


def _difference(own: Counter[_Make], usual: Counter[_Make]) -> str:
    """The plainest way in which they differ, to be followed by "than"."""
    extra, lacking = own - usual, usual - own
    types = Counter(make.type for make in extra.elements())
    types.subtract(make.type for make in lacking.elements())
    counts = [f"{abs(count)} {'more' if count > 0 else 'fewer'} {name}" for name, count in types.items() if count]
    if counts:
        return ", ".join(counts[:3]) + (", …" if len(counts) > 3 else "")
    if not extra:
        return "other wiring"
    make = next(iter(extra))
    other = next(each for each in lacking if each.type == make.type)
    if make.weights != other.weights:
        return f"other weights in a {make.type} ({_against(make.weights, other.weights)})"
    mine, theirs = dict(make.attrs), dict(other.attrs)
    name = next(name for name in (*mine, *theirs) if mine.get(name) != theirs.get(name))
    return f"other {name} in a {make.type} ({mine.get(name, 'unset')}, not {theirs.get(name, 'unset')})"


def _against(own: tuple[str, ...], usual: tuple[str, ...]) -> str:
    return f"{', '.join(own) or 'none'}, not {', '.join(usual) or 'none'}"


def _kind(block: Block, types: Counter[str]) -> str:
    """A series by its length, and any other block by its weightiest operators."""
    children = block.children
    if block.stem == "group" and not block.is_named and len(children) == len(block.entries):
        return f"{_outermost(block, 0).title} … {_outermost(block, -1).title}"
    stems = Counter(child.stem for child in children if child.is_named or child.stem == "layer")
    stem, count = stems.most_common(1)[0] if stems else ("", 0)
    if stem and count > 1 and count * 2 > len(block.entries):
        return f"{stem} × {count}"
    ranked = sorted(types, key=lambda name: (_weight_of(name), -types[name]))[:_MOST_NAMED]
    return ", ".join(f"{types[name]:,} {name}" if types[name] > 1 else name for name in ranked)


def _outermost(block: Block, end: int) -> Block:
    while not block.is_named and block.stem == "group" and isinstance(entry := block.entries[end], Block):
        block = entry
    return block


def _weight_of(op_type: str) -> int:
    """How much an operator says about its block: the least for the most."""
    if is_matrix(op_type):
        return 0
    if "Softmax" in op_type or op_type == _EMBEDDING:
        return 1
    order = ("norm, reduce, pool", "other", "elementwise", "activation", "shape, copy", "conversion", None)
    return 2 + order.index(kind_of(op_type))
