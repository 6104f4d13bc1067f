from dataclasses import replace

import pytest

from graphtools import GraphToolsError, Port, check_graph, load, load_sample, save, slice_graph, verify_structure
from graphtools.dataflow import (
    CountBatch,
    Message,
    TimeBatch,
    Trace,
    batched_inputs,
    expand_batches,
    read_process_points,
    simulate,
    with_batching,
)
from tests.dataflow.pipelines import POINTS, align, arrivals, at, count, data, flow, pipeline, single, window

BATCH_NODE = "n__BuiltIn_CountBatch_0"


def test_each_batched_input_gets_a_node_of_its_own():
    graph = pipeline(data("x"), flow("m", "x"), flow("n", "x", "x", "x", "m", on=[count(2), count(2), window(5)]))
    expanded = expand_batches(graph)
    assert [str(node) for node in expanded.nodes[1:-1]] == [
        "m = FlowNode(x:0)",
        "n__BuiltIn_CountBatch_0 = FlowNode(x:0)",
        "n__BuiltIn_CountBatch_1 = FlowNode(x:0)",
        "n__BuiltIn_TimeBatch_2 = FlowNode(x:0)",
        "n = FlowNode(n__BuiltIn_CountBatch_0:0, n__BuiltIn_CountBatch_1:0, n__BuiltIn_TimeBatch_2:0, m:0)",
    ]
    assert expanded.attrs["_contains_n-mapping_node"] is True
    assert expanded.node("n").input_descs[0].attrs["_count_batch_batch_size"] == 2
    assert check_graph(expanded) == ()


@pytest.mark.parametrize(
    ("on", "function", "attrs"),
    [
        (
            count(4, timeout=9),
            "_BuiltIn_CountBatch",
            {"batch_size": 4, "timeout": 9, "padding": False, "slide_stride": 0},
        ),
        (window(5, dim=1), "_BuiltIn_TimeBatch", {"window": 5, "batch_dim": 1, "drop_remainder": False}),
    ],
)
def test_batch_node_holds_one_built_in_function(on, function, attrs):
    node = expand_batches(single(on)).nodes[1]
    (point,) = read_process_points(node.attrs[POINTS])
    assert (point.name, point.type, point.is_built_in) == (node.name, "FUNCTION", True)
    assert ([each.name for each in point.funcs], point.attrs) == ([function], attrs)
    assert node.attrs["_deploy_affinity"] == "n"


def test_pruned_inputs_are_left_alone_and_nested_pipelines_are_not():
    graph = pipeline(data("x"), flow("idle", "x", on=[count(2)]), flow("top", "x", subgraphs=(single(count(2)),)))
    expanded = expand_batches(graph)
    assert list(expanded.positions) == list(graph.positions)
    assert BATCH_NODE in expanded.node("top").subgraphs[0].positions


@pytest.mark.parametrize(
    ("graph", "cause"),
    [(pipeline(flow("n", None, on=[count(2)])), "not connected"), (single(count(2) | window(5)), "both")],
)
def test_refusals(graph, cause):
    with pytest.raises(GraphToolsError, match=cause):
        expand_batches(graph)


def test_dump_from_after_the_pass_is_not_batched_again():
    """As GE leaves it: the node comes last, and the attributes are on both."""
    point = {"name": BATCH_NODE, "is_built_in": True, "funcs": [{"name": "_BuiltIn_CountBatch"}]}
    nodes = flow("n", BATCH_NODE, on=[count(2)]), flow(BATCH_NODE, "x", points=[point | {"attrs": {"batch_size": 2}}])
    graph = pipeline(data("x"), *nodes, outputs=["n"])
    assert expand_batches(graph) is graph
    assert at(simulate(graph, arrivals(0, 1, 2, 3)).deliveries) == [(1, [0, 1]), (3, [2, 3])]
    assert batched_inputs(slice_graph(graph, BATCH_NODE).remaining) == {}


def test_tuning_an_expanded_graph_changes_its_batch_node():
    tuned = with_batching(expand_batches(single(count(2))), Port("n"), CountBatch(3))
    assert at(simulate(tuned, arrivals(0, 1, 2)).deliveries) == [(2, [0, 1, 2])]
    assert check_graph(tuned) == ()


def test_tuning_can_change_the_kind_or_add_batching():
    for before in ({}, count(2)):
        tuned = with_batching(single(before), Port("n"), TimeBatch(5))
        assert (batched_inputs(tuned), check_graph(tuned)) == ({Port("n"): TimeBatch(5)}, ())


class TestSlicing:
    def test_both_halves_keep_the_graph_attributes_and_pass_the_check(self):
        graph = load_sample("dataflow_pipeline")
        for name in ("camera", "fuse", "clip", "detect"):
            cut = slice_graph(graph, name)
            assert cut.sliced.attrs == cut.remaining.attrs == graph.attrs
            assert check_graph(cut.sliced) == check_graph(cut.remaining) == ()

    @pytest.mark.parametrize("expand", [False, True])
    def test_cut_before_the_batching_keeps_the_input_batched(self, expand):
        graph = pipeline(data("x"), flow("m", "x"), flow("n", "m", on=[count(2)]), attrs=align())
        remaining = slice_graph(expand_batches(graph) if expand else graph, "m").remaining
        trace = Trace(tuple(Message("Data_0", time) for time in range(4)))
        assert at(simulate(remaining, trace).deliveries) == [(1, [0, 1]), (3, [2, 3])]

    @pytest.mark.parametrize("ending", [".json", ".txt"])
    def test_cut_after_the_batch_node_does_not_batch_twice(self, ending, tmp_path):
        cut = slice_graph(expand_batches(single(count(2))), BATCH_NODE)
        assert verify_structure(cut.graph, cut.sliced, cut.remaining, cut.to_json()) == []
        assert at(simulate(cut.sliced, arrivals(0, 1)).deliveries, "Node_Output") == [(1, [0, 1])]
        save(cut.remaining, tmp_path / f"remaining{ending}")
        remaining = load(tmp_path / f"remaining{ending}")
        for half in (remaining, slice_graph(remaining, "Data_0").remaining):
            assert half.node("n").input_descs[0].attrs["_count_batch_batch_size"] == 2
            assert expand_batches(half) is half
            assert at(simulate(half, Trace((Message("Data_0", 7),))).deliveries) == [(7, [0])]

    def test_input_is_batched_again_once_its_batch_node_is_removed(self):
        x, _, n, out = (expanded := expand_batches(single(count(2)))).nodes
        assert batched_inputs(replace(expanded, nodes=(x, replace(n, inputs=(Port("x"),)), out)))
