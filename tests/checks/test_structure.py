from dataclasses import replace

import pytest

from graphtools import Descriptor, Port, slice_graph, verify_structure
from tests.sketch import graph_of, op

BODY = graph_of(op("inner", "Add", "a", "b"), op("out", "NetOutput", "inner"), name="body")
GRAPH = graph_of(
    op("x", "Data", index=0),
    op("w", "Const", value=float("nan")),
    op("setup", "NoOp"),
    op("a", "Mul", "x", "w"),
    op("b", "Relu", "x", after=["setup"]),
    op("c", "Sum", "a", "b", "w", after=["setup"], axis=1),
    op("call", "Call", subgraphs=[BODY], after=["c"]),
    op("result", "NetOutput", "c", "call"),
)
CUT = slice_graph(GRAPH, ["a", "b"])


def changed(graph, target, /, **fields):
    return replace(graph, nodes=tuple(replace(n, **fields) if n.name == target else n for n in graph.nodes))


def without(graph, name):
    return replace(graph, nodes=tuple(node for node in graph.nodes if node.name != name))


def plus(graph, node):
    return replace(graph, nodes=(*graph.nodes, node))


def problems(sliced=CUT.sliced, remaining=CUT.remaining, **mapping):
    return "\n".join(verify_structure(GRAPH, sliced, remaining, CUT.to_json() | mapping))


def ports(*names):
    return tuple(name and Port(name) for name in names)


def test_a_sound_cut_passes_even_with_a_nan_attribute():
    assert problems() == problems(changed(CUT.sliced, "w", attrs={"value": float("nan")})) == ""


@pytest.mark.parametrize(
    ("sliced", "complaint"),
    [
        (without(CUT.sliced, "a"), "'a' is in neither half"),
        (without(CUT.sliced, "Node_Output"), "0 NetOutput nodes"),
        (plus(CUT.sliced, op("new", "Relu")), "'new' is not in the original"),
        (plus(CUT.sliced, GRAPH.node("a")), "names repeat"),
        (plus(CUT.sliced, GRAPH.node("c")), "'c' is in both halves"),
        (changed(CUT.sliced, "a", inputs=ports("w", "x")), "input 0 of 'a' is no longer fed"),
        (changed(CUT.sliced, "b", control_inputs=()), "control inputs of 'b' differ"),
        (changed(CUT.sliced, "Node_Output", inputs=ports("b", "a")), "not what its link says"),
        (changed(CUT.sliced, "Node_Output", inputs=ports("a", "b", "x")), "outputs are not those of the links"),
        (changed(CUT.sliced, "Node_Output", control_inputs=("w",)), "nothing keeps 'setup' before 'c'"),
        (changed(CUT.sliced, "Node_Output", control_inputs=("setup",)), "original of the copy 'w'"),
        (changed(CUT.sliced, "Node_Output", control_inputs=("setup", "w", "c")), "waits for 'c'"),
    ],
)
def test_a_tampered_sliced_graph_fails(sliced, complaint):
    assert complaint in problems(sliced=sliced)


def with_body(**fields):
    return changed(
        CUT.remaining, "call", subgraphs=(changed(CUT.remaining.node("call").subgraphs[0], "inner", **fields),)
    )


@pytest.mark.parametrize(
    ("remaining", "complaint"),
    [
        (None, "nodes of graph 'g' differ"),
        (without(CUT.remaining, "w"), "input 2 of 'c' is no longer fed"),
        (without(CUT.remaining, "Data_1"), "inputs are not those of the links"),
        (changed(CUT.remaining, "Data_1", attrs={"index": 0}), "inputs are not those of the links"),
        (changed(CUT.remaining, "Data_1", control_inputs=("c",)), "'Data_1' of the remaining graph has incoming"),
        (changed(CUT.remaining, "w", attrs={"value": 1.0}), "attributes of 'w' differ"),
        (changed(CUT.remaining, "w", control_inputs=("c",)), "copy of 'w' has incoming edges"),
        (changed(CUT.remaining, "c", type="Max"), "'c' is a Max instead of a Sum"),
        (changed(CUT.remaining, "c", attrs={}), "attributes of 'c' differ"),
        (changed(CUT.remaining, "c", outputs=(Descriptor(),)), "descriptors of 'c' differ"),
        (changed(CUT.remaining, "c", inputs=ports("Data_1", "Data_0", "w")), "input 0 of 'c' is no longer fed"),
        (changed(CUT.remaining, "c", inputs=ports("a", "Data_1", "w")), "input 0 of 'c' is no longer fed"),
        (changed(CUT.remaining, "c", inputs=ports(None, "Data_1", "w")), "input 0 of 'c' is no longer fed"),
        (changed(CUT.remaining, "c", inputs=ports("Data_0", "Data_1")), "2 inputs instead of 3"),
        (changed(CUT.remaining, "result", inputs=ports("call", "c")), "input 0 of 'result'"),
        (changed(CUT.remaining, "call", control_inputs=()), "control inputs of 'call' differ"),
        (changed(CUT.remaining, "call", subgraphs=()), "0 subgraphs instead of 1"),
        (changed(CUT.remaining, "call", subgraphs=(BODY,)), "input 0 of 'inner' is no longer fed"),
        (with_body(inputs=ports("Data_0", "Data_0")), "input 1 of 'inner' is no longer fed"),
        (with_body(name="other"), "nodes of graph 'body' differ"),
    ],
)
def test_a_tampered_remaining_graph_fails(remaining, complaint):
    assert complaint in problems(remaining=remaining)


FIRST, SECOND = CUT.to_json()["links"]


@pytest.mark.parametrize(
    ("mapping", "complaint"),
    [
        ({"links": [FIRST]}, "not those of the links"),
        ({"links": [FIRST | {"input_index": 1}, SECOND | {"input_index": 0}]}, "input 0 of 'c' is no longer fed"),
        ({"links": [FIRST | {"port": 1}, SECOND]}, "not what its link says"),
        ({"links": [FIRST | {"consumers": [["result", 0]]}, SECOND]}, "does not feed what its link says"),
        ({"control": []}, "nothing keeps 'setup' before 'c'"),
        ({"control": [["setup", "c"], ["x", "c"]]}, "from 'x' to 'c' that does not cross"),
        ({"copied": []}, "not a copied source"),
        ({"copied": ["w", "x"]}, "lists 'x' as copied"),
    ],
)
def test_a_tampered_mapping_fails(mapping, complaint):
    assert complaint in problems(**mapping)


def test_a_node_moved_before_its_control_input_fails():
    late = plus(CUT.remaining, GRAPH.node("setup"))
    assert "'b' runs before its control input 'setup'" in problems(without(CUT.sliced, "setup"), late)


def test_an_inner_read_moved_to_its_outer_namesake_fails():
    body = graph_of(op("x", "Const"), op("inner", "Relu", "x"), name="body")
    graph = graph_of(op("x", "Data"), op("call", "Call", "x", subgraphs=[body]))
    cut = slice_graph(graph, "x")
    remaining = changed(cut.remaining, "call", subgraphs=(changed(body, "inner", inputs=ports("Data_0")),))
    assert verify_structure(graph, cut.sliced, remaining, cut.to_json()) == [
        "input 0 of 'inner' is no longer fed by 'x:0'"
    ]
