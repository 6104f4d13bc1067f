"""Plant known edits in a random graph. Nothing here uses the matcher."""

import random
from dataclasses import replace

import numpy

from graphtools.model import Graph, Node, Port, Tensor

UNARY, BINARY = ("Relu", "Tanh", "Exp", "Neg"), ("Add", "Mul", "Sub")
EDITS = ("retype", "rewire", "insert", "remove", "fuse", "weight")


def weight(chance):
    return {"value": Tensor.from_numpy(numpy.array([chance.random() for _ in range(3)], "float32"))}


def plain_graph(chance, size):
    """Few op types and no telling attributes, so that only structure and a few weights tell the nodes apart."""
    nodes, made = [Node(f"x{n}", "Data", attrs={"index": n}) for n in range(2)], ["x0", "x1"]
    for number in range(size):
        sources = [made[-1] if chance.random() < 0.7 else chance.choice(made[-8:])]
        if (dice := chance.random()) < 0.2:
            nodes.append(Node(f"w{number}", "Const", attrs=weight(chance)))
            sources.append(f"w{number}")
        elif dice < 0.5:
            sources.append(chance.choice(made[-8:]))
        nodes.append(Node(f"n{number}", chance.choice((UNARY, BINARY)[len(sources) - 1]), tuple(map(Port, sources))))
        made.append(f"n{number}")
    read = {port.node for node in nodes for port in node.inputs}
    return Graph("g", (*nodes, Node("out", "NetOutput", tuple(Port(name) for name in made if name not in read))))


class Planter:
    """Edits lie apart, and none is made where another edit would explain the result as well."""

    def __init__(self, graph, chance):
        self.nodes, self.chance, self.touched = {node.name: node for node in graph.nodes}, chance, set()
        self.expected = set()

    def readers(self, name):
        return [node.name for node in self.nodes.values() for port in node.inputs if port.node == name]

    def near(self, *names):
        beside = {port.node for name in names for port in self.nodes[name].inputs}
        return {*names, *beside, *(reader for name in names for reader in self.readers(name))}

    def claim(self, *names):
        around = self.near(*names) - {"out"}
        is_free = self.touched.isdisjoint(around)
        self.touched |= self.near(*around) - {"out"} if is_free else set()
        return is_free

    def redirect(self, old, new, skip=None):
        for name in set(self.readers(old)) - {skip}:
            node = self.nodes[name]
            self.nodes[name] = replace(node, inputs=tuple(Port(new) if p.node == old else p for p in node.inputs))

    def plant(self, edit):
        names = [name for name in self.nodes if name.startswith("n")]
        before = len(self.expected)
        for name in self.chance.sample(names, len(names)):
            if len(self.expected) == before:
                getattr(self, edit)(self.nodes[name])

    def note(self, kind, a=(), b=(), what=()):
        self.expected.add((kind, frozenset(a), frozenset(b), tuple(what)))

    def retype(self, node):
        if self.claim(node.name):
            self.nodes[node.name] = replace(node, type="Other")
            self.note("changed", [node.name], [node.name], ["type"])

    def rewire(self, node):
        old, number = node.inputs[-1].node, int(node.name[1:])
        new = f"n{self.chance.randrange(max(number, 1))}"
        is_elsewhere = new in self.nodes and new not in self.near(node.name)
        if is_elsewhere and not old.startswith("w") and self.claim(node.name, new):
            self.nodes[node.name] = replace(node, inputs=(*node.inputs[:-1], Port(new)))
            self.note("changed", [node.name], [node.name], ["edge"])

    def insert(self, node):
        kinds = set(UNARY) - {self.nodes[name].type for name in self.near(node.name)}
        if kinds and self.readers(node.name) and self.claim(node.name):
            name = f"after_{node.name}"
            self.redirect(node.name, name)
            self.nodes[name] = Node(name, min(kinds), (Port(node.name),))
            self.note("added", b=[name])

    def remove(self, node):
        is_distinct = node.type not in {self.nodes[name].type for name in self.near(node.name) - {node.name}}
        if len(node.inputs) == 1 and is_distinct and self.claim(node.name):
            self.redirect(node.name, node.inputs[0].node)
            del self.nodes[node.name]
            self.note("removed", [node.name])

    def fuse(self, node):
        first = self.nodes[node.inputs[0].node]
        if first.name.startswith("n") and self.readers(first.name) == [node.name] and self.claim(first.name, node.name):
            name = f"fused_{node.name}"
            self.redirect(node.name, name)
            self.nodes[name] = Node(name, "Fused", (*first.inputs, *node.inputs[1:]))
            del self.nodes[first.name], self.nodes[node.name]
            self.note("fused", [first.name, node.name], [name])

    def weight(self, node):
        name = node.inputs[-1].node
        if name.startswith("w") and self.claim(name):
            self.nodes[name] = replace(self.nodes[name], attrs=weight(self.chance))
            self.note("changed", [name], [name], ["weight"])


def renamed(graph, chance, prefix="r"):
    """The graph in another order, under other names; and each new name's old one."""
    old = [node.name for node in graph.nodes]
    new = dict(zip(old, chance.sample([f"{prefix}{n}" for n in range(len(old))], len(old)), strict=True))
    nodes = [
        replace(node, name=new[node.name], inputs=tuple(Port(new[p.node], p.number) for p in node.inputs))
        for node in graph.nodes
    ]
    return replace(graph, nodes=tuple(chance.sample(nodes, len(nodes)))), {value: key for key, value in new.items()}


def planted(seed, size=40, most=4):
    """A graph, an edited copy, and the edits as (kind, names in the first, names in the second, what changed)."""
    chance = random.Random(seed)
    graph = plain_graph(chance, size)
    planter = Planter(graph, chance)
    for edit in chance.choices(EDITS, k=chance.randint(1, most)):
        planter.plant(edit)
    return graph, Graph("g", tuple(planter.nodes.values())), planter.expected
