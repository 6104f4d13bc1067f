"""Each expression and default type, with the attributes that it must give."""

import pytest

from graphtools import Descriptor, DType, Port, load
from graphtools.opmap import MappingError, map_ops
from tests.opmap.rules import data, default, dynamic, entry, field, op, ref

F16, F32, I32, I64, BOOL = map(DType, ("float16", "float32", "int32", "int64", "bool"))


@pytest.fixture
def convert(library, native):
    """The report on a node whose inputs are float16, int32, int64 and bool, and outputs float32, int64 and bool."""

    def run(attrs=None, inputs="abcd", input_names=(), output_names=("", "", ""), **keys):
        sources = map(data, "abcd", ("float16", "int32", "int64", "bool"))
        dtypes = ("float32", "int64", "bool")
        node = op("n", "Op", *inputs, **(attrs or {})) | {
            "outputs": [{"name": name, "dtype": dtype} for name, dtype in zip(output_names, dtypes, strict=False)],
            "input_descs": [{"name": name} for name in input_names],
        }
        return map_ops(native(*sources, node), library(entry(**keys))).nodes[-1]

    return run


def fates(report):
    return [(told.source, told.fate, told.target, told.rule) for told in report.attrs]


@pytest.mark.parametrize("expression", [None, ""])
def test_no_expression_copies_under_the_new_name(convert, expression):
    report = convert({"alpha": 0.5}, attrsMapDesc=[field("alpha", "rate", expression)])
    assert (report.target.type, report.target.attrs) == ("TfOp", {"rate": 0.5})
    assert fates(report) == [("alpha", "renamed", "rate", "attrsMapDesc[0]: copy")]


def test_copying_an_absent_attribute_is_an_error(convert):
    with pytest.raises(MappingError, match=r"Op 'n': attrsMapDesc\[0\] of IR2TF\[0\] .* 'alpha' is missing"):
        convert(attrsMapDesc=[field("alpha", "rate")])


def test_source_defaults_stand_in(convert):
    assert convert(attrsMapDesc=[field("alpha", "rate")], srcDefaults={"alpha": 2}).target.attrs == {"rate": 2}


def test_port_expressions_give_dtypes(convert):
    rules = [
        field("", "A", "input_0"),
        field("x", "B", "input_2"),
        field("", "C", "output_0"),
        field("", "D", "output_2"),
    ]
    assert convert(attrsMapDesc=rules).target.attrs == {"A": F16, "B": I64, "C": F32, "D": BOOL}


@pytest.mark.parametrize(("count", "after"), [(0, F16), (1, I32), (3, BOOL)])
def test_a_dynamic_input_shifts_only_later_inputs(convert, count, after):
    report = convert(
        {"__dynamic_input_x_cnt": count},
        attrsMapDesc=[field("", "own", "input_0"), field("", "after", "input_1"), field("", "out", "output_1")],
        attrsDynamicDesc=[dynamic("0", "input", "x")],
    )
    assert report.target.attrs == {"own": F16, "after": after, "out": I64}


def test_shifts_add_up_and_outputs_shift_too(convert):
    report = convert(
        {"__dynamic_input_x_cnt": 2, "__dynamic_input_w_cnt": 1, "__dynamic_output_y_cnt": 2},
        attrsMapDesc=[field("", "last", "input_2"), field("", "out", "output_1")],
        attrsDynamicDesc=[dynamic("0", "input", "x"), dynamic("1", "input", "w"), dynamic("0", "output", "y")],
    )
    assert report.target.attrs == {"last": BOOL, "out": BOOL}


def test_without_a_counter_port_names_count(convert):
    keys = {"attrsMapDesc": [field("", "T", "input_1")], "attrsDynamicDesc": [dynamic("0", "input", "x")]}
    assert convert(input_names=["x0", "x1", "axis"], **keys).target.attrs == {"T": I64}
    with pytest.raises(MappingError, match="'__dynamic_input_x_cnt' is missing"):
        convert(**keys)


