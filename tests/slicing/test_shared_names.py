"""One rule for a name that is both a node's and another node's tensor's: the node wins."""

from onnx import parser

from graphtools import extract, load, slice_graph
from graphtools.runtime import tensor_values


def test_a_cut_a_region_and_a_value_agree():
    text = """<ir_version: 8, opset_import: ["": 17]>
        g (float[2] x) => (float[2] y) { both = Neg(x)  second = Abs(both)  y = Exp(second) }"""
    model = parser.parse_model(text)
    model.graph.node[0].name, model.graph.node[1].name = "first", "both"
    graph = load(model)
    assert [link.tensor for link in slice_graph(graph, "both").links] == ["second"]
    assert extract(graph, ends="both").to_json()["outputs"] == ["second"]
    assert list(tensor_values(graph, "both")) == ["second"]
    assert list(tensor_values(graph, "first")) == ["both"]
