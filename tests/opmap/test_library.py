import pytest

from graphtools import FormatError
from graphtools.formats.opening.samples import SAMPLE_FOLDER
from graphtools.formats.tensorflow import signature
from graphtools.opmap import load_library
from tests.opmap.rules import default, dynamic, entry, field, ref


def test_every_section_may_be_missing(tmp_path):
    (tmp_path / "lib.json").write_text("{}")
    library = load_library(tmp_path / "lib.json")
    assert (library.entries, library.warnings) == ({"tf": {}, "ir": {}}, ())


def test_the_first_of_repeated_entries_wins(library):
    loaded = library(entry("A", "First"), entry("B"), entry("A", "Second"))
    assert loaded.entries["tf"]["A"].target_type == "First"
    assert loaded.warnings == ("IR2TF[2] (A) repeats the srcOpType of IR2TF[0]. The first wins.",)


def test_keys_that_ge_ignores_are_ignored_and_reported(library):
    misspelt = {"srcInOutputName": "y", "dstInOutputName": "out", "is_ref": True}
    loaded = library(entry(attrsBlackList="a", inputMapDesc=[], outputRefDesc=[misspelt]))
    assert "a" not in loaded.entries["tf"]["Op"].blacklist
    assert not loaded.entries["tf"]["Op"].port_rules["output"][0].is_ref
    assert [warning.split("'")[1] for warning in loaded.warnings] == ["attrsBlackList", "inputMapDesc", "is_ref"]
    assert "Did you mean 'attrsBlacklist'" in loaded.warnings[0]


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        (entry(source=""), r"IR2TF\[0\]: srcOpType is empty"),
        ({"srcOpType": "Op"}, r"IR2TF\[0\] \(Op\): dstOpType is empty"),
        (entry(attrsMapDesc=[field("a")]), r"attrsMapDesc\[0\]: dstFieldName is empty"),
        (entry(attrsMapDesc=[field(target="a")]), "needs a srcFieldName or a parserExpress"),
        (entry(inputAttrMapDesc=[field("", "T", "list")]), "srcFieldName is empty"),
        (entry(inputAttrMapDesc=[field("x", "T")]), "parserExpress is empty"),
        (entry(inputAttrMapDesc=[field("x", "", "list")]), "dstFieldName is empty"),
        (entry(outputAttrMapDesc=[field("", "T", "list")]), "srcFieldName is empty"),
        (entry(outputAttrMapDesc=[field("y", "T")]), "parserExpress is empty"),
        (entry(outputRefDesc=[ref("", "y")]), "srcInOutputName is empty"),
        (entry(outputRefDesc=[ref("y", "")]), "dstInOutputName is empty"),
        (entry(outputRefDesc=[ref("y", "y", "maybe")]), "isRef must be true or false"),
        (entry(attrsDynamicDesc=[dynamic("first", "input", "x")]), "index must be a port number"),
        (entry(attrsDynamicDesc=[dynamic("0", "both", "x")]), "type must be 'input' or 'output'"),
        (entry(attrsMapDesc={}), "attrsMapDesc must be a list"),
        (entry(source=3), "srcOpType must be a string"),
        (entry(rewrite="conv"), "Did you mean 'conv2d'"),
        ("Relu", "must be an object"),
    ],
)
def test_errors_name_the_file_and_the_place(library, broken, message):
    with pytest.raises(FormatError, match=f"lib.json: .*{message}"):
        library(broken)


def test_an_output_rule_needs_no_target(library):
    assert not library(entry(outputAttrMapDesc=[field("y", "", "num")])).warnings


def test_nothing_is_a_reference_on_the_way_to_ge(library):
    with pytest.raises(FormatError, match="isRef cannot be true in TF2IR"):
        library(entry(inputRefMapDesc=[ref("x", "x", "true")]), section="TF2IR")


def test_errors_come_together(library):
    with pytest.raises(FormatError, match=r"IR2TF\[0\].*IR2TF\[4\].*There are 2 more errors"):
        library(*[entry(target="")] * 7)


@pytest.mark.parametrize(
    ("keys", "warning"),
    [
        ({"attrsMapDesc": [field("a", "b", "input_x")]}, "'input_x' is no expression"),
        ({"attrExtDesc": [default("a", "int", "1.5")]}, "'1.5' is not of type int"),
        ({"attrExtDesc": [default("a", "shape", "")]}, "there is no dataType 'shape'"),
        ({"attrsInputMapDesc": [field(target="a")]}, "names no attribute"),
        ({"inputAttrMapDesc": [field("x", "T", "N")]}, "the only expression for inputs"),
    ],
)
def test_one_doubtful_entry_does_not_stop_the_library(library, keys, warning):
    assert warning in library(entry(**keys)).warnings[0]


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FormatError, match=r"nope\.json: cannot be read"):
        load_library(tmp_path / "nope.json")


def test_the_built_in_library_is_clean_and_leads_back():
    library = load_library()
    assert not library.warnings
    assert all(signature(each.target_type) for each in library.entries["tf"].values())
    assert all(signature(each.source_type) for each in library.entries["ir"].values())
    assert {each.target_type for each in library.entries["ir"].values()} <= library.entries["tf"].keys()


def test_a_graph_is_no_library():
    with pytest.raises(FormatError, match="not a mapping library"):
        load_library(SAMPLE_FOLDER / "small_convnet.json")
