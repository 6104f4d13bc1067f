"""Cut FOLDER/frozen.pb at every node, and into chains, as `--format pb` does. Runs in graphtools' own environment."""

import json
import sys
from pathlib import Path

from graphtools import load, save_slice, slice_graph
from graphtools.formats.atc.files import atc_file
from graphtools.search import chain_in_parts, save_chain, tensor_sizes
from graphtools.search.passable import passable_chain
from graphtools.slicing.passable import passable


def main(folder):
    graph = load(folder / "frozen.pb")
    cuts = {cut.chosen: cut for cut in (passable(slice_graph(graph, node.name)) for node in graph.nodes)}
    indexes = [save_slice(cut, folder / f"cut{number}", format="pb")[-1] for number, cut in enumerate(cuts.values())]
    for parts in (2, 3, 5):
        chain = passable_chain(chain_in_parts(graph, parts), tensor_sizes(graph))
        indexes.append(save_chain(chain, folder / f"chain{parts}", format="pb")[-1])
    whole = atc_file(graph, "frozen.pb")
    plan = {
        "nodes": len(graph.nodes) - 1,
        "whole": whole,
        "shapes": [graph.node(name.removesuffix(":0")).output_desc(0).shape for name in whole["inputs"]],
        "pieces": {index.parent.name: json.loads(index.read_text("utf-8"))["atc"] for index in indexes},
    }
    (folder / "plan.json").write_text(json.dumps(plan), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
