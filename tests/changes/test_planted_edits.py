import random
from dataclasses import replace

import pytest
from hypothesis import given

from graphtools import load, save
from graphtools.changes import diff_graphs
from graphtools.model import Port
from tests.planting import planted, renamed
from tests.random_graphs import graphs


def edits(a, b, old_names=None):
    old = (old_names or {}).get
    return {
        (each.kind, frozenset(n.name for n in each.a), frozenset(old(n.name, n.name) for n in each.b), tuple(each.what))
        for each in diff_graphs(a, b).changes
    }


@pytest.mark.parametrize("size", [12, 40, 300])
@pytest.mark.parametrize("names", ["kept", "new"])
def test_the_planted_edits_come_back(size, names):
    for seed in range(3000 // size):
        graph, edited, expected = planted(seed, size, most=1 + size // 15)
        other, old_names = (edited, None) if names == "kept" else renamed(edited, random.Random(seed))
        assert edits(graph, other, old_names) == expected, seed


def test_names_that_were_dealt_out_again_mislead_nothing():
    for seed in range(60):
        graph, edited, expected = planted(seed)
        assert edits(graph, *renamed(edited, random.Random(seed), prefix="n")) == expected, seed


def anonymous(graph, outer=None, prefix="r"):
    names = {**(outer or {}), **{node.name: f"{prefix}{number}" for number, node in enumerate(graph.nodes)}}
    nodes = (
        replace(
            node,
            name=names[node.name],
            inputs=tuple(port and Port(names[port.node], port.number) for port in node.inputs),
            control_inputs=tuple(map(names.get, node.control_inputs)),
            subgraphs=tuple(anonymous(child, names, f"{prefix}r") for child in node.subgraphs),
        )
        for node in reversed(graph.nodes)
    )
    return replace(graph, name=f"other {graph.name}", nodes=tuple(nodes))


@given(graphs())
def test_renaming_at_every_depth_is_no_change(graph):
    assert diff_graphs(graph, anonymous(graph)).changes == ()


@given(graph=graphs(outside_reads=False))
def test_converting_is_no_change(graph, tmp_path_factory):
    save(graph, file := tmp_path_factory.mktemp("converted") / "graph.air")
    assert not diff_graphs(graph, load(file)).differs
