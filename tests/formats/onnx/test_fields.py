"""Each field of the ONNX IR reaches the half that it concerns, and survives the native format."""

from unittest.mock import patch

import ml_dtypes
import numpy
import onnx
import pytest
from onnx import AttributeProto, TensorProto, helper, numpy_helper

from graphtools import load, save, save_slice, slice_graph
from graphtools.formats.onnx import writer
from graphtools.formats.saving.export import with_export_warnings
from tests.onnx_models import SAMPLE, assert_same_outputs, assert_valid, export, floats, names, parse, saved
from tests.onnx_models import sparse_weight as sparse


def described(message, text):
    message.doc_string = text
    message.metadata_props.add(key="about", value=text)
    return message


@pytest.fixture
def model():
    text = """g (float[n, 4] x) => (float[n, 4] y) <float[n, 4] a, float[n, 4] b, float[n, 4] c> {
      [before] a = Mul(x, w)  [cut] b = local.Twice:fast(a)
      [after] c = Add(b, w)  [last] y = LeakyRelu<alpha = 0.5>(c) }
      <domain: "local", overload: "fast", opset_import: ["" : 21]> Twice (p) => (q) { q = Add(p, p) }"""
    model = parse(text, ir_version=11)
    graph = model.graph
    graph.initializer.extend(numpy_helper.from_array(floats(4), name) for name in ("w", "scale", "unused"))
    for each in (model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        described(each, f"of {getattr(each, 'name', 'the model')}")
    model.producer_name, model.domain, model.model_version = "maker", "org.example", 7
    model.configuration.add(name="pair", num_devices=2)
    graph.node[2].device_configurations.add(configuration_id="pair", pipeline_stage=1)
    graph.node[3].attribute[0].doc_string = "slope"
    graph.value_info[1].type.denotation = "TENSOR"
    graph.value_info[1].type.tensor_type.shape.dim[0].denotation = "DATA_BATCH"
    graph.quantization_annotation.add(tensor_name="a").quant_parameter_tensor_names.add(key="SCALE", value="scale")
    model.training_info.add().algorithm.name = "step"
    return model


def through_native(path):
    save(load(path), path.with_suffix(".json"))
    save(load(path.with_suffix(".json")), path.with_name("back.onnx"))
    return onnx.load(path.with_name("back.onnx"))


def test_each_half_keeps_what_describes_it(model, tmp_path):
    halves = export(saved(model, tmp_path), "cut", tmp_path)
    assert_valid(*halves)
    sliced, remaining = map(onnx.load, halves)
    graph = model.graph
    assert [*sliced.graph.node, *remaining.graph.node] == list(graph.node)
    assert list(sliced.graph.output) == list(remaining.graph.input) == [graph.value_info[1]]
    assert (sliced.graph.input, remaining.graph.output) == (graph.input, graph.output)
    assert (names(sliced.graph.value_info), names(remaining.graph.value_info)) == (["a"], ["c"])
    assert (list(sliced.graph.initializer), list(remaining.graph.initializer)) == (
        graph.initializer[:2],
        graph.initializer[:1],
    )
    assert sliced.graph.quantization_annotation == graph.quantization_annotation
    assert not remaining.graph.quantization_annotation
    for half in (sliced, remaining):
        assert (half.graph.doc_string, half.graph.metadata_props) == (graph.doc_string, graph.metadata_props)
        half.graph.CopyFrom(graph)
        half.training_info.extend(model.training_info)
        assert half == model


def test_what_no_half_can_hold_is_warned_of(model, tmp_path):
    cut = slice_graph(load(saved(model, tmp_path)), "cut")
    training, unused = (warning.message for warning in with_export_warnings(with_export_warnings(cut)).warnings)
    assert "training_info" in training
    assert "No node reads 'unused'," in unused
    assert "training_info" in save_slice(cut, tmp_path / "out")[-1].read_text()


def test_the_search_for_unread_weights_is_made_once_for_all_cuts(model, tmp_path):
    graph = load(saved(model, tmp_path))
    with patch.object(writer, "unread_constants", wraps=writer.unread_constants) as search:
        first, second = (with_export_warnings(slice_graph(graph, "cut")).warnings for _ in range(2))
    assert (first, search.call_count) == (second, 1)


def test_convert_and_the_native_format_lose_nothing(model, tmp_path):
    save(load(saved(model, tmp_path)), tmp_path / "copy.onnx")
    assert onnx.load(tmp_path / "copy.onnx") == model
    assert through_native(tmp_path / "model.onnx") == model


def test_every_kind_of_attribute_survives(tmp_path):
    model = parse("g (float[2] x) => (float[2] y) { y = local.Anything(x) }")
    tensor, kind = numpy_helper.from_array(floats(2000), "t"), helper.make_tensor_type_proto(TensorProto.INT8, [1])
    words = helper.make_tensor("words", TensorProto.STRING, [2], [b"a", b"\xff"])
    values = [1, 1.0, float("inf"), "é", b"\xff", tensor, words, sparse("s"), kind]
    attributes = [helper.make_attribute(f"a{n}", value) for n, value in enumerate([*values, *([v, v] for v in values)])]
    empty = [AttributeProto(name=kind, type=kind) for kind in ("FLOATS", "INTS", "STRINGS", "TENSORS", "GRAPHS")]
    bodies = helper.make_attribute("bodies", [parse("b () => (float[2] z) { z = Neg(x) }").graph] * 2)
    model.graph.node[0].attribute.extend([*attributes, *empty, bodies])
    back = through_native(saved(model, tmp_path)).graph.node[0]
    assert {each.name: each for each in back.attribute} == {each.name: each for each in model.graph.node[0].attribute}


@pytest.mark.parametrize(
    "code", [code for code in TensorProto.DataType.values() if code not in (0, TensorProto.STRING)]
)
def test_a_weight_of_every_type_survives(code, tmp_path):
    model = parse("g (float[2] x) => (float[2] y) { y = local.Anything(x, w) }")
    array = numpy.array([1, 1, 0.5, 1, 1]).astype(helper.tensor_dtype_to_np_dtype(code))
    model.graph.initializer.append(helper.make_tensor("w", code, [5], array))
    assert load(saved(model, tmp_path)).node("w").outputs[0].dtype == array.dtype.name
    (weight,) = through_native(tmp_path / "model.onnx").graph.initializer
    assert (weight.data_type, numpy_helper.to_array(weight).tobytes()) == (code, array.tobytes())
    assert hasattr(numpy, array.dtype.name) or hasattr(ml_dtypes, array.dtype.name)


def test_a_sparse_weight_goes_to_both_halves_that_read_it(tmp_path):
    model = parse("g (float[4] x) => (float[4] y) { a = Add(x, s)  y = Mul(a, s) }")
    model.graph.sparse_initializer.append(sparse("s"))
    halves = export(path := saved(model, tmp_path), "a", tmp_path)
    assert [list(onnx.load(half).graph.sparse_initializer) for half in halves] == [[sparse("s")]] * 2
    assert_same_outputs(path, halves, {"x": floats(4)})


def test_a_weight_is_written_only_where_it_is_read(tmp_path):
    text = "g (float[1] x) => (float[1] y) <float[1] w = {2}> { a = Neg(x)  y = Mul(a, w) }"
    halves = export(saved(text, tmp_path), ["x", "w", "a"], tmp_path, exact=True)
    assert [names(onnx.load(half).graph.initializer) for half in halves] == [[], ["w"]]


@pytest.mark.parametrize(
    "nodes",
    [
        "a = Optional(x)  y = OptionalGetElement(a)",
        "s = SequenceConstruct(x, x)  a = Optional(s)  t = OptionalGetElement(a)  y = ConcatFromSequence<axis = 0>(t)",
        "a = Cast<to = 8>(x)  y = Cast<to = 1>(a)",
    ],
)
def test_values_that_are_not_plain_tensors_cross(nodes, tmp_path):
    path = saved(f"g (float[n] x) => (float[?] y) {{ {nodes} }}", tmp_path)
    halves = export(path, "a", tmp_path)
    assert_valid(*halves)
    assert_same_outputs(path, halves, {"x": floats(3)})


def test_a_subgraph_is_cut_as_a_model_of_its_own(tmp_path):
    halves = export(SAMPLE, "mean", tmp_path, subgraph="by_mean")
    assert_valid(*halves)
    assert names(onnx.load(halves[0]).graph.input) == ["mixed"]
    assert "token_axis" in names(onnx.load(halves[0]).graph.initializer)
