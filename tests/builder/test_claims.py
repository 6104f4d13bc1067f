"""The Build page's findings claim no more and no less than was checked."""

import pytest

from graphtools import check_graph
from graphtools.builder import build_from_tables
from graphtools.builder.from_graph import own_ids, tables_of
from graphtools.builder.named import GraphBuilder
from graphtools.builder.tables import placed_findings


def findings(tables):
    graph = build_from_tables("g", tables)
    return placed_findings(check_graph(graph), graph, tables)


@pytest.mark.parametrize(
    ("source", "target", "is_checked"),
    [
        ("2, 8", "4, 4", True),
        ("B, 8", "B, 2, 4", True),
        ("B, 8", "-1, 4", True),
        ("", "4, 4", False),
        ("B, 8", "4, 4", False),
        ("B, 8", "-1, 3", False),
        ("B, S", "B*B", False),
    ],
)
def test_a_reshape_that_could_not_be_checked_is_named(source, target, is_checked):
    tables = {
        "inputs": [{"name": "x", "shape": source}],
        "outputs": [{"name": "y"}],
        "reshapes": [{"view": "v", "source": "x", "shape": target}],
        "operations": [{"type": "Relu", "inputs": "v", "outputs": "y"}],
    }
    told = [(each.rule, each.message.partition(":")[0]) for each in findings(tables)]
    assert told == ([] if is_checked else [("atb-unchecked-reshape", "Reshapes, row 1")])


def test_weights_do_not_count_as_inputs():
    weights = [f"w{number}" for number in range(300)]
    builder = GraphBuilder("g").set_input_output(["x"], ["y"], weights=weights)
    graph = builder.add_operation("Sum", ["x", *weights], ["y"]).build()
    tables = tables_of(graph).tables
    assert findings(tables) == []
    assert (own_ids(graph)["w0"], own_ids(graph)["y"]) == (1, 301)
    tables["inputs"] = [{"name": row["name"]} for row in tables["inputs"]]
    assert [each.message[:32] for each in findings(tables)] == ["Inputs: The graph has 301 inputs"]
