from graphtools import find_symbols, load, save_slice, slice_graph, verify_structure
from tests.formats.ge.files import opened, refusal, wiring

LONG = 60_000
PBTXT = r"""
node {
  name: "arg0_1"
  op: "Data"
  attr { key: "[o]0" value { s: 'name: "y"\ndtype: DT_FLOAT16\nshape {\n  dim: 2\n}\nlayout: "ND"\n' } }
  attr { key: "index" value { s: 'i: 0\n' } }
}
node {
  name: "w"
  op: "Const"
  attr { key: "value" value { s: 't {\n  desc { dtype: DT_UINT8 }\n  data: "WEIGHTS"\n}\n' } }
}
node {
  name: "MatMul"
  op: "MatMulV2"
  input: "arg0_1:0"
  input: "w"
  input: ""
  attr { key: "[i]2" value { s: 'name: "bias"\nattr {\n  key: "_is_unfed_optional"\n  value {\n b: true\n }\n}\n' } }
  attr { key: "[o]0" value { s: 'dtype: DT_FLOAT16\n' } }
  attr { key: "transpose_x1" value { s: 'b: false\n' } }
}
node { name: "NetOutput" op: "NetOutput" input: "MatMul:0" input: "^w" }
""".replace("WEIGHTS", r"\\007" * LONG)


def test_a_pbtxt_is_read_cut_and_exported(tmp_path):
    graph = opened(tmp_path, PBTXT)
    assert (graph.format, graph.warnings) == ("torchair", ())
    assert wiring(graph)[2:] == ["MatMul = MatMulV2(arg0_1:0, w:0, _)", "NetOutput = NetOutput(MatMul:0, ^w)"]
    assert str(graph.nodes[0].outputs[0]) == "float16[2] ND"
    assert graph.node("w").attrs["value"].read() == b"\7" * LONG
    product = graph.node("MatMul")
    assert (dict(product.attrs), str(product.outputs[0])) == ({"transpose_x1": False}, "float16[*]")
    assert (product.input_descs[2].name, dict(product.input_descs[2].attrs)) == ("bias", {"_is_unfed_optional": True})
    assert find_symbols(graph).classes
    cut = slice_graph(graph, "MatMul")
    *halves, _ = save_slice(cut, tmp_path / "out")
    assert verify_structure(graph, *map(load, halves), cut.to_json()) == []


def test_odd_attributes_are_warnings(tmp_path):
    graph = opened(tmp_path, PBTXT.replace(r"b: false\n", "no text").replace('layout: "ND"', "stride: 1"))
    assert graph.node("MatMul").attrs["transpose_x1"] == "no text"
    assert "'TensorDescriptor.stride'" in graph.warnings[0] and "'MatMul.transpose_x1'" in graph.warnings[1]


def test_a_huge_port_number_is_refused(tmp_path):
    assert "past the limit" in refusal(tmp_path, PBTXT.replace("[i]2", "[i]99999999999"))
