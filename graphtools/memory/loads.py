"""Weights, parameters and operations, by node and by block of the outline."""

from collections.abc import Sequence
from typing import NamedTuple

from graphtools.memory.operations import node_macs
from graphtools.memory.shapes import Shapes
from graphtools.model import Graph, per_graph, topology
from graphtools.outline import outline
from graphtools.outline.plumbing import Role, roles
from graphtools.outline.stored import parameters
from graphtools.slicing.weights import weight_bytes


class Load(NamedTuple):
    """What a node or a block holds and does. `macs` is None if it is not known of every node."""

    name: str
    weight_bytes: int
    parameters: int
    macs: int | None


def node_loads(shapes: Shapes) -> list[Load]:
    """For each node. A weight counts once: on the only operator that uses it, or else where it is stored."""
    graph = shapes.graph
    names = (node.name for node in graph.nodes)
    return list(map(Load, names, _on_users(graph, weight_bytes(graph)), node_parameters(graph), node_macs(shapes)))


def block_loads(shapes: Shapes) -> list[Load]:
    """For each block of the outline, by its path, with a block before those inside it."""
    graph, macs = shapes.graph, node_macs(shapes)
    weights, stored, loads = weight_bytes(graph), parameters(graph), []
    for block in (each for each in outline(graph).blocks.values() if not each.is_group):
        inside = list(block.positions())
        counts = [macs[position] for position in inside]
        held = (sum(map(column.__getitem__, inside)) for column in (weights, stored))
        loads.append(Load(block.path, next(held), next(held), None if None in counts else sum(filter(None, counts))))
    return loads


@per_graph
def node_parameters(graph: Graph) -> list[int]:
    """The parameters of each node, placed as `node_loads` places weights."""
    return _on_users(graph, parameters(graph))


def _on_users(graph: Graph, stored: Sequence[int]) -> list[int]:
    """Each weight's figure moved to its only reader, and on through any conversion of it."""
    edges, role, moved = topology(graph), roles(graph), list(stored)
    for position in edges.order:
        if moved[position] and role[position] in (Role.STATIC, Role.STORED):
            reader, *others = set(edges.consumers[position])
            if not others and role[reader] != Role.BORDER:
                moved[reader], moved[position] = moved[reader] + moved[position], 0
    return moved
