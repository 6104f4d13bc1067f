"""Suggestions and chains at 100,000 nodes, against one plain cut of the same file.

python -m benchmarks.search [KIND ...]
"""

import random
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.measure import GRAPHTOOLS, measure, report
from graphtools import Descriptor, Graph, Node, Port, save

NODES = 100_000
SEARCHES = {
    "one cheapest cut": ("suggest", "--by", "bytes", "--after", "n1"),
    "the best few": ("suggest", "--by", "bytes"),
    "shape breaks": ("suggest", "--by", "shape"),
    "chain of 8 parts": ("chain", "--parts", "8"),
}


def generated(lanes: int) -> Graph:
    """Parallel lanes with skip connections, sizes of up to 34 bits, and a few unknown shapes."""
    chance = random.Random(1)
    nodes = [Node("n0", "Data", outputs=(Descriptor(dtype="int8", shape=(2**45,)),))]
    for number in range(1, NODES):
        sources = {max(0, number - lanes), max(0, number - lanes - chance.randint(0, 11))}
        shape = (-1 if number % 9000 == 0 else 1, chance.randint(1, 2**34))
        inputs = tuple(Port(f"n{source}") for source in sorted(sources))
        nodes.append(Node(f"n{number}", "Op", inputs, outputs=(Descriptor(dtype="int8", shape=shape),)))
    return Graph("g", (*nodes, Node("out", "NetOutput", tuple(Port(node.name) for node in nodes[-lanes:]))))


def irregular() -> Graph:
    """Each node reads one or two of the twenty before it, so that no series or parallel part can be folded away."""
    chance = random.Random(1)
    nodes = [Node("n0", "Data", outputs=(Descriptor(dtype="int8", shape=(2**45,)),))]
    for number in range(1, NODES):
        sources = {max(0, number - chance.randint(1, 20)) for _ in range(chance.randint(1, 2))}
        inputs, shape = tuple(Port(f"n{source}") for source in sorted(sources)), (chance.randint(1, 2**34),)
        nodes.append(Node(f"n{number}", "Op", inputs, outputs=(Descriptor(dtype="int8", shape=shape),)))
    return Graph("g", (*nodes, Node("out", "NetOutput", tuple(Port(node.name) for node in nodes[-20:]))))


def main() -> None:
    kinds = {"deep": partial(generated, 1), "wide": partial(generated, 5000), "irregular": irregular}
    kinds["long-and-wide"] = partial(generated, 300)
    with tempfile.TemporaryDirectory() as folder:
        for kind in sys.argv[1:] or kinds:
            save(kinds[kind](), file := Path(folder, f"{kind}.json"))
            plain = measure(*GRAPHTOOLS, "slice", file, "--cut", f"n{NODES // 2}", "--json")
            for name, (command, *flags) in SEARCHES.items():
                search = measure(*GRAPHTOOLS, command, file, *flags, "--json")
                report(f"{kind}: {name} / slice, CPU", search.cpu, plain.cpu, "s", 5 if "--after" in flags else None)


if __name__ == "__main__":
    main()
