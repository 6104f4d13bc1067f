"""Which tensor of B holds the value of each tensor of A.

Paired nodes usually give paired outputs. But a pass may fold an activation into a node, or make it yield integers, so
where every reader gets something else, it is what the readers get that counts.
"""

from collections.abc import Iterator

from graphtools.matching.absorbing import has_changed
from graphtools.matching.flat import CONSTANT, NOWHERE, Flat, Output
from graphtools.matching.pairing import FREE, GROUPED, A, B, Pairing
from graphtools.model import Port
from graphtools.model.origins import origins, tensor_origin
from graphtools.model.unused_ports import check_unused_ports
from graphtools.vocabulary.carriers import DEQUANTISE, QUANTISE


def pair_tensors(pairing: Pairing) -> dict[Output, tuple[Output, str]]:
    """For each output of A that has one, its counterpart and why. Later evidence overrules earlier."""
    found: dict[Output, tuple[Output, str]] = {}
    read = dict(_as_read(pairing))
    for why, pairs in (
        ("the same input reads them", read.items()),
        ("they are the results of groups that stand for each other", _group_results(pairing, read)),
        ("their nodes are paired", _own_outputs(pairing, read)),
        ("nodes were inserted before the tensor of the same name", _renamed_past_insertions(pairing, read)),
        ("they have the same origin", _by_origin(pairing)),
    ):
        found.update((own, (theirs, why)) for own, theirs in pairs)
    found.update((own, (theirs, "they have the same name")) for own, theirs in list(_miswired(pairing, found)))
    found = {own: (_as_others_get_it(pairing, own, theirs), why) for own, (theirs, why) in found.items()}
    # A folded constant need only have the same effect: a Reshape's target may say 0 or -1 for a size.
    return {own: each for own, each in found.items() if pairing.reasons.get(pairing.place(A, own[0])) != "folded"}


def _as_read(pairing: Pairing) -> Iterator[tuple[Output, Output]]:
    a_side, b_side = pairing.sides
    for a, b in pairing.pairs():
        for own, theirs in zip(a_side.inputs[a], b_side.inputs[b], strict=False):
            if NOWHERE in (own, theirs) or not pairing.same_source(own, theirs):
                continue
            is_gone = pairing.is_loose(A, own[0]) and pairing.partners[B][theirs[0]] != FREE
            if is_gone and a_side.tensor_name(own) != b_side.tensor_name(theirs) and has_changed(pairing, A, a):
                continue  # the reader may have taken over that node's work
            if b_side.kinds[theirs[0]] in QUANTISE and a_side.kinds[own[0]] not in QUANTISE:
                theirs = b_side.inputs[theirs[0]][0] if b_side.inputs[theirs[0]] else theirs
            # An unpaired node that feeds on constants alone says nothing of the value that it passes on.
            if pairing.partners[A][own[0]] != FREE or a_side.kinds[own[0]] != CONSTANT:
                yield own, theirs


def _group_results(pairing: Pairing, read: dict[Output, Output]) -> Iterator[tuple[Output, Output]]:
    yield from ((own, theirs) for own, theirs in pairing.ends.items() if own not in read)
    for members in pairing.groups.values():
        own, theirs = (_results(pairing.sides[side], members[side]) for side in (A, B))
        if len(own) == len(theirs) == 1 and own[0] not in read:
            yield own[0], theirs[0]


def _results(nodes: Flat, members: list[int]) -> list[Output]:
    inside = set(members)
    outside = {reader for member in members for reader in nodes.readers[member]} - inside
    return list({output for reader in outside for output in nodes.inputs[reader] if output[0] in inside})


def _own_outputs(pairing: Pairing, read: dict[Output, Output]) -> Iterator[tuple[Output, Output]]:
    a_side, b_side = pairing.sides
    for a, b in pairing.pairs():
        may_do_more = _feeds_only_unpaired(pairing, A, a) or _feeds_only_unpaired(pairing, B, b)
        if may_do_more and not _is_plainly_the_same(pairing, a, b):
            continue
        for port in range(min(_output_count(a_side, a), _output_count(b_side, b))):
            via = read.get((a, port), (b, port))[0]
            is_dequantised = b_side.kinds[via] in DEQUANTISE and pairing.partners[B][via] == FREE
            if not is_dequantised:
                yield (a, port), _port_like(pairing, (a, port), b)


