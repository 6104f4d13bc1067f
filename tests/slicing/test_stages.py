from dataclasses import replace

import pytest

from graphtools import Descriptor, Port, slice_graph, verify_structure
from graphtools.slicing import describe_ports, map_boundary, merge_inputs, replace_sources
from tests.sketch import TENSOR, chain, graph_of, op

SCALED = graph_of(
    op("x", "Data", index=0),
    op("w", "Const", outputs=0),
    op("scale", "Mul", "x", "w"),
    op("shift", "Add", "scale", "w", after=["x"], outputs=0),
    op("out", "NetOutput", "shift"),
)


def pairs(cut):
    return [(link.output_index, link.input_index) for link in cut.links]


def lines(graph):
    return list(map(str, graph.nodes))


def test_halves_of_a_plain_cut():
    cut = slice_graph(SCALED, "scale")
    assert lines(cut.sliced)[2:] == ["scale = Mul(x:0, w:0)", "Node_Output = NetOutput(scale:0, ^w, ^x)"]
    assert lines(cut.remaining) == [
        *("Data_0 = Data()", "w = Const()", "shift = Add(Data_0:0, w:0)", "out = NetOutput(shift:0)")
    ]
    assert cut.crossing_bytes == 32


def test_map_gives_a_data_for_each_crossing_edge():
    cut = slice_graph(SCALED, ["x", "w"], exact=True, stop_after="map")
    assert cut.sliced.nodes[-1].inputs == (Port("w"), Port("x"))
    assert [(link.source.node, *link.consumers) for link in cut.links] == [
        *(("w", ("scale", 1)), ("w", ("shift", 1)), ("x", ("scale", 0)))
    ]
    assert pairs(cut) == [(0, 0), (0, 1), (1, 2)]
    assert [(node.name, node.attrs["index"]) for node in cut.remaining.nodes[:3]] == [
        *(("Data_0", 0), ("Data_1", 1), ("Data_2", 2))
    ]


def test_replace_copies_the_constant_and_closes_both_ranges():
    cut = slice_graph(SCALED, ["x", "w"], exact=True, stop_after="replace")
    assert pairs(cut) == [(0, 0)]
    assert cut.links[0].source == Port("x")
    assert str(cut.sliced.nodes[-1]) == "Node_Output = NetOutput(x:0, ^w, ^x)"


def test_each_stage_is_a_function_of_its_own():
    graph = graph_of(op("x", "Data"), op("w", "Const"), op("y", "Sum", "x", "w", "x"))
    mapped = map_boundary(graph, b"\1\1\0")
    replaced = replace_sources(graph, mapped)
    merged = merge_inputs(graph, replaced)
    assert [len(boundary.feeds) for boundary in (mapped, replaced, merged)] == [3, 2, 1]
    assert not merged.produced
    assert describe_ports(graph, merged).produced == {Port("x"): TENSOR}


@pytest.mark.parametrize("kind", ["Const", "Constant", "Variable", "VariableV2", "FileConstant"])
def test_a_copy_has_no_incoming_edges(kind):
    graph = graph_of(op("x", "Data"), op("w", kind, "x", after=["x"], tag=7), op("y", "Relu", "w"))
    cut = slice_graph(graph, "w")
    copy = cut.remaining.node("w")
    assert (copy.type, copy.attrs, any(copy.inputs), copy.control_inputs) == (kind, {"tag": 7}, False, ())
    assert cut.sliced.node("w") is graph.node("w")
    assert not cut.links


@pytest.mark.parametrize("kind", ["Data", "RefData", "AippData", "AnnData", "PlaceHolder", "Fill"])
def test_nothing_else_is_copied(kind):
    cut = slice_graph(graph_of(op("w", kind), op("y", "Relu", "w")), "w")
    assert (cut.to_json()["copied"], len(cut.links)) == ([], 1)


def test_outputs_are_ordered_by_code_point_then_port_number():
    reads = [("é", 0), ("a", 10), ("a", 2), ("B", 0), ("9", 0), ("10", 0)]
    graph = graph_of(*(op(name, "Data", outputs=11) for name in dict(reads)), op("y", "Sum", *reads))
    assert [link.source for link in slice_graph(graph, "a").links] == reads[::-1]


def test_descriptors_come_from_the_first_consumer_else_the_producer():
    first, later = replace(TENSOR, name="first"), replace(TENSOR, name="later")
    graph = graph_of(
        op("x", "Data", outputs=2),
        op("z", "Relu", "x", input_descs=[later]),
        op("a", "Add", "x", ("x", 1), input_descs=[first]),
    )
    cut = slice_graph(graph, "x")
    assert [node.outputs for node in cut.remaining.nodes[:2]] == [(first,), (TENSOR,)]
    assert cut.sliced.nodes[-1].input_descs == (TENSOR, TENSOR)
    assert slice_graph(graph, "x", stop_after="merge").remaining.nodes[0].outputs == (Descriptor(),)


def test_a_subgraphs_read_does_not_take_the_descriptor_of_an_unused_input():
    body = graph_of(op("out", "NetOutput", "x"), name="body")
    graph = graph_of(op("x", "Data"), op("call", "Call", input_descs=[Descriptor(dtype="int8")], subgraphs=[body]))
    cut = slice_graph(graph, "x")
    assert (cut.remaining.nodes[0].outputs, cut.warnings) == ((TENSOR,), ())


def test_inserted_names_avoid_taken_hidden_and_dangling_ones():
    body = graph_of(op("Data_0_1", "Relu", "Node_Output"), name="body")
    graph = graph_of(
        op("Node_Output", "Data", after=["Node_Output_1"]), op("Data_0", "Call", "Data_0_2", subgraphs=[body])
    )
    cut = slice_graph(graph, "Node_Output")
    assert (cut.sliced.nodes[-1].name, cut.remaining.nodes[0].name) == ("Node_Output_2", "Data_0_3")
    assert verify_structure(graph, cut.sliced, cut.remaining, cut.to_json()) == []


def test_better_descriptors_reach_both_halves_and_end_the_warning():
    cut = slice_graph(graph_of(op("x", "Data", outputs=0), op("y", "Relu", "x")), "x")
    better = cut.with_descriptors({Port("x"): TENSOR})
    assert (len(cut.warnings), better.warnings) == (1, ())
    assert better.remaining.nodes[0].outputs == better.sliced.nodes[-1].input_descs == (TENSOR,)


def test_a_chain_of_100_000_needs_no_recursion():
    graph = chain(100_000)
    graph = replace(graph, nodes=graph.nodes[::-1])
    cut = slice_graph(graph, "n99000")
    assert (len(cut.sliced.nodes), len(cut.remaining.nodes)) == (99_003, 1_001)
    assert cut.links[0].symbol == 2**63 + 99_001
    assert verify_structure(graph, cut.sliced, cut.remaining, cut.to_json()) == []
