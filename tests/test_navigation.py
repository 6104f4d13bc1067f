import networkx
import pytest

from graphtools import GraphToolsError, load_sample, slice_graph, to_networkx
from graphtools.navigation import name_scopes, neighbourhood, scope_exits, search_nodes


@pytest.mark.parametrize("sample", ["residual_network", "transformer_block"])
def test_cutting_at_a_scopes_exits_is_cutting_at_all_its_nodes(sample):
    graph = load_sample(sample)
    for prefix, members in name_scopes(graph).items():
        exits = scope_exits(graph, prefix)
        assert len(exits) == 1
        assert slice_graph(graph, exits).chosen == slice_graph(graph, [graph.nodes[m].name for m in members]).chosen


def test_an_unknown_scope_is_refused_with_the_nearest():
    with pytest.raises(GraphToolsError, match="Did you mean 'block1'"):
        scope_exits(load_sample("residual_network"), "blok1")


@pytest.mark.parametrize("steps", [1, 2, 4])
def test_a_neighbourhood_is_the_ego_graph_with_its_weights(steps):
    graph = load_sample("transformer_block")
    near = {graph.nodes[p].name for p in neighbourhood(graph, [graph.positions["attention/add"]], steps)}
    ego = set(networkx.ego_graph(to_networkx(graph), "attention/add", steps, undirected=True))
    assert near == ego | {f"{name}/weight" for name in ego if f"{name}/weight" in graph.positions}


def test_search_matches_names_and_types_in_any_case():
    graph = load_sample("residual_network")
    assert search_nodes(graph, "MATMUL", 9) == ["head/dense"]
    assert search_nodes(graph, " Block1/conv", 2) == ["block1/conv1/weight", "block1/conv1"]
