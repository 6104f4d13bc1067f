import gc
import io
import shutil
import threading
import time
import weakref

import numpy
import onnx
import pytest

from graphtools import GraphToolsError, extract, list_samples
from graphtools.ui.state import Notes, OpenGraph, Pane, Source, readings
from graphtools.ui.state.colours import CHOICES, CUT, ERROR, OWN, TIME, colour_by, colour_choice, colours
from graphtools.ui.state.jobs import Job, jobs_since, start_job
from graphtools.ui.state.measures import ErrorMeasure, TimeMeasure
from graphtools.ui.state.model_inputs import inputs_of_region, model_inputs
from graphtools.ui.state.run_setup import ALONE, DEVICE, RUNTIME, file_notes
from graphtools.ui.state.tensors import findings, look_into, offers
from tests.bisection.models import model_of, saved

W, X = numpy.linspace(-3, 3, 2000, dtype="float32"), numpy.linspace(1, 2, 2000, dtype="float32")


def write(path, middle="Sin"):
    return saved(model_of(f"a = Mul(x, w) b = {middle}(a) y = Exp(b)", "(float[2000] x) => (float[2000] y)", w=W), path)


@pytest.fixture
def pane(tmp_path):
    numpy.savez(tmp_path / "x.npz", x=X)
    return Pane(OpenGraph.read(Source.of_path(str(write(tmp_path / "model.onnx")))))


def finished(job):
    assert job.wait(120)
    assert job.error is None
    return job.result


def endless(started):
    def work(progress):
        while True:
            started.set()
            try:
                progress(0.5, "Waiting")
            except Exception:
                continue
            threading.Event().wait(0.005)

    return work


def test_a_job_stops_when_told_or_when_another_takes_its_place():
    notes, started = Notes(), threading.Event()
    first = start_job(notes, "run", 1, "First", endless(started))
    assert started.wait(60)
    second = start_job(notes, "run", 2, "Second", endless(started))
    assert first.wait(60)
    assert second in jobs_since(time.monotonic())
    assert first not in jobs_since(time.monotonic())
    second.stop()
    assert second.wait(60)
    assert (second.is_stopped, second.result, second.error) == (True, None, None)


def test_stopping_a_repeat_leaves_the_result_and_another_graphs_job():
    notes, other = Notes(section="one"), Notes(section="other")
    elsewhere = start_job(other, "run", 1, "Elsewhere", endless(threading.Event()))
    assert finished(start_job(notes, "run", 1, "First", lambda progress: "dear")) == "dear"
    repeat = start_job(notes, "run", 1, "Again", endless(threading.Event()))
    repeat.stop()
    assert repeat.wait(60)
    assert (notes.result("run", 1).result, elsewhere.is_stopped) == ("dear", False)
    elsewhere.stop()


def test_a_job_that_fails_says_why():
    def refuse(progress):
        raise GraphToolsError("no such file")

    jobs = Job("Refused", refuse), Job("Broken", lambda progress: 1 / 0)
    assert all(job.wait(60) for job in jobs)
    assert jobs[0].error == "no such file"
    assert "ZeroDivisionError" in jobs[1].error


def test_colours_belong_to_the_settings_and_the_files_that_made_them(pane, tmp_path):
    notes = file_notes(pane)
    notes["run_twin_path"] = str(write(tmp_path / "twin.onnx", "Cos"))
    assert finished(ErrorMeasure(pane).start()).first_divergence == "B"
    values = colours(pane, ERROR)
    assert min(values.by_node, key=values.by_node.get) == "B"
    notes["run_against"] = ALONE
    assert colours(pane, ERROR) is None
    notes.update(run_against="A twin", run_folder_path="of another way")
    assert colours(pane, ERROR) is values
    write(tmp_path / "twin.onnx", "Identity")
    assert colours(pane, ERROR) is None


def test_the_optimiser_and_a_folder(pane, tmp_path):
    notes, folder = file_notes(pane), tmp_path / "device"
    notes["run_against"] = RUNTIME
    assert finished(ErrorMeasure(pane).start()).output_error.relative < 1e-6
    folder.mkdir()
    for name, value in {"x": X, "a": X * W, "b": numpy.cos(X * W), "stray": X}.items():
        numpy.save(folder / name, value)
    notes.update(run_against=DEVICE, run_folder_path=str(folder))
    report = finished(ErrorMeasure(pane).start())
    assert (report.first_divergence, [name for name, _ in report.left_out]) == ("B", ["stray.npy"])
    assert set(colours(pane, ERROR).by_node) == {"A", "B"}


