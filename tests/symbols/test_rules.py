from dataclasses import replace

import pytest

from graphtools import Descriptor, SymbolError, find_symbols
from tests.sketch import graph_of, op

SOURCES = [op(name, "Data", index=index) for index, name in enumerate("abcd")]


def shared(*nodes, rules="edges"):
    """The classes with several outputs, as sets of `node:port`."""
    symbols = find_symbols(graph_of(*SOURCES, *nodes), rules)
    places = ([symbols.place(end) for end in members if end.direction == "out"] for members in symbols.classes.values())
    return [{f"{place.node}:{place.port}" for place in group} for group in places if len(group) > 1]


def buffers(*nodes):
    return shared(*nodes, rules="memory")


def tagged(**attrs):
    return Descriptor(attrs=attrs)


def body(name, arguments=0, results=0, borders=("Data", "NetOutput")):
    """Inputs `<name>_in<k>`, and outputs that come from `<name>:<j>`."""
    inputs = (op(f"{name}_in{k}", borders[0], index=k) for k in range(arguments))
    output = op("out", borders[1], *((name, j) for j in range(results)))
    return graph_of(*inputs, op(name, "Op", outputs=results), output, name=name)


def test_inner_borders_go_by_index_and_position_without_an_offset():
    branches = [body(name, 1, 1, ("InnerData", "InnerNetOutput")) for name in "te"]
    assert shared(op("p", "If", "a", "b", subgraphs=branches)) == [{"a:0", "t_in0:0", "e_in0:0"}, {"p:0", "t:0", "e:0"}]


@pytest.mark.parametrize("kind", ["If", "_If", "StatelessIf", "Case", "StatelessCase"])
def test_branches_skip_the_selector(kind):
    parent = op("p", kind, "a", "b", subgraphs=[body("t", 1, 1), body("e", 1, 1)])
    assert shared(parent) == [{"b:0", "t_in0:0", "e_in0:0"}, {"p:0", "t:0", "e:0"}]


@pytest.mark.parametrize("kind", ["While", "_While", "StatelessWhile"])
def test_a_loop_variable_is_two_values_in_one_buffer(kind):
    parent = op("p", kind, "a", subgraphs=[body("cond", 1, 1), body("step", 1, 1)])
    before, after = {"a:0", "cond_in0:0", "step_in0:0"}, {"p:0", "step:0"}
    assert shared(parent) == [before, after]
    assert buffers(parent) == [before | after]


def test_for_skips_the_limit_and_the_delta():
    parent = op("p", "For", *"abcd", subgraphs=[body("s", 2, 1)])
    assert shared(parent) == [{"a:0", "s_in0:0"}, {"d:0", "s_in1:0"}, {"p:0", "s:0"}]


@pytest.mark.parametrize("kind", ["PartitionedCall", "StatefulPartitionedCall"])
def test_calls_go_by_position(kind):
    assert shared(op("p", kind, "a", subgraphs=[body("s", 1, 1)])) == [{"a:0", "s_in0:0"}, {"p:0", "s:0"}]


def test_a_flow_node_has_no_mapping():
    assert shared(op("p", "FlowNode", "a", subgraphs=[body("s", 1, 1)])) == []


def test_parent_node_index_wins_and_an_output_without_it_has_no_link():
    child = graph_of(
        op("arg", "Data", index=0, _parent_node_index=2),
        op("s", "Op", outputs=2),
        op("out", "NetOutput", "s", ("s", 1), input_descs=[tagged(_parent_node_index=1), tagged()]),
    )
    assert shared(op("p", "If", *"abc", subgraphs=[child], outputs=2)) == [{"c:0", "arg:0"}, {"p:1", "s:0"}]


def test_onnx_loop_joins_carried_values_but_not_stacked_ones():
    parent = op("p", "Loop", *"abc", subgraphs=[body("s", 3, 3)], outputs=2)
    assert shared(parent) == [{"c:0", "s_in2:0"}, {"p:0", "s:1"}]


@pytest.mark.parametrize("inputs", [("a", "b"), (None, "a", "b")], ids=["Scan-9", "Scan-8"])
def test_onnx_scan_joins_states_but_not_slices(inputs):
    parent = op("p", "Scan", *inputs, subgraphs=[body("s", 2, 2)], outputs=2, num_scan_inputs=1)
    assert shared(parent) == [{"a:0", "s_in0:0"}, {"p:0", "s:0"}]


def test_a_reference_output_is_sought_in_all_graphs():
    reference = op("r", "Op", outputs=[tagged(RefFromNode="s", RefFromIndex=1)])
    child = graph_of(op("s", "Op", outputs=2), name="child")
    assert shared(op("p", "Op", subgraphs=[child]), reference) == [{"s:1", "r:0"}]


def call(*nodes, **attrs):
    return op("p", "PartitionedCall", "a", subgraphs=[graph_of(*nodes, name="child")], **attrs)


