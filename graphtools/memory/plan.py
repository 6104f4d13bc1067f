"""The memory plan that GE writes into a compiled graph, and the clashes in it."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, product, starmap
from typing import NamedTuple

from graphtools.errors import listing
from graphtools.memory.blocks import Arena, Block, model_total
from graphtools.memory.buffers import Buffer
from graphtools.memory.streams import Streams
from graphtools.model import Graph, Node, Port, per_graph, scopes, topology
from graphtools.model.values import int_attr
from graphtools.vocabulary import ops

ALIGNMENT = 512
_MOST_CLASHES = 1000


class Clash(NamedTuple):
    """Two blocks that share addresses while both may be live. `a` is written first."""

    a: Buffer
    b: Buffer
    names: tuple[str, str]
    start: int
    end: int

    def __str__(self) -> str:
        is_racing = self.a.last < self.b.first
        why = "no event makes the second wait for the first's stream" if is_racing else "both are live at once"
        return f"{self.names[0]!r} and {self.names[1]!r} share the addresses {self.start:,} to {self.end:,}, and {why}."


@dataclass(frozen=True)
class Plan:
    order: list[int] = field(repr=False)
    """The positions of the nodes, by their ids."""
    blocks: list[Buffer] = field(repr=False)
    """Each with its offset, and its size rounded up as GE does."""
    total: int | None
    """The arena's size: as the model records it, or else the highest end, rounded up."""
    clashes: list[Clash]
    not_checked: list[str]
    """Words on each thing that the rules do not cover."""
    unsized: Sequence[Port] = ()
    has_scratch: bool = True


@per_graph
def memory_plan(graph: Graph) -> Plan | None:
    """The plan of a compiled graph, or None for any other. It has no blocks if it is made only at run time."""
    if "ge.position" not in graph.extras:
        return None
    inner = [scope for scope in scopes(graph)[1:] if _has_offsets(scope.graph)]
    gaps = [f"the subgraphs ({listing((scope.label for scope in inner), 3)})"] if inner else []
    if not _has_offsets(graph) or len(graph.positions) < len(graph.nodes):
        is_compiled = inner or graph.traits.is_compiled or _has_offsets(graph)
        return Plan([], [], None, [], ["the graph, which records no usable offsets", *gaps]) if is_compiled else None
    if _was_cut(graph):
        return Plan([], [], None, [], ["the graph, whose offsets are those of the graph that it was cut from"])
    ids = [int_attr(node.extras, "ge.id") or 0 for node in graph.nodes]
    order = sorted(range(len(ids)), key=ids.__getitem__)
    nodes = [graph.nodes[position] for position in order]
    arena, streams = Arena(graph, nodes), Streams(nodes)
    placed = {block: _buffer(graph, nodes, block) for block in arena.blocks if block.end > block.start}
    clashes = list(islice(_clashes(graph, nodes, placed, streams), _MOST_CLASHES))
    has_scratch = arena.has_sizes or not placed
    unchecked = {
        "the scratch, which this format drops": not has_scratch,
        "the order across streams, whose events wait for each other in a circle": streams.is_stuck,
        "one branch of a dynamic batch against another": any("_batch_label" in node.attrs for node in nodes),
        f"all that follows the first {_MOST_CLASHES:,} clashes": len(clashes) == _MOST_CLASHES,
    }
    gaps += [*arena.gaps, *(words for words, applies in unchecked.items() if applies)]
    total = model_total(graph, "memory_size") or _aligned(max((block.end for block in placed), default=0))
    return Plan(order, list(placed.values()), total, clashes, gaps, arena.unsized, has_scratch)


def _has_offsets(graph: Graph) -> bool:
    """Before GE has assigned memory, an offset is missing or 0. A graph of unknown shape never gets any."""
    offsets = (node.extras.get("ge.output_i") for node in graph.nodes)
    return not graph.attrs.get("_graph_unknown_flag") and any(isinstance(own, list) and any(own) for own in offsets)


