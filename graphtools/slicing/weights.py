"""How many bytes of weights each node, and each half of a cut, holds. No weight is read for this."""

import re
from fractions import Fraction
from itertools import compress
from operator import ne

from graphtools.errors import GraphToolsError
from graphtools.model import Graph, Node, Tensor, per_graph, topology
from graphtools.slicing.result import Slice
from graphtools.vocabulary import ops


@per_graph
def weight_bytes(graph: Graph) -> list[int]:
    """Bytes per node, in the order of `graph.nodes`, subgraphs included. An unknown size counts as 0.

    >>> from graphtools import load_sample
    >>> weight_bytes(load_sample("text_classifier"))[:3]
    [0, 160, 128]
    """
    return [_own_bytes(graph, node) + sum(sum(weight_bytes(child)) for child in node.subgraphs) for node in graph.nodes]


def _own_bytes(graph: Graph, node: Node) -> int:
    if node.type == "Const" and graph.traits.has_stand_ins:  # its descriptor is its value's, and quicker to reach
        return node.output_desc(0).nbytes or 0
    # An ONNX input may have a default value.
    if node.type not in ops.COPYABLE and not (node.type == ops.DATA and "value" in node.attrs):
        return 0
    value = node.attrs.get("value")
    return (value.descriptor.nbytes if isinstance(value, Tensor) else None) or node.output_desc(0).nbytes or 0


def half_weights(cut: Slice) -> tuple[int, int]:
    """The bytes of weights in the sliced and in the remaining half. An ONNX half holds only those that it reads.

    >>> from graphtools import load_sample, slice_graph
    >>> half_weights(slice_graph(load_sample("text_classifier"), "activate"))
    (288, 192)
    """
    graph, edges, sizes = cut.graph, topology(cut.graph), weight_bytes(cut.graph)
    sliced = sum(compress(sizes, cut.chosen))
    copies = sum(sizes[graph.positions[name]] for name in cut.boundary.copied)
    remaining = sum(sizes) - sliced + copies
    if graph.traits.has_stand_ins and not cut.is_whole:
        (constants, readers, unread), side = _last_readers(graph), cut.chosen.__getitem__
        parted = compress(constants, map(ne, map(side, constants), map(side, readers)))
        unread = unread + [each for each in parted if side(each) not in map(side, edges.consumers[each])]
        sliced -= sum(sizes[position] for position in unread if cut.chosen[position])
        remaining -= sum(sizes[position] for position in unread if not cut.chosen[position])
    return sliced, remaining


@per_graph
def _last_readers(graph: Graph) -> tuple[list[int], list[int], list[int]]:
    """The constants that are read, the last reader of each, and the constants that nothing reads."""
    constants = topology(graph).of_type(ops.CONSTANTS)
    reader = {each: position for position, producers in enumerate(topology(graph).producers) for each in producers}
    read = [each for each in constants if each in reader]
    return read, [reader[each] for each in read], [each for each in constants if each not in reader]


def size_text(count: int) -> str:
    """A count of bytes for a person.

    >>> size_text(12), size_text(1_500_000)
    ('12 B', '1.5 MB')
    """
    if count < 1000:
        return f"{count} B"
    # In whole numbers, as a file can state a shape that is too large for a float.
    for unit, digits in (("kB", 2), ("MB", 5), ("GB", 8), ("TB", 11)):
        tenths = round(count, -digits) // 10**digits
        text = f"{tenths // 10}.{tenths % 10} {unit}"
        if tenths < 10_000:
            break
    return text


def parse_size(text: str) -> int:
    """A count of bytes as a person writes it. kB, MB and so on are powers of 1000, and KiB, MiB powers of 1024.

    >>> parse_size("512MB"), parse_size("1.5 GiB"), parse_size("4,096")
    (512000000, 1610612736, 4096)
    """
    found = re.fullmatch(
        r"((?:\d{1,3}(?:,\d{3}){1,6}|\d{1,20})(?:\.\d{1,20})?) *(?:([kmgt])(i?))?b?", text.strip().lower()
    )
    if not found:
        raise GraphToolsError(f"{text!r} is not a size. Give bytes, or a number and a unit, such as 512MB or 2GiB.")
    unit: int = (1024 if found[3] else 1000) ** " kmgt".index(found[2] or " ")
    return int(Fraction(found[1].replace(",", "")) * unit)
