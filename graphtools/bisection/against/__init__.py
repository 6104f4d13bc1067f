"""Bisect an ONNX model by comparing values. Importing this loads numpy and onnxruntime."""

from graphtools.bisection.against.comparison import DEFAULT_SAMPLES, Comparison, Fault, bisect_against

__all__ = ["DEFAULT_SAMPLES", "Comparison", "Fault", "bisect_against"]
