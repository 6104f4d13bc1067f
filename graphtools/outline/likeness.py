"""Which blocks are alike, and how one differs from the others of its series."""

from collections import Counter
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from graphtools.model import Graph, per_graph, topology, value_text
from graphtools.outline.block import Block
from graphtools.outline.flow import flow
from graphtools.outline.stored import parameters, stored_descriptor, stored_source
from graphtools.outline.tree import outline

# GE's nodes also carry addresses and kernel names, which differ between layers that compute alike.
_GEOMETRY = frozenset({"strides", "pads", "dilations", "groups", "ksize", "padding", "axis", "axes", "perm", "mode"})


class Likeness(NamedTuple):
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
def likeness(graph: Graph) -> dict[Block, Likeness]:
    """For each block of the outline. This decodes every attribute, so a first picture does not wait for it."""
    blocks = list(outline(graph).root.walk())
    makes = {position: _make(graph, position) for position in flow(graph).order}
    signatures = _signatures(graph, blocks, makes)
    own = [block for block in blocks if not block.is_group]
    differences = {odd: text for block in own for odd, text in _odd_children(block, signatures, makes)}
    for odd, text in list(differences.items()):
        group = odd.parent
        while group and group.is_group:  # or it would hide the odd one
            differences.setdefault(group, f"{odd.title} has {text}")
            group = group.parent
    first: dict[int, Block] = {}
    originals = {block: block if block.is_group else first.setdefault(signatures[block], block) for block in blocks[1:]}
    return {
        block: Likeness(None if original is block else original.path, differences.get(block))
        for block, original in originals.items()
    }


def _make(graph: Graph, position: int) -> _Make:
    node, stored, weights = graph.nodes[position], parameters(graph), []
    for producer in topology(graph).producers[position]:
        if stored[producer := stored_source(graph, producer)]:
            described = stored_descriptor(graph, graph.nodes[producer])
            weights.append(f"{described.dtype or ''}{described.shape_text}")
    names = node.attrs if graph.traits.own_operators else _GEOMETRY.intersection(node.attrs)
    return _Make(node.type, tuple(weights), tuple((name, value_text(node.attrs[name])) for name in sorted(names)))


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
    for child in block.members:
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
