import io
import tracemalloc
import zipfile

import onnx
import pytest
from onnx import helper

from graphtools import FormatError, load, save, save_slice, slice_graph, zip_slice
from graphtools.formats.onnx import external
from graphtools.slicing.weights import half_weights
from tests.onnx_models import assert_same_outputs, assert_valid, export, floats, saved, two_layers

WEIGHT = 64 * 64 * 4


def with_external(folder, location="weights.bin", model=None):
    folder.mkdir(exist_ok=True)
    options = {"save_as_external_data": True, "location": "weights.bin", "convert_attribute": True}
    model = onnx.load(saved(model or two_layers(), folder, **options), load_external_data=False)
    for weight in model.graph.initializer:
        weight.external_data[0].value = location
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    return folder / "model.onnx"


def test_inline_weights_are_not_read_to_cut(tmp_path):
    path = saved(two_layers(1024), tmp_path)
    load(path)  # imports are not what is measured
    tracemalloc.start()
    weights = half_weights(slice_graph(load(path), "first"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert weights == (4 << 20, 4 << 20)
    assert peak < 1 << 20


def test_external_weights_stay_external_and_each_half_has_only_its_own(tmp_path):
    halves = export(path := with_external(tmp_path), "first", tmp_path)
    assert [half.with_suffix(".onnx.data").stat().st_size for half in halves] == [WEIGHT, WEIGHT]
    assert_valid(*halves)
    assert_same_outputs(path, halves, {"x": floats(3, 64)})
    assert "remaining.onnx.data" in zipfile.ZipFile(io.BytesIO(zip_slice(slice_graph(load(path), "first")))).namelist()


@pytest.mark.parametrize("is_external", [False, True])
def test_large_constants_in_nodes_and_subgraphs_arrive(is_external, tmp_path):
    model = two_layers()
    first, second = model.graph.node
    a, b = model.graph.initializer
    second.output[0] = "inner"
    branch = helper.make_graph([second], "branch", [], [helper.make_empty_tensor_value_info("inner")], [b])
    nodes = [
        helper.make_node("Constant", [], ["a"], value=a),
        helper.make_node("Constant", [], ["c"], value=helper.make_tensor("", onnx.TensorProto.BOOL, [], [True])),
        first,
        helper.make_node("If", ["c"], ["y"], then_branch=branch, else_branch=branch),
    ]
    model.graph.CopyFrom(helper.make_graph(nodes, "g", model.graph.input, model.graph.output))
    path = with_external(tmp_path, model=model) if is_external else saved(model, tmp_path)
    assert_same_outputs(path, export(path, "first", tmp_path), {"x": floats(3, 64)})


def test_weights_become_external_when_the_model_would_not_fit_a_message(tmp_path, monkeypatch):
    monkeypatch.setattr(external, "MAX_MESSAGE_BYTES", WEIGHT)
    save(load(path := saved(two_layers(), tmp_path)), tmp_path / "big.onnx")
    assert (tmp_path / "big.onnx").stat().st_size < 1000
    assert_same_outputs(path, [tmp_path / "big.onnx"], {"x": floats(1, 64)})


def test_without_its_weight_file_a_model_shows_its_cut_but_is_not_exported(tmp_path, cli):
    path = with_external(tmp_path)
    (tmp_path / "weights.bin").unlink()
    shown = cli("slice", path, "--cut", "first")
    assert (shown.code, "16,384 bytes of weights" in shown.out, "'weights.bin'" in shown.err) == (0, True, True)
    refused = cli("slice", path, "--cut", "first", "--out", tmp_path / "out")
    assert (refused.code, "weights.bin is missing" in refused.err, (tmp_path / "out").exists()) == (2, True, False)
    assert cli("verify", path, "--cut", "first", "--json").json["numeric"]["verdict"] == "cannot run"


@pytest.mark.parametrize("location", ["../other.bin", "..\\other.bin", "{}/other.bin", "link.bin"])
def test_a_location_outside_the_folder_is_refused(location, tmp_path):
    (tmp_path / "other.bin").write_bytes(bytes(2 * WEIGHT))
    path = with_external(tmp_path / "model", location.format(tmp_path))
    path.with_name("link.bin").symlink_to(tmp_path / "other.bin")
    with pytest.raises(FormatError, match="outside the model's folder"):
        load(path)


def test_a_model_and_its_weights_may_both_be_links_into_one_folder(tmp_path):
    path = with_external(tmp_path / "blobs")
    for name in ("model.onnx", "weights.bin"):
        (tmp_path / name).symlink_to(path.with_name(name))
    assert_same_outputs(path, export(tmp_path / "model.onnx", "first", tmp_path), {"x": floats(1, 64)})


def test_weights_uploaded_without_their_folder_are_found(tmp_path):
    graph = load(with_external(tmp_path, "data/weights.bin"))
    assert graph.node("b").attrs["value"].read() == two_layers().graph.initializer[1].raw_data


def test_a_short_or_changed_file_is_never_read_as_weights(tmp_path):
    path = with_external(tmp_path)
    graph = load(path)
    (tmp_path / "weights.bin").write_bytes(bytes(WEIGHT))
    with pytest.raises(FormatError, match="has changed"):
        save(graph, tmp_path / "out.onnx")
    with pytest.raises(FormatError, match="cut short"):
        save(load(path), tmp_path / "out.onnx")


def test_an_export_never_replaces_the_weights_of_its_source(tmp_path):
    half = export(with_external(tmp_path), "second", tmp_path)[0]
    renamed = half.rename(half.with_name("kept.onnx"))
    with pytest.raises(FormatError, match=r"sliced\.onnx\.data .* would be lost"):
        save_slice(slice_graph(load(renamed), "first"), half.parent)


def test_the_weight_files_of_an_earlier_cut_are_removed(tmp_path):
    export(with_external(tmp_path), "first", tmp_path)
    export(saved(two_layers(), tmp_path), "first", tmp_path)
    assert not list((tmp_path / "halves").glob("*.data"))
