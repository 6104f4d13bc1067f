"""Convert a model's file to float16. This runs in a worker, since it holds all the weights and imports onnxruntime."""

from pathlib import Path

import onnx
from onnxruntime.transformers.float16 import convert_float_to_float16


def save_in_float16(source: Path, result: Path, weight_file: str | None) -> None:
    # The converter needs every tensor's type, and inference on a path works past 2 GiB too.
    onnx.shape_inference.infer_shapes_path(source, typed := source.with_name("typed.onnx"))
    model = convert_float_to_float16(onnx.load(typed), keep_io_types=True, disable_shape_infer=True)
    onnx.save(model, result, save_as_external_data=bool(weight_file), location=weight_file)