@pytest.mark.parametrize(("dims", "shape"), [([2, 3], (2, 3)), ([], ()), ([2, 0], None), ([-1, 3], None)])
def test_tf_shape(convert, dims, shape):
    report = convert({"dims": dims}, attrsMapDesc=[field("dims", "shape", "tf_shape")])
    assert report.target.attrs == {"shape": Descriptor(shape=shape)}


@pytest.mark.parametrize(("dtype", "number"), [({"$dtype": "float16"}, 19), (0, 1), (11, 2), ("DT_BOOL", 10)])
def test_tf_enum(convert, dtype, number):
    assert convert({"dtype": dtype}, attrsMapDesc=[field("dtype", "code", "tf_enum")]).target.attrs == {"code": number}


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (field("word", "a", "tf_shape"), "not a list of ints"),
        (field("word", "a", "tf_enum"), "not a dtype"),
        (field("", "a", "input_9"), "input 9 is not there"),
        (field("", "a", "output_9"), "output 9 has no known dtype"),
        (field("word", "a", "mystery"), "'mystery' is unknown"),
    ],
)
def test_a_rule_that_cannot_apply_says_why(convert, rule, message):
    with pytest.raises(MappingError, match=message):
        convert({"word": "hi"}, attrsMapDesc=[rule])


def test_list_takes_numbered_ports_in_port_order(convert):
    report = convert(
        input_names=["x10", "xs", "x2", "x"],
        output_names=["y0", "z0", "y1"],
        inputAttrMapDesc=[field("x", "Tin", "list"), field("w", "none", "list")],
        outputAttrMapDesc=[field("y", "Tout", "list")],
    )
    assert report.target.attrs == {"Tin": [F16, I64], "none": [], "Tout": [F32, BOOL]}


def test_another_expression_names_the_attribute_that_counts_outputs(convert):
    keys = {"outputAttrMapDesc": [field("y", "", "num")], "outputRefDesc": [ref("y", "parts"), ref("z", "rest", True)]}
    for report in (convert({"num": 2}, **keys), convert(output_names=["y0", "y1", "z"], **keys)):
        assert report.target.attrs == {"num": 2}
        assert [run[2:] for run in report.ports] == [("parts", 0, 2, False), ("rest", 2, 3, True)]
        assert [desc.name for desc in report.target.outputs] == ["parts0", "parts1", "rest"]
    assert convert({"n": 2}, outputAttrMapDesc=[field("y", "T", "n")]).target.attrs == {"T": [F32, I64], "n": 2}


def test_the_rest_is_copied_but_for_the_blacklist_and_bookkeeping(convert):
    private = ["_x", "format", "imply_type", "is_input_const", "original_type", "reference", "OwnerGraphIsUnknown"]
    attrs = {"keep": [1.5], "shapes": [[1, 2], [-1], [-2]], "a": 1, "b": 2} | dict.fromkeys(private, 1)
    report = convert(attrs, attrsBlacklist="a, b")
    shapes = [Descriptor(shape=(1, 2)), Descriptor(shape=(-1,)), Descriptor(shape=None)]
    assert report.target.attrs == {"keep": [1.5], "shapes": shapes}
    assert [told.rule for told in report.attrs] == ["copy"] * 2 + ["attrsBlacklist"] * 2 + ["bookkeeping"] * 7


def test_the_first_value_stays(convert):
    report = convert(
        {"T": 7, "a": 1},
        attrsMapDesc=[field("", "T", "input_0"), field("a", "T")],
        attrExtDesc=[default("T", "type", "DT_BOOL")],
    )
    assert report.target.attrs == {"T": F16}
    assert [told.fate for told in report.attrs] == ["derived", "dropped", "dropped"]


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        ("string", "SAME", "SAME"),
        ("string", "", ""),
        ("string", "resource_name", "n"),
        ("int", "-3", -3),
        ("int", 4, 4),
        ("float", "1e-3", 0.001),
        ("float", "2", 2.0),
        ("bool", "true", True),
        ("bool", "false", False),
        ("bool", True, True),
        ("type", "DT_INT32", I32),
        ("type", "DT_FLOAT16", F16),
        ("type", "", F32),
        ("list", "[1, 2]", []),
    ],
)
def test_default_types(convert, kind, text, value):
    attrs = convert(attrExtDesc=[default("a", kind, text)]).target.attrs
    assert attrs == {"a": value}
    assert type(attrs["a"]) is type(value)


