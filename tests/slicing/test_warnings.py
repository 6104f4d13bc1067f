from dataclasses import replace

import pytest

from graphtools import Descriptor, load_sample, slice_graph
from tests.sketch import TENSOR, chain, graph_of, op, tf1_loop

X = op("x", "Data", index=0)
REF = replace(TENSOR, name="ref")


def warnings(graph, *names):
    return {warning.rule: warning.message for warning in slice_graph(graph, names).warnings}


def names_all(message, *names):
    return all(repr(name) in message for name in names)


def test_a_plain_cut_has_no_warning():
    assert warnings(chain(3), "n1") == {}


@pytest.mark.parametrize(
    "writer",
    [
        op("{write}", "Assign", "v", "x"),
        op("{write}", "Custom", "x", "v", input_descs=[TENSOR, REF], outputs=[REF], reference=True),
        op("{write}", "ApplyMomentum", "x", "v", _input_name_key=["var", "accum"], _input_name_value=[0, 1]),
        op("{write}", "Custom", "x", after=["v"], ref_var_src_var_name="v"),
        op(
            "{write}",
            "PartitionedCall",
            "v",
            subgraphs=[graph_of(op("arg", "Data", index=0), op("set", "Assign", "arg", "arg"), name="body")],
        ),
    ],
)
def test_a_variable_written_in_one_half_and_read_in_the_other(writer):
    graph = graph_of(X, op("v", "Variable"), writer, op("read", "Relu", "v"))
    for cut in ("{write}", "read"):
        assert names_all(warnings(graph, cut)["variable-parted"], "v", "{write}", "read")
    assert "variable-parted" not in warnings(graph, "v")


def test_a_variable_that_is_only_read_or_is_the_value_assigned():
    graph = graph_of(op("v", "Variable"), op("w", "Variable"), op("set", "Assign", "w", "v"), op("read", "Relu", "v"))
    assert warnings(graph, "set") == {}


def test_a_shared_buffer():
    graph = graph_of(X, op("a", "Relu", "x"), op("view", "Reshape", "a"), op("b", "Relu", "view"), op("c", "Relu", "b"))
    message = warnings(graph, "a")["buffer-parted"]
    assert names_all(message, "a", "view")
    assert "Reshape" in message
    assert warnings(graph, "x") == warnings(graph, "b") == {}
    assert warnings(replace(graph, format="onnx"), "a") == {}


def test_a_buffer_that_a_subgraph_refers_to_by_name():
    assert names_all(warnings(load_sample("execute_graph"), "allocate")["buffer-parted"], "allocate", "launch")


@pytest.mark.parametrize("cut", ["squared", "choose", "repeat"])
def test_a_value_that_is_only_handed_to_a_loop_is_no_shared_buffer(cut):
    assert warnings(load_sample("control_flow"), cut) == {}


def test_send_and_recv():
    graph = graph_of(op("send", "Send", event_id=0), op("recv", "Recv", event_id=0), op("other", "Recv", event_id=1))
    for cut in ("send", "recv"):
        assert names_all(warnings(graph, cut)["event-parted"], "send", "recv")
    assert warnings(graph, "send", "recv") == warnings(graph, "other") == {}


def test_quantize_and_dequantize():
    graph = graph_of(
        *(X, op("q", "QuantizeLinear", "x"), op("dq", "DequantizeLinear", "q")),
        *(op("aq", "AscendQuant", "dq"), op("conv", "Conv2D", "aq"), op("adq", "AscendDequant", "conv")),
        op("out", "NetOutput", "adq"),
    )
    assert names_all(warnings(graph, "q")["quantize-parted"], "q", "dq")
    for cut in ("aq", "conv"):
        assert names_all(warnings(graph, cut)["quantize-parted"], "aq", "adq")
    assert warnings(graph, "x") == warnings(graph, "dq") == warnings(graph, "adq") == {}


