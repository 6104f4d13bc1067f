import pytest

from graphtools import Graph, GraphToolsError
from graphtools.model import find_scope, scopes, standalone
from tests.sketch import graph_of, op

GRAPH = graph_of(
    op("x", "Data", outputs=2),
    op("a", "If", subgraphs=[graph_of(op("x", "Const"), name="body"), graph_of(name="")]),
    op("b", "If", subgraphs=[Graph("lost", missing=True), graph_of(op("y", "Sum", "x", ("x", 1), "x_1"), name="body")]),
    detached=(graph_of(name="spare"),),
)


def test_labels_are_unique_and_parents_come_first():
    assert [(scope.label, scope.slot) for scope in scopes(GRAPH)] == [
        *(("g", 0), ("a/body", 0), ("a/1", 1), ("b/body", 1), ("spare", 0))
    ]


def test_a_name_means_the_nearest_node():
    assert [find_scope(GRAPH, label).resolve("x")[0].label for label in ("a/body", "b/body")] == ["a/body", "g"]
    assert find_scope(GRAPH, "spare").resolve("x") is None


def test_a_repeated_graph_name_is_refused_with_the_labels():
    with pytest.raises(GraphToolsError, match="'a/body', 'b/body'"):
        find_scope(GRAPH, "body")


def test_a_standalone_subgraph_leaves_a_dangling_input_dangling():
    alone = standalone(GRAPH, find_scope(GRAPH, "b/body"))
    assert list(map(str, alone.nodes)) == ["y = Sum(x:0, x_2:0, x_1:0)", "x = Data()", "x_2 = Data()"]
