import pytest

from graphtools import FormatError, load, save, save_slice, slice_graph
from graphtools.formats.ge import stored_weights
from graphtools.formats.ge.schema import ModelDef
from tests.formats.ge.files import WEIGHTS, WIRING, model, opened, refusal, saved, wiring


def with_weights():
    message = model()
    message.graph[0].op[1].attr["value"].t.data = WEIGHTS
    return message


def with_location(location, length=8):
    message = model()
    message.graph[0].op[1].attr["location"].s = location.encode()
    message.graph[0].op[1].attr["length"].i = length
    return message.SerializeToString()


def test_an_air_file_is_cut_into_air_files(tmp_path):
    graph = opened(tmp_path, with_weights().SerializeToString())
    assert (graph.format, wiring(graph)) == ("air", WIRING)
    sliced, remaining, _ = save_slice(slice_graph(graph, "scale"), tmp_path / "out")
    assert (sliced.name, remaining.name) == ("sliced.air", "remaining.air")
    assert ModelDef.FromString(remaining.read_bytes()).graph[0].op[1].attr["value"].t.data == WEIGHTS


def test_unknown_fields_are_kept_and_named(tmp_path):
    message = model()
    message.graph[0].op[2].MergeFromString(b"\xc0\x06\x07")
    graph = opened(tmp_path, message.SerializeToString())
    assert "'OpDef.104'" in graph.warnings[0]
    save(graph, tmp_path / "native.json")
    save(load(tmp_path / "native.json"), tmp_path / "again.air")
    assert ModelDef.FromString((tmp_path / "again.air").read_bytes()) == message


def test_weights_in_files_come_along(tmp_path):
    saved(tmp_path, WEIGHTS, "air_weight/w")
    save(opened(tmp_path, with_location("air_weight/w")), tmp_path / "elsewhere" / "again.air")
    assert ModelDef.FromString((tmp_path / "elsewhere" / "again.air").read_bytes()) == with_weights()


@pytest.mark.parametrize("name", ["big.air", "big.txt"])
def test_weights_too_big_for_a_message_go_to_files(name, tmp_path, monkeypatch):
    monkeypatch.setattr(stored_weights, "INLINE_LIMIT", 4)
    save(opened(tmp_path, with_weights().SerializeToString()), tmp_path / name)
    assert (tmp_path / "air_weight" / name / "0.bin").read_bytes() == WEIGHTS
    assert WEIGHTS not in (tmp_path / name).read_bytes()
    assert load(tmp_path / name).node("w").attrs["value"].read() == WEIGHTS


def test_a_missing_weight_file_is_a_warning(tmp_path):
    assert "'air_weight/w'" in opened(tmp_path, with_location("air_weight/w")).warnings[0]


def test_a_weight_file_must_be_whole_and_beside_the_model(tmp_path):
    saved(tmp_path, WEIGHTS, "w")
    assert "cut short" in refusal(tmp_path, with_location("w", 9))
    assert "outside the model's folder" in refusal(tmp_path / "inner", with_location("../w"))


def test_weights_that_changed_on_disk_are_not_exported(tmp_path):
    weights = saved(tmp_path, WEIGHTS, "w")
    graph = opened(tmp_path, with_location("w"))
    weights.write_bytes(b"other bytes")
    with pytest.raises(FormatError, match="has changed since it was opened"):
        save(graph, tmp_path / "again.air")
    assert not (tmp_path / "again.air").exists()


def test_every_truncation_is_refused(tmp_path):
    data = model().SerializeToString()
    for length in range(2, len(data), 7):
        assert "cut short" in refusal(tmp_path, data[:length])


def constant_in_a_file(folder, op_type):
    message = model()
    w = message.graph[0].op[1]
    del w.attr["value"]
    w.type, w.attr["location"].s, w.attr["length"].i = op_type, b"air_weight/w", len(WEIGHTS)
    saved(folder, WEIGHTS, "air_weight/w")
    return opened(folder, message.SerializeToString())


def test_a_constant_with_a_location_and_no_value_carries_its_weights_into_an_export(tmp_path):
    save(constant_in_a_file(tmp_path, "Const"), tmp_path / "elsewhere" / "copy.air")
    assert load(tmp_path / "elsewhere" / "copy.air").node("w").attrs["value"].to_numpy().tolist() == [1.5, -2.0]


def test_a_file_constant_keeps_its_location_and_warns_only_without_its_file(tmp_path):
    graph = constant_in_a_file(tmp_path, "FileConstant")
    assert dict(graph.node("w").attrs) == {"location": "air_weight/w", "length": 8}
    assert not graph.warnings
    (tmp_path / "air_weight/w").unlink()
    assert "FileConstant 'w' are in files of their own" in load(graph.source).warnings[0]
