import pytest

from graphtools import Descriptor, Graph, Node, Port, slice_graph
from graphtools.slicing.batch_nodes import BATCHED_BY
from graphtools.slicing.node_sets import entering, leaving, region_of, with_sources

GRAPH = Graph(
    "g",
    (
        Node("x", "Data", attrs={"index": 0}),
        Node("y", "Data", attrs={"index": 1}),
        Node("w", "Const"),
        Node("split", "Split", (Port("x"),)),
        Node("sum", "Sum", (Port("split", 1), Port("y"), Port("w"), Port("split", 0)), control_inputs=("x", "w")),
        Node("out", "NetOutput", (Port("sum"),)),
    ),
)


def built(graph, *names):
    members = with_sources(graph, [graph.positions[name] for name in names])
    return region_of(
        graph, members, leaving(graph, members), lambda port: Descriptor(f"{port.node}{port.number}")
    ).build()


def test_own_inputs_are_numbered_anew_and_new_ones_follow():
    part = built(GRAPH, "sum")
    assert {node.name: node.attrs["index"] for node in part.nodes if node.type == "Data"} == {
        "y": 0,
        "split": 1,
        "split_1": 2,
    }
    assert [part.node(name).outputs[0].name for name in ("split", "split_1")] == ["split1", "split0"]
    assert part.node("sum").inputs == (Port("split"), Port("y"), Port("w"), Port("split_1"))
    assert part.node("sum").control_inputs == ("w",)
    assert part.nodes[-1].inputs == (Port("sum"),)


def test_a_region_that_holds_the_net_output_gets_no_other():
    assert [node.name for node in built(GRAPH, "sum", "out").nodes if node.type == "NetOutput"] == ["out"]


def test_nodes_away_from_the_border_are_shared():
    assert built(GRAPH, "split", "sum").node("sum") is GRAPH.node("sum")


def test_what_a_subgraph_reads_from_outside_becomes_an_input_that_it_cannot_hide():
    body = Graph("body", (Node("a_1", "Neg", (Port("a", 1),)),))
    graph = Graph("g", (Node("a", "Split"), Node("call", "Call", (Port("a"),), subgraphs=(body,))))
    assert entering(graph, {1}) == [Port("a", 0), Port("a", 1)]
    assert built(graph, "call").node("call").subgraphs[0].nodes[0].inputs == (Port("a_2"),)


@pytest.mark.parametrize("make", [lambda g, batch: built(g, "work"), lambda g, batch: slice_graph(g, batch).remaining])
def test_every_input_after_a_batch_node_is_marked(make):
    batch = "work__BuiltIn_CountBatch_0"
    graph = Graph(
        "g", (Node("x", "Data"), Node(batch, "FlowFunc", (Port("x"),)), Node("work", "FlowNode", (Port(batch),)))
    )
    assert make(graph, batch).nodes[0].outputs[0].attrs[BATCHED_BY] == batch
