"""The two models of the part that CI runs, with seeded samples."""

import shutil
from pathlib import Path

import numpy
import onnx

from benchmarks.models import model_path
from conformance.gauntlet.cache import write_samples

_CNN = """<ir_version: 10, opset_import: ["" : 18]> cnn (float[n, 3, 24, 24] x) => (float[n, 40] y) {
  [stem] c0 = Conv<pads = [1, 1, 1, 1]>(x, w0, b0)
  [stem_relu] r0 = Relu(c0)
  [pool] p = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(r0)
  [first] c1 = Conv<pads = [1, 1, 1, 1]>(p, w1, b1)
  [first_relu] r1 = Relu(c1)
  [second] c2 = Conv<pads = [1, 1, 1, 1]>(r1, w2, b2)
  [residual] s = Add(c2, p)
  [last_relu] r2 = Relu(s)
  [flatten] f = Flatten(r2)
  [head] y = Gemm<transB = 1>(f, w3, b3)
}"""
_WEIGHTS = ((16, 3, 3, 3), (16, 16, 3, 3), (16, 16, 3, 3), (40, 16 * 12 * 12))
_SAMPLES, _START, _END = 8, 101, 102


def write_small_models(cache: Path) -> None:
    random, model = numpy.random.default_rng(0), onnx.parser.parse_model(_CNN)
    for number, shape in enumerate(_WEIGHTS):
        weight = random.normal(0, numpy.prod(shape[1:]) ** -0.5, shape)
        for name, value in ((f"w{number}", weight), (f"b{number}", random.normal(0, 0.2, shape[0]))):
            model.graph.initializer.append(onnx.numpy_helper.from_array(value.astype("float32"), name))
    write_samples(cache / "small-cnn", [{"x": x} for x in random.standard_normal((_SAMPLES, 2, 3, 24, 24), "float32")])
    onnx.save(model, cache / "small-cnn" / "model.onnx")

    texts = random.integers(2000, 6000, (_SAMPLES, 1, 16))
    texts[..., 0], texts[..., -1] = _START, _END
    samples = [{"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0} for ids in texts]
    write_samples(cache / "minilm-seeded", samples)
    shutil.copyfile(model_path("minilm"), cache / "minilm-seeded" / "model.onnx")
