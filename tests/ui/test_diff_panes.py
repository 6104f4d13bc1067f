from dataclasses import replace

import pytest

from graphtools import Descriptor, list_samples, save
from graphtools.changes import Difference, diff_graphs, read_history
from graphtools.changes.sides import INSIDE, side_by_side
from graphtools.matching import NodeRef
from graphtools.ui.state import OpenGraph, Source, readings
from graphtools.ui.state.diff_panes import Choice, DiffPanes
from tests.changes.test_difference import around
from tests.sketch import chain, op

RUN = Source(list_samples()["compiled_network"].path.parent)


@pytest.fixture(scope="module")
def at_step():
    history = read_history(RUN.path)
    opened = [OpenGraph.read(replace(RUN, member=dump.member)) for dump in history.dumps]
    return lambda step: DiffPanes(opened[step - 1], opened[step], history.differences, step)


def compared(a, b):
    return DiffPanes(OpenGraph(RUN, a), OpenGraph(RUN, b), [Difference(0), diff_graphs(a, b)])


@pytest.mark.parametrize(
    ("at", "name", "step", "expected"),
    [
        (0, "bn1", 5, (4, "conv1relu1")),
        (5, "conv1relu1", 1, (1, "conv1")),
        (0, "dropout", 3, None),
        (5, "trans_Cast_0", 1, None),
        (2, "never there", 2, None),
    ],
)
def test_a_choice_follows_its_node_through_the_run(at_step, at, name, step, expected):
    found = at_step(step).carried_here(Choice(at, NodeRef(name)))
    assert (found and (found.at, found.node.name)) == expected


def test_both_panes_turn_to_a_fusion_and_to_where_a_removed_node_was(at_step):
    fusing = at_step(2)
    assert fusing.look_at(Choice(1, NodeRef("bn1"))) == [["bn1", "conv1"], ["conv1"]]
    assert [pane.selected for pane in fusing.panes] == ["bn1", None]
    removing = at_step(1)
    assert removing.look_at(Choice(0, NodeRef("dropout"))) == [["dropout"], ["dense"]]
    assert removing.panes[1].lit == ()


def test_a_change_in_a_subgraph_marks_its_owner_and_leads_there():
    a, b = (around(op("call", "Call", "x", subgraphs=[replace(around(op("n", t, "x")), name="body")])) for t in "AB")
    comparison = compared(a, b)
    assert comparison.marks(0).by_node == {"call": INSIDE}
    comparison.look_at(comparison.first_of([0]))
    assert [pane.subgraph for pane in comparison.panes] == ["body", "body"]
    assert comparison.marks(1).by_node == {"n": "changed"}


def test_a_split_stands_beside_its_likest_part_with_what_differs_marked():
    whole = op("l/mm", "MatMul", "x", axis=1, bias=True)
    parts = [op("l/scale", "Mul", "x"), op("l/int", "MatMulInteger", "l/scale", axis=2, bias=True)]
    parts = [replace(each, attrs={**each.attrs, "_datadump_original_op_names": ["l/mm"]}) for each in parts]
    (change,) = diff_graphs(around(whole), around(*parts)).changes
    assert [fact[:3] for fact in side_by_side([[whole], parts], 0, change) if fact.differs] == [
        ("nodes", "l/mm", "l/\n…/scale\n…/int"),
        ("type", "MatMul", "MatMulInteger"),
        ("axis", "1", "2"),
        ("input 0", "x:0", "l/scale:0"),
    ]


def test_a_dtype_that_follows_from_a_change_elsewhere_is_marked():
    wide, narrow = (
        replace(op("n", "Relu", "x"), outputs=(Descriptor(dtype=dtype),)) for dtype in ("float32", "float16")
    )
    assert [fact.subject for fact in side_by_side([[wide], [narrow]], 0, None) if fact.differs] == ["output 0"]
    assert not any(fact.differs for fact in side_by_side([[wide], []], 0, None))


@pytest.mark.parametrize("data", [None, "conv1", [9, "conv1", None], [-1, "conv1", None], [0, 1, None], [0, "n"]])
def test_a_kept_choice_that_fits_no_graph_is_none(data):
    assert Choice.from_data(data, 6) is None


def test_a_file_is_read_again_only_if_it_changed_or_nothing_shows_it(run, monkeypatch):
    read, load = [], Source.load
    monkeypatch.setattr(Source, "load", lambda source, _: read.append(source.member) or load(source))
    for source in run * 2:
        OpenGraph.read(source)
    assert read == ["0.json", "1.json", "2.json", "3.json"]

    stamp = readings.folder_stamp(run[0].path)
    save(chain(9), run[0].path / "0.json")
    assert readings.folder_stamp(run[0].path) != stamp
    monkeypatch.setattr(readings, "_MOST_NODES", 0)
    shown = OpenGraph.read(run[0])
    assert "n8" in shown.graph.positions
    OpenGraph.read(run[1])
    assert OpenGraph.read(run[0]).graph is shown.graph
    assert read[4:] == ["0.json", "1.json"]
