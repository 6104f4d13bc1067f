import json
import subprocess
import sys

import pytest

from graphtools import list_samples, load, save, verify_structure
from tests.sketch import graph_of, op

TYPED = [
    {"name": "x", "type": "Data", "attrs": {"index": 0}, "outputs": [{"dtype": "float32", "shape": [1, 8]}]},
    {"name": "w", "type": "Const"},
    {"name": "scale", "type": "Mul", "inputs": ["x:0", "w:0"], "outputs": [{"dtype": "float32", "shape": [1, 8]}]},
    {"name": "shift", "type": "Add", "inputs": ["scale", "w"], "control_inputs": ["x"]},
    {"name": "out", "type": "NetOutput", "inputs": ["shift:0"]},
]
CONTROL_FLOW = list_samples()["control_flow"].path


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "g.json"
    path.write_text(json.dumps({"format": "graphtools", "version": 1, "name": "g", "nodes": TYPED}))
    return path


def test_info(cli, file):
    assert cli("info", file, "--json").json == {
        **{"format": "native", "name": "g", "graphs": 1, "nodes": 5, "data_edges": 5, "control_edges": 1},
        "op_types": {"Data": 1, "Const": 1, "Mul": 1, "Add": 1, "NetOutput": 1},
    }
    assert "nodes          25" in cli("info", CONTROL_FLOW).out


def test_slice_prints_and_writes_the_mapping(cli, file, tmp_path):
    done = cli("slice", file, "--cut", "scale", "--json", "--out", tmp_path / "cut")
    link = {"output_index": 0, "input_index": 0, "producer": "scale", "port": 0, "tensor": "scale:0"}
    link |= {"consumers": [["shift", 0]], "dtype": "float32", "shape": [1, 8], "bytes": 32}
    assert (done.code, done.err) == (0, "")
    assert done.json == {
        "version": 1,
        "sliced_nodes": ["x", "w", "scale", "Node_Output"],
        "remaining_nodes": ["Data_0", "w", "shift", "out"],
        "links": [link | {"symbol": "0x8000000000000002"}],
        "copied": ["w"],
        "control": [["x", "shift"]],
        "warnings": [],
        "crossing_bytes": 32,
        "unknown": [],
        "weight_bytes": {"sliced": 0, "remaining": 0},
    }
    assert json.loads((tmp_path / "cut/io_mapping.json").read_text()) == done.json
    halves = (load(tmp_path / f"cut/{name}.json") for name in ("sliced", "remaining"))
    assert verify_structure(load(file), *halves, done.json) == []


@pytest.mark.parametrize(("stage", "links"), [("map", [(0, 0), (0, 1), (1, 2)]), ("replace", [(0, 0)])])
def test_slice_stops_after_a_stage(cli, file, stage, links):
    done = cli("slice", file, "--exact", "--cut", "x", "--cut", "w", "--stop-after", stage, "--json")
    assert [(link["output_index"], link["input_index"]) for link in done.json["links"]] == links


def test_slice_of_a_subgraph(cli):
    done = cli("slice", CONTROL_FLOW, "--graph", "then_branch", "--cut", "root", "--json")
    assert done.json["sliced_nodes"] == ["value", "root", "Node_Output"]


def test_a_whole_cut_leaves_no_stale_remaining_graph(cli, file, tmp_path):
    for name in ("scale", "out"):
        cli("slice", file, "--cut", name, "--out", tmp_path / "cut")
    assert {path.name for path in (tmp_path / "cut").iterdir()} == {"sliced.json", "io_mapping.json"}


def test_warnings_go_to_standard_error(cli, file):
    done = cli("slice", file, "--cut", "shift", "--json")
    assert (done.code, done.err) == (0, f"warning: {done.json['warnings'][0]}\n")


