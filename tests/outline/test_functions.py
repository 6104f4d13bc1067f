import pytest

from graphtools import LimitError, extract, load, save, slice_graph
from graphtools.navigation.functions import inlined
from graphtools.outline import outline
from tests.onnx_models import assert_same_outputs, assert_valid, export, floats, saved

MODEL = """
g (float[2, 4] x) => (float[2, 4] y, float[2, 4] z) {
    [first] h, same = local.Outer <slope = 0.5> (x)
    [second] y, z = local.Outer (h)
}
<domain: "local", opset_import: ["" : 21, "local" : 1]>
Outer <slope: float = 0.25> (a) => (b, c) {
    [leak] t = LeakyRelu <alpha: float = @slope> (a)
    [inner] b = local.Inner (t)
    [copy] c = Identity (a)
}
<domain: "local", opset_import: ["" : 21]>
Inner (a) => (b) {
    [flag] yes = Constant <value = bool {1}> ()
    [negate] t = Neg (a)
    [choose] b = If (yes) <
        then_branch = up () => (float[2, 4] u) { u = Add (t, t) },
        else_branch = down () => (float[2, 4] d) { d = Sub (t, a) }
    >
}
"""


def test_a_call_is_a_block_that_computes_the_same(tmp_path):
    graph = inlined(load(path := saved(MODEL, tmp_path)))
    assert list(outline(graph).blocks) == ["first", "first/inner", "second", "second/inner"]
    save(graph, tmp_path / "flat.onnx")
    assert_valid(tmp_path / "flat.onnx")
    assert_same_outputs(path, [tmp_path / "flat.onnx"], {"x": floats(2, 4)})


@pytest.mark.parametrize("cut", ["first/leak", "first/inner", "second/inner/negate"])
def test_a_call_is_cut_inside(tmp_path, cut):
    path = saved(MODEL, tmp_path)
    assert_same_outputs(path, export(path, cut, tmp_path), {"x": floats(2, 4)})


def test_calls_stay_unless_their_inside_is_named(tmp_path):
    graph = load(saved(MODEL, tmp_path))
    assert slice_graph(graph, "first").graph is graph
    assert "second/leak" in extract(graph, name_scope="second").nodes


def test_a_function_that_calls_itself_is_refused(tmp_path):
    graph = load(saved(MODEL.replace("Neg (a)", "local.Inner (a)"), tmp_path))
    with pytest.raises(LimitError, match="Inner"):
        inlined(graph)
