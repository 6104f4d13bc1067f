import json

import pytest

from graphtools import check_graph
from graphtools.builder import BuildError, build_from_tables, list_tensors
from graphtools.formats.opening.samples import SAMPLE_FOLDER

TABLES = {
    "inputs": [{"name": " x ", "dtype": "Float16", "shape": "[2, 3, 4]"}, {"name": None}],
    "outputs": [{}, {"name": "y"}],
    "reshapes": [{"view": "all", "source": "rows", "shape": "-1"}, {"view": "rows", "source": "b", "shape": "0, 2, 3"}],
    "operations": [
        {"type": "Split", "inputs": "x", "outputs": "a, b", "shapes": "[2, ?] int8[2, 6]", "attrs": '"axis": 1'},
        {"type": "Join", "inputs": "a all", "outputs": "y", "shapes": "batch, 7", "name": "join"},
    ],
}


def test_tables_become_a_graph():
    graph = build_from_tables("g", TABLES)
    assert [(each.name, str(each.descriptor), list(each.views)) for each in list_tensors(graph)] == [
        ("x", "float16[2, 3, 4]", []),
        ("y", "?[batch, 7]", []),
        ("a", "?[2, ?]", []),
        ("b", "int8[2, 6]", ["rows", "all"]),
    ]
    assert str(list_tensors(graph)[3].views["all"]) == str(graph.node("join").input_desc(1)) == "int8[12]"
    assert graph.node("Split_0").attrs == {"axis": 1}
    assert check_graph(graph) == ()


@pytest.mark.parametrize(
    ("table", "row", "message"),
    [
        ("inputs", {"shape": "1"}, "Inputs, row 3: the name is missing"),
        ("inputs", {"name": "k", "shape": "2 x 3"}, "Inputs, row 3: '2 x 3' is not a dimension"),
        ("inputs", {"name": "k", "dtype": "flaot16"}, "Did you mean 'float16'"),
        ("outputs", {"name": "x"}, "repeat: 'x'"),
        ("reshapes", {"view": "v", "source": "x", "shape": "len(x)"}, "Reshapes, row 3: 'len.x.' is not a dimension"),
        ("reshapes", {"view": "v", "source": "x"}, "Reshapes, row 3: the shape is missing"),
        ("reshapes", {"view": "v", "source": "v", "shape": "-1"}, "made from itself"),
        ("reshapes", {"view": "all", "source": "x", "shape": "-1"}, "already makes view 'all'"),
        ("operations", {"type": "A", "step": "nan"}, "step 'nan' is not a number"),
        ("operations", {"type": "A", "attrs": "axis=1"}, "Operations, row 3: attributes are JSON"),
        ("operations", {"type": "A", "outputs": "p q", "shapes": "[1]"}, "number of shapes is 1"),
        ("operations", {"type": "A", "outputs": "p", "shapes": "[1"}, "not a list of shapes"),
    ],
)
def test_a_bad_cell_is_named_by_its_row(table, row, message):
    with pytest.raises(BuildError, match=message):
        build_from_tables("g", {**TABLES, table: [*TABLES[table], row]})


def test_steps_put_an_operation_between_others():
    rows = [{"type": name, "step": step} for name, step in zip("ABCDE", [1, "10", "2,5", None, 0], strict=True)]
    assert [node.type for node in build_from_tables("g", {"operations": rows}).nodes[:-1]] == list("EACBD")


def test_a_half_typed_operation_is_a_finding():
    graph = build_from_tables("g", {**TABLES, "operations": [*TABLES["operations"], {"inputs": "q"}]})
    assert [finding.rule for finding in check_graph(graph)] == ["atb-no-operation", "atb-read-before-write"]


def test_the_examples_break_no_rule_but_to_show_an_in_place_write():
    examples = json.loads((SAMPLE_FOLDER / "build_examples.json").read_text("utf-8")).values()
    rules = [[each.rule for each in check_graph(build_from_tables(tables["name"], tables))] for tables in examples]
    assert rules == [["atb-in-place"], []]
