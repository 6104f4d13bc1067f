"""Every uploaded file is used, or is named as not used."""

import json
import shutil
from io import BytesIO

import onnx
import pytest

from graphtools import GraphToolsError, save
from graphtools.formats import weight_files
from graphtools.session import Session, is_session, load_session
from graphtools.ui.state import Source
from graphtools.ui.state.slicer import SlicerState
from graphtools.ui.state.uploads import Upload
from graphtools.ui.state.weight_uploads import with_earlier
from tests.onnx_models import two_layers
from tests.sketch import chain


def upload_of(*paths):
    files = [BytesIO(path.read_bytes()) for path in paths]
    for file, path in zip(files, paths, strict=True):
        file.name = path.name
    return Upload.of(files)


def written(path, length):
    path.parent.mkdir(exist_ok=True)
    save(chain(length), path)
    return path


@pytest.fixture
def slicer(sample_pane):
    return SlicerState(sample_pane())


def test_two_graphs_of_one_name_both_open(slicer, tmp_path):
    assert slicer.open_upload(upload_of(written(tmp_path / "a/g.json", 2), written(tmp_path / "b/g.json", 5)))
    opened = slicer.pane.opened
    graphs = [Source.of_upload(opened.source.upload, dump.member).load() for dump in opened.dumps]
    assert sorted("n4" in graph.positions for graph in graphs) == [False, True]
    assert opened.unused_uploads == []


def test_files_that_cannot_be_paired_are_refused(tmp_path):
    files = [written(tmp_path / folder / name, 1) for folder in "ab" for name in ("g.json", "w.json")]
    with pytest.raises(GraphToolsError, match="no telling which belong together"):
        upload_of(*files)


def test_a_session_goes_to_the_graph_that_came_with_it(slicer, tmp_path):
    graph = written(tmp_path / "g.json", 5)
    (session := tmp_path / "work.json").write_text(Session(graph, cut=("n2",)).to_text())
    assert slicer.open_upload(upload_of(session, graph))
    assert slicer.pane.cut_names == ("n2",)
    assert slicer.pane.opened.source.run == Source.of_upload(upload_of(graph)).run


@pytest.mark.parametrize("form", ["zip", "gztar"])
@pytest.mark.parametrize("others", [0, 1])
def test_a_session_in_an_archive_is_reopened_on_the_graph_in_it(slicer, tmp_path, form, others):
    graph = written(tmp_path / "run/g.json", 5)
    if others:
        written(tmp_path / "run/a.json", 2)
    (tmp_path / "run/work.json").write_text(Session(graph, cut=("n2",)).to_text())
    archive = tmp_path / shutil.make_archive(tmp_path / "run", form, tmp_path, "run")
    shutil.rmtree(graph.parent)
    assert slicer.open_upload(upload_of(archive))
    assert slicer.pane.cut_names == ("n2",)
    assert slicer.pane.opened.source.upload
    assert "n4" in slicer.pane.graph.positions


def test_several_sessions_in_an_archive_are_named(slicer, tmp_path):
    graph = written(tmp_path / "run/g.json", 5)
    for name in ("one.json", "two.json"):
        (graph.parent / name).write_text(Session(graph, cut=("n2",)).to_text())
    assert slicer.open_upload(upload_of(tmp_path / shutil.make_archive(tmp_path / "run", "zip", graph.parent)))
    assert slicer.pane.cut_names == ()
    assert "'one.json'" in slicer.pane.notices[-1][1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("was_at", ["/gone/g.json", "C:\\gone\\g.json", "models/g.json"])
def test_a_moved_session_with_sorted_keys_finds_the_graph_beside_it(slicer, tmp_path, was_at, encoding):
    graph = written(tmp_path / "g.json", 50)
    document = json.loads(Session(graph, cut=tuple(f"n{n}" for n in range(40))).to_text())
    document["source"]["path"] = was_at
    (session := tmp_path / "work.json").write_text(json.dumps(document, sort_keys=True, indent=2), encoding)
    assert load_session(session).path == graph
    assert slicer.open(Source.of_path(str(session)))
    assert len(slicer.pane.cut_names) == 40


def test_a_graph_that_mentions_the_format_is_no_session(tmp_path):
    (file := tmp_path / "g.json").write_text(json.dumps({"attrs": {"format": "graphtools-session"}, "nodes": []}))
    assert not is_session(file)


def test_a_twin_and_its_weights_come_in_either_order(tmp_path):
    model, weights = tmp_path / "twin.onnx", tmp_path / "twin.data"
    onnx.save(two_layers(), model, save_as_external_data=True, location=weights.name, size_threshold=0)
    for first, second in ((model, weights), (weights, model)):
        joined = with_earlier(upload_of(second), upload_of(first))
        (found,) = weight_files(Source.of_upload(joined).load())
        assert found.read_bytes() == weights.read_bytes()
    # Another model of the same names must not take the earlier one's weights.
    assert [file.name for file in with_earlier(upload_of(model), joined).files] == [model.name]
