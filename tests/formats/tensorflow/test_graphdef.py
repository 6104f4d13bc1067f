from pathlib import Path

import pytest

from graphtools import (
    FormatError,
    LimitError,
    Port,
    check_graph,
    load,
    load_sample,
    save,
    save_slice,
    slice_graph,
    verify_structure,
)
from graphtools.formats.tensorflow import save_graphdef
from graphtools.formats.tensorflow.schema import GraphDef
from graphtools.model import Opaque
from graphtools.opmap import map_ops, save_mapped
from tests.sketch import graph_of, op

# From TensorFlow 2.22, with add_shapes=True.
WRITTEN = Path(__file__).with_name("written_by_tensorflow.pb")


@pytest.fixture
def text(tmp_path):
    def load_text(content):
        (tmp_path / "g.pbtxt").write_text(content)
        return load(tmp_path / "g.pbtxt")

    return load_text


def const(tensor):
    return f'node {{ name: "c" op: "Const" attr {{ key: "value" value {{ tensor {{ {tensor} }} }} }} }}'


def test_a_placeholder_is_a_graph_input_and_outputs_are_typed():
    graph = load(WRITTEN)
    assert graph.format == "tf_graphdef"
    assert (graph.node("x").type, graph.node("x").attrs["index"]) == ("Data", 0)
    assert [str(desc) for desc in graph.node("top").outputs] == ["float32[?, 1]", "int32[?, 1]"]
    assert str(graph.node("is_more").outputs[0]) == "bool[?, 2]"
    assert graph.node("top/k").control_inputs == ("a",)
    assert graph.node("a").extras == {"tf.device": "/device:CPU:0"}


def test_what_nothing_reads_is_the_output():
    assert load(WRITTEN).node("graph_output").inputs == (Port("y"), Port("is_more"))


@pytest.mark.parametrize(
    ("name", "dtype", "values"),
    [
        ("filled", "float32", [1.5, 1.5]),
        ("half", "float16", 0.5),
        ("brain", "bfloat16", 2.0),
        ("complex", "complex64", [1 + 2j]),
        ("flags", "bool", [True, False]),
        ("small", "int8", -3),
        ("matrix", "int64", [[1, 2], [3, 4]]),
    ],
)
def test_constants_have_their_values(name, dtype, values):
    array = load(WRITTEN).node(name).attrs["value"].to_numpy()
    assert (array.dtype.name, array.tolist()) == (dtype, values)


@pytest.mark.parametrize(("stored", "values"), [("", [0, 0, 0]), ("int_val: 1 int_val: 2", [1, 2, 2])])
def test_the_last_stored_value_fills_a_tensor(text, stored, values):
    graph = text(const(f"dtype: DT_INT32 tensor_shape {{ dim {{ size: 3 }} }} {stored}"))
    assert graph.node("c").attrs["value"].to_numpy().tolist() == values


def test_a_huge_filled_tensor_is_not_expanded(text, tmp_path):
    graph = text(const("dtype: DT_FLOAT tensor_shape { dim { size: 1000000000000 } } float_val: 1"))
    assert isinstance(graph.node("c").attrs["value"], Opaque)
    assert graph.node("c").outputs[0].shape == (10**12,)
    save(graph, tmp_path / "g.json")
    assert (tmp_path / "g.json").stat().st_size < 1000


def test_nothing_is_lost_through_a_native_file(tmp_path):
    original = GraphDef.FromString(WRITTEN.read_bytes())
    original.node[0].MergeFromString(b"\xf8\x07\x01")  # field 127, of some later TensorFlow
    (tmp_path / "in.pb").write_bytes(original.SerializeToString())
    save(load(tmp_path / "in.pb"), tmp_path / "g.json")
    save_mapped(map_ops(load(tmp_path / "g.json"), to="tf"), tmp_path / "out.pb")
    again = GraphDef.FromString((tmp_path / "out.pb").read_bytes())
    assert original.library.function
    assert (again.library, again.versions) == (original.library, original.versions)
    stored = {node.name: node for node in again.node}
    for node in original.node:
        if node.op == "Const" and node.name != "words":  # the same numbers, now always as bytes
            assert load(tmp_path / "out.pb").node(node.name).attrs == load(WRITTEN).node(node.name).attrs
        else:
            assert stored[node.name] == node


@pytest.mark.parametrize(("versions", "shape"), [("", None), ("versions { producer: 27 }", ())])
def test_an_empty_placeholder_shape_was_once_an_unknown_one(text, versions, shape):
    graph = text('node { name: "x" op: "Placeholder" attr { key: "shape" value { shape {} } } }' + versions)
    assert graph.node("x").outputs[0].shape == shape


def test_an_unknown_operator_has_one_output(text):
    graph = text('node { name: "graph_output" op: "Mine" }')
    assert str(graph.nodes[-1]) == "graph_output_1 = NetOutput(graph_output:0)"


def test_a_field_of_a_later_release_is_warned_of(text):
    assert "NodeDef.later" in text('node { name: "a" op: "NoOp" later: 1 }').warnings[0]


def test_broken_files_are_refused(text, tmp_path):
    with pytest.raises(FormatError, match=r"node 1 \('b'\) has no op"):
        text('node { name: "a" op: "NoOp" } node { name: "b" }')
    with pytest.raises(LimitError, match="unused ports"):
        text('node { name: "a" op: "Split" attr { key: "num_split" value { i: 99999999999 } } }')
    (tmp_path / "short.pb").write_bytes(WRITTEN.read_bytes()[:700])
    with pytest.raises(FormatError, match="cut short"):
        load(tmp_path / "short.pb")


def test_a_loop_is_cut_whole_and_constants_are_copied(tmp_path):
    graph = load_sample("tensorflow_loop")
    assert {(finding.rule, finding.severity) for finding in check_graph(graph)} == {("cycle", "note")}
    cut = slice_graph(graph, "loop/value/exit")
    assert [link.tensor for link in cut.links] == ["loop/value/exit:0", "x:0"]
    assert (cut.boundary.copied, cut.warnings) == (("half",), ())
    assert not any(node.name.startswith("loop/") for node in cut.remaining.nodes)
    assert [path.name for path in save_slice(cut, tmp_path)] == ["sliced.json", "remaining.json", "io_mapping.json"]
    assert load(tmp_path / "sliced.json").node("loop/one").control_inputs == ("loop/i/body",)


def test_a_cut_inside_the_frame_is_warned_of():
    warnings = slice_graph(load_sample("tensorflow_loop"), "loop/cond").warnings
    assert "frame-parted" in [warning.rule for warning in warnings]


def test_every_cut_adds_up():
    for graph in (load_sample("tensorflow_loop"), load(WRITTEN)):
        for node in graph.nodes:
            cut = slice_graph(graph, node.name)
            assert verify_structure(graph, cut.sliced, cut.remaining, cut.to_json()) == []


def test_a_number_too_large_for_a_float_is_refused(tmp_path):
    with pytest.raises(FormatError, match="node 'a': attribute 'v' has no form in TensorFlow"):
        save_graphdef(graph_of(op("a", "Op", v=[1.0, 10**400])), tmp_path / "graph.pb")
