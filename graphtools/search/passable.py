"""A chain whose every boundary TensorFlow can pass values across."""

from graphtools.errors import SliceError
from graphtools.model import Finding
from graphtools.search.chain import Chain, build_chain
from graphtools.search.sizes import Sizes
from graphtools.slicing.passable import take_along
from graphtools.slicing.weights import size_text
from graphtools.vocabulary import ops


def passable_chain(chain: Chain, sizes: Sizes, max_bytes: int | None = None) -> Chain:
    """Each boundary moves on to the end of any loop, branch or handle that it lies in. A piece left empty goes.

    Raises `SliceError` if a piece then needs more than `max_bytes`.
    """
    graph, reasons = chain.graph, list[str]()
    chosen, numbers, moved = bytearray(len(graph.nodes)), dict[int, int](), 0
    for piece, joint in zip(chain.pieces, chain.joints, strict=False):
        # An inserted node may have the name of one in another piece, but not its very attributes.
        places = ((graph.positions.get(node.name), node) for node in piece.nodes)
        own = [p for p, node in places if p is not None and not chosen[p] and graph.nodes[p].attrs is node.attrs]
        own = [position for position in own if graph.nodes[position].type != ops.NET_OUTPUT]
        for position in own:
            chosen[position] = 1
        added = take_along(graph, chosen, own)
        moved += len(added)
        if own:
            numbers |= dict.fromkeys([*own, *added], len(reasons))
            reasons.append(joint.reason)
    if not moved:
        return chain
    message = (
        "TensorFlow cannot pass on a value from inside a loop or a branch, or a handle. So some boundaries lie later "
        f"than was asked for, by {moved:,} nodes in all."
    )
    every = [numbers.get(position, len(reasons)) for position in range(len(graph.nodes))]
    passable = build_chain(sizes, every, reasons, [Finding("cut-moved", "warning", None, message), *chain.notes])
    if max_bytes is not None and (need := max(passable.needs)) > max_bytes:
        raise SliceError(f"TensorFlow cannot cut inside a loop or a branch, and so a piece needs {size_text(need)}.")
    return passable
