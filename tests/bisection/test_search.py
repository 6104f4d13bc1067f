import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphtools import GraphToolsError, check_graph, load, save
from graphtools.bisection import Bisection, Probe, Trial, bisect, reproduce
from graphtools.model import reads
from tests.random_graphs import graphs
from tests.sketch import chain, graph_of, op, tf1_loop


def names(graph):
    return {node.name for node in graph.nodes}


def holds(probe, node):
    """By type too: an inserted node may take the name of one that is not in the probe."""
    return any((each.name, each.type, each.attrs) == (node.name, node.type, node.attrs) for each in probe.graph.nodes)


def rejecting(*faulty, skip=()):
    def judge(probe):
        return "skip" if probe.after in skip else "bad" if names(probe.graph) >= set(faulty) else "good"

    return judge


@given(graphs(), st.data())
def test_any_node_is_found_and_confirmed_within_the_budget(graph, data):
    faulty = data.draw(st.sampled_from([node for node in graph.nodes if node.type not in ("Data", "NetOutput")]))
    judged = {}

    def judge(probe):
        held = frozenset(node.name for node in graph.nodes if node in probe.graph.nodes)
        judged[held] = "bad" if faulty.name in held else "good"
        return judged[held]

    search = bisect(graph, judge)
    assert search.culprit == faulty.name
    assert len(search.trials) == len(judged) <= math.log2(len(graph.nodes)) + 2
    assert any(judged.get(held - {faulty.name}) == "good" for held in judged if faulty.name in held)
    assert Bisection(graph, search.trials).culprit == faulty.name


@given(graphs())
def test_a_probe_is_sound_and_exposes_its_whole_frontier(graph):
    step = 0
    while not (probe := Probe(graph, step)).is_whole:
        *held, net_output = probe.graph.nodes
        inside = {node.name for node in held if node.type not in ("Const", "Variable")}
        later = (node for node in graph.nodes if node not in held)
        assert {port for node in later for port in reads(node) if port and port.node in inside} <= {*net_output.inputs}
        used = {port.node for node in probe.graph.nodes for port in reads(node) if port}
        used |= {name for node in probe.graph.nodes for name in node.control_inputs}
        assert {node.name for node in held if node.type != "Data"} <= used
        assert not [finding for finding in check_graph(probe.graph) if finding.severity == "error"]
        step += 1


@given(graphs(), st.data())
def test_a_reproducer_is_the_culprit_with_its_sources(tmp_path, graph, data):
    faulty = data.draw(st.sampled_from([node for node in graph.nodes if "salt" in node.attrs]))

    def judge(probe):
        return "bad" if holds(probe, faulty) else "good"

    found = reproduce(bisect(graph, judge), judge)
    assert (found.nodes, found.reproduces) == ((faulty.name,), True)
    save(found.graph, tmp_path / "part.json")
    part = load(tmp_path / "part.json")
    assert not [finding for finding in check_graph(part) if finding.severity == "error"]
    assert {n.type for n in part.nodes if n.name != faulty.name} <= {"Data", "Const", "Variable", "NetOutput"}
    indexes = [node.attrs["index"] for node in part.nodes if node.type == "Data"]
    assert indexes == list(range(len(indexes)))


@pytest.mark.parametrize("faulty", [("n3", "n40"), ("n38", "n39", "n40"), ("n0", "n17", "n40")])
def test_a_fault_in_combination_keeps_just_the_nodes_that_it_needs(faulty):
    def judge(probe):
        return "bad" if {node.name for node in probe.graph.nodes if node.type == "Relu"} >= {*faulty} else "good"

    found = reproduce(bisect(chain(64), judge), judge)
    assert found.nodes == faulty
    assert "only in combination" in found.summary


def test_when_the_trials_run_out_the_last_bad_part_is_kept():
    faulty = {"n3", "n100", "n300", "n500", "n700", "n999"}
    bad_parts = []

    def judge(probe):
        held = {node.name for node in probe.graph.nodes if node.type == "Relu"}
        if held >= faulty:
            bad_parts.append(held)
        return "bad" if held >= faulty else "good"

    found = reproduce(bisect(chain(1000), judge), judge)
    assert (len(found.trials), found.reproduces, set(found.nodes)) == (40, True, bad_parts[-1])


def test_a_fault_that_no_part_shows_is_not_called_reproduced():
    search = bisect(chain(8), rejecting("n5"))
    assert reproduce(search, lambda _: "good").reproduces is False
    assert reproduce(search, lambda _: "skip").reproduces is None


@pytest.mark.parametrize(("verdict", "outcome"), [("good", "passes"), ("bad", "always-bad"), ("skip", "unknown")])
def test_a_judge_with_one_answer_blames_no_node(verdict, outcome):
    search = bisect(chain(1000), lambda _: verdict)
    assert (search.outcome, search.culprit) == (outcome, None)
    assert len(search.trials) <= {"good": 1, "bad": 12, "skip": 40}[verdict]
    with pytest.raises(GraphToolsError, match="nothing to reproduce"):
        reproduce(search)


@given(st.integers(0, 29), st.sets(st.integers(0, 29), max_size=15))
def test_skips_leave_exactly_the_range_that_they_hide(faulty, skipped):
    search = bisect(chain(30), rejecting(f"n{faulty}", skip={f"n{n}" for n in skipped}))
    first = last = faulty
    while first - 1 in skipped:
        first -= 1
    while last in skipped:
        last += 1
    assert search.suspects == tuple(f"n{n}" if n < 30 else "out" for n in range(first, last + 1))
    assert search.culprit == (f"n{faulty}" if first == last else None)


@pytest.mark.parametrize("faulty", [5, 950])
def test_a_long_stretch_of_skips_is_stepped_over(faulty):
    search = bisect(chain(1000), rejecting(f"n{faulty}", skip={f"n{n}" for n in range(10, 940)}))
    assert search.culprit == f"n{faulty}"
    assert len(search.trials) < 45


def test_a_loop_is_probed_whole():
    graph = graph_of(op("x", "Data"), *tf1_loop(), op("y", "Relu", "while/exit_total"), op("out", "NetOutput", "y"))
    search = bisect(graph, rejecting("while/add_total"))
    assert search.outcome == "range"
    assert {*search.suspects} == {"while/merge_total", "while/switch_total", "while/total", "while/add_total"} | {
        "while/next_total"
    }
    assert bisect(graph, rejecting("y")).culprit == "y"


def test_a_dump_without_inputs_or_outputs():
    graph = graph_of(op("v", "Variable"), op("c", "Const"), op("set", "Assign", "v", "c"), op("idle", "Const"))
    assert [bisect(graph, rejecting(node.name)).culprit for node in graph.nodes] == ["v", "c", "set", "idle"]


def test_undo_returns_to_the_same_question():
    search = Bisection(chain(20)).answer("bad").answer("good")
    assert search.answer("bad").undo().probe.after == search.probe.after
    assert len(search.answer("bad").suspects) < len(search.suspects) == len(search.answer("skip").suspects)


def test_misuse_is_refused():
    with pytest.raises(GraphToolsError, match="nothing to bisect"):
        bisect(graph_of(op("x", "Data")), lambda _: "bad")
    with pytest.raises(GraphToolsError, match="'maybe' is not an answer"):
        Bisection(chain(2)).answer("maybe")
    with pytest.raises(GraphToolsError, match="search is over"):
        Bisection(chain(2)).answer("good").answer("good")
    with pytest.raises(GraphToolsError, match="no node is named 'gone'"):
        Bisection(chain(2), (Trial("gone", "bad"),))
