import json

import pytest
from onnx import AttributeProto, GraphProto, ModelProto, NodeProto, helper

from graphtools import check_graph, find_symbols, slice_graph
from graphtools.formats.ge.encode import encode_model
from graphtools.formats.ge.onnx_parents import tie_subgraphs
from graphtools.formats.ge.schema import ModelDef
from tests.formats.ge.files import WEIGHTS, opened, refusal, wiring


def node(name, op_type, inputs=(), attrs=None):
    attributes = [helper.make_attribute(key, value) for key, value in (attrs or {}).items()]
    for attribute in attributes:
        if not attribute.i:
            attribute.ClearField("i")  # as GE does
    return NodeProto(name=name, op_type=f"ge:{op_type}", input=inputs, attribute=attributes)


def subgraph(name, *nodes):
    attribute = helper.make_attribute("graph", GraphProto(name=name, node=nodes))
    return NodeProto(name=name, op_type="subgraph", attribute=[attribute])


def dump(*nodes):
    return str(ModelProto(ir_version=6, producer_name="GE", graph=GraphProto(name="g", node=nodes)))


def test_a_dump_that_was_saved_again_as_binary_keeps_its_ports_and_control_edges(tmp_path):
    nodes = [node("x", "Split"), node("y", "Relu", ["x:1", "x:-1"])]
    binary = ModelProto(ir_version=6, producer_name="GE", graph=GraphProto(name="g", node=nodes)).SerializeToString()
    graph = opened(tmp_path, binary)
    assert (graph.format, wiring(graph)) == ("ge_onnx", ["x = Split()", "y = Relu(x:1, ^x)"])


def test_a_full_dump(tmp_path):
    attrs = {
        "index": 0,
        "alpha": 0.5,
        "mode": "fast",
        "raw_data": "not a tensor",
        "stream_id": 3,
        "is_input_const": [1],
        "input_desc_nums": 2,
        "input_desc_dtype:0": "DT_BFLOAT16",
        "input_desc_attr__parent_node_index:0": 0,
        "output_desc_dtype:0": "DT_FLOAT",
        "output_desc_shape:0": [2, -1],
        "output_desc_layout:0": "NCHW",
        "output_desc_origin_layout:0": "NHWC",
        "output_desc_reuse_input:0": 1,
        "output_desc_attr_groups:0": 4,
        **{f"output_desc_attr_shape_range:0_{row}": [row, 99] for row in sorted(range(12), key=str)},
        "value_data": WEIGHTS,
        "value_desc_dtype": "DT_FLOAT",
        "value_desc_shape": [2],
    }
    written = node("w", "Const", attrs=attrs)
    written.attribute.append(helper.make_attribute("is_input_const", [0]))
    graph = opened(tmp_path, dump(written))
    found = dict(graph.node("w").attrs)
    assert (graph.format, graph.warnings) == ("ge_onnx", ())
    assert found.pop("value").to_numpy().tolist() == [1.5, -2.0]
    assert found == {"index": 0, "alpha": 0.5, "mode": "fast", "raw_data": "not a tensor", "is_input_const": [False]}
    first, second = graph.node("w").input_descs
    assert (first.dtype, dict(first.attrs), second.is_blank) == ("bfloat16", {"_parent_node_index": 0}, True)
    (output,) = graph.node("w").outputs
    assert str(output) == "float32[2, ?] NCHW"
    assert dict(output.attrs) == {"origin_format": "NHWC", "groups": 4, "shape_range": [[n, 99] for n in range(12)]}
    op = encode_model(graph).graph[0].op[0]
    assert (op.stream_id, list(op.is_input_const), op.output_desc[0].reuse_input) == (3, [True], True)


def test_descriptors_as_json(tmp_path):
    def described(port):
        plain = {"dtype": "DT_INT32", "shape": [port], "layout": "ND", "origin_shape": [], "reuse_input": 0}
        return json.dumps({**plain, "_parent_node_index": f"i: {port}\n", "note": "plain words", "attr_groups": ""})

    attrs = {f"input_desc_{port}": described(port) for port in range(20)}
    descriptors = opened(tmp_path, dump(node("out", "NetOutput", [""] * 20, attrs))).node("out").input_descs
    assert list(map(str, descriptors)) == [f"int32[{port}] ND" for port in range(20)]
    assert dict(descriptors[7].attrs) == {"_parent_node_index": 7, "note": "plain words", "origin_shape": []}


