"""ONNX models, binary and text."""

from graphtools.formats.onnx.descriptors import dtype_name, item_shape
from graphtools.formats.onnx.external import weight_file
from graphtools.formats.onnx.inference import UNCONFIRMED
from graphtools.formats.onnx.reader import read, read_text
from graphtools.formats.onnx.running import (
    infer_with,
    is_random,
    profiled_names,
    runnable,
    seed_for,
    with_weights_inside,
)
from graphtools.formats.onnx.shapes.disputed import POOLS
from graphtools.formats.onnx.values import packed_array, unpacked_array
from graphtools.formats.onnx.views import OPEN
from graphtools.formats.onnx.writer import omissions, weight_files, write

__all__ = [
    "OPEN",
    "POOLS",
    "UNCONFIRMED",
    "dtype_name",
    "infer_with",
    "is_random",
    "item_shape",
    "omissions",
    "packed_array",
    "profiled_names",
    "read",
    "read_text",
    "runnable",
    "seed_for",
    "unpacked_array",
    "weight_file",
    "weight_files",
    "with_weights_inside",
    "write",
]
