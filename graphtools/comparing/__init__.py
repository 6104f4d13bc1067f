"""Compare the values inside an ONNX model with a twin's or a device's. Importing this loads numpy and onnxruntime."""

from graphtools.comparing.compare import compare_values
from graphtools.comparing.recorded.compare import compare_recorded
from graphtools.comparing.report import ValueReport

__all__ = ["ValueReport", "compare_recorded", "compare_values"]
