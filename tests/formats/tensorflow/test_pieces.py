"""Parts as GraphDefs. `make test-tensorflow` has TensorFlow itself run them."""

from pathlib import Path

import pytest

from graphtools import list_samples, load, slice_graph
from graphtools.formats.tensorflow.schema import GraphDef
from graphtools.formats.tensorflow.shape_rules import RULES, Fact

LOOP = list_samples()["tensorflow_loop"].path
CUSTOM = """
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "a" op: "Mine" input: "x" }
node { name: "b" op: "Mine" input: "a" attr { key: "_class" value { list { s: "loc:@x" } } } }
"""


def nodes_in(path):
    nodes = {node.name: node for node in GraphDef.FromString(Path(path).read_bytes()).node}
    assert not {node.op for node in nodes.values()} & {"Data", "NetOutput"}
    assert all(entry.lstrip("^").partition(":")[0] in nodes for node in nodes.values() for entry in node.input)
    return nodes


def test_halves_have_typed_placeholders_and_an_atc_line(cli, tmp_path):
    done = cli("slice", LOOP, "--cut", "loop/value/exit", "--format", "pb", "--out", tmp_path, "--json")
    sliced, remaining = done.json["atc"]
    assert all(name.partition(":")[0] in nodes_in(sliced["file"]) for name in sliced["outputs"])
    entry = nodes_in(remaining["file"])[remaining["inputs"][sliced["outputs"].index("loop/value/exit:0")][:-2]]
    assert (entry.op, entry.attr["dtype"].type, len(entry.attr["shape"].shape.dim)) == ("Placeholder", 1, 1)
    assert remaining["command"].startswith("atc --framework=3 ")


def test_a_cut_inside_a_loop_moves_to_its_end(cli, tmp_path):
    merge = next(node.name for node in load(LOOP).nodes if node.type == "Merge")
    done = cli("slice", LOOP, "--cut", merge, "--format", "pb", "--out", tmp_path / "h")
    assert "also takes" in done.err
    assert not {node.op for node in nodes_in(tmp_path / "h/remaining.pb").values()} & {"Merge", "Switch", "Exit"}
    assert "later than" in cli("chain", LOOP, "--cut", merge, "--format", "pb", "--out", tmp_path / "p").err
    assert "Exit" not in {node.op for node in nodes_in(tmp_path / "p/piece_1.pb").values()}
    exactly = [f"--cut={node.name}" for node in slice_graph(load(LOOP), merge).sliced.nodes[:-1]]
    for words in (
        ["slice", LOOP, *exactly, "--exact", "--format", "pb", "--out", tmp_path / "c"],
        ["extract", LOOP, "--node", merge, "--out", tmp_path / "r.pb"],
    ):
        done = cli(*words)
        assert (done.code, "cannot pass" in done.err, words[-1].exists()) == (2, True, False)


def test_a_custom_operator_needs_a_stated_type_and_keeps_no_lost_colocation(cli, tmp_path):
    (tmp_path / "g.pbtxt").write_text(CUSTOM)
    words = ["extract", tmp_path / "g.pbtxt", "--node", "b", "--out", tmp_path / "r.pb"]
    assert "--type" in cli(*words).err
    assert ":3,-1" in cli(*words, "--type", "a=float32[3,?]").out
    assert "_class" not in nodes_in(tmp_path / "r.pb")["b"].attr


def test_other_operators_are_not_written_as_a_graphdef(cli, tmp_path):
    done = cli("convert", list_samples()["residual_network"].path, tmp_path / "g.pb")
    assert (done.code, "TensorFlow's operators" in done.err) == (2, True)


def test_a_saved_model_says_how_to_freeze_it(cli, tmp_path):
    (tmp_path / "saved_model.pb").write_bytes(b"\x08\x01")
    assert "convert_variables_to_constants_v2" in cli("info", tmp_path).err


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "shape"),
    [
        ("Mul", [Fact((-1, 1, 3)), Fact((-1, 1))], {}, (-1, -1, 3)),
        ("Reshape", [Fact((4, 6)), Fact((2,), (-1, 8))], {}, (3, 8)),
        ("Reshape", [Fact(), Fact((2,), (None, 8))], {}, (-1, 8)),
        (
            "Conv2D",
            [Fact((-1, 9, 9, 4)), Fact((3, 3, 4, 6))],
            {"data_format": "NHWC", "padding": "VALID", "strides": [1, 2, 1, 1]},
            (-1, 4, 7, 6),
        ),
    ],
)
def test_shapes_follow_from_the_inputs(op, inputs, attrs, shape):
    assert RULES[op](inputs, attrs)[0].shape == shape
