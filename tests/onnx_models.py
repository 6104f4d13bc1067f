"""Make small ONNX models, and judge exported halves with onnx and onnxruntime alone."""

import copy

import numpy
import onnx
import onnxruntime
from onnx import helper, numpy_helper, parser

from graphtools import load, save_slice, slice_graph
from graphtools.formats.opening.samples import SAMPLE_FOLDER
from graphtools.runtime import probe_boundary

SAMPLE = SAMPLE_FOLDER / "text_classifier.onnxtxt"


def parse(text, ir_version=10, opset=21):
    """A model from ONNX's textual syntax, without its header."""
    imports = f'"" : {opset}, "local" : 1, "com.microsoft" : 1, "ai.onnx.ml" : 3'
    model = parser.parse_model(f"<ir_version: {ir_version}, opset_import: [{imports}]>\n{text}")
    for node in model.graph.node:
        if not node.domain:
            node.ClearField("domain")  # empty and absent mean the same, but do not compare equal
    return model


def saved(model, folder, name="model.onnx", **options):
    onnx.save(parse(model) if isinstance(model, str) else model, folder / name, **options)
    return folder / name


def two_layers(width=64):
    """x -> first -> second, each with a weight large enough to stay on disk."""
    model = parse(
        f"g (float[n, {width}] x) => (float[n, {width}] y) {{ [first] h = MatMul(x, a) [second] y = MatMul(h, b) }}"
    )
    weights = numpy.random.default_rng(0).standard_normal((2, width, width), "float32")
    model.graph.initializer.extend(map(numpy_helper.from_array, weights, "ab"))
    return model


def floats(*shape):
    return numpy.random.default_rng(1).standard_normal(shape, "float32")


def run(path, feeds):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    session = onnxruntime.InferenceSession(path, options)
    names = [output.name for output in session.get_outputs()]
    if any("bfloat16" in output.type for output in session.get_outputs()):
        wrapped = {name: onnxruntime.OrtValue.ortvalue_from_numpy(value) for name, value in feeds.items()}
        return list(zip(names, session.run_with_ort_values(names, wrapped), strict=True))
    # onnxruntime 1.23 returns an input that is passed through as a view, which does not keep the input alive.
    return list(zip(names, copy.deepcopy(session.run(names, dict(feeds))), strict=True)) if names else []


def export(path, cut, folder, **options):
    """The paths of the halves, as `graphtools slice --out` writes them."""
    written = save_slice(probe_boundary(slice_graph(load(path), cut, **options)), folder / "halves")
    return [file for file in written if file.suffix == ".onnx"]


def assert_same_outputs(original, pieces, feeds):
    expected, values = run(original, feeds), feeds
    for piece in pieces:
        values = run(piece, dict(values))
    assert [name for name, _ in values] == [name for name, _ in expected]
    for (_, got), (_, wanted) in zip(values, expected, strict=True):
        assert numpy.shape(got) == numpy.shape(wanted)
        assert numpy.asarray(got).tobytes() == numpy.asarray(wanted).tobytes()


def assert_valid(*paths):
    for path in paths:
        onnx.checker.check_model(path, full_check=True)


def names(values):
    return [value.name for value in values]


def sparse_weight(name):
    values = numpy_helper.from_array(numpy.array([5, 7], "float32"), name)
    return helper.make_sparse_tensor(values, numpy_helper.from_array(numpy.array([0, 3])), [4])
