from dataclasses import replace

import pytest

from graphtools import load_sample, save
from graphtools.ui.state import OpenGraph, Pane, Source
from tests.sketch import chain


@pytest.fixture
def sample_pane():
    """Makes a pane on a sample."""
    return lambda name="residual_network": Pane(OpenGraph.read(Source.of_sample(name)))


@pytest.fixture
def run(tmp_path):
    """The sources of a folder's dumps: chains of 4, 2 and 5 ops named n0, n1..., then a graph with subgraphs."""
    folder, graphs = tmp_path / "run", [chain(4), chain(2), chain(5), load_sample("control_flow")]
    folder.mkdir()
    for number, graph in enumerate(graphs):
        save(graph, folder / f"{number}.json")
    return [replace(Source.of_path(str(folder)), member=f"{number}.json") for number in range(len(graphs))]
