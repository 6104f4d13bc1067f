import pytest

from graphtools import GraphToolsError, check_graph, list_samples, load_sample, slice_graph, verify_structure

WARNINGS = {
    "residual_network": set(),
    "transformer_block": set(),
    "shared_sources": {"variable-parted", "buffer-parted"},
    "control_flow": set(),
    "execute_graph": {"buffer-parted"},
    "data_dependent_shape": set(),
}


@pytest.mark.parametrize("name", WARNINGS)
def test_a_sample_is_valid_and_its_preset_cut_warns_as_it_says(name):
    graph, sample = load_sample(name), list_samples()[name]
    assert check_graph(graph) == ()
    cut = slice_graph(graph, sample.cut)
    assert sample.shows
    assert cut.links
    assert {warning.rule for warning in cut.warnings} == WARNINGS[name]


@pytest.mark.parametrize("name", WARNINGS)
def test_every_cut_of_a_sample_is_sound(name):
    graph = load_sample(name)
    for node in graph.nodes:
        cut = slice_graph(graph, node.name)
        assert verify_structure(graph, cut.sliced, cut.remaining, cut.to_json()) == []


def test_an_unknown_sample_is_refused_with_the_nearest():
    with pytest.raises(GraphToolsError, match="Did you mean 'control_flow'"):
        load_sample("controlflow")
