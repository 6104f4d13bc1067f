"""Inference by stretches, against ONNX's inference of the whole model."""

from unittest.mock import patch

import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import shape_inference

from graphtools import load
from graphtools.formats.onnx import stretches
from graphtools.formats.onnx.inference import forget_shapes, inferred_descriptor, input_dims
from graphtools.formats.onnx.values import with_subgraphs
from tests.corpus import CORPUS, needs_corpus
from tests.formats.onnx.test_random_models import models
from tests.onnx_models import parse, saved, sparse_weight

SIZE_ARITHMETIC = """g (float[unk__0, 3, 4] x, float[5] v) => (float[?, ?] y) <int64[1] zero = {0}> {
    twelve = Constant<value_ints = [12]>()
    scales = Constant<value = float[3] {1, 2, 2}>()
    shape = Shape(x)
    rows = Gather(shape, zero)
    found = NonZero(v)
    larger = Resize(x, "", scales)
    flat = Concat<axis = 0>(rows, twelve)
    again = Identity(found)
    y = Reshape(x, flat)
}"""


def assert_as_if_whole(model, length):
    for graph in with_subgraphs(model.graph):
        forget_shapes(graph)
    whole, dims = shape_inference.infer_shapes(model, data_prop=True).graph, input_dims(model)

    def described(values):
        return {value.name: str(inferred_descriptor(value, dims)) for value in values if value}

    with patch.object(stretches, "STRETCH", length):
        inference = stretches.Inference(model)
        found = described(inference.value(name) for node in whole.node for name in node.output)
    made = {name for node in whole.node for name in node.output}
    assert found == described(value for value in (*whole.output, *whole.value_info) if value.name in made)
    for ours, theirs in zip(with_subgraphs(model.graph)[1:], with_subgraphs(whole)[1:], strict=True):
        assert described([*ours.input, *ours.value_info]) == described([*theirs.input, *theirs.value_info])
    return found


@settings(max_examples=40)
@given(models(), st.integers(1, 4))
def test_random_models(model, length):
    assert_as_if_whole(model, length)


@needs_corpus
@pytest.mark.parametrize("path", sorted(CORPUS.glob("onnx/*.onnx")), ids=lambda path: path.stem)
def test_real_files(path):
    model = onnx.load(path, load_external_data=False)
    defaults = {value.name for value in model.graph.input if model.ir_version >= 4}
    kept = [tensor for tensor in model.graph.initializer if tensor.name not in defaults]
    del model.graph.initializer[:]
    model.graph.initializer.extend(kept)
    assert_as_if_whole(model, 1)


@pytest.mark.parametrize("length", [1, 2, 3, 100])
def test_computed_sizes_pass_between_stretches_and_invented_names_do_not(length):
    found = assert_as_if_whole(parse(SIZE_ARITHMETIC), length)
    assert (found["y"], found["larger"], found["again"]) == ("float32[unk__0, 12]", "float32[?, 6, 8]", "int64[1, ?]")


def test_a_sparse_weight_is_seen_by_a_later_stretch():
    model = parse("g (float[4] x) => (float[4] y) { a = Neg(x) b = Identity(w) y = Neg(a) }")
    model.graph.sparse_initializer.append(sparse_weight("w"))
    assert assert_as_if_whole(model, 1)["b"] == "sparse_tensor(float32)[*]"


def test_nodes_after_the_one_asked_for_are_not_inferred(tmp_path):
    graph = load(saved("g (float[4] x) => (float[4] y) { a = Neg(x) b = Neg(a) y = Neg(b) }", tmp_path))
    with (
        patch.object(stretches, "STRETCH", 1),
        patch.object(shape_inference, "infer_shapes", wraps=shape_inference.infer_shapes) as infer,
    ):
        assert (str(graph.node("b").outputs[0]), infer.call_count) == ("float32[4]", 2)


SHAPE_FROM_A_SLICE = "s = Shape(x) d = Slice(s, start, three) z = ConstantOfShape(d)"
PLACES = {
    "graph": (SHAPE_FROM_A_SLICE, ""),
    "subgraph": (
        f"z = If(c) <then_branch = t () => (float[?] a) {{ {SHAPE_FROM_A_SLICE.replace('z =', 'a =')} }},"
        " else_branch = e () => (float[?] b) { r = Shape(x) p = Slice(r, start, three) b = ConstantOfShape(p) }>",
        "",
    ),
    "function": (
        "z = local.F(x, start, three)",
        f'<domain: "local", opset_import: ["" : 18]> F (x, start, three) => (z) {{ {SHAPE_FROM_A_SLICE} }}',
    ),
}


@pytest.mark.parametrize("length", [1, 100])
@pytest.mark.parametrize("place", PLACES)
def test_a_slice_from_an_unknown_start_gives_no_rank(place, length):
    nodes, functions = PLACES[place]
    model = parse(
        "g (float[2, 3, 5] x, int64[1] start, bool c) => (float[?] y) <int64[1] three = {3}>"
        f" {{ {nodes} y = Relu(z) }} {functions}"
    )
    for graph in with_subgraphs(model.graph):
        forget_shapes(graph)
    with patch.object(stretches, "STRETCH", length):
        assert str(inferred_descriptor(stretches.Inference(model).value("y"), set())) == "float32[*]"


@pytest.mark.parametrize("length", [1, 2, 100])
def test_a_slice_between_constants_is_followed_and_any_other_keeps_its_rank(length):
    text = f"""g (float[2, 3, 5] x, int64[1] free) => (float[?] z) <int64[1] three = {{3}}> {{
        start = Constant<value_ints = [2]>() {SHAPE_FROM_A_SLICE} some = Slice(x, free, three, "", three)
    }}"""
    found = assert_as_if_whole(parse(text), length)
    assert (found["z"], found["some"]) == ("float32[5]", "float32[?, ?, ?]")


def test_a_stretch_is_given_no_large_weight_and_no_function_that_it_does_not_call():
    functions = (f'<domain: "local", opset_import: ["" : 18]> {name} (p) => (q) {{ q = Neg(p) }}' for name in "FG")
    model = parse("g (float[2000] x) => (float[?] y) { a = local.F(x) y = Add(a, w) }" + "".join(functions))
    model.graph.initializer.append(onnx.helper.make_tensor("w", onnx.TensorProto.FLOAT, [2000], range(2000)))
    forget_shapes(model.graph)
    with patch.object(shape_inference, "infer_shapes", wraps=shape_inference.infer_shapes) as infer:
        assert str(inferred_descriptor(stretches.Inference(model).value("y"), set())) == "float32[2000]"
    (part,) = infer.call_args.args
    assert not part.graph.initializer
    assert [function.name for function in part.functions if function.domain == "local"] == ["F"]
