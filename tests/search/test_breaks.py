import pytest

from graphtools import Node, Port
from graphtools.search import chain_by_shape, suggest_by_shape
from tests.search.graphs import SOURCES, legal_sets, node, ports_read, sized_graph, sliced_by
from tests.sketch import graph_of


def must_remain(graph, own):
    condition = graph.node(own.inputs[0].node).type if own.type == "If" else "Data"
    sources = [(graph.node(port.node), port.number) for port in ports_read(own)]
    reads_unknown = any(source.type not in SOURCES and -1 in source.outputs[number].shape for source, number in sources)
    return reads_unknown or condition not in ("Data", *SOURCES)


def test_the_first_break_slices_all_that_can_be_compiled():
    broken = 0
    for seed in range(400):
        graph = sized_graph(seed, unknown=0.15)
        blocked = {own.name for own in graph.nodes if must_remain(graph, own)}
        found = suggest_by_shape(graph)
        assert bool(found) == bool(blocked), seed
        if found:
            most = max((chosen for chosen in legal_sets(graph) if chosen.isdisjoint(blocked)), key=len)
            sources = {own.name for own in graph.nodes if own.type in SOURCES}
            assert sliced_by(graph, found[0].cut) - sources == most - sources, seed
            assert found[0].causes
            broken += 1
    assert 100 < broken < 390


TWO_BREAKS = graph_of(
    node("x", "Data", shape=("batch", 4)),
    node("where", "Where", "x", shape=(-1,)),
    node("side", "Relu", "x", control=["where"]),
    node("gather", "Gather", "side", "where", shape=(-1,)),
    node("w", "Const", shape=None),
    node("scaled", "Mul", "gather", "w", shape=(-1,)),
    node("unique", "UniqueV2", "scaled", shape=(-1,)),
    node("total", "Sum", "unique", shape=()),
    node("out", "NetOutput", "total"),
)


def test_a_shape_that_is_only_inherited_does_not_break_again():
    found = suggest_by_shape(TWO_BREAKS)
    assert [(cut.cut, cut.causes) for cut in found] == [(("side",), ("where",)), (("unique",), ("unique",))]
    assert sliced_by(TWO_BREAKS, found[0].cut) == {"x", "where", "side"}
    assert len(chain_by_shape(TWO_BREAKS).pieces) == 3


@pytest.mark.parametrize("op_type", ["If", "StatelessCase"])
@pytest.mark.parametrize(("condition", "causes"), [("x", []), ("w", []), ("test", [("branch",)])])
def test_only_a_computed_condition_breaks(op_type, condition, causes):
    graph = graph_of(
        node("x", "Data"),
        node("w", "Const"),
        node("test", "Less", "x", "w"),
        node("branch", op_type, condition, "x"),
        node("out", "NetOutput", "branch"),
    )
    assert [cut.causes for cut in suggest_by_shape(graph)] == causes


def test_an_input_without_a_shape_is_named():
    graph = graph_of(Node("x", "Data"), Node("a", "Relu", (Port("x"),)), node("out", "NetOutput", "a"))
    [found] = suggest_by_shape(graph)
    assert (found.cut, found.reason) == (("x",), "'x' (Data) has no recorded shape.")
