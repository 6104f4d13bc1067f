"""A value that the node does not state is called assumed, and is doubted where the recorded shapes say otherwise."""

import pytest

from graphtools import load
from graphtools.opmap import map_ops
from tests.corpus import CORPUS, needs_corpus
from tests.opmap.rules import op

IMAGE, FILTER = [1, 9, 9, 3], [3, 3, 3, 8]


def typed(node, *shapes, dtype="float32"):
    return node | {"outputs": [{"dtype": dtype, "shape": shape} for shape in shapes]}


def report_of(native, op_type, given, made, **attrs):
    inputs = [typed(op(f"x{number}", "Data"), shape) for number, shape in enumerate(given)]
    node = typed(op("n", op_type, *(each["name"] for each in inputs), **attrs), *made)
    return map_ops(native(*inputs, node)).nodes[-1]


def doubts(report):
    return [problem.cause for problem in report.problems if problem.rule == "assumption-contradicted"]


@pytest.mark.parametrize(
    ("op_type", "given", "attrs", "lacked", "fitting", "unfitting"),
    [
        ("Conv2D", [IMAGE, FILTER], {}, "strides", [[1, 7, 7, 8]], [[1, 4, 4, 8]]),
        ("Conv2D", [IMAGE, FILTER], {"strides": [1, 2, 2, 1]}, "pads", [[1, 4, 4, 8]], [[1, 5, 5, 8]]),
        ("Conv2D", [IMAGE, FILTER], {"pads": [1, 1, 0, 0]}, "dilations", [[1, 9, 7, 8]], [[1, 7, 5, 8]]),
        ("MaxPool", [IMAGE], {"padding": "SAME", "ksize": [1, 2, 2, 1]}, "strides", [IMAGE], [[1, 5, 5, 3]]),
        ("AvgPool", [IMAGE], {"padding": "VALID"}, "ksize", [IMAGE], [[1, 8, 8, 3]]),
        ("MatMulV2", [[2, 3], [3, 3]], {}, "transpose_x1", [[2, 3]], [[3, 3]]),
        ("BatchMatMul", [[5, 2, 3], [5, 4, 3]], {"adj_x2": True}, "adj_x1", [[5, 2, 4]], [[5, 3, 4]]),
        ("Flatten", [[2, 3, 4]], {}, "axis", [[2, 12]], [[6, 4]]),
        ("Squeeze", [[1, 3, 1]], {}, "axis", [[3]], [[1, 3]]),
        ("SplitD", [[4, 6]], {"num_split": 2}, "split_dim", [[2, 6]] * 2, [[4, 3]] * 2),
        ("MatMul", [[-1, 3], [3, 4]], {}, "transpose_x2", [[-1, 4]], [[-1, 3]]),
        ("Flatten", [[-1, 3, 4]], {}, "axis", [[-1, 12]], [[-1, 4]]),
        ("Squeeze", [[-1, 3, 1]], {}, "axis", [[3]], [[3, 1]]),
        ("Squeeze", [[1, 1]], {}, "axis", [[1]], [[1, 1]]),
        ("SplitD", [[-1, 6]], {"num_split": 2}, "split_dim", [[-1, 6]] * 2, [[-1, 3]] * 2),
        ("LayerNorm", [[-1, 5, 6]], {}, "begin_norm_axis", [[-1, 5, 6], [1, 1, 1]], [[-1, 5, 6], [-1, 5, 1]]),
        ("ReduceSumD", [[-1, 3]], {"axes": [1]}, "keep_dims", [[-1]], [[-1, 1]]),
        ("Pack", [[5, 3], [5, 3]], {}, "axis", [[2, 5, 3]], [[5, 2, 3]]),
        ("Unpack", [[2, 3, 2]], {"num": 2}, "axis", [[3, 2]] * 2, [[2, 3]] * 2),
        ("LayerNorm", [[4, 6]], {}, "begin_norm_axis", [[4, 6], [1, 1], [1, 1]], [[4, 6], [4, 1], [4, 1]]),
    ],
)
def test_shapes_bear_an_assumption_out_or_contradict_it(native, op_type, given, attrs, lacked, fitting, unfitting):
    report = report_of(native, op_type, given, fitting, **attrs)
    assert {told.fate for told in report.attrs if f"state its {lacked}." in told.note} == {"assumed"}
    assert not any(name in told.note for told in report.attrs if told.fate == "assumed" for name in attrs)
    assert doubts(report) == []
    (doubt,) = doubts(report_of(native, op_type, given, unfitting, **attrs))
    assert lacked in doubt


@pytest.mark.parametrize("made", [[], [1, -1, -1, 8], None])
def test_open_shapes_contradict_nothing(native, made):
    assert doubts(report_of(native, "Conv2D", [IMAGE, FILTER], [made])) == []


def test_a_bias_shows_where_the_channels_are(native):
    assert doubts(report_of(native, "BiasAdd", [IMAGE, [3]], [IMAGE])) == []
    assert "does not fit a vector of 9" in doubts(report_of(native, "BiasAdd", [IMAGE, [9]], [IMAGE]))[0]


def test_an_assumed_value_keeps_its_source_in_the_json(native):
    told = report_of(native, "MatMul", [[2, 3], [3, 3]], [[2, 3]]).to_json()["attrs"]
    by_source = {each["source"]: (each["fate"], each["source_value"], each["target"]) for each in told}
    assert by_source["transpose_x1"] == ("assumed", False, "transpose_a")


def test_a_dtype_can_be_assumed_too(native):
    assert [told.fate for told in map_ops(native(op("x", "Data"))).nodes[0].attrs if told.target == "dtype"] == [
        "assumed"
    ]
    assert "would be int32, but the file has float32" in doubts(report_of(native, "Shape", [[2]], [[1]]))[0]


@needs_corpus
def test_a_compiled_convolution_without_strides():
    reports = map_ops(load(CORPUS / "ascend/a3c_pong_model.om")).nodes
    first = next(each for each in reports if each.source.type == "Conv2D")
    assert [told.fate for told in first.attrs if told.target == "strides"] == ["assumed"]
    assert "42×42 would become 40×40, but the file has 20×20" in doubts(first)[0]
    assert [each.source.type for each in reports if doubts(each)] == ["Conv2D"] * 3
