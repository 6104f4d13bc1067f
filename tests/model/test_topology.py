import networkx
from hypothesis import given
from hypothesis import strategies as st

from graphtools import Port, to_networkx
from graphtools.model import reads, topology
from tests.random_graphs import graphs
from tests.sketch import graph_of, op, tf1_loop


@given(graphs())
def test_order_and_descendants_agree_with_networkx(graph):
    linked, edges = to_networkx(graph), topology(graph)
    names = [node.name for node in graph.nodes]
    wanted = networkx.lexicographical_topological_sort(linked, key=names.index)
    assert [names[position] for position in edges.order] == list(wanted)
    below = {name for name, flag in zip(names, edges.descendants([0]), strict=True) if flag}
    assert below == {names[0], *networkx.descendants(linked, names[0])}


@given(st.lists(st.lists(st.integers(0, 7), max_size=3), min_size=8, max_size=8))
def test_any_tangle_of_cycles_is_ordered_with_only_its_cycles_opened(sources):
    graph = graph_of(*(op(str(n), "Op", *map(str, own)) for n, own in enumerate(sources)))
    order, linked = topology(graph).order, to_networkx(graph)
    assert sorted(order) == list(range(8))
    for source, target in linked.edges():
        assert order.index(int(source)) < order.index(int(target)) or networkx.has_path(linked, target, source)


def test_a_loop_is_opened_at_next_iteration():
    graph = graph_of(*reversed(tf1_loop()), op("x", "Data"))
    edges = topology(graph)
    rank = edges.order.index
    backward = {p for own, producers in enumerate(edges.producers) for p in producers if rank(p) > rank(own)}
    assert {graph.nodes[position].type for position in backward} == {"NextIteration"}


def test_reads_follow_the_inputs_and_skip_shadowed_names():
    inner = graph_of(op("y", "Add", "hidden", ("far", 1)))
    body = graph_of(op("hidden", "Const"), op("call", "Call", "near", subgraphs=[inner]))
    assert reads(op("p", "Call", None, "hidden", subgraphs=[body, body])) == (
        *(None, Port("hidden"), Port("near"), Port("far", 1)),
    )


def test_a_node_has_as_many_outputs_as_are_described_or_used():
    graph = graph_of(op("a", "Op", outputs=0), op("b", "Op", ("a", 2), "gone", after=["lost"], outputs=2))
    assert (topology(graph).output_counts, topology(graph).dangling) == ([3, 2], {"gone", "lost"})