def test_defaults_fill_empty_strings_and_go_on_where_ge_stops(convert):
    defaults = [default("empty", "string", "x"), default("zero", "int", "5"), default("later", "int", "6")]
    report = convert({"empty": "", "zero": 0}, attrExtDesc=defaults)
    assert report.target.attrs == {"empty": "x", "zero": 0, "later": 6}
    assert fates(report)[1] == ("empty", "added", "empty", "attrExtDesc[0]")
    notes = [problem.cause for problem in report.problems if problem.severity == "note"]
    assert notes == ["'later' is added. GE would not add it: it stops at 'zero', which is already set."]


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        ([1, 2], "int32"),
        ([-(2**31), 2**31 - 1], "int32"),
        (2**40, "int64"),
        ([-(2**63)], "int64"),
        (0.5, "float32"),
        (True, "bool"),
        ([], "int32"),
    ],
)
def test_an_attribute_becomes_the_last_input(convert, value, dtype):
    report = convert(
        {"axes": value}, ["a", ""], attrsInputMapDesc=[field("axes", "over")], attrsMapDesc=[field("", "T", "input_1")]
    )
    assert (report.target.inputs, report.target.attrs) == ((Port("a"), Port("n/over")), {"T": DType(dtype)})
    array = report.nodes[0].attrs["value"].to_numpy()
    assert (report.nodes[0].type, array.dtype.name, array.tolist()) == ("Const", dtype, value)


def test_an_attribute_sets_an_outputs_dtype(convert):
    keys = {"attrsOutputMapDesc": [field("to", "y")], "attrsMapDesc": [field("", "T", "output_1")]}
    report = convert({"to": 1}, output_names=["x", "y"], **keys)
    assert [desc.dtype for desc in report.target.outputs] == ["float32", "float16"]
    assert report.target.attrs == {"T": F16, "to": 1}
    with pytest.raises(MappingError, match="output 'y' is missing"):
        convert({"to": 1}, output_names=["p", "q"], **keys)


def test_an_op_with_no_entry_keeps_its_type(convert):
    report = convert({"a": 1, "_b": 2}, source="Other")
    assert (report.how, report.target.type, report.target.attrs) == ("no entry", "Op", {"a": 1})


def test_the_same_steps_lead_to_ge(library, tmp_path):
    (tmp_path / "g.pbtxt").write_text("""
        node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_HALF } } }
        node { name: "axis" op: "Placeholder" attr { key: "dtype" value { type: DT_INT32 } } }
        node { name: "n" op: "ConcatV2" input: ["x", "x", "axis"] attr { key: "N" value { i: 2 } }
               attr { key: "T" value { type: DT_HALF } } attr { key: "_class" value { s: "c" } }
               attr { key: "sizes" value { list { shape { dim { size: 2 } } shape { unknown_rank: true } } } } }""")
    keys = {
        "attrsBlacklist": "T",
        "attrsMapDesc": [field("", "last", "input_1"), field("Tidx", "implied"), field("N", "count")],
        "attrsDynamicDesc": [dynamic("0", "input", "values")],
        "inputAttrMapDesc": [field("values", "dtypes", "list")],
        "inputRefMapDesc": [ref("values", "x"), ref("axis", "concat_dim")],
        "attrExtDesc": [default("name", "string", "resource_name")],
    }
    node = map_ops(load(tmp_path / "g.pbtxt"), library(entry("ConcatV2", "Join", **keys), section="TF2IR")).graph.node(
        "n"
    )
    assert node.type == "Join"
    assert node.attrs == {
        "last": I32,
        "implied": I32,
        "count": 2,
        "dtypes": [F16, F16],
        "sizes": [[2], [-2]],
        "name": "n",
    }
    assert [desc.name for desc in node.input_descs] == ["x0", "x1", "concat_dim"]
