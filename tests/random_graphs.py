"""Random graphs, and an interpreter for them that uses nothing of the product but its data classes.

The graphs have several outputs, control edges, copyable sources, and If, While and call nodes whose subgraphs
may shadow outer names and read outer values. The nodes come in no particular order.
"""

import random
import zlib

from hypothesis import strategies as st

from graphtools.model import Descriptor, Graph, Node, Port

AWKWARD_NAMES = (
    *("Data_0", "Data_1", "Data_0_1", "Node_Output", "Node_Output_1", "a", "a:1", "a:1:0", "a:-1", "a_1", "B", "b"),
    *("节点", "é", "😀", 'say "hi"', "it's", "back\\slash", "{0}", "<b>", "two words", "line\nbreak", "^a", "10", "9"),
)
TENSOR = Descriptor(dtype="float32", shape=(2,))


def graphs(**options):
    """A hypothesis strategy; the options are those of `random_graph`."""
    return st.integers(0, 2**32).map(lambda seed: random_graph(seed, **options))


@st.composite
def graphs_with_cuts(draw, **options):
    """A graph and one to three names of its nodes, none of them the NetOutput."""
    graph = draw(graphs(**options))
    names = [node.name for node in graph.nodes if node.type != "NetOutput"]
    return graph, draw(st.lists(st.sampled_from(names), min_size=1, max_size=3, unique=True))


def random_graph(seed, *, size=12, depth=2, outside_reads=True):
    """A valid graph of up to `size` ops a level. GE's formats cannot hold `outside_reads`."""
    chance = random.Random(seed)
    return _Maker(chance, outside_reads).graph(chance.randint(1, 3), chance.randint(1, 3), size, depth, [])


class _Maker:
    def __init__(self, chance, outside_reads):
        self.chance, self.outside_reads, self.graph_count = chance, outside_reads, 0

    def graph(self, arguments, results, size, depth, outer, borders=("Data", "NetOutput")):
        chance, count = self.chance, self.chance.randint(1, size)
        title, self.graph_count = f"graph{self.graph_count}", self.graph_count + 1
        names = chance.sample([*AWKWARD_NAMES, *(f"n{n}" for n in range(size))], arguments + count + 1)
        ports = [port for port in outer if port.node not in names]
        nodes = []
        for index in range(arguments):
            nodes.append(Node(names.pop(), borders[0], attrs={"index": index}, outputs=(TENSOR,)))
            ports.append(Port(nodes[-1].name))
        for _ in range(count):
            nodes.append(self.op(names.pop(), ports, nodes, depth))
            ports += [Port(nodes[-1].name, number) for number in range(len(nodes[-1].outputs))]
        nodes.append(Node(names.pop(), borders[1], tuple(chance.choices(ports, k=results)), self.control(nodes)))
        chance.shuffle(nodes)
        return Graph(title, tuple(nodes))

    def control(self, earlier):
        count = min(len(earlier), self.chance.choice((0, 0, 0, 1, 2)))
        return tuple(node.name for node in self.chance.sample(earlier, count))

    def op(self, name, ports, earlier, depth):
        chance = self.chance
        kinds = ["Op"] * 6 + ["Const", "Variable"] + (["If", "While", "PartitionedCall"] if depth else [])
        kind, takes, gives = chance.choice(kinds), chance.randint(1, 3), chance.randint(1, 3)

        def child(arguments, results, *borders):
            return self.graph(arguments, results, 3, depth - 1, ports if self.outside_reads else [], *borders)

        children = ()
        if kind in ("Const", "Variable"):
            takes, gives = 0, 1
        elif kind == "If":
            children = (child(takes - 1, gives), child(takes - 1, gives)) if takes > 1 else ()
            kind = kind if children else "Op"
        elif kind == "While":
            gives, children = takes, (child(takes, 1), child(takes, takes))
        elif kind == "PartitionedCall":
            children = (child(takes, gives, ("InnerData", "InnerNetOutput")),)
        inputs = chance.choices(ports, k=takes)
        if kind == "Op" and chance.random() < 0.2:
            inputs.insert(chance.randrange(takes + 1), None)
        attrs = {"salt": chance.getrandbits(30)}
        return Node(name, kind, tuple(inputs), self.control(earlier), attrs, (TENSOR,) * gives, subgraphs=children)


def interpret(graph, inputs, ran=None, outer=None):
    """The graph's outputs. Each op hashes its operands, so that any miswiring changes the result.

    Only what the outputs need is run; the top-level names are appended to `ran` in that order.
    """
    nodes, values = {node.name: node for node in graph.nodes}, {}
    assert len(nodes) == len(graph.nodes), "names repeat"

    def value(port):
        if port is None:
            return None
        return run(port.node)[port.number] if port.node in nodes else outer(port)

    def run(name):
        if name not in values:
            node = nodes[name]
            for before in node.control_inputs:
                run(before)
            values[name] = _apply(node, [value(port) for port in node.inputs], inputs, value)
            if ran is not None:
                ran.append(name)
        return values[name]

    (last,) = (node for node in graph.nodes if node.type in ("NetOutput", "InnerNetOutput"))
    return run(last.name)


def _apply(node, operands, inputs, value):
    def call(slot, arguments):
        return interpret(node.subgraphs[slot], arguments, outer=value)

    if node.type in ("Data", "InnerData"):
        return [inputs[node.attrs["index"]]]
    if node.type in ("NetOutput", "InnerNetOutput"):
        return operands
    if node.type == "If":
        return call(operands[0] % 2, operands[1:])
    if node.type == "PartitionedCall":
        return call(0, operands)
    if node.type == "While":
        for _ in range(1 + call(0, operands)[0] % 2):
            operands = call(1, operands)
        return operands
    text = repr((node.type, node.attrs["salt"], operands))
    return [zlib.crc32(f"{text}{number}".encode()) >> 3 for number in range(len(node.outputs))]
