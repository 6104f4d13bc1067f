"""Reading a source, and what of the work goes on to the next one."""

import gc
import os
import weakref
from dataclasses import replace

import pytest

from graphtools import GraphToolsError, save
from graphtools.ui.state import OpenGraph, Pane, Source, readings
from tests.sketch import chain


def test_a_folder_opens_on_its_first_dump_that_is_not_damaged(run):
    folder = replace(run[0], member=None)
    assert (OpenGraph.read(folder).source, OpenGraph.read(folder).skipped) == (run[0], None)
    damaged = "ge_proto_00000_Begin.txt"
    (folder.path / damaged).write_text('graph { op { name: "cut sh')
    pane = Pane(OpenGraph.read(folder))
    assert pane.opened.source == run[0]
    assert damaged in pane.error
    with pytest.raises(GraphToolsError, match=damaged):
        OpenGraph.read(replace(folder, member=damaged))


def test_a_source_that_does_not_open_changes_only_the_error(sample_pane, tmp_path):
    pane = sample_pane()
    pane.select("stem/relu")
    opened, cut = pane.opened, pane.cut
    assert not pane.open(Source.of_path(str(tmp_path / "absent.onnx")))
    assert "absent.onnx" in pane.error
    assert (pane.opened, pane.cut, pane.selected) == (opened, cut, "stem/relu")
    pane.toggle("head/pool")
    assert pane.error is None


def test_within_a_run_the_cut_keeps_the_names_that_one_dump_lacks(run):
    pane = Pane(OpenGraph.read(run[0]))
    pane.set_cut(["x", "n0", "n3"], exact=True)
    pane.opened.stage = "merge"
    pane.open(run[1])
    assert (pane.cut_names, pane.absent_names) == (("x", "n0"), ("n3",))
    pane.open(run[2])
    assert (pane.cut_names, pane.work.exact, pane.opened.stage) == (("x", "n0", "n3"), True, "merge")


def test_a_subgraphs_cut_outlasts_a_dump_without_that_subgraph(run):
    pane = Pane(OpenGraph.read(run[3]))
    pane.enter("loop_body")
    pane.set_cut(["doubled"])
    pane.open(run[0])
    pane.open(run[3])
    pane.enter("loop_body")
    assert pane.cut_names == ("doubled",)


def test_another_file_takes_the_names_that_it_has_and_a_sample_takes_none(run, tmp_path):
    save(chain(2), tmp_path / "short.json")
    pane = Pane(OpenGraph.read(run[0]))
    pane.set_cut(["n0", "n3"])
    pane.opened.stage, pane.rules = "merge", "memory"
    pane.open(Source.of_path(str(tmp_path / "short.json")))
    assert (pane.work.names, pane.opened.stage, pane.rules) == (("n0",), "describe", "memory")
    pane.open(Source.of_sample("control_flow"))
    assert pane.work.names == ("choose",)


def test_four_files_stay_in_memory_and_the_dumps_of_a_run_count_as_one(run, tmp_path):
    def read(number):
        save(chain(2), tmp_path / f"{number}.json")
        return weakref.ref(readings.read(Source.of_path(str(tmp_path / f"{number}.json"))).graph)

    files = [read(number) for number in range(6)]
    dumps = [weakref.ref(readings.read(source).graph) for source in run]
    gc.collect()
    assert [each() is not None for each in files] == [False] * 3 + [True] * 3
    assert all(each() is not None for each in dumps)


def test_a_result_outlasts_its_graph_but_not_a_rewrite(run, tmp_path, monkeypatch):
    monkeypatch.setattr(readings, "MOST_GRAPHS", 2)
    pane = Pane(OpenGraph.read(run[0]))
    pane.set_cut(["n1"])
    pane.work.notes.keep_result("a result", (), "dear")
    graph = weakref.ref(pane.graph)
    for number in range(2):
        save(chain(2), tmp_path / f"{number}.json")
        pane.open(Source.of_path(str(tmp_path / f"{number}.json")))
    gc.collect()
    assert graph() is None
    pane.open(run[0])
    pane.open(run[0], afresh=True)
    assert (pane.cut_names, pane.work.notes.result("a result", ())) == (("n1",), "dear")
    file = run[0].path / run[0].member
    before = file.stat()
    file.write_text(file.read_text().replace("n3", "m3"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    pane.open(run[0], afresh=True)
    assert pane.work.notes.result("a result", ()) is None
