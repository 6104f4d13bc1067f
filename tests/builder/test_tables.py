import contextlib
import itertools
import json
import re

import pytest

from graphtools import check_graph
from graphtools.builder import BuildError, build_from_tables, list_tensors
from graphtools.builder.tables import placed_findings
from graphtools.drawing import to_svg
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
        ("inputs", {"name": "k", "shape": "float16, 2, 8"}, "'float16' is a dtype.* the Dtype column"),
        ("inputs", {"name": "k", "shape": "[2, FP16]"}, "'FP16' is a dtype"),
        ("operations", {"type": "A", "outputs": "p", "shapes": "float16, 2, 8"}, "is a dtype.* before brackets"),
        ("operations", {"type": "Data"}, "marks a graph's border"),
        ("operations", {"type": "A", "name": "join"}, "two operations are named"),
        ("outputs", {"name": "x"}, "'x' is already the name in Inputs, row 1"),
        ("reshapes", {"view": "v", "source": "x", "shape": "5, 5"}, "changes the element count"),
        ("reshapes", {"view": "v", "source": "y", "shape": "0, 8"}, r"from \[batch, 7\] to \[batch, 8\] changes"),
        ("reshapes", {"view": "v", "source": "y", "shape": "batch, 8"}, r"from \[batch, 7\] to \[batch, 8\] changes"),
        ("reshapes", {"view": "v", "source": "y", "shape": "B, 7"}, r"\[batch, 7\], has no dimension named 'B'"),
        ("inputs", {"name": "k", "shape": "float16[2, 8]"}, "'float16' is a dtype.* the Dtype column"),
        ("inputs", {"name": "k", "shape": "i64, 2"}, "'i64' is a dtype"),
        ("reshapes", {"view": "v", "source": "x", "shape": "d5"}, "uses d5"),
        ("reshapes", {"view": "y", "source": "x", "shape": "-1"}, "name of an input or output"),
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
    with pytest.raises(BuildError, match=message) as raised:
        build_from_tables("g", {**TABLES, table: [*TABLES[table], row]})
    assert str(raised.value).startswith(f"{table.title()}, row 3: ")


@pytest.mark.parametrize(
    ("table", "row", "start"),
    [
        ("inputs", {"name": "k"}, "Inputs, row 3: Inputs never read"),
        ("outputs", {"name": "z"}, "Outputs, row 3: Output 'z' is never written"),
        ("operations", {"type": "A", "inputs": "b", "step": "-1"}, "Operations, row 3: 'A_"),
        ("reshapes", {"view": "v", "source": "nope", "shape": "-1"}, "Reshapes, row 3: Internal tensor 'nope'"),
        (
            "reshapes",
            {"view": "a", "source": "b", "shape": "-1"},
            "Operations, row 1: 'Split_0' writes 'a', which is a view",
        ),
    ],
)
def test_a_finding_is_named_by_its_row(table, row, start):
    numbered = [each | {"step": step} for step, each in enumerate(TABLES["operations"])]
    tables = {**TABLES, "operations": numbered}
    tables[table] = [*tables[table], row]
    graph = build_from_tables("g", tables)
    messages = [each.message for each in placed_findings(check_graph(graph), graph, tables)]
    assert any(message.startswith(start) for message in messages), messages


def test_a_reshape_of_open_sizes_is_refused_where_no_sizes_fit():
    words = ["0", "-1", "2", "3", "4", "d1", "d0*d1", "2*d0"]
    for source, *target in itertools.product(["B, 4", "2, B", "B, B", "B, C", "?, 6"], words, words):

        def view(shape, target=target):
            reshape = {"view": "v", "source": "x", "shape": ", ".join(target)}
            tables = {"inputs": [{"name": "x", "shape": shape}], "reshapes": [reshape], "operations": [{"inputs": "v"}]}
            with contextlib.suppress(BuildError):
                return build_from_tables("g", tables).nodes[1].input_desc(0).shape

        sizes = ["1", "2", "3", "4", "6", "8", "9", "12", "16"]
        filled = {re.sub("[B?]", b, source).replace("C", c) for b in sizes for c in sizes}
        fitting, shape = list(filter(None, map(view, filled))), view(source)
        assert shape or not fitting, (source, target)
        if "B, B" not in source and "C" not in source:  # a square or a second name may leave it open
            assert fitting or not shape, (source, target)
        for axis, size in enumerate(shape or ()):
            assert not isinstance(size, int) or size < 0 or {each[axis] for each in fitting} <= {size}


def test_a_reshape_shows_on_the_edge_into_its_reader():
    svg = to_svg(build_from_tables("g", TABLES))
    assert ">2×6 → all 12<" in svg
    assert ">2×3×4<" in svg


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


@pytest.mark.parametrize(
    ("target", "shape"), [("B, -1", ("B", 512)), ("64, 8, B", (64, 8, "B")), ("B*8, 64", (-1, 64))]
)
def test_a_target_shape_may_name_a_dimension_of_its_source(target, shape):
    tables = {
        "inputs": [{"name": "x", "shape": "B, 8, 64"}],
        "reshapes": [{"view": "v", "source": "x", "shape": target}],
        "operations": [{"type": "Relu", "inputs": "v", "outputs": "y"}],
    }
    assert build_from_tables("g", tables).node("Relu_0").input_desc(0).shape == shape
