"""The work in a URL, a session and a command line, and back."""

import json
import shlex
from dataclasses import replace
from io import BytesIO
from itertools import product

import pytest

from graphtools import GraphToolsError, list_samples
from graphtools.ui.state import OpenGraph, Pane, Source
from graphtools.ui.state.saving import command_line, reopen, save_beside, session_of
from graphtools.ui.state.slicer import SlicerState
from graphtools.ui.state.uploads import Upload


def uploaded(name, sample="control_flow"):
    file = BytesIO(list_samples()[sample].path.read_bytes())
    file.name = name
    return Source.of_upload(Upload.of([file]))


@pytest.mark.parametrize(("root_exact", "inner_exact"), list(product([False, True], repeat=2)))
def test_a_reload_restores_the_source_the_cuts_and_the_view(sample_pane, run, root_exact, inner_exact):
    slicer, again = SlicerState(Pane(OpenGraph.read(run[3])), "Symbols", "below"), SlicerState(sample_pane())
    slicer.pane.set_cut(["choose", "of another dump"], exact=root_exact)
    slicer.pane.enter("loop_body")
    slicer.pane.set_cut(["doubled"], exact=inner_exact)
    slicer.pane.opened.stage = "merge"
    again.restore(slicer.to_query())
    opened = again.pane.opened
    assert (opened.source, opened.stage, again.view, again.layout) == (run[3], "merge", "Symbols", "below")
    assert (opened.work(None).names, opened.work(None).exact) == (("choose", "of another dump"), root_exact)
    assert (again.pane.subgraph, again.pane.cut_names, again.pane.work.exact) == (
        "loop_body",
        ("doubled",),
        inner_exact,
    )


def test_a_cleared_cut_is_not_taken_for_the_samples_own(sample_pane):
    slicer, again = SlicerState(sample_pane()), SlicerState(sample_pane())
    slicer.pane.set_cut(())
    again.restore(slicer.to_query())
    assert again.pane.cut_names == ()


def test_the_default_path_opens_unless_the_url_names_a_source(sample_pane, run):
    slicer = SlicerState(sample_pane())
    slicer.restore({}, str(run[0].path))
    assert slicer.pane.opened.source == run[0]
    slicer.restore({"sample": ["control_flow"]}, str(run[0].path))
    assert slicer.pane.opened.source.sample == "control_flow"


def test_the_cut_of_a_lost_upload_waits_for_the_file(sample_pane):
    slicer = SlicerState(sample_pane())
    slicer.restore({"upload": ["forgotten"], "cut": ["repeat", "gone"]})
    assert "Upload the file again" in slicer.pane.error
    assert slicer.to_query() is None
    assert slicer.open(uploaded("model.json"))
    assert slicer.to_query()["cut"] == ["repeat"]


def test_a_session_brings_back_the_cut_and_the_answers(sample_pane, run):
    pane, again = Pane(OpenGraph.read(run[3])), sample_pane()
    pane.enter("loop_body")
    pane.set_cut(["doubled"], exact=True)
    pane.work.set_answers(pane.bisection.answer("bad").trials)
    assert reopen(again, session_of(pane)) == []
    assert (again.opened.source, again.subgraph) == (run[3], "loop_body")
    assert (again.cut_names, again.work.exact) == (("doubled",), True)
    assert [trial.verdict for trial in again.bisection.trials] == ["bad"]


def test_the_session_of_an_upload_needs_that_graph_open(sample_pane):
    pane, again = Pane(OpenGraph.read(uploaded("model.json"))), sample_pane()
    pane.set_cut(["repeat"])
    session = session_of(pane)
    with pytest.raises(GraphToolsError, match="Open that graph first"):
        reopen(again, session)
    assert again.cut_names == ("block1/conv1",)
    again.open(uploaded("renamed.json"))
    (warning,) = reopen(again, replace(session, cut=("repeat", "gone")))
    assert "'gone'" in warning
    assert again.cut_names == ("repeat",)


