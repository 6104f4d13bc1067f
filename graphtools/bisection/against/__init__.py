"""Bisect an ONNX model by comparing values. Importing this loads numpy and onnxruntime."""

from graphtools.bisection.against.comparison import Comparison, Fault, bisect_against

__all__ = ["Comparison", "Fault", "bisect_against"]
