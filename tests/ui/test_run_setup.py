import io
import json
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy
import onnx
import pytest

from graphtools import GraphToolsError, load, load_sample
from graphtools.comparing import compare_values
from graphtools.ui.colouring.measured import node_errors
from graphtools.ui.state import OpenGraph, Pane, Source
from graphtools.ui.state.desk import Desk, desk_folder
from graphtools.ui.state.earlier_setups import BY_RUNNING, bring_back, set_aside
from graphtools.ui.state.measures import ErrorMeasure, FaultMeasure
from graphtools.ui.state.repairs import RepairMeasure
from graphtools.ui.state.run_setup import feeding, file_notes, other_side_settings
from graphtools.ui.state.saving import session_of
from graphtools.ui.state.slicer import SlicerState
from graphtools.ui.state.uploads import Upload
from tests.ui.test_measures import finished

RELEASED = Path(__file__).parents[1] / "released" / "separate_forms"
IDS = numpy.ones((1, 4), "int64")


def sample(name, journal=None):
    return Pane(OpenGraph.read(Source.of_sample(name), journal=journal))


def assert_whole(pane):
    notes, side = file_notes(pane), other_side_settings(pane)
    assert (side["way"], side["twin"].path, side["rtol"], side["atol"]) == ("A twin", Path("/m/twin.onnx"), 0.01, 0.5)
    assert (notes["run_folder_path"], notes["run_compiled_path"], notes["run_samples"]) == ("/m/dump", "/m/m.om", 5)
    assert feeding(pane).given.path == Path("/m/error.npz")
    assert (notes["bisect_judge"], notes["bisect_faults"], notes["time_runs"]) == (BY_RUNNING, 2, 7)
    assert (pane.opened.dims, pane.work.names) == ({"tokens": 9}, ("hidden",))
    assert set_aside(notes) == {
        "Bisect": {"run_against": "A runtime", "run_samples": 2},
        "Time": {"run_inputs_path": "/m/time.npz"},
    }
    bring_back(notes, "Bisect")
    assert other_side_settings(pane)["runtime"] == "optimized"
    assert set_aside(notes)["the views before Bisect"] == {"run_against": "A twin", "run_samples": 5}
    pane.undo()


def test_a_released_session_opens_whole_and_is_saved_whole(tmp_path):
    slicer = SlicerState(sample("control_flow"))
    assert slicer.reopen(RELEASED / "session.json")
    (tmp_path / "again.json").write_text(session_of(slicer.pane).to_text())
    assert_whole(slicer.pane)
    slicer = SlicerState(sample("control_flow"))
    assert slicer.reopen(tmp_path / "again.json")
    assert_whole(slicer.pane)


def test_released_kept_work_opens_whole_with_its_undo(tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHTOOLS_STATE", str(tmp_path))
    desk_folder().mkdir()
    shutil.copy(RELEASED / "desk.json", desk_folder() / f"{'a' * 16}.json")
    assert_whole(pane := sample("text_classifier", Desk.resume("a" * 16).journal("slicer")))
    pane.undo()
    assert feeding(pane).is_made_up
    pane.redo()
    assert feeding(pane).title == "error.npz"


def test_inputs_come_in_every_form(tmp_path):
    (data := tmp_path / "sets/test_data_set_0").mkdir(parents=True)
    (runs := tmp_path / "runs").mkdir()
    onnx.save_tensor(onnx.numpy_helper.from_array(IDS, "ids"), data / "input_0.pb")
    numpy.save(tmp_path / "ids.npy", IDS)
    numpy.savez(runs / "0.npz", ids=IDS)
    archives = [Path(shutil.make_archive(str(tmp_path / each), "zip", tmp_path, each)) for each in ("sets", "runs")]
    notes = file_notes(pane := sample("text_classifier"))
    for path in (data, data.parent, runs, tmp_path / "ids.npy", *archives):
        notes["run_inputs_path"] = str(path)
        assert [[each.tolist() for each in run.values()] for run in feeding(pane).samples()] == [[IDS.tolist()]]
    for path in (data / "input_0.pb", runs / "0.npz", *archives):
        with path.open("rb") as file:
            notes["run_inputs"] = {"upload": (upload := Upload.of([file])).token}
        assert [[each.tolist() for each in run.values()] for run in feeding(pane).samples()] == [[IDS.tolist()]], upload
    notes.update(run_inputs=None, run_inputs_path=str(tmp_path / "none.npz"))
    with pytest.raises(GraphToolsError, match="none"):
        feeding(pane).samples()


def test_a_repair_is_amended_by_hand_and_its_download_is_the_judged_file(tmp_path):
    measure = RepairMeasure(sample("rms_norm"))
    repairs = finished(measure.start())
    best = measure.chosen(repairs)
    zipfile.ZipFile(io.BytesIO(repairs.zipped(best))).extractall(tmp_path)
    assert tuple((tmp_path / "keep.txt").read_text().split()) == best
    assert json.loads((tmp_path / "repair.json").read_text())["met"]
    assert compare_values(load_sample("rms_norm"), load(tmp_path / "mixed.onnx")).verdict == "agrees"
    measure.toggle(repairs, best[0])
    assert repairs.proof(measure.chosen(repairs)) is None
    measure.judge(repairs)
    finished(measure.judging(repairs))
    assert not repairs.proof(measure.chosen(repairs)).met
    measure.toggle(repairs, best[0])
    assert measure.chosen(repairs) == best


def test_a_sound_twin_is_not_said_to_be_mended():
    measure = RepairMeasure(sample("text_classifier"))
    repairs = finished(measure.start())
    measure.toggle(repairs, repairs.repairer.candidates[0])
    measure.judge(repairs)
    finished(measure.judging(repairs))
    assert "leaves the twin sound" in repairs.proof(measure.chosen(repairs)).summary


def test_a_stopped_search_keeps_its_best(monkeypatch):
    from graphtools.repairing.search import Search

    prune, measure = Search._prune, RepairMeasure(sample("rms_norm"))

    def stopping(*arguments):
        measure.job.stop()
        prune(*arguments)

    monkeypatch.setattr(Search, "_prune", stopping)
    file_notes(measure._pane)["run_samples"] = 5
    assert finished(measure.start()) is None
    measure.judge(repairs := measure.report)
    finished(measure.judging(repairs))
    proof = repairs.proof(measure.chosen(repairs))
    assert proof.met
    assert "stopped" in proof.notes[0]


def test_a_tensor_that_is_not_ranked_is_not_coloured():
    report = compare_values(load_sample("rms_norm"), load_sample("rms_norm"))
    first, *rest = report.tensors
    unranked = replace(report, tensors=(first._replace(is_ranked=False), *rest))
    assert node_errors(report, "SQNR").by_node.keys() - node_errors(unranked, "SQNR").by_node.keys() == {first.node}


def test_the_outputs_are_announced_before_the_table():
    for kind in (ErrorMeasure, FaultMeasure):
        finished(job := kind(sample("rms_norm")).start())
        assert job.interim.startswith("The other side differs")
