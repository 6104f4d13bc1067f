"""A whole format in one file, as another package would add it. After `toy`, each line is one node."""

from graphtools import Graph, Node, Port
from graphtools.registry import Format, Traits


def read(path):
    lines = path.read_text("utf-8-sig").splitlines()[1:]
    return Graph(path.stem, tuple(_node(*line.split()) for line in lines))


def _node(name, kind, *words):
    if kind == "Data":
        return Node(name, kind, attrs={"index": int(words[0])})
    return Node(name, kind, tuple(Port(node, int(number)) for node, number in (word.split(":") for word in words)))


def write(graph, path):
    rows = ([node.name, node.type, *(node.inputs or node.attrs.values())] for node in graph.nodes)
    path.write_text("toy\n" + "".join(" ".join(map(str, row)) + "\n" for row in rows), "utf-8")


TOY = Format(
    name="toy",
    recognise=lambda head: head.text.split()[:1] == ["toy"],
    read=read,
    write=write,
    ending=".toy",
    traits=Traits(shares_buffers=False, own_operators="toy"),
)