def test_the_command_makes_the_same_cut(run, cli, tmp_path):
    pane = Pane(OpenGraph.read(run[3]))
    pane.enter("loop_body")
    pane.set_cut(["doubled"])
    cli(*shlex.split(command_line(pane))[1:-1], tmp_path / "halves")
    written = json.loads((tmp_path / "halves" / "io_mapping.json").read_text())
    assert written["sliced_nodes"] == pane.cut.to_json()["sliced_nodes"]


def test_the_command_names_an_upload_as_the_user_does():
    pane = Pane(OpenGraph.read(uploaded("-my model.json")))
    pane.set_cut(["choose"], exact=True)
    assert command_line(pane) == "graphtools slice './-my model.json' --cut choose --exact --out halves"


def test_a_session_beside_its_graph_replaces_nothing_and_can_be_undone(sample_pane, run):
    pane, again = Pane(OpenGraph.read(run[3])), SlicerState(sample_pane())
    pane.work.set_answers(pane.bisection.answer("bad").trials)
    first = save_beside(pane)
    pane.enter("loop_body")
    second = save_beside(pane)
    assert (first.name, second.name) == ("run.session.json", "run.session-2.json")
    assert json.loads(second.read_text())["source"]["path"] == "run"
    assert again.open(Source.of_path(str(second)))
    assert again.pane.notices == [("note", "The session is back. Answers in other subgraphs or dumps: 1.")]
    again.pane.undo()
    assert again.pane.opened.source.sample == "residual_network"


def test_answers_about_an_earlier_file_stay_marked_in_a_session(sample_pane, run):
    pane, again = Pane(OpenGraph.read(run[0])), sample_pane()
    pane.work.set_answers(pane.bisection.answer("bad").trials)
    (run[0].path / "0.json").write_bytes((run[0].path / "2.json").read_bytes())
    pane.open(run[0])
    reopen(again, session_of(pane))
    assert pane.work.are_answers_stale and again.work.are_answers_stale


@pytest.mark.parametrize("saved_in", [0, 1])
def test_answers_are_marked_even_if_the_page_has_not_read_the_new_file(sample_pane, run, saved_in):
    pane, again = Pane(OpenGraph.read(run[0])), sample_pane()
    pane.work.set_answers(pane.bisection.answer("bad").trials)
    pane.open(run[saved_in])
    for is_rewritten in (False, True):
        if is_rewritten:
            (run[0].path / "0.json").write_bytes((run[0].path / "2.json").read_bytes())
        assert pane.opened.is_outdated == bool(reopen(again, session_of(pane))) == (is_rewritten and saved_in == 0)
        again.open(run[0])
        assert again.work.are_answers_stale == is_rewritten


def test_a_changed_source_marks_the_answers_of_every_scope(sample_pane, run):
    pane, again = Pane(OpenGraph.read(run[3])), sample_pane()
    pane.work.set_answers(pane.bisection.answer("bad").trials)
    pane.enter("loop_body")
    reopen(again, replace(session_of(pane), sha256="of another file"))
    again.enter(None)
    assert again.work.are_answers_stale


def test_a_dump_that_a_command_named_by_its_number(sample_pane, run, cli, tmp_path):
    dump = (run[0].path / "2.json").rename(run[0].path / "ge_proto_00000007_Build.txt")
    cli("bisect", dump.parent, "--dump", 7, "--check", "true {}", "--session", file := tmp_path / "s.json")
    slicer = SlicerState(sample_pane())
    assert slicer.reopen(file) and slicer.pane.opened.source.member == dump.name
    assert slicer.pane.open(replace(run[0], member=dump.name)) and len(slicer.pane.work.answers) == 1


def test_typed_paths_travel_with_the_folder(sample_pane, run, tmp_path):
    (own := tmp_path / "own").mkdir()
    pane = Pane(OpenGraph.read(Source.of_path(str((run[0].path / "0.json").rename(own / "g.json")))))
    pane.work.notes.update(run_twin_path=str(own / "twin.onnx"), time_profile_path=str(tmp_path / "prof"))
    name, sent, again = save_beside(pane).name, own.rename(tmp_path / "sent"), SlicerState(sample_pane())
    assert again.reopen(sent / name)
    paths = [again.pane.work.notes[each] for each in ("run_twin_path", "time_profile_path")]
    assert paths == [(sent / "twin.onnx").as_posix(), (tmp_path / "prof").as_posix()]
