"""Grow a pair into a group where one of its nodes took over the work of its partner's neighbours."""

from collections.abc import Container, Sequence

from graphtools.matching.flat import CONSTANT, Flat, Output
from graphtools.matching.pairing import FREE, A, B, Pairing, Reason
from graphtools.vocabulary.carriers import QUANTISE

_LONGEST_TAIL = 8
_CLIPPING = {"Relu", "Clip"}
_ASSOCIATIVE = {"Add", "Mul"}
_FOLDED_INTO = {"Pad": "pads"}
"""An operator that its reader can do the work of, and the attribute in which that shows."""


def absorb_tails(pairing: Pairing, ends: Container[tuple[Output, Output]] | None = None) -> None:
    """Unpaired nodes after a pair belong to it, if the partner shows that it does their work.

    With `ends`, which are outputs of A and B that hold one value, a tail must stop at one, or at the partner's name.
    """
    for side, nodes in enumerate(pairing.sides):
        heads = dict.fromkeys(producer for number in pairing.loose(side) for producer, _ in nodes.inputs[number])
        for head in heads:
            if (partner := pairing.partners[side][head]) < 0 or not nodes.is_operation(head):
                continue
            tail, name = _tail(pairing, side, head, partner), pairing.sides[1 - side].tensor_name((partner, 0))
            while tail:
                is_renamed = bool(name) and name == nodes.tensor_name((tail[-1], 0))
                end = ((tail[-1], 0), (partner, 0))[:: 1 if side == A else -1]
                is_end = ends is None or is_renamed or end in ends
                if is_end and (reason := _evidence(pairing, side, head, tail, is_renamed)):
                    _grow(pairing, side, head, [head, *tail], reason)
                    break
                tail.pop()


def _tail(pairing: Pairing, side: int, head: int, partner: int) -> list[int]:
    """The unpaired nodes in a row after the head. Whatever else they read, the partner must read too."""
    nodes, theirs, row = pairing.sides[side], pairing.sides[1 - side].inputs[partner][1:], [head]

    def is_read_by_partner(output: Output) -> bool:
        return any(pairing.same_source(*(output, each)[:: 1 if side == A else -1]) for each in theirs)

    while len(row) < _LONGEST_TAIL and len(readers := nodes.readers[row[-1]]) == 1:
        others = (each for each in nodes.inputs[readers[0]] if each[0] != row[-1] and _is_computed(nodes, each[0]))
        if not pairing.is_loose(side, readers[0]) or not all(map(is_read_by_partner, others)):
            break
        row.append(readers[0])
    return row[1:]


def _evidence(pairing: Pairing, side: int, head: int, tail: Sequence[int], is_renamed: bool) -> Reason | None:
    """A name alone proves nothing: to drop a node from an ONNX model, one gives its name to the node before."""
    nodes, others, partner = pairing.sides[side], pairing.sides[1 - side], pairing.partners[side][head]
    has_operands = any(len(nodes.inputs[number]) > 1 for number in tail)
    if has_operands and len(others.inputs[partner]) > len(nodes.inputs[head]):
        return "surroundings"
    if others.attrs[partner].get("activation") == nodes.kinds[tail[-1]] and "activation" not in nodes.attrs[head]:
        return "surroundings"
    is_quantised = all(others.kinds[reader] in QUANTISE for reader in others.readers[partner])
    is_clipped = is_quantised and all(nodes.kinds[number] in _CLIPPING for number in tail)
    return "tensor name" if is_renamed and (is_clipped or has_changed(pairing, side, head)) else None


def has_changed(pairing: Pairing, side: int, number: int) -> bool:
    """Whether a paired node differs from its partner in its type, its attributes or its constants."""

    def with_constants(nodes: Flat, own: int) -> list[int]:
        constants = (each for each, _ in nodes.sources[own] if each >= 0 and nodes.kinds[each] == CONSTANT)
        return [nodes.labels[each] for each in (own, *constants)]

    partner = pairing.partners[side][number]
    return with_constants(pairing.sides[side], number) != with_constants(pairing.sides[1 - side], partner)


def absorb_heads(pairing: Pairing) -> None:
    """An unpaired node before a pair belongs to it, if the partner has it as an attribute."""
    for side, nodes in enumerate(pairing.sides):
        for number in pairing.loose(side):
            if (attribute := _FOLDED_INTO.get(nodes.kinds[number])) and len(readers := nodes.readers[number]) == 1:
                partner = pairing.partners[side][readers[0]]
                theirs = pairing.sides[1 - side].attrs[partner].get(attribute) if partner >= 0 else None
                if isinstance(theirs, tuple) and any(theirs) and theirs != nodes.attrs[readers[0]].get(attribute):
                    _grow(pairing, side, readers[0], [number, *readers], "surroundings")


def join_reordered(pairing: Pairing) -> None:
    """`(x * y) * z` and `x * (y * z)` stand for each other as a whole, though their inner products differ."""
    (a_side, b_side), partners = pairing.sides, pairing.partners[A]

    def operands(side: int, *numbers: int) -> list[int]:
        nodes = pairing.sides[side]
        producers = (each for number in numbers for each, _ in nodes.sources[number] if each not in numbers)
        return sorted(pairing.place(side, each) if _is_computed(nodes, each) else FREE for each in producers)

    for a, kind in enumerate(a_side.kinds):
        if kind in _ASSOCIATIVE and (b := partners[a]) >= 0 and len(a_side.readers[a]) == 1:
            [outer] = a_side.readers[a]
            is_nested = b_side.readers[b] == [theirs := partners[outer]]
            if not is_nested or not kind == a_side.kinds[outer] == b_side.kinds[b] == b_side.kinds[theirs]:
                continue
            if operands(A, a) != operands(B, b) and operands(A, a, outer) == operands(B, b, theirs):
                pairing.unpair(a)
                pairing.unpair(outer)
                pairing.join([a, outer], [b, theirs], "surroundings")


def _grow(pairing: Pairing, side: int, paired: int, members: list[int], reason: Reason) -> None:
    partner = pairing.partners[side][paired]
    a, b = (members, [partner])[:: 1 if side == A else -1]
    pairing.unpair(paired if side == A else partner)
    pairing.join(a, b, reason)
    pairing.ends[a[-1], 0] = b[-1], 0


def _is_computed(nodes: Flat, number: int) -> bool:
    return number >= 0 and nodes.kinds[number] != CONSTANT
