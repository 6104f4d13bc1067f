"""`check` beside onnx.checker, and the types that a user states around an operator that nothing knows."""

import numpy
import onnx
import pytest
from onnx import numpy_helper, parser

from graphtools import check_graph, load
from graphtools.formats.onnx.checking import checker_complaint
from graphtools.formats.onnx.storage import Blob

BRANCH = """y = If(c) <
    then_branch = t () => (float[2] p) {{ [n] p = {}(x) }}, else_branch = e () => (float[2] q) {{ q = Neg(x) }}>"""
BODIES = {
    "y = Relu(x)": [],
    BRANCH.format("Relu"): [],
    "[n] y = com.mine.Warp(x)": [],
    "[n] a = grid_sampler(x) [m] y = Relu(x, a)": ["n", "m"],
    "[n] y = Relu <alpha = 1.0> (x)": ["n"],
    "[n] y = Cast(x)": ["n"],
    "[n] y = un.imported.Op(x)": ["n"],
    BRANCH.format("Nothing"): ["n"],
    "y = Relu(a) a = Neg(x)": [None],
    "y = Relu(x) y = Neg(x)": [None],
}


def written(folder, body, weight=None, **options):
    header = '<ir_version: 8, opset_import: ["": 17, "com.mine": 1]> g (float[2] x, bool c) => (float[2] y)'
    model = parser.parse_model(f"{header} {{ {body} }}")
    model.graph.initializer.extend([weight] if weight else [])
    onnx.save(model, folder / "m.onnx", **options)
    return folder / "m.onnx"


def refused(path):
    return [finding.node for finding in check_graph(load(path)) if finding.rule == "onnx-checker"]


@pytest.mark.parametrize(("body", "nodes"), BODIES.items())
def test_what_the_checker_refuses_is_reported_by_node(tmp_path, body, nodes):
    path = written(tmp_path, body)
    assert (refused(path), bool(checker_complaint(path))) == (nodes, bool(nodes))


@pytest.mark.parametrize("is_external", [False, True])
def test_weights_are_not_read(tmp_path, monkeypatch, is_external):
    weight = numpy_helper.from_array(numpy.ones((4096, 2), "float32"), "w")
    path = written(tmp_path, "y = Add(x, w)", weight, save_as_external_data=is_external, location="w.data")
    graph = load(path)
    monkeypatch.setattr(Blob, "__call__", lambda _: pytest.fail("a weight was read"))
    assert not check_graph(graph)
    if is_external:
        (tmp_path / "w.data").unlink()
        assert (refused(path), bool(checker_complaint(path))) == ([None], True)


WARP = "[warp] grid = com.mine.Warp(x) y = Relu(grid)"


@pytest.mark.parametrize(
    ("words", "part"),
    [
        (["slice", "--cut", "warp", "--out", "h"], "h/remaining.onnx"),
        (["slice", "--cut", "warp", "--out", "h"], "h/sliced.onnx"),
        (["chain", "--cut", "warp", "--out", "h"], "h/piece_1.onnx"),
        (["extract", "--from", "grid", "--out", "r.onnx"], "r.onnx"),
    ],
)
def test_a_stated_type_makes_the_parts_valid(cli, tmp_path, monkeypatch, words, part):
    monkeypatch.chdir(tmp_path)
    done = cli(words[0], written(tmp_path, WARP), *words[1:], "--type", "grid=float32[n]")
    assert (done.code, "'grid'" in done.err) == (0, False)
    onnx.checker.check_model(part, full_check=True)
    graph = onnx.load(part).graph
    (grid,) = (each.type.tensor_type for each in (*graph.input, *graph.output) if each.name == "grid")
    assert (grid.elem_type, grid.shape.dim[0].dim_param) == (onnx.TensorProto.FLOAT, "n")


@pytest.mark.parametrize(
    ("stated", "cause"),
    [
        ("grid", "not TENSOR=TYPE"),
        ("gird=float32", "'grid'"),
        ("grid=flaot32[2]", "'float32'"),
        ("grid=float32[2,-5]", "not a size"),
        ("x=int8[2]", "by the file"),
    ],
)
def test_a_wrong_statement_is_refused(cli, tmp_path, stated, cause):
    done = cli("slice", written(tmp_path, WARP), "--cut", "warp", "--type", stated)
    assert (done.code, cause in done.err) == (2, True)


def test_a_graph_without_a_name_is_refused(tmp_path):
    model = onnx.load(path := written(tmp_path, "y = Relu(x)"))
    model.graph.name = ""
    onnx.save(model, path)
    assert (refused(path), bool(checker_complaint(path))) == ([None], True)


@pytest.mark.parametrize("size", [-1, 0])
def test_a_large_weight_with_an_impossible_shape_is_refused(tmp_path, size):
    weight = numpy_helper.from_array(numpy.ones((4096, 2), "float32"), "w")
    weight.dims.append(size)
    path = written(tmp_path, "y = Add(x, w)", weight)
    assert (refused(path), bool(checker_complaint(path))) == ([None], True)


def test_verify_takes_stated_types(cli, tmp_path):
    words = "verify", written(tmp_path, WARP), "--cut", "warp", "--no-run"
    assert "'grid'" in cli(*words).err
    done = cli(*words, "--type", "grid=float32[2]")
    assert (done.code, done.err) == (0, "")
