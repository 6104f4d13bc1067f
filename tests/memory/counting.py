"""Random graphs with sizes, and a count of their live bytes that uses nothing of the product's."""

import random

from tests.search.graphs import node
from tests.sketch import graph_of


def layered_graph(seed, size):
    """With shared weights, arithmetic on weights, Reshapes, and outputs that nothing reads."""
    chance = random.Random(seed)
    nodes = [node(f"x{number}", "Data", shape=(chance.randint(1, 30),)) for number in range(chance.randint(1, 2))]
    weights = [node(f"w{number}", "Const", shape=(chance.randint(1, 60),)) for number in range(size // 2)]
    for number in range(size):
        source = chance.choice(nodes[-3:])
        if chance.random() < 0.15:
            nodes.append(node(f"n{number}", "Reshape", source.name, shape=source.outputs[0].shape))
        else:
            others = [each.name for each in chance.sample(nodes + weights * 2, chance.randint(0, 2))]
            nodes.append(node(f"n{number}", "Op", source.name, *others, shape=(chance.randint(1, 30),)))
    read = {port.node for own in nodes for port in own.inputs}
    outputs = dict.fromkeys([nodes[-1].name, chance.choice(nodes).name])
    return graph_of(*(each for each in weights if each.name in read), *nodes, node("out", "NetOutput", *outputs))


def counted_live(graph, order):
    """At each place, the buffers that exist and that something still needs."""

    def owner(name):
        while graph.node(name).type == "Reshape":
            name = graph.node(name).inputs[0].node
        return name

    live = []
    for place, name in enumerate(order):
        wanted = {owner(port.node) for later in order[place:] for port in graph.node(later).inputs} | {owner(name)}
        wanted |= {owner(later) for later in order[place:]}
        held = [own for own in graph.nodes if own.type == "Data" or own.name in wanted & {*order[: place + 1]}]
        live.append(sum(own.outputs[0].nbytes for own in held if own.type not in ("Const", "NetOutput")))
    return live
