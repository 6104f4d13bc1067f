"""Compare the values inside an ONNX model with those of a twin. Importing this loads numpy and onnxruntime."""

from graphtools.comparing.compare import compare_values
from graphtools.comparing.report import ValueReport

__all__ = ["ValueReport", "compare_values"]
