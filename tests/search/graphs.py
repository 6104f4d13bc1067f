"""Small graphs with sizes, and brute force over their sliced sets that uses nothing of the search."""

import random
from dataclasses import replace
from itertools import product

from graphtools import Descriptor, Node, Port, slice_graph
from tests.random_graphs import random_graph
from tests.sketch import graph_of

SOURCES = ("Const", "Variable")


def node(name, op_type, *inputs, shape=(4,), control=()):
    """One int8 output, so that a vector's length is its size."""
    outputs = () if op_type == "NetOutput" else (Descriptor(dtype="int8", shape=shape),)
    return Node(name, op_type, tuple(map(Port, inputs)), tuple(control), outputs=outputs)


def line_of(lengths):
    """x, n1, n2 ... in a row, with these output sizes, then the output."""
    names = ["x", *(f"n{number}" for number in range(1, len(lengths)))]
    rest = (node(name, "Op", last, shape=(n,)) for last, name, n in zip(names, names[1:], lengths[1:], strict=False))
    return graph_of(node("x", "Data", shape=(lengths[0],)), *rest, node("out", "NetOutput", names[-1]))


def sized_graph(seed, *, unknown=0.0, cycles=True, size=7):
    """A random graph with control edges, captured values, perhaps a cycle, and sizes of up to 43 bits."""
    chance, graph = random.Random(seed), random_graph(seed, size=size, depth=1)
    base = chance.choice((0, 0, 2**40))

    def descriptor():
        length = base * chance.randint(0, 7) + chance.randint(0, 9)
        return Descriptor(dtype="int8", shape=(-1, length) if chance.random() < unknown else (length,))

    nodes = [replace(own, outputs=tuple(descriptor() for _ in own.outputs)) for own in graph.nodes]
    plain = [position for position, own in enumerate(nodes) if own.type == "Op"]
    for _ in range(chance.randint(0, 2) if cycles and plain else 0):
        reader, read = chance.choice(plain), chance.choice(plain)
        nodes[reader] = replace(nodes[reader], inputs=(*nodes[reader].inputs, Port(nodes[read].name)))
    return replace(graph, nodes=tuple(nodes))


def ports_read(own):
    ports = {port for port in own.inputs if port}
    for child in own.subgraphs:
        inner = {other.name for other in child.nodes}
        ports |= {port for other in child.nodes for port in ports_read(other) if port.node not in inner}
    return ports


def legal_sets(graph):
    needs = {own.name: {*own.control_inputs, *(port.node for port in ports_read(own))} for own in graph.nodes}
    sides = ({"Data": (True,), "NetOutput": (False,)}.get(own.type, (True, False)) for own in graph.nodes)
    for flags in product(*sides):
        chosen = {own.name for own, flag in zip(graph.nodes, flags, strict=True) if flag}
        if all(needs[name] <= chosen for name in chosen):
            yield chosen


def cost_of(graph, chosen):
    """How many crossing tensors have an unknown size, and the bytes of all with an unknown length taken as 1."""
    read = {port for own in graph.nodes if own.name not in chosen for port in ports_read(own)}
    crossing = [port for port in read if port.node in chosen and graph.node(port.node).type not in SOURCES]
    shapes = [graph.node(port.node).outputs[port.number].shape for port in crossing]
    return sum(-1 in shape for shape in shapes), sum(shape[-1] for shape in shapes)


def sliced_by(graph, names):
    return {own.name for own, flag in zip(graph.nodes, slice_graph(graph, names).chosen, strict=True) if flag}
