import pytest

from graphtools import GraphToolsError, check_graph, load, load_sample, save
from graphtools.formats.atc import save_for_atc
from graphtools.opmap import map_ops
from tests.formats.ge.files import opened

CAPTURING = """<ir_version: 8, opset_import: ["" : 17]>
g (bool flag, float[2] x) => (float[2] y) {
  y = If(flag) <
    then_branch = reading () => (float[2] a) { a = Relu(x) },
    else_branch = closed () => (float[2] b) { b = Constant <value = float[2] {1, 2}> () }
  >
}"""


@pytest.mark.parametrize("name", ["out.txt", "OUT.AIR"])
def test_a_ge_file_with_a_subgraph_that_reads_outer_values_comes_with_a_warning(name, tmp_path):
    (warning,) = save(opened(tmp_path, CAPTURING), tmp_path / name)
    assert "GE cannot load" in warning and "'reading'" in warning and "'closed'" not in warning
    findings = check_graph(load(tmp_path / name))
    assert {finding.graph for finding in findings if finding.rule == "dangling-input"} == {"reading"}


@pytest.mark.parametrize("name", ["out.json", "out.onnx", "out.dot"])
def test_other_formats_can_hold_such_a_subgraph(name, tmp_path):
    assert save(opened(tmp_path, CAPTURING), tmp_path / name) == ()


def test_subgraphs_with_inputs_of_their_own_need_no_warning(tmp_path):
    assert save(load_sample("control_flow"), tmp_path / "out.air") == ()


def test_convert_passes_the_warning_on(cli, tmp_path):
    model = opened(tmp_path, CAPTURING).source
    assert "out.txt: GE cannot load" in cli("convert", model, tmp_path / "out.txt").err


@pytest.mark.parametrize(
    ("sample", "owner"), [("text_classifier", "ONNX"), ("atb_decoder", "ATB"), ("tensorflow_loop", "TensorFlow")]
)
def test_another_frameworks_operators_stay_foreign_in_a_native_file(sample, owner, tmp_path):
    save(load_sample(sample), tmp_path / "native.json")
    graph = load(tmp_path / "native.json")
    (warning,) = save(graph, tmp_path / "out.air")
    assert f"its operators are {owner}'s" in warning
    with pytest.raises(GraphToolsError, match=f"its operators are {owner}'s"):
        save_for_atc(graph, tmp_path / "out.air")
    if owner == "TensorFlow":
        assert save_for_atc(map_ops(graph).graph, tmp_path / "out.air")["errors"] == []
    else:
        with pytest.raises(GraphToolsError, match=f"has {owner} operators"):
            map_ops(graph)