def test_an_unknown_rank():
    graph = graph_of(op("x", "Data", outputs=[Descriptor(dtype="int8")]), op("y", "Relu", "x"))
    assert names_all(warnings(graph, "x")["unknown-rank"], "x", "x:0")
    dynamic = graph_of(op("x", "Data", outputs=[Descriptor(shape=(-1, "n"))]), graph.nodes[1])
    assert warnings(dynamic, "x") == {}


def test_sides_that_disagree():
    graph = graph_of(
        X, op("a", "Relu", "x", input_descs=[TENSOR]), op("b", "Relu", "x", input_descs=[replace(TENSOR, dtype="int8")])
    )
    message = warnings(graph, "x")["descriptor-mismatch"]
    assert names_all(message, "x", "b")
    assert "dtype" in message


def cond(prefix, source, then, otherwise):
    """tf.cond, around branches that start from the Switch's outputs 1 and 0 and end in the named nodes."""
    return [
        op(f"{prefix}/pred", "Less", source, source),
        op(f"{prefix}/pivots", "Switch", f"{prefix}/pred", f"{prefix}/pred", outputs=2),
        op(f"{prefix}/pivot", "Identity", (f"{prefix}/pivots", 1)),
        op(f"{prefix}/switch", "Switch", source, f"{prefix}/pred", outputs=2),
        op(f"{prefix}/two", "Const", after=[f"{prefix}/pivot"]),
        op(f"{prefix}/double", "Mul", (f"{prefix}/switch", 1), f"{prefix}/two"),
        op(f"{prefix}/negate", "Neg", f"{prefix}/switch"),
        op(f"{prefix}/merge", "Merge", otherwise, then, outputs=2),
    ]


def cuts_with(rule, graph):
    return {node.name for node in graph.nodes if rule in warnings(graph, node.name)}


def test_a_cut_inside_a_tf1_loop():
    graph = graph_of(
        *(X, *tf1_loop("x", "w"), op("between", "Add", "w/exit_i", "w/exit_total")),
        *(*cond("c", "between", "c/double", "c/negate"), op("out", "NetOutput", "c/merge")),
    )
    # One Exit alone leaves the other behind, in the frame.
    inside = {node.name for node in tf1_loop("x", "w")} - {"w/zero", "w/step"}
    assert cuts_with("frame-parted", graph) == inside
    assert not cuts_with("branch-parted", graph) & inside
    assert names_all(warnings(graph, "w/enter_total")["frame-parted"], "w/enter_total", "w/exit_total")
    assert "frame-parted" not in warnings(graph, "w/exit_i", "w/exit_total")


def test_a_cut_inside_a_tf1_cond():
    graph = graph_of(
        *(X, *cond("c", "x", "c/double", "c/negate"), op("between", "Relu", "c/merge")),
        *(*cond("d", "between", "d/double", "d/negate"), op("out", "NetOutput", "d/merge")),
    )
    inside = ("pivots", "pivot", "switch", "two", "double", "negate")
    assert cuts_with("branch-parted", graph) == {f"{prefix}/{name}" for prefix in "cd" for name in inside}
    assert names_all(warnings(graph, "c/negate")["branch-parted"], "c/switch", "c/merge")


def test_a_branch_stays_open_past_the_loop_and_cond_within_it():
    graph = graph_of(
        *(X, *cond("outer", "x", "inner/merge", "outer/negate"), *tf1_loop("outer/double", "w")),
        *(op("after", "Add", "w/exit_i", "w/exit_total"), *cond("inner", "after", "inner/double", "inner/negate")),
        op("out", "NetOutput", "outer/merge"),
    )
    for name in ("after", "inner/merge"):
        found = [each for each in slice_graph(graph, name).warnings if each.rule == "branch-parted"]
        assert found
        assert all(names_all(each.message, "outer/switch", "outer/merge") for each in found)
    assert "branch-parted" not in warnings(graph, "outer/merge")