@pytest.mark.parametrize(
    ("node", "cause"),
    [
        (op("bad", "InnerData", index=0), "has no parent"),
        (op("bad", "InnerNetOutput", "a"), "has no parent"),
        (call(op("bad", "InnerData")), "has no 'index'"),
        (call(op("bad", "Data")), "has no 'index'"),
        (call(op("bad", "InnerData", index=1)), "input 1 of 'p'"),
        (call(op("bad", "InnerNetOutput", "a", "a")), "output 1 of 'p'"),
        (op("bad", "Op", outputs=[tagged(RefFromNode="gone", RefFromIndex=0)]), "no node has that name"),
        (op("bad", "Op", outputs=[tagged(RefFromNode="a")]), "no RefFromIndex"),
        (op("bad", "Op", outputs=[tagged(RefFromNode="a", RefFromIndex=1)]), "output 1 of 'a'"),
        (op("bad", "Merge", "a", _next_iteration_node="gone"), "no node has that name"),
    ],
)
def test_what_is_missing_is_an_error_that_names_the_node(node, cause):
    graph = graph_of(*SOURCES, node)
    with pytest.raises(SymbolError, match=f"'bad'.*{cause}"):
        find_symbols(graph, "memory")
    assert [problem.node for problem in find_symbols(graph, "memory", strict=False).problems] == ["bad"]


CONTINUOUS = {"_output_reuse_input": True, "outputs": 2}
PORT_NAMES = {
    **{"_input_name_key": ["ref", "value"], "_input_name_value": [1, 0]},
    **{"_output_name_key": ["ref"], "_output_name_value": [0]},
}


@pytest.mark.parametrize(
    ("node", "wanted"),
    [
        (op("n", "Merge", "a", "b", outputs=2), {"a:0", "b:0", "n:0"}),
        (op("n", "StreamMerge", "a", "b"), {"a:0", "b:0"}),
        (op("n", "Merge", "a", None, _next_iteration_node="c"), {"a:0", "c:0", "n:0"}),
        (replace(op("n", "NetOutput", "a"), outputs=(Descriptor(),)), {"a:0", "n:0"}),
        (op("n", "Reshape", "a", "b"), {"a:0", "n:0"}),
        (op("n", "Op", "a", "b", reference=True, **PORT_NAMES), {"b:0", "n:0"}),
        (op("n", "Op", "a", "b", reference=True, outputs=[tagged(ref_port_index=[1])]), {"b:0", "n:0"}),
        (op("n", "Op", "a", "b", reference=True, ref_var_src_var_name="b"), {"b:0", "n:0"}),
        (op("n", "Op", "a", "b", outputs=[tagged(reuse_input=True, reuse_input_index=1)]), {"b:0", "n:0"}),
        (op("n", "Op", "a", "b", outputs=[Descriptor(extras={"ge.reuse_input": True})]), {"a:0", "n:0"}),
        (op("n", "Op", "a", "b", _no_padding_continuous_input=True, **CONTINUOUS), {"a:0", "n:0", "n:1"}),
        (op("n", "Op", "a", "b", _no_padding_continuous_output=True, **CONTINUOUS), {"a:0", "n:0", "n:1"}),
    ],
)
def test_ports_that_share_a_buffer_but_not_a_value(node, wanted):
    assert (shared(node), buffers(node)) == ([], [wanted])


@pytest.mark.parametrize(
    "node",
    [
        *(op("n", kind, "a") for kind in ("Switch", "Enter", "Exit", "Identity", "NextIteration")),
        op("n", "Op", "a", "b", **PORT_NAMES),
        op("n", "Op", "a", **CONTINUOUS),
        op("n", "Op", after=["a"]),
    ],
)
def test_ports_that_share_nothing(node):
    assert buffers(node) == []


@pytest.mark.parametrize(("kind", "wanted"), [("RefData", [{"v:0", "n:0"}]), ("Variable", [])])
def test_an_output_joins_the_ref_data_that_it_names(kind, wanted):
    assert buffers(op("v", kind), op("n", "Op", outputs=[tagged(ref_var_src_var_name="v")])) == wanted


def test_ref_data_in_a_subgraph_joins_the_data_before_it():
    assert buffers(call(op("arg", "Data", index=0), op("ref", "RefData", after=["arg"]))) == [{"a:0", "arg:0", "ref:0"}]


def test_any_op_shares_its_parents_input_unless_the_shape_is_unknown():
    folded = op("folded", "Const", _parent_node_index=0)
    assert buffers(call(folded)) == [{"a:0", "folded:0"}]
    assert shared(call(folded)) == buffers(call(folded, _is_unknown_shape=True)) == []
    within_static = call(op("arg", "Data", index=0), replace(call(folded, _is_unknown_shape=True), name="q"))
    assert buffers(within_static) == [{"a:0", "arg:0", "folded:0"}]