def test_a_dump_without_attributes_still_slices_and_exports(tmp_path):
    nodes = node("x", "Data", [""]), node("s", "Split", ["x:0"]), node("y", "Relu", ["s:2", "x:-1"])
    graph = opened(tmp_path, dump(*nodes))
    assert wiring(graph) == ["x = Data(_)", "s = Split(x:0)", "y = Relu(s:2, ^x)"]
    assert "no attributes" in graph.warnings[0]
    written = encode_model(slice_graph(graph, "s").sliced).graph[0]
    assert [(len(op.input_desc), len(op.output_desc)) for op in written.op] == [(1, 1), (1, 3), (1, 0)]


def test_what_the_dump_cannot_say_leaves_a_border_open_and_is_no_error(tmp_path):
    called = subgraph("f", node("arg", "Data", [""]), node("result", "NetOutput", ["arg:0"]))
    loose = subgraph("frame", node("inner", "InnerData"), node("exit", "InnerNetOutput", ["inner:0"]))
    call = node("f_PartitionedCall_0", "PartitionedCall", ["x:0"])
    graph = opened(tmp_path, dump(node("x", "Data", [""]), call, called, loose))
    symbols = find_symbols(graph)
    assert [{symbols.place(member).node for member in members} for members in symbols.classes.values()] == [
        {"x", "f_PartitionedCall_0"},
        {"f_PartitionedCall_0", "arg", "result"},
        {"inner", "exit"},
    ]
    assert {finding.severity for finding in check_graph(graph)} == {"warning", "note"}


def test_subgraphs_are_tied_by_a_guess_or_left_loose(tmp_path):
    outer = subgraph("outer", node("inner_PartitionedCall_1", "PartitionedCall"))
    others = subgraph("inner", node("n", "NoOp")), subgraph("stray", node("m", "NoOp"))
    graph = opened(tmp_path, dump(node("outer_PartitionedCall_0", "PartitionedCall", attrs={"id": 0}), outer, *others))
    assert graph.nodes[0].subgraphs[0].nodes[0].subgraphs[0].name == "inner"
    assert [loose.name for loose in graph.detached] == ["stray"]
    guessed, loose = graph.warnings
    assert "'inner', 'outer' are a guess" in guessed and "'stray'" in loose


@pytest.mark.parametrize(
    ("owners", "children", "expected"),
    [
        ({"cond": "If"}, ["cond_else_branch", "cond_then_branch"], [["cond_then_branch", "cond_else_branch"]]),
        ({"if": "If", "if_1": "If"}, ["if_1_false_3"], [[], ["", "if_1_false_3"]]),
        ({"body/w": "While"}, ["body/w_body", "body/w_cond"], [["body/w_cond", "body/w_body"]]),
        ({"w": "While"}, ["w_0", "w_1"], [[]]),
        ({"c": "Case"}, ["c/branch10", "c/branch2"], [["c/branch2", "c/branch10"]]),
        ({"a_PartitionedCall_0": "PartitionedCall", "a_PartitionedCall_1": "PartitionedCall"}, ["a"], [[], []]),
        ({"a": "Relu"}, ["a_body"], [[]]),
    ],
)
def test_owners_and_roles_from_names(owners, children, expected):
    root = {"name": "g", "op": [{"name": name, "type": kind} for name, kind in owners.items()]}
    model = ModelDef(graph=[root, *({"name": name} for name in children)])
    tie_subgraphs(model)
    assert [list(op.subgraph_name) for op in model.graph[0].op] == expected


def test_a_newer_dump_opens_with_a_warning(tmp_path):
    newer = node("x", "Data", attrs={"output_desc_dtype:0": "DT_FLOAT3"})
    newer.attribute.add(name="odd", type=AttributeProto.TYPE_PROTO)
    graph = opened(tmp_path, dump(newer).replace("op_type", "colour: 3 op_type"))
    assert "'DT_FLOAT3', 'NodeProto.colour', 'odd'" in graph.warnings[0]


@pytest.mark.parametrize(
    ("attrs", "cause"),
    [
        ({"input_desc_nums": 2**40}, "past the limit"),
        ({"output_desc_shape:0": 5}, "node 'x': attribute 'output_desc_shape:0'"),
        ({"input_desc_0": "{not json"}, "node 'x': attribute 'input_desc_0'"),
    ],
)
def test_refusals_name_the_cause(attrs, cause, tmp_path):
    assert cause in refusal(tmp_path, dump(node("x", "Data", attrs=attrs)))