def test_symbols(cli, file):
    classes = cli("symbols", file, "--json").json["symbols"]
    assert classes[0] == {
        "symbol": "0x8000000000000000",
        "endpoints": [
            {"graph": "g", "node": "x", "direction": "out", "index": 0},
            {"graph": "g", "node": "scale", "direction": "in", "index": 0},
        ],
    }
    assert cli("symbols", file, "--find", "0x2", "--json").json["symbols"] == classes[:1]
    assert cli("symbols", file).out.splitlines()[1].split() == ["0x8000000000000000", "g", "x", "out", "0"]
    edges, memory = (cli("symbols", CONTROL_FLOW, "--rules", rules, "--json").json for rules in ("edges", "memory"))
    assert len(edges["symbols"]) - len(memory["symbols"]) == 2


def test_convert_keeps_the_graph(cli, file, tmp_path):
    assert cli("convert", file, tmp_path / "copy.JSON").code == 0
    assert str(load(tmp_path / "copy.JSON")) == str(load(file))


def test_verify(cli, file):
    done = cli("verify", file, "--cut", "scale", "--json")
    assert (done.code, done.json["structural"], done.json["numeric"]) == (0, True, None)


def test_verify_exits_1_if_the_slicer_goes_wrong(cli, file, monkeypatch):
    monkeypatch.setattr("graphtools.slicing.region.rebind", lambda node, sources: node)
    done = cli("verify", file, "--cut", "scale", "--json")
    assert (done.code, done.json["structural"]) == (1, False)


def test_check_exits_1_for_an_error_but_the_graph_still_opens(cli, file):
    assert cli("check", file) == (0, "No findings.\n", "")
    save(graph_of(op("a\x1b[2J", "Relu", "gone")), file)
    done = cli("check", file, "--json")
    (finding,) = done.json["findings"]
    assert (done.code, finding["rule"], finding["severity"]) == (1, "dangling-input", "error")
    assert cli("info", file).code == 0
    assert "a\\x1b[2J" in cli("check", file).out


def test_names_never_reach_the_terminal_as_control_codes(cli, file):
    save(graph_of(op("a\x1b[2J\n", "Data")), file)
    assert "a\\x1b[2J\\n" in cli("symbols", file).out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("info missing.json", "missing.json: cannot be read"),
        ("slice g.json --cut scael --out cut --json", "g.json: no node is named 'scael'. Did you mean 'scale'"),
        ("slice g.json --cut scale --exact --out cut", "leaves out 'x'"),
        ("slice g.json --cut scale --out g.json", "cannot be written"),
        ("symbols g.json --find relu", "not a symbol"),
        ("convert g.json copy.yaml", "copy.yaml: the ending does not name a format"),
    ],
)
def test_bad_input_is_one_message_and_writes_nothing(cli, file, monkeypatch, words, cause):
    monkeypatch.chdir(file.parent)
    done = cli(*words.split())
    assert (done.code, done.out, done.err.count("\n")) == (2, "", 1)
    assert cause in done.err
    assert list(file.parent.iterdir()) == [file]


def test_no_half_is_written_if_the_other_cannot_be(cli, file, tmp_path):
    (tmp_path / "cut/sliced.json").mkdir(parents=True)
    assert cli("slice", file, "--cut", "scale", "--out", tmp_path / "cut").code == 2
    assert [path.name for path in (tmp_path / "cut").iterdir()] == ["sliced.json"]


def test_slicing_a_half_in_its_own_folder_does_not_overwrite_it(cli, file):
    half = file.rename(file.with_name("sliced.json"))
    assert cli("slice", half, "--cut", "scale", "--out", half.parent).code == 2
    assert len(load(half).nodes) == len(TYPED)


def test_usage_and_version(cli):
    assert cli("slcie").code == cli("slice").code == 2
    assert cli("--version").out.startswith("graphtools ")


def test_commands_on_a_native_file_import_no_heavy_library(file):
    program = """
import sys
from graphtools.cli.main import main
for words in ("info", "check", "symbols", "slice --cut scale --out cut", "verify --cut scale", "convert copy.json"):
    command, *rest = words.split()
    assert main([command, "g.json", *rest]) == 0
sys.exit(", ".join({"streamlit", "pandas", "numpy", "onnx", "google.protobuf", "networkx"} & sys.modules.keys()) or 0)
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=file.parent, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