def _was_cut(graph: Graph) -> bool:
    """The inputs and the NetOutput that a cut adds have no offsets. The cut may have parted a Send from its Recv."""
    edges, nodes = topology(graph), graph.nodes
    if any(not nodes[position].extras.get("ge.output_i") for position in edges.of_type([ops.DATA])):
        return True
    exits = (nodes[position] for position in edges.of_type([ops.NET_OUTPUT]))
    is_bare = any(any(node.inputs) and not node.extras.get("ge.input_i") for node in exits)
    return graph.rewired or (is_bare and any(node.extras.get("ge.input_i") for node in nodes))


def _aligned(size: int) -> int:
    return -(-size // ALIGNMENT) * ALIGNMENT


def _buffer(graph: Graph, nodes: Sequence[Node], block: Block) -> Buffer:
    first = 0 if block.is_input else min(block.writers)
    last = len(nodes) - 1 if block.is_input or block.is_output else max(block.writers + block.readers)
    ports = tuple(sorted(block.ports, key=lambda port: graph.positions[port.node]) if block.ports[1:] else block.ports)
    writer = ports[0].node if ports else nodes[block.writers[0]].name
    return Buffer(writer, ports, _aligned(block.end - block.start), first, last, block.is_input, block.start)


def _clashes(graph: Graph, nodes: Sequence[Node], placed: dict[Block, Buffer], streams: Streams) -> Iterator[Clash]:
    def running(places: list[int]) -> list[int]:
        return [place for place in places if streams.of[place] >= 0]

    def gives_way(earlier: Block, later: Block) -> bool:
        """Whether every user of the one surely ends before the other is first written."""
        if placed[earlier].last >= placed[later].first or not (writers := running(later.writers)):
            return False
        if len(writers) > 1:  # along a stream, only the first counts
            writers = list({streams.of[place]: place for place in sorted(writers, reverse=True)}.values())
        users = () if streams.is_stuck else running(earlier.writers + earlier.readers)
        return all(starmap(streams.precedes, product(users, writers)))

    # A block that no running node writes or reads holds nothing.
    used = (block for block in placed if block.is_input or block.is_output or running(block.writers + block.readers))
    for earlier, later in _overlaps(sorted(used, key=lambda block: placed[block].first), gives_way):
        a, b = placed[earlier], placed[later]
        labels = {str(nodes[block.writers[0]].attrs.get("_batch_label") or "") for block in (earlier, later)}
        if len(labels - {""}) < 2 and (a.last >= b.first or running(later.writers)):
            shared = max(earlier.start, later.start), min(earlier.sure_end, later.sure_end)
            yield Clash(a, b, (a.name(graph), b.name(graph)), *shared)


def _overlaps(blocks: Sequence[Block], gives_way: Callable[[Block, Block], bool]) -> Iterator[tuple[Block, Block]]:
    """Each block with every earlier one that shares addresses with it and has not given way.

    What gives way to a block does to that block's successors too. So each range of addresses remembers only its
    present holders, and the time does not grow with the number of pairs that share an address.
    """
    starts, holders = [0], [tuple[Block, ...]()]
    for block in blocks:
        if block.sure_end <= block.start:
            continue
        for edge in (block.start, block.sure_end):
            index = bisect_right(starts, edge)
            if starts[index - 1] != edge:
                starts.insert(index, edge)
                holders.insert(index, holders[index - 1])
        low, high = bisect_left(starts, block.start), bisect_left(starts, block.sure_end)
        met = dict.fromkeys(other for own in holders[low:high] for other in own)
        if staying := [other for other in met if not gives_way(other, block)]:
            yield from ((other, block) for other in staying)
            holders[low:high] = [(*(other for other in own if other in staying), block) for own in holders[low:high]]
        else:
            starts[low:high], holders[low:high] = [block.start], [(block,)]
