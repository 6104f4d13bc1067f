import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from graphtools import FormatError, Graph, load, save, save_slice, slice_graph, verify_structure
from graphtools.formats import list_dumps
from graphtools.opmap import MappingError, map_ops
from graphtools.registry.plugins import plugins

TEXT = "toy\nx Data 0\na Relu x:0\nb Add a:0 x:0\nout NetOutput b:0\n"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lay out a package as pip does, with an entry point for the toy format and one for each further record."""

    def installed(**records):
        site = tmp_path / "site"
        (info := site / "toy-1.0.dist-info").mkdir(parents=True)
        shutil.copy(Path(__file__).with_name("toy_format.py"), site)
        entries = ["[graphtools.formats]", "toy = toy_format:TOY"]
        for name, record in records.items():
            (site / f"{name}.py").write_text(
                f"from dataclasses import replace\nfrom toy_format import *\nIT = {record}"
            )
            entries.append(f"{name} = {name}:IT")
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: toy\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text("\n".join(entries))
        monkeypatch.syspath_prepend(site)
        modules.extend(records)
        plugins.cache_clear()

    modules = ["toy_format"]
    yield installed
    plugins.cache_clear()
    for name in modules:
        sys.modules.pop(name, None)


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "graphs" / "model").parent.mkdir()
    path.write_text(TEXT)
    return path


def test_a_format_from_another_package_opens_cuts_and_saves(install, file, tmp_path):
    with pytest.raises(FormatError, match="not a graph"):
        load(file)
    install()
    graph = load(file)
    assert (graph.format, str(graph.node("b"))) == ("toy", "b = Add(a:0, x:0)")
    sliced, remaining, mapping = save_slice(slice_graph(graph, "a"), tmp_path / "halves")
    assert (sliced.name, remaining.name, load(remaining).format) == ("sliced.toy", "remaining.toy", "toy")
    assert [node.type for node in load(sliced).nodes] == ["Data", "Relu", "NetOutput"]
    assert verify_structure(graph, load(sliced), load(remaining), json.loads(mapping.read_text())) == []
    save(graph, tmp_path / "again.TOY")
    assert (tmp_path / "again.TOY").read_text() == TEXT


def test_the_commands_and_folders_take_it_too(install, file, cli, tmp_path):
    install()
    assert [dump.member for dump in list_dumps(file.parent)] == ["model"]
    assert cli("info", file.parent, "--json").json["format"] == "toy"
    assert cli("chain", file, "--parts", 2, "--out", tmp_path / "pieces").code == 0
    assert len(list((tmp_path / "pieces").glob("*.toy"))) == 2
    assert ".svg, .toy." in cli("convert", file, tmp_path / "out.yaml").err


def test_algorithms_follow_its_traits(install, file):
    install()
    assert not Graph(format="toy").traits.shares_buffers
    with pytest.raises(MappingError, match="has toy operators"):
        map_ops(load(file))


def test_a_format_that_is_only_read_has_native_halves(install, file, tmp_path):
    install(a_reader="Format(name='first', recognise=TOY.recognise, read=read)")
    assert load(file).format == "first"
    assert load(save_slice(slice_graph(load(file), "a"), tmp_path / "halves")[0]).format == "native"


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ("1 / 0", "division by zero"),
        ("read", "it is not a graphtools.registry.Format"),
        ("replace(TOY, name='onnx')", "another format is named 'onnx'"),
        ("replace(TOY, name='new', ending='.json')", "another format writes .json files"),
        ("replace(TOY, name='new', ending='.new', write=None)", "no format writes .new files"),
        ("replace(TOY, name='new', ending='NEW')", "its ending must be a dot"),
        ("replace(TOY, name='new', recognise=None)", "it needs both"),
    ],
)
def test_an_unusable_format_is_named_and_spoils_no_other(record, cause, install, file):
    install(unsound=record)
    assert load(file).format == "toy"
    file.write_text("something else")
    with pytest.raises(FormatError, match=rf"'unsound' \(unsound:IT\) is installed but unusable: {cause}"):
        load(file)


def test_built_in_formats_never_look_for_packages(tmp_path):
    program = (
        "import sys, graphtools as g; from graphtools.registry.plugins import plugins;"
        "g.save_slice(g.slice_graph(g.load_sample('residual_network'), 'block1/conv1'), sys.argv[1]);"
        "sys.exit(plugins.cache_info().misses or 'importlib.metadata' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program, tmp_path]).returncode == 0


def test_a_zipped_format_is_asked_before_the_zip_is_unpacked(install, tmp_path):
    with zipfile.ZipFile(file := tmp_path / "model.zip", "w") as archive:
        archive.writestr("toy-name", "boxed")
    recognise = "lambda head: head.data.startswith(b'PK') and b'toy-name' in head.data"
    read = "lambda path: __import__('graphtools').Graph(__import__('zipfile').Path(path, 'toy-name').read_text())"
    install(zipped=f"replace(TOY, name='zipped', ending='.toyz', recognise={recognise}, read={read})")
    assert (load(file).format, load(file).name) == ("zipped", "boxed")
    assert [dump.member for dump in list_dumps(tmp_path)] == ["model.zip"]
