import gc
import gzip
import io
import tarfile
import zipfile

import numpy
import onnx
import pytest

from graphtools import FormatError, limits, load, load_sample, save, slice_graph, zip_slice
from graphtools.formats import Dump, list_dumps
from tests.formats.ge.files import DUMP, WIRING, model, opened, refusal, saved, wiring

AIR = model().SerializeToString()


def named(name):
    return model(DUMP.replace('name: "g"', f'name: "{name}"')).SerializeToString()


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred(files, mode="w:gz"):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode=mode) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return out.getvalue()


PACKED = {
    "gz": gzip.compress(AIR),
    "zip": zipped({"run/model": AIR, "run/notes.txt": b"notes", "__MACOSX/run/._model": AIR}),
    "tar": tarred({"./model": AIR}, "w"),
    "tar that starts as a zip does": tarred({"PKG/model": AIR}, "w"),
    "tar.gz": tarred({"/run/model": AIR, "kernel.json": b'{"kernelName": "k"}'}),
    "gz in zip": zipped({"model.gz": gzip.compress(AIR)}),
}
RUN = {
    "ge_proto_00010_Build.txt": named("ten"),
    "ge_onnx_00010_graph_1_Build.pbtxt": named("twin"),
    "ge_proto_9_graph_1_PreRunBegin.txt.gz": gzip.compress(named("nine")),
    "ge_proto_00011_Crashed.txt": b"",
    "model.air": named("model"),
    "plog.log": b"[INFO] started",
}


@pytest.fixture(params=["folder", "zip", "tar.gz"])
def run(request, tmp_path):
    if request.param != "folder":
        return saved(tmp_path, zipped(RUN) if request.param == "zip" else tarred(RUN))
    for name, content in RUN.items():
        saved(tmp_path, content, name)
    return tmp_path


@pytest.mark.parametrize("kind", PACKED)
def test_an_archive_with_one_graph_opens_directly(kind, tmp_path):
    assert wiring(opened(tmp_path, PACKED[kind])) == WIRING


def test_dumps_are_listed_by_number_and_stage(run):
    assert list_dumps(run) == [
        Dump("ge_proto_9_graph_1_PreRunBegin.txt.gz", 9, "PreRunBegin", "9 PreRunBegin (ge_proto, graph 1)"),
        Dump("ge_proto_00010_Build.txt", 10, "Build", "10 Build (ge_proto)"),
        Dump("ge_onnx_00010_graph_1_Build.pbtxt", 10, "Build", "10 Build (ge_onnx, graph 1)"),
        Dump("ge_proto_00011_Crashed.txt", 11, "Crashed", "11 Crashed (ge_proto)"),
        Dump("model.air", None, "model", "model.air"),
    ]


def test_a_dump_is_chosen_by_path_number_or_stage(run):
    wanted = {"ge_onnx_00010_graph_1_Build.pbtxt": "twin", "010": "ten", "prerunbegin": "nine", "model": "model"}
    assert {member: load(run, member=member).name for member in wanted} == wanted


@pytest.mark.parametrize(
    ("member", "cause"),
    [
        (None, "holds 5 graphs: 'ge_proto_9_graph_1_PreRunBegin.txt.gz', "),
        ("modle.air", "Did you mean 'model.air'"),
        ("../graph", "holds no graph '../graph'"),
        ("11", "ge_proto_00011_Crashed.txt: the file is empty"),
    ],
)
def test_a_bad_choice_is_explained(run, member, cause):
    with pytest.raises(FormatError) as caught:
        load(run, member=member)
    assert cause in str(caught.value)


def test_the_runs_of_several_devices_are_told_apart(tmp_path):
    for device in "01":
        saved(tmp_path, AIR, f"device{device}/ge_proto_1_Build.txt")
    assert [dump.label for dump in list_dumps(tmp_path)] == [f"1 Build (ge_proto, device{n})" for n in "01"]
    with pytest.raises(FormatError, match="2 graphs that fit '1'"):
        load(tmp_path, member="1")


def test_a_plain_file_has_no_dumps(tmp_path):
    assert list_dumps(saved(tmp_path, AIR)) == []
    with pytest.raises(FormatError, match="not a folder or an archive"):
        load(tmp_path / "graph", member="1")


