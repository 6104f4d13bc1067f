"""A colouring's nodes, from the strongest down, and along the running order."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from graphtools.drawing import NodeValues
from graphtools.model import Graph
from graphtools.slicing.node_sets import in_order
from graphtools.ui.colouring.measured import badness


class Peak(NamedTuple):
    place: int
    """Among the nodes that have a value, in running order, from 1."""
    node: str
    value: float


def numbers_of(values: NodeValues) -> Mapping[str, float]:
    """Empty if the values are categories."""
    given: Mapping[str, Any] = values.by_node
    return {name: value for name, value in given.items() if value is not None and not isinstance(value, str)}


def ranked(values: NodeValues) -> list[tuple[str, float]]:
    return sorted(numbers_of(values).items(), key=lambda pair: badness(pair[1], values.combine), reverse=True)


def peaks(graph: Graph, values: NodeValues, most: int) -> list[Peak]:
    """At most so many nodes in running order: of each stretch the strongest, so that thinning hides no outlier.

    >>> from graphtools import Node
    >>> graph = Graph("g", tuple(Node(name, "Data") for name in "abcd"))
    >>> peaks(graph, NodeValues("Size", {"a": 1, "b": 9, "c": 4, "d": 3}), 2)
    [Peak(place=2, node='b', value=9), Peak(place=3, node='c', value=4)]
    """
    numbers, positions = numbers_of(values), graph.positions
    names = [graph.nodes[p].name for p in in_order(graph, [positions[name] for name in numbers if name in positions])]
    strengths, length = [badness(numbers[name], values.combine) for name in names], -(-len(names) // most) or 1
    stretches = (range(start, min(start + length, len(names))) for start in range(0, len(names), length))
    strongest = (max(stretch, key=strengths.__getitem__) for stretch in stretches)
    found = (Peak(place + 1, names[place], numbers[names[place]]) for place in strongest)
    return [each for each in found if not (values.flawless and each.value == values.weakest)]
