"""A pane's cut, its undo and its selection."""

import random

import pytest

from graphtools import GraphToolsError, check_graph, slice_graph
from graphtools.model import scopes
from graphtools.ui.state import OpenGraph, Pane, Source
from graphtools.ui.state.gestures import apply_gesture
from tests.sketch import graph_of, op


def gesture(pane, kind, name=None, **rest):
    apply_gesture(pane, {"type": kind, "position": name and pane.target.positions[name], **rest})


def test_two_panes_on_two_graphs_share_nothing(run):
    left, right = (Pane(OpenGraph.read(source)) for source in (run[0], run[2]))
    gesture(left, "toggle", "n1")
    gesture(right, "toggle", "n4")
    gesture(left, "select", "n0")
    assert (left.cut.chosen.count(1), right.cut.chosen.count(1)) == (3, 6)
    assert (left.selected, right.selected) == ("n0", None)
    right.undo()
    assert (left.cut_names, right.cut_names) == (("n1",), ())


def test_two_panes_on_one_graph_share_its_work_and_slice_once_each(sample_pane):
    outer = sample_pane("control_flow")
    inner = Pane(outer.opened, "inner")
    inner.enter("loop_body")
    inner.set_cut(["doubled"])
    cuts = outer.cut, inner.cut
    assert outer.cut is cuts[0] and inner.cut is cuts[1]
    outer.enter("loop_body")
    assert outer.cut_names == ("doubled",)


def test_each_scope_has_its_own_cut_exact_answers_and_notes(sample_pane):
    pane = sample_pane("control_flow")
    pane.work.set_answers(pane.bisection.answer("bad").trials)
    pane.work.notes["parts"] = 2
    pane.enter("loop_body")
    assert (pane.cut, pane.bisection.trials, dict(pane.work.notes)) == (None, (), {})
    pane.set_cut(["doubled"], exact=True)
    pane.enter(None)
    assert pane.cut.chosen == slice_graph(pane.graph, ["choose"]).chosen
    assert (len(pane.bisection.trials), dict(pane.work.notes)) == (1, {"parts": 2})


def test_a_subgraph_that_is_not_there_leaves_the_pane_where_it_was(sample_pane):
    pane = sample_pane("control_flow")
    pane.enter("loop_body")
    with pytest.raises(GraphToolsError, match="no graph is named"):
        pane.enter("nowhere")
    assert pane.subgraph == "loop_body"


def test_a_cut_warns_of_the_dataflow_errors_that_it_inherits(sample_pane):
    pane = sample_pane("dataflow_broken")
    pane.set_cut([next(node.name for node in pane.graph.nodes if node.type == "FlowNode")])
    errors = [finding.message for finding in check_graph(pane.graph) if finding.severity == "error"]
    assert errors
    assert any(errors[0] in warning.message for warning in pane.cut.warnings)


def test_a_refused_cut_says_why(sample_pane):
    pane = sample_pane()
    pane.set_cut(["stem/relu"], exact=True)
    assert pane.cut is None
    assert "leaves out 'image'" in str(pane.refusal)
    pane.undo()
    assert pane.cut and pane.refusal is None


@pytest.mark.parametrize("seed", range(10))
def test_undo_retraces_every_change_through_all_scopes(sample_pane, seed):
    pane, dice = sample_pane("control_flow"), random.Random(seed)
    labels = [None, *(scope.label for scope in scopes(pane.graph)[1:])]

    def cuts():
        return [(pane.opened.work(label).names, pane.opened.work(label).exact) for label in labels]

    changes = []
    for _ in range(60):
        pane.enter(dice.choice(labels))
        before, name = cuts(), dice.choice(pane.target.nodes).name
        if dice.random() < 0.5:
            pane.toggle(name)
        else:
            pane.set_cut([name][: dice.randrange(2)], exact=dice.random() < 0.5)
        if cuts() != before:
            changes.append((pane.subgraph, before))
        if changes and dice.random() < 0.2:
            pane.undo()
            assert (pane.subgraph, cuts()) == changes.pop()
    while changes:
        pane.undo()
        assert (pane.subgraph, cuts()) == changes.pop()
    assert not pane.journal.done


def test_a_name_selects_the_same_node_wherever_it_stands():
    nodes = op("x", "Data", index=0), op("a", "Relu", "x"), op("b", "Abs", "a")
    left, right = (Pane(OpenGraph(Source.of_path("g.json"), graph_of(*order))) for order in (nodes, reversed(nodes)))
    gesture(left, "select", "b")
    right.select(left.selected)
    assert [pane.focus.selected.position(pane.target) for pane in (left, right)] == [2, 0]
    right.select("absent")
    assert right.selected is None


def test_a_node_with_a_repeated_name_can_be_selected():
    graph = graph_of(op("a", "Data"), op("b", "Relu", "a"), op("a", "Abs", "b"), op("a", "Neg", "b"))
    pane = Pane(OpenGraph(Source.of_path("g.json"), graph))
    for position in range(4):
        apply_gesture(pane, {"type": "select", "position": position})
        assert pane.focus.selected.position(graph) == position


def test_selecting_a_hidden_node_brings_it_into_view(sample_pane):
    pane = sample_pane()
    gesture(pane, "drawn", isFlat=False)
    gesture(pane, "select", "image")
    gesture(pane, "around", around="node", steps=1)
    far = pane.target.positions["head/dense"]
    assert far not in pane.visible() and not pane.open_blocks
    pane.select("head/dense")
    assert far in pane.visible() and pane.open_blocks == {"head"}


def test_a_trace_ends_with_its_selection(sample_pane):
    pane = sample_pane()
    gesture(pane, "select", "stem/relu")
    gesture(pane, "trace", direction="ancestors")
    assert pane.focus.trace == "ancestors"
    gesture(pane, "select")
    assert (pane.selected, pane.focus.trace) == (None, None)


def test_the_inspector_cuts_after_a_prefix_or_at_the_selected_node(sample_pane):
    pane = sample_pane()
    gesture(pane, "cutAfter", scope="stem")
    assert pane.cut_names == ("stem/relu",)
    gesture(pane, "select", "head/pool")
    gesture(pane, "cutOnly")
    assert pane.cut_names == ("head/pool",)


def test_the_rule_set_can_be_undone(sample_pane):
    pane = sample_pane()
    pane.rules = "memory"
    pane.undo()
    assert pane.rules == "edges"
    pane.redo()
    assert pane.rules == "memory"
