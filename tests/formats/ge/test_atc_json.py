import json
import math

import pytest

from graphtools import DType
from tests.formats.ge.files import opened, refusal, wiring


def document(attrs=None, **members):
    op = {"name": "n", "type": "Relu", "input": ["x:0", ""], **members}
    if attrs:
        op["attr"] = [{"key": key, "value": value} for key, value in attrs.items()]
    return json.dumps({"graph": [{"name": "g", "op": [{"name": "x", "type": "Data"}, op]}], "version": 1})


def test_the_dialect(tmp_path):
    attrs = {
        "dropped": None,
        "f": {"f": "0.5"},
        "floats": {"list": {"f": [0.25, None], "val_type": "VT_LIST_FLOAT"}},
        "big": {"i": 2**62 + 1},
        "dt": {"dt": 3},
        "rows": {"list_list_int": {"list_list_i": [{"list_i": [1, -1]}, None]}},
        "text": {"s": "形状"},
    }
    graph = opened(tmp_path, document(attrs, output_desc=[{"dtype": "DT_INT32"}, None, {"shape": {"dim": [2, -1]}}]))
    assert (graph.format, wiring(graph), graph.warnings) == ("atc_json", ["x = Data()", "n = Relu(x:0, _)"], ())
    found = dict(graph.node("n").attrs)
    quarter, nan = found.pop("floats")
    assert quarter == 0.25 and math.isnan(nan)
    expected = {
        "dropped": None,
        "f": 0.5,
        "big": 2**62 + 1,
        "dt": DType("int32"),
        "rows": [[1, -1], []],
        "text": "形状",
    }
    assert found == expected
    assert list(map(str, graph.node("n").outputs)) == ["int32[]", "?[]", "?[2, ?]"]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ([r"{\"a\":1}", r"\345\275\242状\n"], ['{"a":1}', "形状\n"]),
        (['{"a":1}', r"dir\new"], ['{"a":1}', r"dir\new"]),
        ([r"C:\models", r"dir\new"], [r"C:\models", r"dir\new"]),
    ],
)
def test_single_strings_are_unescaped_only_if_all_look_escaped(written, meant, tmp_path):
    attrs = {"a": {"s": written[0]}, "b": {"s": written[1]}, "list": {"list": {"s": written}}}
    assert dict(opened(tmp_path, document(attrs)).node("n").attrs) == {"a": meant[0], "b": meant[1], "list": written}


def test_a_newer_file_opens_with_a_warning(tmp_path):
    graph = opened(tmp_path, document(plan={"a": 1}, output_desc=[{"dtype": "DT_FLOAT3"}]))
    assert "'DT_FLOAT3', 'OpDef.plan'" in graph.warnings[0]


def test_empty_constants_are_a_warning(tmp_path):
    assert "leaves the weights out" in opened(tmp_path, document(type="Const")).warnings[0]


def nested(levels):
    value = None
    for _ in range(levels):
        value = {"func": {"attr": [{"key": "k", "value": value}]}}
    return value


REFUSED = {
    "graph['g'].op['n'].id: 'seven' does not fit this field.": document(id="seven"),
    "graph['g'].op['n'].input: 'x:0' is not a list.": document(input="x:0"),
    "op['n'].attr['k'].i: 1180591620717411303424 does not fit": document({"k": {"i": 2**70}}),
    "op['n'].output_desc[0]: 5 is not an object": document(output_desc=[5]),
    "64 levels of nesting": document({"k": nested(30)}),
    "cut short": document()[:-20],
    "holds no graph": '{"attr": [{"key": "k", "value": null}]}',
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refusals_name_the_place(cause, tmp_path):
    assert cause in refusal(tmp_path, REFUSED[cause])