def test_a_profile_of_another_graph_colours_nothing(pane, tmp_path):
    file_notes(pane).update(time_way="From a profile", time_profile_path=str(file := tmp_path / "op_summary.csv"))
    for rows, times in (("A,5\nB,70\n", {"A": 5, "B": 70}), ("other,5\n", None)):
        file.write_text(f"Op Name,Task Duration(us)\n{rows}")
        finished(TimeMeasure(pane).start())
        assert (colours(pane, TIME) and colours(pane, TIME).by_node) == times


def test_every_choice_is_kept_once_made_and_can_be_undone(pane):
    for choice in reversed(CHOICES[1:]):
        colour_by(pane, choice)
        assert colours(pane) is colours(pane)
        assert (colours(pane) is None) == (choice in (TIME, ERROR, OWN))
    pane.undo()
    assert colour_choice(pane) == CHOICES[2]


@pytest.mark.parametrize("value", [7, ["a"], {"upload": "gone"}, "\0"])
def test_a_session_may_hold_anything(pane, value):
    names = "colour_by figure run_against run_twin run_twin_path run_samples run_rtol own_values own_values_path"
    finished(TimeMeasure(pane).start())
    file_notes(pane).update(
        dict.fromkeys([*names.split(), "run_timeout", "run_runtime", "time_runs"], value), run_against=ALONE
    )
    finished(ErrorMeasure(pane).start())
    file_notes(pane)["run_against"] = value
    assert colour_choice(pane) == CUT
    assert colours(pane, ERROR) is colours(pane, OWN) is None


def test_the_inspector_gives_a_weight_and_a_measured_tensor(pane, tmp_path):
    file_notes(pane).update(run_against=ALONE, run_inputs_path=str(tmp_path / "x.npz"))
    finished(ErrorMeasure(pane).start())
    position = pane.graph.positions["A"]
    for offer, array in zip(offers(pane, position), (W, X * W), strict=True):
        found = finished(look_into(pane, offer))
        assert (found["min"], found["max"], found["size"]) == (array.min(), array.max(), 2000)
        assert numpy.array_equal(numpy.load(io.BytesIO(offer.npy(0))), array)
    file_notes(pane)["run_inputs_path"] = None
    weight, tensor = findings(pane, position)
    assert weight["contents"]
    assert "made-up" in tensor["basis"]
    assert "contents" not in tensor


def test_values_come_from_the_users_inputs(pane, tmp_path):
    assert "made-up" in model_inputs(pane).title
    file_notes(pane)["run_inputs_path"] = str(tmp_path / "x.npz")
    (value,) = inputs_of_region(extract(pane.graph, nodes="B"), model_inputs(pane)).values()
    assert numpy.array_equal(value, X * W)
    file_notes(pane)["run_inputs"] = {"upload": "gone"}
    with pytest.raises(GraphToolsError, match="no longer has"):
        model_inputs(pane).samples(pane.graph)


def test_a_result_goes_when_a_file_in_its_folder_is_rewritten(pane, tmp_path):
    (folder := tmp_path / "prof/device_0").mkdir(parents=True)
    (file := folder / "op_summary.csv").write_text("Op Name,Task Duration(us)\nA,5\nB,70\n")
    file_notes(pane).update(time_way="From a profile", time_profile_path=str(folder.parent))
    assert finished(TimeMeasure(pane).start()).nodes == TimeMeasure(pane).report.nodes
    file.write_text("Op Name,Task Duration(us)\nA,500\nB,70\n")
    assert TimeMeasure(pane).report is None


def test_a_result_goes_when_the_twins_weights_are_rewritten(pane, tmp_path):
    onnx.save(onnx.load(tmp_path / "model.onnx"), tmp_path / "twin.onnx", save_as_external_data=True, location="w.bin")
    file_notes(pane)["run_twin_path"] = str(tmp_path / "twin.onnx")
    assert finished(ErrorMeasure(pane).start()) is ErrorMeasure(pane).report
    (tmp_path / "w.bin").write_bytes((-W).tobytes())
    assert ErrorMeasure(pane).report is None


def test_results_do_not_hold_their_graph(tmp_path, monkeypatch):
    monkeypatch.setattr(readings, "MOST_GRAPHS", 1)
    source = Source.of_path(str(shutil.copy(list_samples()["text_classifier"].path, tmp_path)))
    pane = Pane(OpenGraph.read(source))
    file_notes(pane)["run_against"] = ALONE
    reports = [finished(measure(pane).start()) for measure in (ErrorMeasure, TimeMeasure)]
    graph = weakref.ref(pane.graph)
    pane.open(Source.of_sample("control_flow"))
    gc.collect()
    assert graph() is None
    pane.open(source)
    assert (ErrorMeasure(pane).report, TimeMeasure(pane).report.nodes) == (reports[0], reports[1].nodes)
    assert colours(pane, TIME).by_node
