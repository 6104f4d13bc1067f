import re
from pathlib import Path

import pytest

from graphtools import check_graph, dataflow, load_sample
from graphtools.dataflow import ATTRIBUTES, explain_attribute, node_badges
from tests.dataflow.pipelines import POINTS, count, pair, window
from tests.dataflow.test_checks import ERRORS, NOTES, WARNINGS

MANUAL = (Path(__file__).parents[2] / "docs" / "dataflow.md").read_text("utf-8")


def manual_table():
    """The manual's table of the attributes that users set. `python -m tests.dataflow.test_attributes` prints it."""
    rows = [("Name", "On", "Value", "Meaning"), ("---",) * 4]
    for each in ATTRIBUTES.values():
        if {"graph", "FlowNode", "input"}.isdisjoint(each.carriers) or each.meaning == "GE never reads it.":
            continue
        is_unset = each.default in (None, "", []) or not each.allows(each.default) or "Required" in each.meaning
        kind = f"{each.kind}, {each.unit}" if each.unit else each.kind
        default = "" if is_unset else f"default {str(each.default).lower()}"
        value = "; ".join(filter(None, (kind, each.allowed, default)))
        rows.append((f"`{each.name}`", ", ".join(each.carriers), value, each.meaning))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def test_table_has_38_names():
    assert len(ATTRIBUTES) == len({each.constant for each in ATTRIBUTES.values()}) == 38


def test_manual_has_the_table():
    assert manual_table() in MANUAL


def test_manual_has_every_rule_and_public_name():
    rules = {case[0] for case in (*ERRORS, *WARNINGS, *NOTES)}
    rules |= {finding.rule for finding in check_graph(load_sample("dataflow_broken"))}
    assert {*rules, *dataflow.__all__} - set(re.findall(r"`([\w-]+)", MANUAL)) == set()


def test_every_public_name_can_be_imported():
    assert [name for name in dataflow.__all__ if not hasattr(dataflow, name)] == []


@pytest.mark.parametrize(
    ("name", "value", "start"),
    [
        ("_count_batch_batch_size", 1, "1 message. "),
        ("_count_batch_batch_size", 0, "Invalid: it must be 1 or more."),
        ("_count_batch_padding", "yes", "Invalid: it must be true or false."),
        ("_inputs_align_timeout", -1, "-1: never expires."),
        ("_time_batch_timeout", 5, "5. GE never reads it."),
        ("_balance_gather", True, "Yes. "),
        (POINTS, ["\n\1a\x10\1*\1g"], "Graph 'a': runs graph g."),
        (POINTS, [b"\xff"], "Unreadable: "),
    ],
)
def test_explanations(name, value, start):
    assert explain_attribute(name, value).startswith(start)


@pytest.mark.parametrize("name", ["index", "input", "output", "_MODEL_PP", "_count_batch_typo"])
def test_other_names_are_not_explained(name):
    assert explain_attribute(name, 1) is None


def test_badges_name_the_input_where_there_are_several():
    assert node_badges(pair(on=[count(2), window(-1)])) == {"n": "in 0: batch 2 · in 1: until flag"}


if __name__ == "__main__":
    print(manual_table())