def test_our_own_download_opens(tmp_path):
    cut = slice_graph(load_sample("residual_network"), "block1/conv1")
    path = saved(tmp_path, zip_slice(cut))
    assert {dump.member for dump in list_dumps(path)} == {"sliced.json", "remaining.json"}
    assert wiring(load(path, member="remaining")) == wiring(cut.remaining)


def test_unpacked_files_live_exactly_as_long_as_their_graph(tmp_path):
    def open_others(start):
        for number in range(start, start + 2):
            load(saved(tmp_path, PACKED["gz"], f"other{number}"))
        gc.collect()

    half = slice_graph(opened(tmp_path, PACKED["zip"]), "scale").sliced
    sibling = half.source.with_name("notes.txt")
    open_others(0)
    assert sibling.read_bytes() == b"notes"
    del half
    open_others(2)
    assert not sibling.parent.exists()


def test_external_onnx_weights_come_out_of_an_archive(tmp_path):
    source = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["" : 17]> g (float[999] x) => (float[999] y) { y = Add(x, w) }'
    )
    weights = numpy.arange(999, dtype="float32")
    source.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    onnx.save(source, tmp_path / "m.onnx", save_as_external_data=True, location="m.data")
    graph = opened(tmp_path, zipped({name: (tmp_path / name).read_bytes() for name in ("m.onnx", "m.data")}))
    save(graph, tmp_path / "out" / "again.onnx")
    (written,) = onnx.load(tmp_path / "out" / "again.onnx").graph.initializer
    assert onnx.numpy_helper.to_array(written).tolist() == weights.tolist()


def test_a_replaced_archive_is_unpacked_again(tmp_path):
    assert [opened(tmp_path, gzip.compress(named(name))).name for name in ("one", "another")] == ["one", "another"]


def encrypted():
    data = bytearray(zipped({"model": AIR}))
    data[data.index(b"PK\1\2") + 8] |= 1
    return bytes(data)


REFUSED = [
    *(("damaged or cut short", PACKED[kind][:-30]) for kind in ("gz", "zip", "tar.gz")),
    ("damaged or cut short", PACKED["tar"][:600]),
    ("damaged or cut short", PACKED["tar.gz"][:-8] + bytes(8)),
    ("encrypted", encrypted()),
    ("holds no graph", zipped({})),
    ("holds no graph", zipped({"archive/data.pkl": b"\x80\x02", "archive/version": b"3"})),
    ("Git LFS pointer", gzip.compress(b"version https://git-lfs.github.com/spec/v1\n")),
    ("lies outside the archive", zipped({"../model": AIR})),
    ("inside two others", gzip.compress(gzip.compress(gzip.compress(AIR)))),
]


@pytest.mark.parametrize(("cause", "content"), REFUSED, ids=[cause for cause, _ in REFUSED])
def test_bad_archives_are_refused_with_the_cause(cause, content, tmp_path):
    assert cause in refusal(tmp_path, content)


@pytest.mark.parametrize("pack", [gzip.compress, lambda big: zipped({"a": big}), lambda big: tarred({"a": big})])
def test_the_unpacked_size_is_limited(pack, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10_000)
    assert "unpacked, it is past the limit" in refusal(tmp_path, pack(DUMP.encode() + b" " * 10_000))


def test_the_number_of_files_is_limited(run, monkeypatch):
    monkeypatch.setattr(limits, "MAX_MEMBERS", 3)
    with pytest.raises(FormatError, match="limit of 3 files"):
        list_dumps(run)


def test_the_lone_file_of_an_archive_is_opened_inside_its_folder_too(tmp_path):
    def packed(name, content):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr("run/model", content)
        return tmp_path / name

    assert wiring(load(packed("packed.zip", gzip.compress(DUMP.encode())))) == WIRING
    with pytest.raises(FormatError, match="run/model: this is a Git LFS pointer"):
        load(packed("pointer.zip", "version https://git-lfs.github.com/spec/v1\n"))


def test_the_dumps_of_an_archive_that_was_packed_again_can_be_listed_and_chosen(tmp_path):
    twice = saved(tmp_path, zipped({"run.tar.gz": tarred(RUN)}), "twice")
    assert list_dumps(twice) == list_dumps(saved(tmp_path, tarred(RUN)))
    assert load(twice, member="10").name == "ten"
