import random

import networkx
from hypothesis import given, settings
from hypothesis import strategies as st

from graphtools import SliceError, check_graph, slice_graph, to_networkx, verify_structure
from graphtools.model import scopes
from graphtools.slicing import STAGES
from tests.random_graphs import graphs, graphs_with_cuts, interpret

INPUTS = list(range(100, 200))


def assert_sound(cut):
    ran, ran_in_chain = [], []
    wanted = interpret(cut.graph, INPUTS, ran)
    outputs = interpret(cut.sliced, INPUTS, ran_in_chain)
    if cut.remaining:
        assert [link.input_index for link in cut.links] == list(range(len(cut.links)))
        ran_in_chain = [name for name in ran_in_chain if name != cut.sliced.nodes[-1].name]
        outputs = interpret(cut.remaining, [outputs[link.output_index] for link in cut.links], ran_in_chain)
    assert outputs == wanted
    for name in ran:
        for before in cut.graph.node(name).control_inputs:
            # An inserted Data may bear the name of a sliced node, so the first run is the one that counts.
            assert ran_in_chain.index(before) < ran_in_chain.index(name)
    assert verify_structure(cut.graph, cut.sliced, cut.remaining, cut.to_json()) == []


@settings(max_examples=150)
@given(st.one_of(graphs_with_cuts(), graphs_with_cuts(outside_reads=False)))
def test_the_chain_gives_the_originals_results_at_every_stage(case):
    graph, names = case
    before = [str(scope.graph) for scope in scopes(graph)]
    for stage in STAGES:
        assert_sound(slice_graph(graph, names, stop_after=stage))
    assert before == [str(scope.graph) for scope in scopes(graph)]


@given(graphs_with_cuts())
def test_finished_halves_are_valid_and_join_output_i_to_input_i(case):
    cut = slice_graph(*case)
    assert check_graph(cut.sliced) == check_graph(cut.remaining) == ()
    assert all(link.output_index == link.input_index for link in cut.links)
    assert [link.source for link in cut.links] == sorted({link.source for link in cut.links})


@given(graphs_with_cuts())
def test_the_sliced_set_is_what_networkx_finds(case):
    graph, names = case
    linked = to_networkx(graph)
    wanted = {*names, *(node.name for node in graph.nodes if node.type == "Data")}
    wanted |= {ancestor for name in names for ancestor in networkx.ancestors(linked, name)}
    assert {node.name for node in slice_graph(graph, names).sliced.nodes[:-1]} == wanted


@given(graphs(size=4), st.integers())
def test_an_exact_cut_is_made_if_and_only_if_it_is_closed(graph, seed):
    chance = random.Random(seed)
    names = {node.name for node in graph.nodes if chance.random() < 0.8}
    is_closed = all(source in names for source, target in to_networkx(graph).edges() if target in names)
    is_legal = is_closed and all(node.name in names for node in graph.nodes if node.type == "Data")
    try:
        assert_sound(slice_graph(graph, names, exact=True))
    except SliceError:
        assert not is_legal
    else:
        assert is_legal


@settings(max_examples=30)
@given(graphs())
def test_every_subgraph_slices_as_a_graph_of_its_own(graph):
    for scope in scopes(graph)[1:]:
        assert_sound(slice_graph(graph, scope.graph.nodes[0].name, subgraph=scope.label))
