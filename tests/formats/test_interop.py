import networkx
import pytest
from hypothesis import given

from graphtools import GraphToolsError, from_networkx, to_networkx
from tests.random_graphs import graphs
from tests.sketch import graph_of, op


def content(graph):
    return graph.name, graph.attrs, [[getattr(node, key) for key in node.__slots__] for node in graph.nodes]


@given(graphs())
def test_round_trip(graph):
    assert content(from_networkx(to_networkx(graph))) == content(graph)


def test_a_broken_graph_survives_the_round_trip():
    graph = graph_of(op("a", "Op", "gone", "a", None, after=["lost", "gone"]), attrs={"k": 1})
    assert to_networkx(graph).nodes["gone"] == {"dangling": True}
    assert content(from_networkx(to_networkx(graph))) == content(graph)


def digraph(*edges):
    linked = networkx.DiGraph(edges)
    networkx.set_node_attributes(linked, "Op", "type")
    return linked


def test_plain_edges_fill_the_free_inputs():
    graph = from_networkx(digraph((1, 4), (2, 4, {"input": 0, "output": 1}), (3, 4, {"control": True})))
    assert str(graph.node("4")) == "4 = Op(2:1, 1:0, ^3)"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (networkx.DiGraph([(1, 2)]), "has no 'type'"),
        (networkx.Graph(), "undirected"),
        (digraph((1, 3, {"input": 0}), (2, 3, {"input": 0})), "two edges feed input 0"),
        (digraph((1, 2, {"input": -1})), "bad port number"),
    ],
)
def test_refusals(source, cause):
    with pytest.raises(GraphToolsError, match=cause):
        from_networkx(source)


def test_repeated_names_are_refused():
    with pytest.raises(GraphToolsError, match="these repeat: 'a'"):
        to_networkx(graph_of(op("a", "Op"), op("a", "Op")))
