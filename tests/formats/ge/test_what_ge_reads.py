"""What GE's own loader was seen to misread. The written files are read with protobuf alone."""

import json

import pytest

from graphtools import Descriptor, DType, FormatError, Tensor, load, save
from graphtools.changes import read_history
from graphtools.formats import list_dumps
from graphtools.formats.ge.schema import ModelDef
from graphtools.formats.opening import dumps
from tests.formats.ge.files import DUMP, model, om, partitions, saved
from tests.sketch import graph_of, op

RANKS = "_src_out_peer_index_for_ge_txt_load"
PAIR = Descriptor("", "float32", (2, 3))


def ops_in(path):
    return {each.name: each for each in ModelDef.FromString(path.read_bytes()).graph[0].op}


def rules(done):
    return {each["rule"] for each in done.json["findings"]}


def fan(*source):
    return graph_of(
        *(source or [op("x", "Data", outputs=[PAIR], index=0)]),
        op("a", "Relu", "x", outputs=[PAIR]),
        op("b", "Add", "a", "a", outputs=[PAIR]),
        op("out", "NetOutput", "b"),
    )


def ranked(folder, list_type):
    save(fan(), folder / "g.air")
    message = ModelDef.FromString((folder / "g.air").read_bytes())
    for each in message.graph[0].op[1:]:
        each.attr[RANKS].list.i[:] = range(len(each.input))
        each.attr[RANKS].list.val_type = list_type
    (folder / "g.air").write_bytes(message.SerializeToString())
    return folder / "g.air"


@pytest.mark.parametrize("list_type", [0, 2])
def test_peer_ranks_are_untyped_in_a_piece(cli, tmp_path, list_type):
    cli("slice", ranked(tmp_path, list_type), "--cut", "a", "--out", tmp_path / "h")
    ranks = ops_in(tmp_path / "h/remaining.air")["b"].attr[RANKS].list
    assert (list(ranks.i), ranks.val_type) == ([0, 1], 0)


def test_typed_peer_ranks_are_found_and_removed(cli, tmp_path):
    assert "atc-peer-ranks" not in rules(cli("check", ranked(tmp_path, 0), "--for", "atc", "--json"))
    assert "atc-peer-ranks" in rules(cli("check", ranked(tmp_path, 2), "--for", "atc", "--json"))
    cli("convert", tmp_path / "g.air", tmp_path / "fit.air", "--for", "atc")
    assert not any(RANKS in each.attr for each in ops_in(tmp_path / "fit.air").values())


def test_every_descriptor_gets_a_layout_a_dtype_and_an_origin_shape(cli, tmp_path):
    value = Tensor.from_bytes(PAIR, bytes(24))
    save(fan(op("x", "Const", outputs=[Descriptor(shape=(2, 3))], value=value)), tmp_path / "g.json")
    found = rules(cli("check", tmp_path / "g.json", "--for", "atc", "--json"))
    assert found >= {"atc-no-layout", "atc-no-dtype", "atc-no-origin-shape"}
    cli("slice", tmp_path / "g.json", "--cut", "a", "--format", "air", "--out", tmp_path / "h")
    for half in (tmp_path / "h/sliced.air", tmp_path / "h/remaining.air"):
        for each in (d for node in ops_in(half).values() for d in (*node.input_desc, *node.output_desc)):
            origin = list(each.attr["origin_shape"].list.i), each.attr["origin_shape_initialized"].b
            assert (each.layout, each.dtype, origin) == ("ND", 1, ([2, 3], True))
        assert not rules(cli("check", half, "--for", "atc", "--json"))


def test_a_single_operator_is_spelt_as_atc_reads_it(cli, tmp_path):
    flags = Descriptor("", "bool", (2,), "ND")
    own = {"N": 2, "to": DType("int32"), "_input_name_key": ["x1", "x0"], "_input_name_value": [1, 0]}
    graph = graph_of(
        op("x", "Data", outputs=[flags]),
        op("k", "Const", outputs=[flags], value=Tensor.from_bytes(flags, b"\1\0")),
        op("m", "Pack", "x", "k", outputs=[flags], **own),
    )
    save(graph, tmp_path / "g.json")
    done = cli("extract", tmp_path / "g.json", "--node", "m", "--singleop", "--out", tmp_path / "op.json")
    (entry,) = json.loads((tmp_path / "op.json").read_text())
    assert entry["input_desc"] == [{"name": x, "format": "ND", "type": "bool", "shape": [2]} for x in ("x0", "x1")]
    assert {"name": "to", "type": "data_type", "value": 3} in entry["attr"]
    assert "whose value ATC drops" in done.err


def with_file_constant(folder, ending, **attrs):
    folder.mkdir(exist_ok=True)
    save(fan(op("x", "FileConstant", outputs=[PAIR], **attrs)), folder / f"g{ending}")
    return folder / f"g{ending}"


@pytest.mark.parametrize("ending", [".txt", ".air", ".json"])
def test_a_file_constant_brings_its_bytes_to_each_piece_that_holds_it(cli, tmp_path, ending):
    source = with_file_constant(tmp_path / "in", ending, location="w/all", offset=8, length=24)
    saved(tmp_path / "in", bytes(range(40)), "w/all")
    for _ in range(2):
        assert not cli("slice", source, "--cut", "a", "--out", tmp_path / "h").err
    attrs = load(tmp_path / f"h/sliced{ending}").node("x").attrs
    (file,) = (tmp_path / "h").rglob("*.bin")
    assert (file, attrs["offset"], file.read_bytes()) == (tmp_path / "h" / attrs["location"], 0, bytes(range(8, 32)))


def test_a_file_outside_the_models_folder_is_not_copied(cli, tmp_path):
    (tmp_path / "private").write_bytes(bytes(24))
    source = with_file_constant(tmp_path / "in", ".air", file_path="../private")
    assert "not in the model's folder" in cli("slice", source, "--cut", "a", "--out", tmp_path / "h").err
    assert not list((tmp_path / "h").rglob("*.bin"))


def test_each_model_of_an_om_is_listed_and_opens_with_its_own_weights(cli, tmp_path):
    second = model(DUMP.replace('name: "g"', 'name: "child"'))
    saved(tmp_path, om(partitions(), partitions(second, b"12345678")), "two.om")
    file = tmp_path / "two.om"
    assert [dump.member for dump in list_dumps(file)] == ["0_g", "1_child"]
    for member in ("1", "child", "1_child"):
        graph = load(file, member=member)
        assert (graph.name, graph.node("w").attrs["value"].read(), graph.warnings) == ("child", b"12345678", ())
    assert "1_child" in cli("info", file, "--list").out
    assert cli("history", file).code == 2
    with pytest.raises(FormatError, match="holds no graph '2'"):
        load(file, member="2")


def test_a_history_passes_over_subgraph_dumps_and_lists_its_folder_once(tmp_path, monkeypatch):
    for number, stage in enumerate(["PreRunBegin", "FusionAfter", "FusionAfter_Subgraph", "Sorted"]):
        (tmp_path / f"ge_proto_{number:05}_graph_0_{stage}.txt").write_text(DUMP)
    walks, files_in = [], dumps.files_in
    monkeypatch.setattr(dumps, "files_in", lambda folder: walks.append(folder) or files_in(folder))
    assert [dump.number for dump in read_history(tmp_path).dumps] == [0, 1, 3]
    assert len(walks) == 1
