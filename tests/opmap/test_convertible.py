from dataclasses import replace

import pytest

from graphtools import SliceError, load_sample
from graphtools.model import find_scope
from graphtools.opmap import map_ops
from graphtools.opmap.convertible import cut_before_failures
from tests.sketch import graph_of, op


def test_a_failure_in_a_subgraph_leaves_out_its_owner():
    graph = load_sample("control_flow")
    owner = find_scope(graph, "loop_body").owner
    bodies = [
        replace(body, nodes=tuple(replace(n, type="Muls", attrs={}) if n.name == "doubled" else n for n in body.nodes))
        for body in owner.subgraphs
    ]
    nodes = (replace(node, subgraphs=tuple(bodies)) if node is owner else node for node in graph.nodes)
    whole = map_ops(replace(graph, nodes=tuple(nodes)), strict=False)
    half = cut_before_failures(whole).sliced
    assert whole.errors
    assert owner.name not in half.positions
    assert not map_ops(half, strict=False).errors


def test_there_may_be_nothing_before():
    with pytest.raises(SliceError, match="no half to map"):
        cut_before_failures(map_ops(graph_of(op("x", "Data"), op("m", "Muls", "x")), strict=False))
