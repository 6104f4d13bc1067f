from dataclasses import replace

import pytest

from graphtools import Descriptor, DType, Graph, check_graph
from tests.sketch import TENSOR, chain, graph_of, op, tf1_loop

X = op("x", "Data")
READS_OUTSIDE = op("call", "Call", subgraphs=[graph_of(op("bad", "Relu", "x"), name="body")])


def found(graph):
    return [(finding.rule, finding.severity, finding.node) for finding in check_graph(graph)]


@pytest.mark.parametrize(
    ("node", "rule", "severity", "words"),
    [
        (op("bad", "Relu", "gone"), "dangling-input", "error", "'gone:0'"),
        (op("bad", "Relu", ("x", 1)), "dangling-input", "error", "last output of that node is 0"),
        (op("bad", "Relu", after=["gone"]), "dangling-input", "error", "control input 'gone'"),
        (op("bad", "Relu", "bad"), "cycle", "error", "'bad'"),
        (op("bad", "If", subgraphs=[Graph("then", missing=True)]), "missing-subgraph", "error", "'then'"),
        (op("bad", "InnerData", index=0), "symbol", "error", "no parent"),
        (op("bad", "Relu", "x", input_descs=[replace(TENSOR, shape=(8,))]), "descriptor-mismatch", "warning", "shape"),
        (op("bad", "Op", outputs=[Descriptor(dtype="flaot32")]), "unknown-dtype", "warning", "mean 'float32'"),
        (op("bad", "Cast", to=DType("in32")), "unknown-dtype", "warning", "mean 'int32'"),
        (op("bad", "Call", Tout=[DType("int8"), DType("in32")]), "unknown-dtype", "warning", "mean 'int32'"),
    ],
)
def test_each_fault_is_one_finding(node, rule, severity, words):
    graph = graph_of(X, node)
    assert found(graph) == [(rule, severity, "bad")]
    assert words in check_graph(graph)[0].message


@pytest.mark.parametrize(
    "node",
    [
        op("fine", "Conv", "x", None, input_descs=[TENSOR, Descriptor(), Descriptor()]),
        op("fine", "If", subgraphs=[Graph("", missing=True)]),
        op("fine", "Op", outputs=[Descriptor(dtype="sequence(float32)")]),
        READS_OUTSIDE,
    ],
)
def test_what_is_no_fault(node):
    assert found(graph_of(X, node)) == []


def test_ge_cannot_read_an_enclosing_graph():
    (finding,) = check_graph(graph_of(X, READS_OUTSIDE, format="ge_proto"))
    assert (finding.rule, finding.graph, finding.node, finding.port) == ("dangling-input", "body", "bad", 0)


def test_every_finding_is_given_and_errors_come_first():
    graph = graph_of(X, X, op("a", "NetOutput"), op("b", "NetOutput"), detached=(Graph("d"),), warnings=("Guessed.",))
    assert found(graph) == [
        ("repeated-name", "error", "x"),
        ("several-outputs", "error", "b"),
        ("reader", "warning", None),
        ("detached-graph", "note", None),
    ]


def test_a_tf1_loop_is_a_note_but_another_cycle_an_error():
    graph = graph_of(X, *tf1_loop(), op("a", "Relu", after=["b"]), op("b", "Relu", "a"))
    assert [severity for _, severity, _ in found(graph)] == ["error", "note", "note"]


def test_a_long_cycle_needs_no_recursion():
    ring = graph_of(op("x", "Relu", "n4999"), *chain(5000).nodes[1:])
    (finding,) = check_graph(ring)
    assert "and 4996 more" in finding.message