def _port_like(pairing: Pairing, own: Output, b: int) -> Output:
    """The partner's output of the same number. A partner of another type may hold the value at another, by name."""
    a_side, b_side = pairing.sides
    if a_side.kinds[own[0]] != b_side.kinds[b] and (name := a_side.tensor_name(own)):
        outputs = ((b, port) for port in range(_output_count(b_side, b)))
        return next((each for each in outputs if b_side.tensor_name(each) == name), (b, own[1]))
    return b, own[1]


def _renamed_past_insertions(pairing: Pairing, read: dict[Output, Output]) -> Iterator[tuple[Output, Output]]:
    a_side, b_side = pairing.sides
    for own, theirs in read.items():
        is_inserted = pairing.partners[B][theirs[0]] == FREE and b_side.is_operation(theirs[0])
        if is_inserted and (name := a_side.tensor_name(own)) and name == b_side.tensor_name(theirs):
            yield own, theirs


def _miswired(pairing: Pairing, found: dict[Output, tuple[Output, str]]) -> Iterator[tuple[Output, Output]]:
    """A reader may take the wrong one of a group's results. Two tensors then claim it, and names decide."""
    a_side, b_side = pairing.sides
    claimed = {theirs for own, (theirs, _) in found.items() if a_side.tensor_name(own) == b_side.tensor_name(theirs)}
    for own_members, their_members in pairing.groups.values():
        unread = {b_side.tensor_name((b, 0)): (b, 0) for b in their_members if not b_side.readers[b]}
        for own in ((a, 0) for a in own_members if unread and (a, 0) in found):
            if found[own][0] in claimed and (name := a_side.tensor_name(own)) and name in unread:
                yield own, unread[name]


def _feeds_only_unpaired(pairing: Pairing, side: int, number: int) -> bool:
    """Then the partner may be doing those nodes' work too."""
    nodes, partners = pairing.sides[side], pairing.partners[side]
    readers = nodes.readers[number]
    is_folded = bool(readers) and all(partners[each] == FREE and nodes.is_operation(each) for each in readers)
    return is_folded and nodes.is_operation(number)


def _is_plainly_the_same(pairing: Pairing, a: int, b: int) -> bool:
    """Whether the two are one operation on as many inputs, or else their results have one name."""
    a_side, b_side = pairing.sides
    name = a_side.tensor_name((a, 0))
    is_alike = not has_changed(pairing, A, a) and len(a_side.inputs[a]) == len(b_side.inputs[b])
    # Only a file that names its tensors would show that a result has become another.
    return bool(name) and (name == b_side.tensor_name((b, 0)) or (is_alike and b_side.root.traits.names_tensors))


def _as_others_get_it(pairing: Pairing, own: Output, theirs: Output) -> Output:
    """B's value back in its plain layout, or a group's result after dequantising, where B has those.

    A quantiser folds a Relu into the rounding after it, so before that the value is not yet whole.
    """
    nodes = pairing.sides[B]
    readers = nodes.readers[theirs[0]] if theirs[0] >= 0 and not theirs[1] else []
    for reader in readers:
        if nodes.kinds[reader] == "ReorderOutput" and pairing.partners[B][reader] < 0:
            return reader, 0
    if pairing.partners[A][own[0]] != GROUPED:
        return theirs
    if not readers or any(nodes.kinds[each] not in QUANTISE or pairing.partners[B][each] >= 0 for each in readers):
        return theirs
    return next(((each, 0) for each in nodes.readers[readers[0]] if nodes.kinds[each] in DEQUANTISE), theirs)


def _output_count(nodes: Flat, number: int) -> int:
    if count := len(nodes.nodes[number].outputs):
        return count
    check_unused_ports(nodes.root)
    used = (port for reader in nodes.readers[number] for producer, port in nodes.inputs[reader] if producer == number)
    return max(used, default=-1) + 1


def _by_origin(pairing: Pairing) -> Iterator[tuple[Output, Output]]:
    if "origins" in pairing.reasons.values():
        own, theirs = map(_origin_of_each, pairing.sides)
        yield from ((output, theirs[origin]) for origin, output in own.items() if origin in theirs)


def _origin_of_each(nodes: Flat) -> dict[Port, Output]:
    """A conversion may repeat the origin of its input, and then the node that computed it counts."""
    found: dict[Port, Output] = {}
    for number in sorted(range(len(nodes.nodes)), key=nodes.carried.__contains__):
        node = nodes.nodes[number]
        for port in range(_output_count(nodes, number)):
            recorded = None if nodes.root.traits.names_tensors else tensor_origin(node.output_desc(port))
            if origin := recorded or (Port(node.name, port) if origins(node) is None else None):
                found.setdefault(origin, (number, port))
    return found
